package fakehub

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Comment is a comment on an issue or pull request.
type Comment struct {
	ID                   int64
	Issue                int
	Author, Body         string
	Editor               string // who last edited it
	Reactions            []Reaction
	CreatedAt, UpdatedAt time.Time
}

// Reaction is an emoji on a comment, such as "eyes" or "-1".
type Reaction struct {
	ID             int64
	Login, Content string
	At             time.Time
}

// Comment posts as login and returns the comment's id.
func (h *Hub) Comment(number int, login, body string) int64 {
	defer h.lock()()
	return h.addComment(h.mustIssue(number), login, body).ID
}

// EditComment rewrites a comment as login. Its author stays the same.
func (h *Hub) EditComment(id int64, login, body string) {
	defer h.lock()()
	h.editComment(h.mustComment(id), login, body)
}

// DeleteComment deletes a comment.
func (h *Hub) DeleteComment(id int64) {
	defer h.lock()()
	h.deleteComment(nil, h.mustComment(id))
}

// Comments returns an issue's comments, oldest first.
func (h *Hub) Comments(number int) []Comment {
	defer h.lock()()
	return each(h.mustIssue(number).comments, func(m *Comment) Comment {
		s := *m
		s.Reactions = slices.Clone(s.Reactions)
		return s
	})
}

// Reactions returns the content of a comment's reactions, oldest first.
func (h *Hub) Reactions(id int64) []string {
	defer h.lock()()
	return each(h.mustComment(id).Reactions, func(r Reaction) string { return r.Content })
}

func (h *Hub) mustComment(id int64) *Comment {
	m := h.comments[id]
	if m == nil {
		panic(fmt.Sprintf("fakehub: there is no comment %d", id))
	}
	return m
}

func (h *Hub) addComment(i *issue, login, body string) *Comment {
	i.UpdatedAt = h.tick()
	m := &Comment{ID: h.nextID(), Issue: i.Number, Author: login, Body: body, CreatedAt: h.now, UpdatedAt: h.now}
	i.comments, h.comments[m.ID] = append(i.comments, m), m
	return m
}

func (h *Hub) editComment(m *Comment, login, body string) {
	m.Body, m.Editor, m.UpdatedAt = body, login, h.tick()
	h.mustIssue(m.Issue).UpdatedAt = h.now
}

func (h *Hub) commentJSON(m *Comment) object {
	return object{
		"id": m.ID, "node_id": fmt.Sprint("IC_", m.ID), "body": m.Body,
		"user": h.userJSON(m.Author), "author_association": h.association(m.Author),
		"created_at": m.CreatedAt, "updated_at": m.UpdatedAt,
		"url": h.apiURL("/issues/comments/", m.ID), "issue_url": h.apiURL("/issues/", m.Issue),
		"html_url": h.webURL("/issues/", m.Issue, "#issuecomment-", m.ID),
	}
}

func (h *Hub) onComment(serve func(*call, *Comment) reply) func(*call) reply {
	return func(c *call) reply {
		m := h.comments[c.id()]
		if m == nil {
			return notFound()
		}
		if need := writeScope(h.mustIssue(m.Issue)); c.Method != http.MethodGet && !c.token.grants(need) {
			return notAccessible(c.token, need)
		}
		return serve(c, m)
	}
}

// withCommentBody passes on the request's body when GitHub would accept it.
func withCommentBody(c *call, use func(body string) reply) reply {
	var in struct{ Body string }
	switch {
	case !c.decode(&in):
		return badJSON()
	case strings.TrimSpace(in.Body) == "":
		return invalid("IssueComment", "Body cannot be blank")
	case tooLong(in.Body):
		return bodyTooLong("IssueComment")
	}
	return use(in.Body)
}

func (h *Hub) listComments(c *call, i *issue) reply {
	since, _ := time.Parse(time.RFC3339, c.query("since")) // The zero time keeps all.
	return page(c, filter(i.comments, func(m *Comment) bool { return !m.UpdatedAt.Before(since) }), h.commentJSON)
}

func (h *Hub) postComment(c *call, i *issue) reply {
	return withCommentBody(c, func(body string) reply { return created(h.commentJSON(h.addComment(i, c.token.Login, body))) })
}

func (h *Hub) getComment(_ *call, m *Comment) reply { return ok(h.commentJSON(m)) }

func (h *Hub) patchComment(c *call, m *Comment) reply {
	return withCommentBody(c, func(body string) reply {
		h.editComment(m, c.token.Login, body)
		return ok(h.commentJSON(m))
	})
}

func (h *Hub) deleteComment(_ *call, m *Comment) reply {
	i := h.mustIssue(m.Issue)
	i.comments, i.UpdatedAt = filter(i.comments, func(other *Comment) bool { return other != m }), h.tick()
	delete(h.comments, m.ID)
	return noContent()
}

func (h *Hub) reactionJSON(r Reaction) object {
	return object{"id": r.ID, "node_id": fmt.Sprint("RE_", r.ID), "user": h.userJSON(r.Login), "content": r.Content, "created_at": r.At}
}

func (h *Hub) listReactions(c *call, m *Comment) reply {
	return page(c, filter(m.Reactions, func(r Reaction) bool { return c.allows("content", r.Content) }), h.reactionJSON)
}

func (h *Hub) postReaction(c *call, m *Comment) reply {
	var in struct{ Content string }
	if !c.decode(&in) || !slices.Contains(strings.Fields("+1 -1 laugh confused heart hooray rocket eyes"), in.Content) {
		return invalidField("Reaction", "content", "invalid")
	}
	for _, r := range m.Reactions {
		if r.Login == c.token.Login && r.Content == in.Content {
			return ok(h.reactionJSON(r))
		}
	}
	r := Reaction{h.nextID(), c.token.Login, in.Content, h.tick()}
	m.Reactions = append(m.Reactions, r)
	return created(h.reactionJSON(r))
}

func (h *Hub) deleteReaction(c *call, m *Comment) reply {
	m.Reactions = filter(m.Reactions, func(r Reaction) bool { return strconv.FormatInt(r.ID, 10) != c.args[1] })
	return noContent()
}

// listAllComments honours If-None-Match. As on GitHub, a 304 costs nothing of the allowance.
func (h *Hub) listAllComments(c *call) reply {
	since, _ := time.Parse(time.RFC3339, c.query("since")) // The zero time keeps all.
	all := each(slices.Sorted(maps.Keys(h.comments)), func(id int64) *Comment { return h.comments[id] })
	answer := page(c, filter(all, func(m *Comment) bool { return !m.UpdatedAt.Before(since) }), h.commentJSON)
	etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(mustJSON(answer.body)))
	if c.Header.Get("If-None-Match") == etag {
		h.allowance++
		answer = reply{status: http.StatusNotModified}
	}
	return answer.with("ETag", etag)
}
