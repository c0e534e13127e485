package github

import (
	"context"
	"time"

	rest "github.com/google/go-github/v62/github"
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

// Edited reports whether the text has changed since it was posted. GitHub's times can say so wrongly, which settleEdits mends.
func (c Comment) Edited() bool { return !c.UpdatedAt.Equal(c.CreatedAt) }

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
	return comments, settleEdits(ctx, r, comments, func(c *Comment) *Comment { return c })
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
	return goneAlready(explain(err, writeConversation, "delete comment %d", id))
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

// React adds a reaction to a comment.
func (r *Repo) React(ctx context.Context, commentID int64, reaction Reaction) error {
	_, _, err := r.api.Reactions.CreateIssueCommentReaction(idempotent(ctx), r.owner, r.name, commentID, string(reaction))
	return explain(err, writeConversation, "react to comment %d", commentID)
}
