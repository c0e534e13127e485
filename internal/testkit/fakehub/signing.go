package fakehub

import (
	"cmp"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const mustBeSigned = "Commits must have verified signatures."

// signaturesHook refuses a push that brings a commit outside VERIFIED to a branch in SIGNED_ONLY.
const signaturesHook = `#!/bin/sh
while read -r old new ref; do
	case " $SIGNED_ONLY " in *" $ref "*) ;; *) continue ;; esac
	for commit in $(git rev-list "$new" --not --branches); do
		case "$VERIFIED" in *"$commit"*) continue ;; esac
		echo "error: GH013: Repository rule violations found for $ref. ` + mustBeSigned + `"
		exit 1
	done
done
`

// Verified reports whether GitHub shows the commit as verified.
func (h *Hub) Verified(commit string) bool {
	defer h.lock()()
	return h.verified(commit)
}

func (h *Hub) verified(commit string) bool {
	by, known := h.history.makers[commit]
	return known && !by.Unsigned
}

// Refs lists every ref, also those that are no branch.
func (h *Hub) Refs() []string {
	defer h.lock()()
	return sortedKeys(h.refs)
}

func (h *Hub) verificationJSON(commit string) object {
	verification := fill(object{"verified": false, "reason": "unsigned"}, nil, "signature payload verified_at")
	if h.verified(commit) {
		verification["verified"], verification["reason"] = true, "valid"
	}
	return verification
}

// postCommit signs only for a bot that names no author, committer or signature. The signature is made up.
func (h *Hub) postCommit(c *call) reply {
	type identity struct{ Name, Email string }
	var in struct {
		Message, Tree, Signature string
		Parents                  []string
		Author, Committer        *identity
	}
	switch err := h.startGit(); {
	case err != nil:
		return broken(err)
	case !c.decode(&in):
		return badJSON()
	case !h.canPush(c.token):
		return notFound()
	case !h.holds("tree", in.Tree):
		return unprocessable("Tree SHA does not exist")
	case slices.ContainsFunc(in.Parents, func(parent string) bool { return !h.holds("commit", parent) }):
		return unprocessable("Parent SHA does not exist or is not a commit object")
	}
	signs := isBot(c.token.Login) && in.Author == nil && in.Committer == nil && in.Signature == "" && !h.settings.NoSigning
	author := cmp.Or(in.Author, &identity{c.token.Login, c.token.Login + "@users.noreply.github.com"})
	committer, signature := cmp.Or(in.Committer, author), ""
	if signs {
		committer = &identity{"GitHub", "noreply@github.com"}
		signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----\n"
	}
	now := h.tick()
	line := func(who *identity) string { return who.Name + " <" + who.Email + ">" }
	sha, err := h.writeCommit(in.Tree, in.Parents, line(author), line(committer), signature, strings.TrimSpace(in.Message))
	if err != nil {
		return broken(err)
	}
	if signs {
		h.history.makers[sha] = Maker{Author: c.token.Login}
	}
	pointer := func(sha string) object {
		return object{"sha": sha, "url": h.apiURL("/git/commits/", sha), "html_url": h.webURL("/commit/", sha)}
	}
	person := func(who *identity) object { return object{"name": who.Name, "email": who.Email, "date": now} }
	o := pointer(sha)
	o["node_id"], o["message"], o["author"], o["committer"] = "C_"+sha, strings.TrimSpace(in.Message), person(author), person(committer)
	o["tree"], o["parents"] = object{"sha": in.Tree, "url": h.apiURL("/git/trees/", in.Tree)}, each(in.Parents, pointer)
	o["verification"] = h.verificationJSON(sha)
	return reply{status: http.StatusCreated, body: o}
}

func (h *Hub) holds(kind, sha string) bool {
	_, err := h.readObject(kind, sha)
	return err == nil
}

// queryProtection tells of classic protection alone, as GitHub's refUpdateRule does.
func (h *Hub) queryProtection(op operation) reply {
	var rule any
	if rules := h.rules[strings.TrimPrefix(op.argument("qualifiedName"), "refs/heads/")]; rules.Classic {
		rule = object{"requiresSignatures": rules.Signatures}
	}
	return ok(object{"data": object{"repository": object{"ref": object{"refUpdateRule": rule}}}})
}

// guardSignatures returns the environment in which git refuses unsigned commits where a rule says so.
func (h *Hub) guardSignatures() (env []string, err error) {
	branches := filter(sortedKeys(h.rules), func(branch string) bool { return h.rules[branch].Signatures })
	if len(branches) == 0 {
		return nil, nil
	}
	hook := filepath.Join(h.gitDir, "hooks", "pre-receive")
	if _, err = os.Stat(hook); err != nil {
		err = errors.Join(os.Mkdir(filepath.Dir(hook), 0o700), os.WriteFile(hook, []byte(signaturesHook), 0o700)) //nolint:gosec // Git runs it.
	}
	return []string{
		"SIGNED_ONLY=refs/heads/" + strings.Join(branches, " refs/heads/"),
		"VERIFIED=" + strings.Join(filter(sortedKeys(h.history.makers), h.verified), " "),
	}, err
}

// bringsUnsigned is false for a synthetic pull request, which has no commits to judge.
func (h *Hub) bringsUnsigned(p *pull) bool {
	if p.synthetic {
		return false
	}
	commits, err := h.commitsBetween(p.baseSHA, p.HeadSHA)
	return err != nil || slices.ContainsFunc(commits, func(commit string) bool { return !h.verified(commit) })
}
