package github

import (
	"context"
	"slices"
	"time"

	rest "github.com/google/go-github/v62/github"
)

// ReviewState is what a review says.
type ReviewState string

// The states that take a side or withdraw one. A review may also be COMMENTED or PENDING.
const (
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

// StandingRequests are the reviews that ask for changes and are their author's last word. A mere comment withdraws none.
func StandingRequests(oldestFirst []Review) (standing []Review) {
	for _, review := range oldestFirst {
		if slices.Contains([]ReviewState{Approved, ChangesRequested, Dismissed}, review.State) {
			standing = slices.DeleteFunc(standing, func(earlier Review) bool { return earlier.Author.Is(review.Author.Login) })
		}
		if review.State == ChangesRequested {
			standing = append(standing, review)
		}
	}
	return standing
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
