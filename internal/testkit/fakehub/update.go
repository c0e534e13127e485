package fakehub

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// history is what the hub knows of commits besides git.
type history struct {
	parents   map[string][]string // of the made-up commits
	tips      map[string]string   // the made-up commit that each base has reached
	workflows map[string]bool     // the made-up commits that change a workflow
	makers    map[string]Maker
}

// Maker is who made a merge commit, and how.
type Maker struct {
	Author    string
	Committer string // GitHub when empty
	Unsigned  bool
	Message   string // of a made-up commit
}

// update is one that GitHub has accepted and not yet made.
type update struct{ head, by string }

// BaseTip is the commit that a synthetic pull request must contain to be up to date with the base.
func (h *Hub) BaseTip(base string) string {
	defer h.lock()()
	return h.baseTip(base)
}

func (h *Hub) baseTip(base string) string {
	h.history.tips[base] = cmp.Or(h.history.tips[base], fmt.Sprintf("%.20x", sha256.Sum256([]byte(base))))
	return h.history.tips[base]
}

// PushToBase puts the synthetic pull requests into a base behind it.
func (h *Hub) PushToBase(base, path string) {
	defer h.lock()()
	commit := h.madeUpSHA()
	h.history.workflows[commit] = strings.HasPrefix(path, ".github/workflows/")
	h.advanceBase(base, commit)
}

func (h *Hub) advanceBase(base, commit string) {
	h.history.parents[commit] = []string{h.baseTip(base)}
	h.history.tips[base] = commit
}

// PushMerge gives a synthetic pull request a new head with these parents and files, and returns it.
func (h *Hub) PushMerge(number int, by Maker, parents []string, files ...File) string {
	defer h.lock()()
	return h.pushMerge(h.mustPull(number), by, parents, files)
}

func (h *Hub) pushMerge(i *issue, by Maker, parents []string, files []File) string {
	head := h.pushSynthetic(i, files)
	h.history.parents[head], h.history.makers[head] = parents, by
	return head
}

// only lists the made-up commits that one has and the other lacks.
func (g history) only(one, other string) []string {
	lacks := func(commit string) bool { return !slices.Contains(g.ancestry(other), commit) }
	return filter(g.ancestry(one), lacks)
}

func (g history) ancestry(commit string) []string {
	all := []string{commit}
	for i := 0; i < len(all); i++ {
		all = append(all, filter(g.parents[all[i]], func(parent string) bool { return !slices.Contains(all, parent) })...)
	}
	return all
}

func (g history) knows(commit string) bool {
	return g.parents[commit] != nil || slices.ContainsFunc(sortedKeys(g.tips), func(base string) bool {
		return slices.Contains(g.ancestry(g.tips[base]), commit)
	})
}

// missed says whether the base has commits that the head lacks, and whether they change a workflow.
func (h *Hub) missed(p *pull) (behind, workflow bool, err error) {
	if p.synthetic {
		commits := h.history.only(h.baseTip(p.Base), p.HeadSHA)
		return len(commits) > 0, slices.ContainsFunc(commits, func(commit string) bool { return h.history.workflows[commit] }), nil
	}
	count, err := h.countCommits(p.HeadSHA, p.baseSHA)
	if err != nil {
		return false, false, err
	}
	changed, err := h.git("diff", "--name-only", p.HeadSHA+"..."+p.baseSHA, "--", ".github/workflows")
	return count > 0, changed != "", err
}

func (h *Hub) putUpdateBranch(c *call, i *issue) reply {
	var in struct {
		Head string `json:"expected_head_sha"`
	}
	p := i.pull
	state, err := h.mergeability(i)
	behind, workflow, missedErr := h.missed(p)
	switch {
	case len(c.body) > 0 && !c.decode(&in):
		return badJSON()
	case err != nil || missedErr != nil:
		return broken(cmp.Or(err, missedErr))
	case in.Head != "" && in.Head != p.HeadSHA:
		return unprocessable("expected head sha didn't match current head ref.")
	case p.Fork != "" || !h.canPush(c.token) || !c.token.grants(writeContents):
		return failure(http.StatusForbidden, "user doesn't have permission to update head repository")
	case state == Dirty:
		return unprocessable("merge conflict between base and head")
	case !behind || i.State != "open":
		return unprocessable("There are no new commits on the base branch.")
	case workflow && (c.token.Login == ActionsBot || !c.token.grants("workflows=write")):
		return failure(http.StatusForbidden, "refusing to allow a GitHub App to create or update workflow without `workflows` permission")
	}
	if p.updating = (update{p.HeadSHA, c.token.Login}); !h.settings.SlowUpdates {
		if err := h.finishUpdate(i); err != nil {
			return broken(err)
		}
	}
	return reply{status: http.StatusAccepted, body: object{"message": "Updating pull request branch.", "url": h.webURL("/pull/", i.Number)}}
}

// FinishUpdate makes the update that Settings.SlowUpdates has put off, unless the head has moved.
func (h *Hub) FinishUpdate(number int) error {
	defer h.lock()()
	return h.finishUpdate(h.mustPull(number))
}

func (h *Hub) finishUpdate(i *issue) error {
	p, by := i.pull, Maker{Author: i.pull.updating.by}
	if p.updating.head != p.HeadSHA {
		return nil
	}
	if p.synthetic {
		h.pushMerge(i, by, []string{p.HeadSHA, h.baseTip(p.Base)}, p.files)
		return nil
	}
	tree, err := h.mergedTree(p)
	if err != nil {
		return err
	}
	commit, err := h.commitFor(by.Author, tree, []string{p.HeadSHA, p.baseSHA}, "Merge branch '"+p.Base+"' into "+p.Head)
	if err != nil {
		return err
	}
	h.history.makers[commit] = by
	return h.updateRef(by.Author, p.headRef(), commit)
}

func (h *Hub) getCommit(c *call) reply {
	sha := h.resolve(c.args[0])
	record := sha + "\n" + sha + "\n" + strings.Join(h.history.parents[sha], " ") + "\nA\na@example.com\nA\na@example.com\n"
	if record += h.history.makers[sha].Message; !h.history.knows(sha) {
		var err error
		if record, err = h.git("log", "-1", commitFormat, "--end-of-options", sha, "--"); err != nil {
			return unprocessable("No commit found for SHA: " + sha)
		}
	}
	o := h.commitJSON(record)
	if by, known := h.history.makers[sha]; known {
		o["author"], o["committer"] = h.userJSON(by.Author), h.userJSON(cmp.Or(by.Committer, "web-flow"))
	}
	commit, _ := o["commit"].(object)
	commit["verification"] = h.verificationJSON(sha)
	return ok(o)
}
