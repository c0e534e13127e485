package fakehub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const maxBody = 65536

// Issue is an issue, or the issue side of a pull request. OpenIssue reads the first four fields.
type Issue struct {
	Author, Title, Body string
	Labels              []string

	Number                         int
	ID                             int64
	State, StateReason             string
	Parent                         int
	SubIssues                      []int
	Edits                          []Edit // oldest first, starting with the original; empty until edited
	Events                         []Event
	CreatedAt, UpdatedAt, ClosedAt time.Time
}

// Edit is one version of an issue's body.
type Edit struct {
	Editor, Body string
	At           time.Time
}

type issue struct {
	Issue
	comments []*Comment
	renames  []object
	pull     *pull
}

// OpenIssue opens an issue and returns its number.
func (h *Hub) OpenIssue(i Issue) int {
	defer h.lock()()
	return h.openIssue(i).Number
}

// Issue returns the issue or pull request with that number.
func (h *Hub) Issue(number int) Issue {
	defer h.lock()()
	return h.mustIssue(number).snapshot()
}

// Issues returns every issue that is not a pull request, oldest first.
func (h *Hub) Issues() []Issue {
	defer h.lock()()
	return each(filter(h.issues, func(i *issue) bool { return i.pull == nil }), (*issue).snapshot)
}

// EditBody rewrites the body of an issue or pull request as login.
func (h *Hub) EditBody(number int, login, body string) {
	defer h.lock()()
	h.editBody(h.mustIssue(number), login, body)
}

// SetState makes an issue or pull request "open" or "closed" as login.
func (h *Hub) SetState(number int, login, state string) {
	defer h.lock()()
	h.setState(h.mustIssue(number), login, state, "")
}

func (i *issue) snapshot() Issue {
	s := i.Issue
	s.Labels, s.SubIssues, s.Edits, s.Events = slices.Clone(s.Labels), slices.Clone(s.SubIssues), slices.Clone(s.Edits), slices.Clone(s.Events)
	return s
}

func (h *Hub) findIssue(number int) *issue {
	if number < 1 || number > len(h.issues) {
		return nil
	}
	return h.issues[number-1]
}

func (h *Hub) mustIssue(number int) *issue {
	i := h.findIssue(number)
	if i == nil {
		panic(fmt.Sprintf("fakehub: there is no issue %d", number))
	}
	return i
}

func (h *Hub) openIssue(from Issue) *issue {
	now := h.tick()
	i := &issue{Issue: Issue{
		Author: cmp.Or(from.Author, ActionsBot), Title: from.Title, Body: from.Body,
		Number: len(h.issues) + 1, ID: h.nextID(), State: "open", CreatedAt: now, UpdatedAt: now,
	}}
	h.issues = append(h.issues, i)
	h.addLabels(i, i.Author, from.Labels)
	return i
}

func (h *Hub) editBody(i *issue, login, body string) {
	if body == i.Body {
		return
	}
	if i.Edits == nil {
		i.Edits = []Edit{{i.Author, i.Body, i.CreatedAt}}
	}
	i.Body, i.UpdatedAt = body, h.tick()
	i.Edits = append(i.Edits, Edit{login, body, i.UpdatedAt})
}

func (h *Hub) setState(i *issue, login, state, reason string) {
	switch state {
	case i.State:
		i.StateReason = cmp.Or(reason, i.StateReason)
	case "closed":
		h.leaveQueue(i, login, "manual")
		h.record(i, login, "closed", "")
		i.State, i.StateReason, i.ClosedAt = state, cmp.Or(reason, "completed"), i.UpdatedAt
	default:
		h.record(i, login, "reopened", "")
		i.State, i.StateReason, i.ClosedAt = "open", "reopened", time.Time{}
	}
}

func tooLong(body string) bool { return utf8.RuneCountInString(body) > maxBody }

func bodyTooLong(resource string) reply {
	return invalid(resource, "body is too long (maximum is 65536 characters)")
}

func (h *Hub) issueJSON(i *issue) object {
	url := h.apiURL("/issues/", i.Number)
	o := h.links(object{
		"id": i.ID, "node_id": fmt.Sprint("I_", i.Number), "number": i.Number, "title": i.Title, "body": orNull(i.Body),
		"state": i.State, "state_reason": orNull(i.StateReason), "locked": false, "comments": len(i.comments),
		"user": h.userJSON(i.Author), "author_association": h.association(i.Author), "labels": each(i.Labels, h.labelJSON),
		"assignee": nil, "assignees": []object{}, "milestone": nil, "active_lock_reason": nil,
		"created_at": i.CreatedAt, "updated_at": i.UpdatedAt, "closed_at": orNull(i.ClosedAt),
		"url": url, "html_url": h.webURL("/issues/", i.Number), "repository_url": h.apiURL(),
	}, url, "labels comments events")
	if i.Parent != 0 {
		o["parent_issue_url"] = h.apiURL("/issues/", i.Parent)
	}
	if p := i.pull; p != nil {
		web := h.webURL("/pull/", i.Number)
		o["node_id"], o["html_url"], o["draft"] = fmt.Sprint("PR_", i.Number), web, p.Draft
		o["pull_request"] = object{
			"url": h.apiURL("/pulls/", i.Number), "html_url": web, "diff_url": web + ".diff", "patch_url": web + ".patch",
			"merged_at": orNull(p.mergedAt),
		}
	}
	return o
}

func (h *Hub) onIssue(serve func(*call, *issue) reply) func(*call) reply {
	return func(c *call) reply {
		i := h.findIssue(int(c.id()))
		if i == nil {
			return notFound()
		}
		if need := writeScope(i); c.Method != http.MethodGet && !c.token.grants(need) && i.pull == nil {
			return notAccessible(c.token, need)
		}
		return serve(c, i)
	}
}

func writeScope(i *issue) string {
	if i.pull != nil {
		return writePulls
	}
	return "issues=write"
}

func (h *Hub) getIssue(_ *call, i *issue) reply { return ok(h.issueJSON(i)) }

func (h *Hub) listIssues(c *call) reply {
	labels := strings.FieldsFunc(c.query("labels"), func(r rune) bool { return r == ',' })
	return page(c, h.selectIssues(c, func(i *issue) bool {
		return c.allows("creator", i.Author) && !slices.ContainsFunc(labels, func(l string) bool { return i.labelIndex(l) < 0 })
	}), h.issueJSON)
}

// selectIssues applies the state, sort and direction parameters that issues and pull requests share.
func (h *Hub) selectIssues(c *call, keep func(*issue) bool) []*issue {
	state := cmp.Or(c.query("state"), "open")
	found := filter(h.issues, func(i *issue) bool { return (state == "all" || state == i.State) && keep(i) })
	if c.query("sort") == "updated" {
		slices.SortStableFunc(found, func(a, b *issue) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
	}
	if c.query("direction") != "asc" {
		slices.Reverse(found)
	}
	return found
}

func (h *Hub) postIssue(c *call) reply {
	var in struct {
		Title, Body string
		Labels      []string
	}
	switch {
	case !c.decode(&in):
		return badJSON()
	case strings.TrimSpace(in.Title) == "":
		return invalidField("Issue", "title", "missing_field")
	case utf8.RuneCountInString(in.Title) > 256:
		return invalid("Issue", "title is too long (maximum is 256 characters)")
	case tooLong(in.Body):
		return bodyTooLong("Issue")
	}
	return created(h.issueJSON(h.openIssue(Issue{Author: c.token.Login, Title: in.Title, Body: in.Body, Labels: in.Labels})))
}

func (h *Hub) patchIssue(c *call, i *issue) reply {
	var in struct {
		Title, Body, State *string
		Labels             *[]string
		StateReason        string `json:"state_reason"`
	}
	switch {
	case !c.decode(&in):
		return badJSON()
	case in.Body != nil && tooLong(*in.Body):
		return bodyTooLong("Issue")
	case in.State != nil && *in.State != "open" && *in.State != "closed":
		return invalidField("Issue", "state", "invalid")
	}
	if in.Title != nil {
		h.rename(i, c.token.Login, *in.Title)
	}
	if in.Body != nil {
		h.editBody(i, c.token.Login, *in.Body)
	}
	if in.State != nil {
		h.setState(i, c.token.Login, *in.State, in.StateReason)
	}
	if in.Labels != nil {
		for _, label := range filter(i.Labels, func(l string) bool { return !slices.Contains(*in.Labels, l) }) {
			h.removeLabel(i, c.token.Login, label)
		}
		h.addLabels(i, c.token.Login, *in.Labels)
	}
	return ok(h.issueJSON(i))
}

// CloseAsNotPlanned closes an issue as login.
func (h *Hub) CloseAsNotPlanned(number int, login string) {
	defer h.lock()()
	h.setState(h.mustIssue(number), login, "closed", "not_planned")
}
