package faults

import (
	"cmp"
	"slices"

	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func signed() story {
	s := executed()
	s.name, s.only = "an issue is executed for a base that requires signatures", `/rules/|/graphql$|/git/commits$|\.git/git-`
	s.no = `/rules/` // The rule is classic protection, so it takes GraphQL's answer to find it.
	arrange, wrong := s.arrange, s.wrong
	s.arrange = func(w *world) {
		arrange(w)
		w.SetRules(w.DefaultBranch, fakehub.Rules{Signatures: true, Classic: true})
	}
	s.wrong = func(w *world, ran result) string {
		hidden := slices.ContainsFunc(w.Requests(), func(r fakehub.Request) bool {
			return r.Path == "/graphql" && (r.Status == 403 || r.Status == 404)
		})
		unsigned := slices.ContainsFunc(w.Branches(), func(branch string) bool {
			return branch != w.DefaultBranch && !w.Verified(w.Head(branch))
		})
		return cmp.Or(wrong(w, ran), when(unsigned && !hidden, "an unsigned commit was pushed"))
	}
	return s
}
