package fakehub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Pull is a pull request. Opening one reads the first group of fields, all of which are optional.
type Pull struct {
	Author, Title, Body string // the author is ActionsBot when empty
	Head, Base          string
	Fork                string // the owner of the fork that Head is in
	Draft               bool
	Labels              []string // put there by Author

	Number                             int
	State, HeadSHA, MergeSHA           string
	Merged                             bool
	RequestedReviewers, RequestedTeams []string
}

// pull holds what a pull request adds to its issue, which has the title, body, labels and state.
type pull struct {
	Pull
	synthetic bool
	files     []File // of a synthetic pull request
	forced    Mergeability
	baseSHA   string
	mergedAt  time.Time
	mergedBy  string
	reviews   []Review
	updating  update
	queue     queueing
}

// OpenPull commits any changes to the head branch, opens a pull request for it and returns its number.
func (h *Hub) OpenPull(p Pull, changes ...Change) (int, error) {
	defer h.lock()()
	if err := h.startGit(); err != nil {
		return 0, err
	}
	p = h.withDefaults(p)
	if len(changes) > 0 || p.Fork != "" {
		if _, err := h.commitTo(p.headRef(), p.Base, p.Title, changes); err != nil {
			return 0, err
		}
	}
	if h.refs[p.headRef()] == "" || h.branches[p.Base] == "" {
		return 0, fmt.Errorf("the fake GitHub lacks the branch %s or %s", p.Head, p.Base)
	}
	return p.Number, h.followHead(h.openPull(p), p.Author)
}

// PushToPull commits to a pull request's head, also in a fork, and returns the new head.
func (h *Hub) PushToPull(number int, message string, changes ...Change) (string, error) {
	defer h.lock()()
	p := h.mustPull(number).pull
	return h.commitTo(p.headRef(), p.Base, message, changes)
}

// SyntheticPull opens a pull request with a made-up head and the given files, without git.
func (h *Hub) SyntheticPull(p Pull, files ...File) int {
	defer h.lock()()
	i := h.openPull(h.withDefaults(p))
	i.pull.synthetic = true
	h.pushSynthetic(i, files)
	return i.Number
}

// PushSynthetic gives a synthetic pull request a new head, which it returns, and a new list of files.
func (h *Hub) PushSynthetic(number int, files ...File) string {
	defer h.lock()()
	return h.pushSynthetic(h.mustPull(number), files)
}

// Retarget changes a pull request's base as login.
func (h *Hub) Retarget(number int, login, base string) {
	defer h.lock()()
	h.retarget(h.mustPull(number), login, base)
}

// SetDraft turns a pull request into a draft, or marks it ready, as login.
func (h *Hub) SetDraft(number int, login string, draft bool) {
	defer h.lock()()
	h.setDraft(h.mustPull(number), login, draft)
}

// Pull returns a pull request.
func (h *Hub) Pull(number int) Pull {
	defer h.lock()()
	return h.mustPull(number).pullSnapshot()
}

// Pulls returns every pull request, oldest first.
func (h *Hub) Pulls() []Pull {
	defer h.lock()()
	return each(filter(h.issues, func(i *issue) bool { return i.pull != nil }), (*issue).pullSnapshot)
}

func (i *issue) pullSnapshot() Pull {
	p := i.pull.Pull
	p.Title, p.Body, p.State, p.Labels = i.Title, i.Body, i.State, slices.Clone(i.Labels)
	p.RequestedReviewers, p.RequestedTeams = slices.Clone(p.RequestedReviewers), slices.Clone(p.RequestedTeams)
	return p
}

func (p Pull) headRef() string {
	if p.Fork != "" {
		return pullRef(p.Number)
	}
	return "refs/heads/" + p.Head
}

func (h *Hub) mustPull(number int) *issue {
	i := h.mustIssue(number)
	if i.pull == nil {
		panic(fmt.Sprintf("fakehub: issue %d is not a pull request", number))
	}
	return i
}

func (h *Hub) withDefaults(p Pull) Pull {
	number := len(h.issues) + 1
	return Pull{
		Number: number, Author: cmp.Or(p.Author, ActionsBot), Title: cmp.Or(p.Title, fmt.Sprint("Change ", number)), Body: p.Body,
		Head: cmp.Or(p.Head, fmt.Sprint("change-", number)), Base: cmp.Or(p.Base, h.DefaultBranch),
		Fork: p.Fork, Draft: p.Draft, Labels: p.Labels,
	}
}

func (h *Hub) openPull(p Pull) *issue {
	i := h.openIssue(Issue{Author: p.Author, Title: p.Title, Body: p.Body, Labels: p.Labels})
	i.pull = &pull{Pull: p}
	return i
}

func (h *Hub) pushSynthetic(i *issue, files []File) string {
	p := i.pull
	h.pinBase(p)
	h.leaveQueue(i, QueueBot, "head_changed")
	parent := cmp.Or(p.HeadSHA, h.baseTip(p.Base))
	p.HeadSHA, p.files, i.UpdatedAt = h.madeUpSHA(), slices.Clone(files), h.tick()
	if p.Fork == "" {
		h.synthetic[p.Head] = p.HeadSHA
	}
	h.history.parents[p.HeadSHA] = []string{parent}
	return p.HeadSHA
}

// pinBase notes the base's commit, making up the branch for a synthetic pull request that needs it.
func (h *Hub) pinBase(p *pull) {
	if p.synthetic && h.head(p.Base) == "" {
		h.synthetic[p.Base] = h.madeUpSHA()
	}
	p.baseSHA = h.head(p.Base)
}

func (h *Hub) retarget(i *issue, login, base string) {
	if i.pull.Base != base {
		i.pull.Base = base
		h.pinBase(i.pull)
		h.record(i, login, "base_ref_changed", "")
		h.leaveQueue(i, login, "manual")
	}
}

func (h *Hub) setDraft(i *issue, login string, draft bool) {
	if i.pull.Draft == draft {
		return
	}
	i.pull.Draft = draft
	if draft {
		h.record(i, login, "convert_to_draft", "")
		h.leaveQueue(i, login, "manual")
	} else {
		h.record(i, login, "ready_for_review", "")
	}
}

func (h *Hub) headLabel(p *pull) string { return cmp.Or(p.Fork, h.Owner) + ":" + p.Head }

// pullJSON is the form in lists, which says nothing of size or mergeability.
func (h *Hub) pullJSON(i *issue) object {
	p, o := i.pull, h.issueJSON(i)
	for _, key := range strings.Fields("pull_request comments state_reason repository_url labels_url events_url") {
		delete(o, key)
	}
	side := func(owner, ref, sha string) object {
		return object{"label": owner + ":" + ref, "ref": ref, "sha": sha, "user": h.userJSON(owner), "repo": h.repoJSON(owner)}
	}
	url, web := h.apiURL("/pulls/", i.Number), h.webURL("/pull/", i.Number)
	o["head"], o["base"] = side(cmp.Or(p.Fork, h.Owner), p.Head, p.HeadSHA), side(h.Owner, p.Base, p.baseSHA)
	o["url"], o["issue_url"], o["diff_url"], o["patch_url"] = url, o["url"], web+".diff", web+".patch"
	o["merged_at"], o["merge_commit_sha"], o["auto_merge"] = orNull(p.mergedAt), orNull(p.MergeSHA), nil
	o["requested_reviewers"], o["requested_teams"] = each(p.RequestedReviewers, h.userJSON), each(p.RequestedTeams, h.teamJSON)
	o["_links"] = fill(object{}, object{"href": url}, "self html issue comments review_comments review_comment commits statuses")
	return h.links(o, url, "commits review_comments review_comment statuses")
}

func (h *Hub) fullPull(status int, i *issue) reply {
	files, err := h.changedFiles(i.pull)
	if err != nil {
		return broken(err)
	}
	state, err := h.mergeability(i)
	if err != nil {
		return broken(err)
	}
	commits, err := h.commitsAhead(i.pull)
	if err != nil {
		return broken(err)
	}
	p, o := i.pull, h.pullJSON(i)
	var additions, deletions int
	for _, f := range files {
		additions, deletions = additions+f.count("+"), deletions+f.count("-")
	}
	o["changed_files"], o["additions"], o["deletions"], o["commits"] = len(files), additions, deletions, commits
	o["comments"], o["review_comments"], o["maintainer_can_modify"] = len(i.comments), len(p.lineComments()), false
	o["merged"], o["merged_by"], o["mergeable"], o["mergeable_state"] = p.Merged, nil, state != Dirty, state
	if state == Unknown {
		o["mergeable"] = nil
	}
	if p.Merged {
		o["merged_by"] = h.userJSON(p.mergedBy)
	}
	return reply{status: status, body: o}
}

func (h *Hub) onPull(serve func(*call, *issue) reply) func(*call) reply {
	return func(c *call) reply {
		if i := h.findIssue(int(c.id())); i != nil && i.pull != nil {
			return serve(c, i)
		}
		return notFound()
	}
}

func (h *Hub) getPull(c *call, i *issue) reply {
	if !strings.HasSuffix(c.Header.Get("Accept"), "diff") {
		return h.fullPull(http.StatusOK, i)
	}
	diff, err := h.unifiedDiff(i.pull)
	if err != nil {
		return broken(err)
	}
	return ok([]byte(diff)).with("Content-Type", "application/vnd.github.diff")
}

func (h *Hub) listPulls(c *call) reply {
	head, base := c.query("head"), c.query("base")
	return page(c, h.selectIssues(c, func(i *issue) bool {
		// GitHub ignores a head that lacks its "owner:".
		return i.pull != nil && (base == "" || base == i.pull.Base) && (!strings.Contains(head, ":") || head == h.headLabel(i.pull))
	}), h.pullJSON)
}

func (h *Hub) postPull(c *call) reply {
	var in struct {
		Title, Body, Head, Base string
		Draft                   bool
	}
	if !c.decode(&in) {
		return badJSON()
	}
	head := strings.TrimPrefix(in.Head, h.Owner+":")
	switch {
	case c.token.Login == ActionsBot && h.settings.ActionsCannotCreatePulls:
		return failure(http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests.")
	case in.Draft && h.settings.NoDrafts:
		return failure(http.StatusUnprocessableEntity, "Draft pull requests are not supported in this repository.")
	case in.Title == "":
		return invalidField("PullRequest", "title", "missing_field")
	case tooLong(in.Body):
		return bodyTooLong("PullRequest")
	case h.branches[head] == "":
		return invalidField("PullRequest", "head", "invalid")
	case h.branches[in.Base] == "":
		return invalidField("PullRequest", "base", "invalid")
	}
	for _, i := range h.issues {
		if p := i.pull; p != nil && i.State == "open" && p.Fork == "" && p.Head == head && p.Base == in.Base {
			return invalid("PullRequest", "A pull request already exists for "+h.headLabel(p)+".")
		}
	}
	ahead, err := h.countCommits(h.branches[in.Base], h.branches[head])
	if err != nil {
		return broken(err)
	}
	if ahead == 0 {
		return invalid("PullRequest", "No commits between "+in.Base+" and "+head)
	}
	i := h.openPull(h.withDefaults(Pull{Author: c.token.Login, Title: in.Title, Body: in.Body, Head: head, Base: in.Base, Draft: in.Draft}))
	if err := h.followHead(i, i.Author); err != nil {
		return broken(err)
	}
	return h.fullPull(http.StatusCreated, i)
}

func (h *Hub) patchPull(c *call, i *issue) reply {
	var in struct{ Base, State string }
	switch {
	case !c.decode(&in):
		return badJSON()
	case in.Base != "" && h.head(in.Base) == "":
		return invalidField("PullRequest", "base", "invalid")
	case in.State == "open" && (i.pull.Merged || i.pull.Fork == "" && h.head(i.pull.Head) == ""):
		return invalid("PullRequest", "state cannot be changed. The pull request was merged or its branch was deleted.")
	}
	if r := h.patchIssue(c, i); r.status != http.StatusOK {
		return r
	}
	h.retarget(i, c.token.Login, cmp.Or(in.Base, i.pull.Base))
	return h.fullPull(http.StatusOK, i)
}
