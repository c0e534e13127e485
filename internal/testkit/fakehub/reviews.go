package fakehub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Review is a review of a pull request.
type Review struct {
	Author   string
	State    string // APPROVED, CHANGES_REQUESTED, COMMENTED or DISMISSED
	Body     string
	Commit   string // the current head when empty
	Comments []LineComment

	ID int64
	At time.Time
}

// LineComment is a review's remark on one line.
type LineComment struct {
	Path, Body, Side   string
	Line, FirstLine    int
	ReplyTo            int64
	Reactions          []string
	Hunk               string
	Outdated, Resolved bool
}

// Review submits a review and returns its id.
func (h *Hub) Review(number int, r Review) int64 {
	defer h.lock()()
	return h.addReview(h.mustPull(number), r).ID
}

// DismissReview dismisses a review.
func (h *Hub) DismissReview(number int, id int64) {
	defer h.lock()()
	i := h.mustPull(number)
	i.pull.reviews[slices.IndexFunc(i.pull.reviews, func(r Review) bool { return r.ID == id })].State = "DISMISSED"
	i.UpdatedAt = h.tick()
}

// Reviews returns a pull request's reviews, oldest first.
func (h *Hub) Reviews(number int) []Review {
	defer h.lock()()
	return each(h.mustPull(number).pull.reviews, func(r Review) Review {
		r.Comments = slices.Clone(r.Comments)
		return r
	})
}

func (h *Hub) addReview(i *issue, r Review) Review {
	r.ID, r.At, r.Commit, r.Comments = h.nextID(), h.tick(), cmp.Or(r.Commit, i.pull.HeadSHA), slices.Clone(r.Comments)
	i.pull.reviews, i.UpdatedAt = append(i.pull.reviews, r), r.At
	return r
}

func (h *Hub) approvals(p *pull) int {
	approved := map[string]bool{}
	for _, r := range p.reviews {
		if r.State == "APPROVED" && h.person(r.Author).Role.writes() {
			approved[r.Author] = true
		} else if r.State != "COMMENTED" {
			delete(approved, r.Author)
		}
	}
	return len(approved)
}

func (h *Hub) reviewJSON(i *issue, r Review) object {
	url, web := h.apiURL("/pulls/", i.Number), h.webURL("/pull/", i.Number, "#pullrequestreview-", r.ID)
	return object{
		"id": r.ID, "node_id": fmt.Sprint("PRR_", r.ID), "state": r.State, "body": r.Body, "commit_id": r.Commit, "submitted_at": r.At,
		"user": h.userJSON(r.Author), "author_association": h.association(r.Author), "html_url": web, "pull_request_url": url,
		"_links": object{"html": object{"href": web}, "pull_request": object{"href": url}, "self": object{"href": url}},
	}
}

func (h *Hub) listReviews(c *call, i *issue) reply {
	return page(c, i.pull.reviews, func(r Review) object { return h.reviewJSON(i, r) })
}

func (h *Hub) postReview(c *call, i *issue) reply {
	var in struct {
		Event, Body string
		Commit      string `json:"commit_id"`
		Comments    []LineComment
	}
	if !c.decode(&in) {
		return badJSON()
	}
	state := map[string]string{"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED", "": "PENDING"}[in.Event]
	switch {
	case state == "":
		return invalidField("PullRequestReview", "event", "invalid")
	case tooLong(in.Body):
		return bodyTooLong("PullRequestReview")
	case state == "APPROVED" && c.token.Login == i.Author:
		return unprocessable("Unprocessable Entity", "Can not approve your own pull request")
	case state == "CHANGES_REQUESTED" && c.token.Login == i.Author:
		return unprocessable("Unprocessable Entity", "Can not request changes on your own pull request")
	}
	files, err := h.changedFiles(i.pull)
	if err != nil {
		return broken(err)
	}
	for _, m := range in.Comments {
		if !slices.ContainsFunc(files, func(f File) bool { return f.Path == m.Path && f.shows(m.Line, m.Side) }) {
			return unprocessable("Unprocessable Entity", "Line could not be resolved")
		}
	}
	review := Review{Author: c.token.Login, State: state, Body: in.Body, Commit: in.Commit, Comments: in.Comments}
	return ok(h.reviewJSON(i, h.addReview(i, review)))
}

func (h *Hub) requestReviewers(c *call, i *issue) reply {
	var in struct {
		Reviewers []string
		Teams     []string `json:"team_reviewers"`
	}
	switch {
	case !c.decode(&in):
		return badJSON()
	case slices.ContainsFunc(in.Reviewers, func(login string) bool { return strings.EqualFold(login, i.Author) }):
		return unprocessable("Review cannot be requested from pull request author.")
	case slices.ContainsFunc(in.Reviewers, func(login string) bool { return h.person(login).Role == "" }),
		slices.ContainsFunc(in.Teams, func(slug string) bool { return h.teams[strings.ToLower(slug)] == nil }):
		return unprocessable("Reviews may only be requested from collaborators. " +
			"One or more of the users or teams you specified is not a collaborator of the " + h.Repo + " repository.")
	}
	p := i.pull
	p.RequestedReviewers, p.RequestedTeams = union(p.RequestedReviewers, in.Reviewers), union(p.RequestedTeams, in.Teams)
	i.UpdatedAt = h.tick()
	return reply{status: http.StatusCreated, body: h.pullJSON(i)}
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
