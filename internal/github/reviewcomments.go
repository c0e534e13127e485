package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	rest "github.com/google/go-github/v62/github"
)

// ReviewComment is a review's comment on one line of the new version of a file.
type ReviewComment struct {
	Author User
	Path   string
	Line   int // 0 once the line has left the diff
	Body   string

	ID, ReplyTo int64
	Review      int64 // the one that it came in
	NodeID      string
	FirstLine   int // 0 unless it is about several lines
	At          time.Time
	OnFile      bool   // it is about the whole file, and has no line
	Hunk        string // the diff as it was, down to the line
}

// Thread is the id of the remark that began this one's thread.
func (r ReviewComment) Thread() int64 { return cmp.Or(r.ReplyTo, r.ID) }

// AsComment is the remark without its place.
func (r ReviewComment) AsComment() Comment {
	return Comment{ID: r.ID, NodeID: r.NodeID, Author: r.Author, Body: r.Body, CreatedAt: r.At, UpdatedAt: r.At}
}

// ReviewCommentFrom converts go-github's inline comment, from a reply or an event.
func ReviewCommentFrom(comment *rest.PullRequestComment) ReviewComment {
	return ReviewComment{
		Author: UserFrom(comment.GetUser(), comment.GetAuthorAssociation()),
		Path:   comment.GetPath(), Line: comment.GetLine(), Body: comment.GetBody(),
		ID: comment.GetID(), ReplyTo: comment.GetInReplyTo(), NodeID: comment.GetNodeID(),
		OnFile: comment.GetSubjectType() == "file", Hunk: comment.GetDiffHunk(),
		FirstLine: comment.GetStartLine(), At: comment.GetCreatedAt().Time, Review: comment.GetPullRequestReviewID(),
	}
}

// ReviewComments lists a pull request's comments on lines, oldest first.
func (r *Repo) ReviewComments(ctx context.Context, number int) ([]ReviewComment, error) {
	remarks, err := list(ReviewCommentFrom, func(page rest.ListOptions) ([]*rest.PullRequestComment, *rest.Response, error) {
		return r.api.PullRequests.ListComments(ctx, r.owner, r.name, number, &rest.PullRequestListCommentsOptions{ListOptions: page})
	})
	return remarks, explain(err, "pull-requests: read", "list the review comments of #%d", number)
}

// Reply adds to the thread that a remark began. After an error the reply may exist.
func (r *Repo) Reply(ctx context.Context, number int, thread int64, body string) (ReviewComment, error) {
	create := func() (ReviewComment, error) {
		var reply rest.PullRequestComment
		route := fmt.Sprintf("repos/%s/pulls/%d/comments/%d/replies", r.FullName(), number, thread)
		request, err := r.api.NewRequest(http.MethodPost, route, map[string]string{"body": body})
		if err == nil {
			_, err = r.api.Do(ctx, request, &reply)
		}
		return ReviewCommentFrom(&reply), explain(err, "pull-requests: write", "reply to review comment %d", thread)
	}
	existing := func() ([]ReviewComment, error) { return r.ReviewComments(ctx, number) }
	return createOnce(ctx, r, create, existing, func(found ReviewComment) bool {
		return found.ReplyTo == thread && r.wrote(ctx, found.Author, found.Body, body)
	})
}

// DeleteRemark removes an inline comment, if it is still there.
func (r *Repo) DeleteRemark(ctx context.Context, id int64) error {
	_, err := r.api.PullRequests.DeleteComment(ctx, r.owner, r.name, id)
	return goneAlready(explain(err, "pull-requests: write", "delete review comment %d", id))
}

// ReactToReviewComment adds a reaction to an inline comment.
func (r *Repo) ReactToReviewComment(ctx context.Context, remarkID int64, reaction Reaction) error {
	_, _, err := r.api.Reactions.CreatePullRequestCommentReaction(idempotent(ctx), r.owner, r.name, remarkID, string(reaction))
	return explain(err, "pull-requests: write", "react to review comment %d", remarkID)
}

// CommentOnDiff posts a review of one commit. It is always a comment: this client cannot approve.
func (r *Repo) CommentOnDiff(ctx context.Context, number int, commit, body string, remarks []ReviewComment) error {
	review := &rest.PullRequestReviewRequest{CommitID: &commit, Body: &body, Event: new("COMMENT")}
	for _, remark := range remarks {
		review.Comments = append(review.Comments, &rest.DraftReviewComment{
			Path: &remark.Path, Line: &remark.Line, Side: new("RIGHT"), Body: &remark.Body,
		})
	}
	create := func() (Review, error) {
		_, _, err := r.api.PullRequests.CreateReview(ctx, r.owner, r.name, number, review)
		return Review{}, explain(err, "pull-requests: write", "review #%d", number)
	}
	existing := func() ([]Review, error) { return r.Reviews(ctx, number) }
	_, err := createOnce(ctx, r, create, existing, func(found Review) bool { return r.wrote(ctx, found.Author, found.Body, body) })
	return err
}
