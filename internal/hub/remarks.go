package hub

import (
	"context"

	"github.com/google/go-github/v62/github"
)

// Remark is a review's comment on one line of the new version of a file.
type Remark struct {
	Author User
	Path   string
	Line   int // 0 once the line has left the diff
	Body   string

	ID, ReplyTo int64
	NodeID      string
	OnFile      bool   // it is about the whole file, and has no line
	Hunk        string // the diff as it was, down to the line
}

func remarkFrom(comment *github.PullRequestComment) Remark {
	return Remark{
		Author: UserFrom(comment.GetUser(), comment.GetAuthorAssociation()),
		Path:   comment.GetPath(), Line: comment.GetLine(), Body: comment.GetBody(),
		ID: comment.GetID(), ReplyTo: comment.GetInReplyTo(), NodeID: comment.GetNodeID(),
		OnFile: comment.GetSubjectType() == "file", Hunk: comment.GetDiffHunk(),
	}
}

// Remarks lists a pull request's comments on lines, oldest first.
func (r *Repo) Remarks(ctx context.Context, number int) ([]Remark, error) {
	remarks, err := list(remarkFrom, func(page github.ListOptions) ([]*github.PullRequestComment, *github.Response, error) {
		return r.api.PullRequests.ListComments(ctx, r.owner, r.name, number, &github.PullRequestListCommentsOptions{ListOptions: page})
	})
	return remarks, explain(err, "pull-requests: read", "list the review comments of #%d", number)
}

// CommentOnDiff posts a review of one commit. It is always a comment: this client cannot approve.
func (r *Repo) CommentOnDiff(ctx context.Context, number int, commit, body string, remarks []Remark) error {
	review := &github.PullRequestReviewRequest{CommitID: &commit, Body: &body, Event: new("COMMENT")}
	for _, remark := range remarks {
		review.Comments = append(review.Comments, &github.DraftReviewComment{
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
