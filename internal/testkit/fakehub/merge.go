package fakehub

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
)

// Mergeability is a pull request's mergeable_state.
type Mergeability string

// The states that the hub reports.
const (
	Clean   Mergeability = "clean"
	Dirty   Mergeability = "dirty"
	Behind  Mergeability = "behind"
	Blocked Mergeability = "blocked"
	Unknown Mergeability = "unknown"
	draft   Mergeability = "draft"
)

// BaseModified is the message of the 405 that GitHub gives when it loses a race for the base. Inject it as a Fault.
const BaseModified = "Base branch was modified. Review and try the merge again."

// Merge records a merge made through the API.
type Merge struct {
	Number         int
	SHA            string // the head that was merged
	PinnedSHA      string // the sha in the request, if it had one
	Commit         string // the base's new commit
	Base, Method   string
	Title, Message string
	By             string
}

// Merges returns the merges so far, in order.
func (h *Hub) Merges() []Merge {
	defer h.lock()()
	return slices.Clone(h.merges)
}

// SetMergeability overrides what git and the rules say of a pull request; "" ends the override.
func (h *Hub) SetMergeability(number int, state Mergeability) {
	defer h.lock()()
	h.mustPull(number).pull.forced = state
}

func (h *Hub) mergeability(i *issue) (Mergeability, error) {
	p := i.pull
	if i.State != "open" {
		return Unknown, nil
	}
	if p.forced != "" {
		return p.forced, nil
	}
	if !p.synthetic {
		if tree, err := h.mergedTree(p); tree == "" {
			return Dirty, err
		}
		if h.rules[p.Base].UpToDate {
			if missing, err := h.countCommits(p.HeadSHA, p.baseSHA); missing > 0 || err != nil {
				return Behind, err
			}
		}
	}
	switch {
	case p.Draft:
		return draft, nil
	case h.unmetRule(p) != "":
		return Blocked, nil
	}
	return Clean, nil
}

// mergedTree is empty when the head conflicts with the base.
func (h *Hub) mergedTree(p *pull) (string, error) {
	if behind, err := h.countCommits(p.HeadSHA, p.baseSHA); behind == 0 && err == nil {
		tree, _, err := h.readCommit(p.HeadSHA)
		return tree, err
	}
	out, err := h.git("merge-tree", "--write-tree", p.baseSHA, p.HeadSHA)
	if exit := new(exec.ExitError); errors.As(err, &exit) && exit.ExitCode() == 1 {
		return "", nil
	}
	return strings.TrimSpace(out), err
}

func (h *Hub) unmetRule(p *pull) string {
	rules := h.rules[p.Base]
	for _, name := range rules.RequiredChecks {
		if !h.passed(p.HeadSHA, name) {
			return fmt.Sprintf("Required status check %q is expected.", name)
		}
	}
	if rules.Signatures && h.bringsUnsigned(p) {
		return mustBeSigned
	}
	if h.approvals(p) < rules.Approvals {
		return fmt.Sprintf("At least %d approving review is required by reviewers with write access.", rules.Approvals)
	}
	return ""
}

// mergeRefusal is the message of GitHub's 405, or empty when the merge may go ahead.
func (h *Hub) mergeRefusal(p *pull, state Mergeability, method string) string {
	rules, violation := h.rules[p.Base], "Repository rule violations found\n\n%s\n\n"
	if rules.Classic {
		violation = "%s"
	}
	switch {
	case p.Draft:
		return "Pull Request is still a draft"
	case state == Dirty || state == Unknown:
		return "Pull Request is not mergeable"
	case method == "squash" && h.settings.NoSquash:
		return "Squash merges are not allowed on this repository."
	case method == "merge" && h.settings.NoMergeCommit:
		return "Merge commits are not allowed on this repository."
	case method == "rebase" && h.settings.NoRebase:
		return "Rebase merges are not allowed on this repository."
	case method == "rebase" && rules.Signatures:
		return "Base branch requires signed commits. Rebase merges cannot be automatically signed by GitHub"
	case rules.MergeQueue:
		return fmt.Sprintf(violation, "Changes must be made through the merge queue")
	case state == Behind:
		return "Head branch is out of date. Review and try the merge again."
	case state == Blocked:
		return fmt.Sprintf(violation, cmp.Or(h.unmetRule(p), "Waiting on code owner review."))
	}
	return ""
}

func (h *Hub) putMerge(c *call, i *issue) reply {
	var in struct {
		SHA     string
		Title   string `json:"commit_title"`
		Message string `json:"commit_message"`
		Method  string `json:"merge_method"`
	}
	p := i.pull
	switch {
	case len(c.body) > 0 && !c.decode(&in):
		return badJSON()
	case !h.canPush(c.token):
		return notFound()
	case !slices.Contains([]string{"", "merge", "squash", "rebase"}, in.Method):
		return invalidField("PullRequest", "merge_method", "invalid")
	case in.SHA != "" && in.SHA != p.HeadSHA:
		return failure(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	}
	m := Merge{
		Number: i.Number, SHA: p.HeadSHA, PinnedSHA: in.SHA, Base: p.Base, Method: cmp.Or(in.Method, "merge"), By: c.token.Login,
		Title: cmp.Or(in.Title, fmt.Sprintf("%s (#%d)", i.Title, i.Number)), Message: in.Message,
	}
	state, err := h.mergeability(i)
	if err != nil {
		return broken(err)
	}
	if refusal := h.mergeRefusal(p, state, m.Method); refusal != "" {
		return failure(http.StatusMethodNotAllowed, refusal)
	}
	if m.Commit, err = h.mergeCommit(p, m); err == nil {
		err = h.land(i, m)
	}
	if err != nil {
		return broken(err)
	}
	return ok(object{"sha": m.Commit, "merged": true, "message": "Pull Request successfully merged"})
}

// mergeCommit makes the base's next commit. A rebase lands as a single commit, like a squash.
func (h *Hub) mergeCommit(p *pull, m Merge) (string, error) {
	if p.synthetic {
		return h.madeUpSHA(), nil
	}
	tree, err := h.mergedTree(p)
	if err != nil {
		return "", err
	}
	parents := []string{p.baseSHA}
	if m.Method == "merge" {
		parents = append(parents, p.HeadSHA)
	}
	return h.commitFor(p.Author, tree, parents, strings.TrimSpace(m.Title+"\n\n"+m.Message))
}

// commitFor writes a commit that GitHub makes on someone's behalf.
func (h *Hub) commitFor(author, tree string, parents []string, message string) (string, error) {
	if tree == "" {
		return "", errors.New("the fake GitHub cannot merge a head that conflicts with its base")
	}
	return h.writeCommit(tree, parents, author+" <author@example.com>", "GitHub <noreply@example.com>", "", message+"\n")
}

func (h *Hub) land(i *issue, m Merge) error {
	p := i.pull
	h.record(i, m.By, "merged", "")
	h.setState(i, m.By, "closed", "")
	p.Merged, p.MergeSHA, p.mergedAt, p.mergedBy = true, m.Commit, h.now, m.By
	h.merges = append(h.merges, m)
	if p.synthetic {
		h.advanceBase(p.Base, m.Commit)
	} else if err := h.updateRef(m.By, "refs/heads/"+p.Base, m.Commit); err != nil {
		return err
	}
	if h.settings.DeleteBranchOnMerge && p.Fork == "" {
		return h.deleteBranch(p.Head, m.By)
	}
	return nil
}

// MergeByHand merges a pull request as login, with a merge commit and whatever the rules say.
func (h *Hub) MergeByHand(number int, login string) (err error) {
	defer h.lock()()
	i := h.mustIssue(number)
	m := Merge{Number: number, SHA: i.pull.HeadSHA, Base: i.pull.Base, Method: "merge", Title: i.Title, By: login}
	if m.Commit, err = h.mergeCommit(i.pull, m); err != nil {
		return err
	}
	return h.land(i, m)
}
