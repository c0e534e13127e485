package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"time"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/command"
)

// One route serves issues and pull requests, and takes the permission of whichever it is used on.
const (
	readConversation  = "issues: read` and `pull-requests: read"
	writeConversation = "issues: write` and `pull-requests: write"
)

// Comment is a comment in the conversation of an issue or pull request.
type Comment struct {
	ID        int64
	NodeID    string
	Author    User
	Body      string
	CreatedAt time.Time
	UpdatedAt time.Time
}

// Edited reports whether the text has changed since it was posted. GitHub's times can say so wrongly, which correctEditTimes mends.
func (c Comment) Edited() bool { return !c.UpdatedAt.Equal(c.CreatedAt) }

// CommentURL is a comment's web address. GitHub takes it for a pull request too.
func CommentURL(repositoryURL string, number int, id int64) string {
	return fmt.Sprintf("%s/issues/%d#issuecomment-%d", repositoryURL, number, id)
}

// CommentFrom converts go-github's comment, from a reply or an event.
func CommentFrom(comment *rest.IssueComment) Comment {
	return Comment{
		ID: comment.GetID(), Author: UserFrom(comment.GetUser(), comment.GetAuthorAssociation()), Body: comment.GetBody(),
		CreatedAt: comment.GetCreatedAt().Time, UpdatedAt: comment.GetUpdatedAt().Time, NodeID: comment.GetNodeID(),
	}
}

// Comments lists a conversation, oldest first.
func (r *Repo) Comments(ctx context.Context, number int) ([]Comment, error) {
	comments, err := list(CommentFrom, func(page rest.ListOptions) ([]*rest.IssueComment, *rest.Response, error) {
		return r.api.Issues.ListComments(ctx, r.owner, r.name, number, &rest.IssueListCommentsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, explain(err, readConversation, "read the comments on #%d", number)
	}
	return comments, correctEditTimes(ctx, r, comments, func(c *Comment) *Comment { return c })
}

// CreateComment posts a comment. After an error the comment may exist.
func (r *Repo) CreateComment(ctx context.Context, number int, body string) (Comment, error) {
	create := func() (Comment, error) {
		comment, _, err := r.api.Issues.CreateComment(ctx, r.owner, r.name, number, &rest.IssueComment{Body: &body})
		return CommentFrom(comment), explain(err, writeConversation, "comment on #%d", number)
	}
	existing := func() ([]Comment, error) { return r.Comments(ctx, number) }
	return createOnce(ctx, r, create, existing, func(found Comment) bool { return r.wrote(ctx, found.Author, found.Body, body) })
}

// EditComment replaces a comment's text.
func (r *Repo) EditComment(ctx context.Context, id int64, body string) error {
	_, _, err := r.api.Issues.EditComment(ctx, r.owner, r.name, id, &rest.IssueComment{Body: &body})
	return explain(err, writeConversation, "edit comment %d", id)
}

// DeleteComment removes a comment, if it is still there.
func (r *Repo) DeleteComment(ctx context.Context, id int64) error {
	_, err := r.api.Issues.DeleteComment(ctx, r.owner, r.name, id)
	return ignoreGone(explain(err, writeConversation, "delete comment %d", id))
}

// maxLateness is how far an unedited comment's updated_at can come after its created_at.
const maxLateness = 2 * time.Second

// correctEditTimes makes Edited false for a comment whose updated_at is merely late.
// That takes a request, so it asks only about the comments that an edit makes void.
func correctEditTimes[T any](ctx context.Context, r *Repo, listed []T, commentIn func(*T) *Comment) error {
	const query = `query($ids: [ID!]!) { nodes(ids: $ids) { ... on IssueComment { lastEditedAt } } }`
	var doubtful []*Comment
	for i := range listed {
		c := commentIn(&listed[i])
		inDoubt := c.Edited() && c.UpdatedAt.Sub(c.CreatedAt) <= maxLateness
		if inDoubt && (command.Possible(c.Body) || r.countsOnlyUnedited != nil && r.countsOnlyUnedited(*c)) {
			doubtful = append(doubtful, c)
		}
	}
	for some := range slices.Chunk(doubtful, pageSize) {
		var ids []string
		for _, comment := range some {
			ids = append(ids, comment.NodeID)
		}
		var data struct {
			Nodes []struct{ LastEditedAt json.RawMessage }
		}
		err := r.graphQL(ctx, query, map[string]any{"ids": ids}, &data)
		err = explain(requireField("answer for each comment", len(data.Nodes) == len(ids), err), readConversation,
			"ask which comments were edited")
		if IsNotFound(err) { // A server without GraphQL leaves them edited.
			return nil
		} else if err != nil { // Guessing that it was edited is unsafe, since an edited /stop stops nothing.
			return err
		}
		for i, node := range data.Nodes {
			if string(node.LastEditedAt) == "null" { // An answer without the field says nothing.
				some[i].UpdatedAt = some[i].CreatedAt
			}
		}
	}
	return nil
}

// Hidden reports which of the comments and reviews, by node id, a person has hidden. REST does not say.
func (r *Repo) Hidden(ctx context.Context, nodeIDs []string) (map[string]bool, error) {
	const query = `query($ids: [ID!]!) { nodes(ids: $ids) { ... on Minimizable { isMinimized } } }`
	hidden := map[string]bool{}
	for ids := range slices.Chunk(nodeIDs, pageSize) {
		var data struct{ Nodes []struct{ IsMinimized bool } }
		err := r.graphQL(ctx, query, map[string]any{"ids": ids}, &data)
		if err = requireField("answer for each comment", len(data.Nodes) == len(ids), err); err != nil {
			return nil, explain(err, readConversation, "ask which comments are hidden")
		}
		for i, node := range data.Nodes {
			hidden[ids[i]] = node.IsMinimized
		}
	}
	return hidden, nil
}

// overlap is how far a cursor stays behind the newest comment, since an older one can show up after it.
const overlap = time.Minute

// IssueComment is a comment with the number of its issue or pull request.
type IssueComment struct {
	Comment
	Issue int
}

// A CommentCursor says up to which time the repository's comments have been read.
type CommentCursor struct {
	Since time.Time
	etag  string
}

// RecentComments lists the comments of all conversations that were written or edited since the cursor, oldest first.
// Some may come twice. While nothing changes GitHub answers 304, which its rate limit does not count.
func (r *Repo) RecentComments(ctx context.Context, after CommentCursor) ([]IssueComment, CommentCursor, error) {
	next := after
	convert := func(comment *rest.IssueComment) IssueComment {
		if since := comment.GetUpdatedAt().Add(-overlap); since.After(next.Since) {
			next = CommentCursor{Since: since}
		}
		number, _ := strconv.Atoi(path.Base(comment.GetIssueURL())) // No issue has the number 0.
		return IssueComment{CommentFrom(comment), number}
	}
	comments, err := list(convert, func(page rest.ListOptions) (found []*rest.IssueComment, _ *rest.Response, _ error) {
		query := url.Values{
			"since": {after.Since.UTC().Format(time.RFC3339)}, "per_page": {strconv.Itoa(page.PerPage)}, "page": {strconv.Itoa(max(page.Page, 1))},
		}
		request, err := r.api.NewRequest(http.MethodGet, "repos/"+r.FullName()+"/issues/comments?"+query.Encode(), nil)
		if err != nil {
			return nil, nil, err
		}
		if after.etag != "" {
			request.Header.Set("If-None-Match", after.etag)
		}
		response, err := r.api.Do(ctx, request, &found)
		if next.etag = ""; err == nil && page.Page == 0 && len(found) < page.PerPage { // A full page's ETag would not show a new comment.
			next.etag = response.Header.Get("ETag")
		}
		return found, response, err
	})
	if err = explain(err, readConversation, "read the repository's recent comments"); Status(err) == http.StatusNotModified {
		return nil, after, nil
	} else if err != nil {
		return nil, next, err
	}
	return comments, next, correctEditTimes(ctx, r, comments, func(c *IssueComment) *Comment { return &c.Comment })
}

// Reaction is how a command is answered at a glance.
type Reaction string

// The reactions that commands get.
const (
	Started Reaction = "eyes"
	Done    Reaction = "+1"
	Failed  Reaction = "confused"
	Denied  Reaction = "-1"
)

// UserReaction is one account's reaction to a comment.
type UserReaction struct {
	By   User
	With Reaction
}

// Reactions lists the reactions to a comment.
func (r *Repo) Reactions(ctx context.Context, commentID int64) ([]UserReaction, error) {
	convert := func(reaction *rest.Reaction) UserReaction {
		return UserReaction{By: UserFrom(reaction.GetUser(), ""), With: Reaction(reaction.GetContent())}
	}
	reactions, err := list(convert, func(page rest.ListOptions) ([]*rest.Reaction, *rest.Response, error) {
		return r.api.Reactions.ListIssueCommentReactions(ctx, r.owner, r.name, commentID, &page)
	})
	return reactions, explain(err, readConversation, "read the reactions to comment %d", commentID)
}

// React adds a reaction to a comment.
func (r *Repo) React(ctx context.Context, commentID int64, reaction Reaction) error {
	_, _, err := r.api.Reactions.CreateIssueCommentReaction(idempotent(ctx), r.owner, r.name, commentID, string(reaction))
	return explain(err, writeConversation, "react to comment %d", commentID)
}
