package faults

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func limited() story {
	s := executed()
	s.name, s.config = "an issue is executed within a day's limit", `{"limits": {"usd_per_day": 50}}`
	s.only = `/graphql$|/issues$|/pond/labels|/issues/2$` // The ledger is #2.
	arrange, wrong := s.arrange, s.wrong
	s.arrange = func(w *world) {
		arrange(w)
		w.crew.meanwhile = func(string) {
			if !slices.ContainsFunc(w.Issues(), func(issue fakehub.Issue) bool { return strings.Contains(issue.Title, "reserved $5") }) {
				w.T.Error("a worker runs without a reservation")
			}
		}
	}
	s.wrong = func(w *world, ran result) string {
		ledgers := slices.DeleteFunc(w.Issues(), func(issue fakehub.Issue) bool { return !strings.Contains(issue.Title, " v1: ") })
		return cmp.Or(wrong(w, ran), when(len(ledgers) > 1, "the month has two ledgers"))
	}
	return s
}
