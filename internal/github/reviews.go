package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	rest "github.com/google/go-github/v62/github"
)

// ReviewState is what a review says.
type ReviewState string

// The states of a review that has been submitted.
const (
	Commented        ReviewState = "COMMENTED"
	Approved         ReviewState = "APPROVED"
	ChangesRequested ReviewState = "CHANGES_REQUESTED"
	Dismissed        ReviewState = "DISMISSED"
)

// Review is a review of one commit of a pull request.
type Review struct {
	ID     int64
	NodeID string
	Author User
	State  ReviewState
	Body   string
	Commit string // GitHub may move it along with a force push
	At     time.Time
}

// AsComment is the review's own text, without its state.
func (r Review) AsComment() Comment {
	return Comment{ID: r.ID, NodeID: r.NodeID, Author: r.Author, Body: r.Body, CreatedAt: r.At, UpdatedAt: r.At}
}

// StandingReviews is each reviewer's last approval, request for changes or dismissed review. A review that only comments replaces none.
func StandingReviews(oldestFirst []Review) (standing []Review) {
	for _, review := range oldestFirst {
		if slices.Contains([]ReviewState{Approved, ChangesRequested, Dismissed}, review.State) {
			standing = append(slices.DeleteFunc(standing, func(earlier Review) bool { return earlier.Author.Is(review.Author.Login) }), review)
		}
	}
	return standing
}

// StandingRequests are the standing reviews that ask for changes.
func StandingRequests(oldestFirst []Review) []Review {
	return slices.DeleteFunc(StandingReviews(oldestFirst), func(review Review) bool { return review.State != ChangesRequested })
}

func reviewFrom(review *rest.PullRequestReview) Review {
	return Review{
		ID: review.GetID(), NodeID: review.GetNodeID(), Author: UserFrom(review.GetUser(), review.GetAuthorAssociation()),
		State: ReviewState(review.GetState()), Body: review.GetBody(), Commit: review.GetCommitID(), At: review.GetSubmittedAt().Time,
	}
}

// Reviews lists a pull request's reviews, oldest first.
func (r *Repo) Reviews(ctx context.Context, number int) ([]Review, error) {
	reviews, err := list(reviewFrom, func(page rest.ListOptions) ([]*rest.PullRequestReview, *rest.Response, error) {
		return r.api.PullRequests.ListReviews(ctx, r.owner, r.name, number, &page)
	})
	return reviews, explain(err, "pull-requests: read", "list the reviews of #%d", number)
}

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

// Thread is the id of the review comment that began this one's thread.
func (r ReviewComment) Thread() int64 { return cmp.Or(r.ReplyTo, r.ID) }

// AsComment is the review comment without its place.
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
	comments, err := list(ReviewCommentFrom, func(page rest.ListOptions) ([]*rest.PullRequestComment, *rest.Response, error) {
		return r.api.PullRequests.ListComments(ctx, r.owner, r.name, number, &rest.PullRequestListCommentsOptions{ListOptions: page})
	})
	return comments, explain(err, "pull-requests: read", "list the review comments of #%d", number)
}

// Reply adds to the thread that a review comment began. After an error the reply may exist.
func (r *Repo) Reply(ctx context.Context, number int, thread int64, body string) (ReviewComment, error) {
	create := func() (ReviewComment, error) {
		var reply rest.PullRequestComment
		err := r.post(ctx, fmt.Sprintf("pulls/%d/comments/%d/replies", number, thread), map[string]string{"body": body}, &reply)
		return ReviewCommentFrom(&reply), explain(err, "pull-requests: write", "reply to review comment %d", thread)
	}
	existing := func() ([]ReviewComment, error) { return r.ReviewComments(ctx, number) }
	return createOnce(ctx, r, create, existing, func(found ReviewComment) bool {
		return found.ReplyTo == thread && r.wrote(ctx, found.Author, found.Body, body)
	})
}

// DeleteReviewComment removes an inline comment, if it is still there.
func (r *Repo) DeleteReviewComment(ctx context.Context, id int64) error {
	_, err := r.api.PullRequests.DeleteComment(ctx, r.owner, r.name, id)
	return ignoreGone(explain(err, "pull-requests: write", "delete review comment %d", id))
}

// ReactToReviewComment adds a reaction to an inline comment.
func (r *Repo) ReactToReviewComment(ctx context.Context, commentID int64, reaction Reaction) error {
	_, _, err := r.api.Reactions.CreatePullRequestCommentReaction(idempotent(ctx), r.owner, r.name, commentID, string(reaction))
	return explain(err, "pull-requests: write", "react to review comment %d", commentID)
}

// CommentOnDiff posts a review of one commit. It is always a comment: this client cannot approve.
func (r *Repo) CommentOnDiff(ctx context.Context, number int, commit, body string, comments []ReviewComment) error {
	review := &rest.PullRequestReviewRequest{CommitID: &commit, Body: &body, Event: new("COMMENT")}
	for _, comment := range comments {
		review.Comments = append(review.Comments, &rest.DraftReviewComment{
			Path: &comment.Path, Line: &comment.Line, Side: new("RIGHT"), Body: &comment.Body,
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

// Resolved reports which of a pull request's comments, by id, are in a resolved thread. REST does not say.
// It knows the first 100 of each thread, and any later one replies to the first.
func (r *Repo) Resolved(ctx context.Context, number int) (map[int64]bool, error) {
	const query = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved comments(first: 100) { nodes { fullDatabaseId } } }
  } } }
}`
	resolved := map[int64]bool{}
	variables := map[string]any{"owner": r.owner, "name": r.name, "number": number}
	for range maxPages {
		var data struct {
			Repository struct {
				PullRequest struct{ ReviewThreads threadsPage }
			}
		}
		err := r.graphQL(ctx, query, variables, &data)
		page := data.Repository.PullRequest.ReviewThreads
		if err = requireField("threads", page.Nodes != nil, err); err != nil {
			return nil, explain(err, "pull-requests: read", "ask which threads of #%d are resolved", number)
		}
		for _, thread := range page.Nodes {
			for _, comment := range thread.Comments.Nodes {
				resolved[comment.ID] = thread.IsResolved
			}
		}
		if !page.PageInfo.HasNextPage {
			return resolved, nil
		}
		variables["after"] = page.PageInfo.EndCursor
	}
	return nil, fmt.Errorf("#%d has more than %d threads, which is the limit", number, maxPages*pageSize)
}

type threadsPage struct {
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
	Nodes []struct {
		IsResolved bool
		Comments   struct {
			Nodes []struct {
				ID int64 `json:"fullDatabaseId,string"`
			}
		}
	}
}
