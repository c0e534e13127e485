package fakehub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
)

// Remark is an inline comment, with the review that it came in.
type Remark struct {
	*LineComment
	ID     int64
	Review Review
}

// Remark posts one inline comment as login, in a review of its own as GitHub does, and returns its id.
func (h *Hub) Remark(number int, login string, m LineComment) int64 {
	defer h.lock()()
	return h.addRemark(h.mustPull(number), login, m).ID
}

// ReviewComments returns a pull request's inline comments, oldest first.
func (h *Hub) ReviewComments(number int) []Remark {
	defer h.lock()()
	return each(h.mustPull(number).pull.lineComments(), func(m Remark) Remark {
		m.LineComment = new(*m.LineComment)
		return m
	})
}

// RemarkEvent is the payload of the pull_request_review_comment event that created an inline comment.
func (h *Hub) RemarkEvent(id int64) []byte {
	defer h.lock()()
	i, m := h.findRemark(id)
	return h.payload(m.Review.Author, object{"action": "created", "comment": h.remarkJSON(i, m), "pull_request": h.pullJSON(i)})
}

func (p *pull) lineComments() (all []Remark) {
	for _, r := range p.reviews {
		for n := range r.Comments {
			all = append(all, Remark{&r.Comments[n], r.ID*1000 + int64(n), r})
		}
	}
	return all
}

func (h *Hub) findRemark(id int64) (*issue, Remark) {
	for _, i := range filter(h.issues, func(i *issue) bool { return i != nil && i.pull != nil }) {
		for _, m := range i.pull.lineComments() {
			if m.ID == id {
				return i, m
			}
		}
	}
	return nil, Remark{}
}

// addRemark gives a reply the place of its thread.
func (h *Hub) addRemark(i *issue, login string, m LineComment) Remark {
	if in, first := h.findRemark(m.ReplyTo); in != nil {
		body := m.Body
		m = *first.LineComment
		m.Body, m.ReplyTo, m.Reactions = body, first.ID, nil
	}
	h.addReview(i, Review{Author: login, State: "COMMENTED", Comments: []LineComment{m}})
	all := i.pull.lineComments()
	return all[len(all)-1]
}

func (h *Hub) remarkJSON(i *issue, m Remark) object {
	o := h.reviewJSON(i, m.Review)
	delete(o, "state")
	delete(o, "submitted_at")
	o["id"], o["node_id"], o["url"] = m.ID, fmt.Sprint("PRRC_", m.ID), h.apiURL("/pulls/comments/", m.ID)
	o["pull_request_review_id"], o["original_commit_id"] = m.Review.ID, m.Review.Commit
	o["body"], o["path"], o["side"], o["diff_hunk"] = m.Body, m.Path, cmp.Or(m.Side, "RIGHT"), m.Hunk
	o = fill(fill(o, m.Line, "line original_line"), m.Review.At, "created_at updated_at")
	o["start_line"] = orNull(m.FirstLine)
	if m.Outdated {
		delete(o, "line")
	}
	if m.ReplyTo != 0 {
		o["in_reply_to_id"] = m.ReplyTo
	}
	return o
}

func (h *Hub) listLineComments(c *call, i *issue) reply {
	return page(c, i.pull.lineComments(), func(m Remark) object { return h.remarkJSON(i, m) })
}

func (h *Hub) postReply(c *call, i *issue) reply {
	in, first := h.findRemark(int64(positive(c.args[1], 0)))
	switch {
	case in != i:
		return notFound()
	case first.ReplyTo != 0: // A reply takes none of its own.
		return invalidField("PullRequestReviewComment", "in_reply_to", "invalid")
	}
	return withCommentBody(c, func(body string) reply {
		return created(h.remarkJSON(i, h.addRemark(i, c.token.Login, LineComment{Body: body, ReplyTo: first.ID})))
	})
}

func (h *Hub) postRemarkReaction(c *call) reply {
	var in struct{ Content string }
	i, m := h.findRemark(c.id())
	switch {
	case i == nil:
		return notFound()
	case !c.decode(&in):
		return badJSON()
	case !slices.Contains(m.Reactions, in.Content):
		m.Reactions = append(slices.Clone(m.Reactions), in.Content)
	}
	return created(h.reactionJSON(Reaction{h.nextID(), c.token.Login, in.Content, h.now}))
}

// deleteRemark takes only one that came in a review of its own, as a reply does, since an id says where in its review a remark is.
func (h *Hub) deleteRemark(c *call) reply {
	i, m := h.findRemark(c.id())
	if i == nil || len(m.Review.Comments) != 1 {
		return notFound()
	}
	i.pull.reviews = slices.DeleteFunc(i.pull.reviews, func(r Review) bool { return r.ID == m.Review.ID })
	return reply{status: http.StatusNoContent}
}

// ResolveThread resolves the thread that a remark began, or opens it again.
func (h *Hub) ResolveThread(id int64, resolved bool) {
	defer h.lock()()
	_, m := h.findRemark(id)
	m.Resolved = resolved
}
