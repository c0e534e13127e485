package prompt

import (
	"context"
	"errors"
	"fmt"

	"github.com/org/autoducks-action/agent/internal/review"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/marker"
)

// Reviews is what trusted people and our own /review have said of a pull request. A dismissed review is left out.
func (s Sources) Reviews(ctx context.Context, pull int) (Passage, error) {
	reviews, noReviews := s.GitHub.Reviews(ctx, pull)
	remarks, noRemarks := s.GitHub.Remarks(ctx, pull)
	var said []hub.Comment
	var noComments error
	if pull != s.Issue.Number { // Otherwise Command has the conversation.
		said, noComments = s.GitHub.Comments(ctx, pull)
	}
	if err := errors.Join(noComments, noReviews, noRemarks); err != nil {
		return Passage{}, err
	}
	ourReview := ""
	for _, given := range reviews {
		if _, text, ours := marker.Read[review.State](s.Self, marker.Review, given.Author, given.Body); ours {
			ourReview = text
		} else if given.State != hub.Dismissed {
			said = append(said, hub.Comment{Author: given.Author, Body: given.Body})
		}
	}
	for _, remark := range remarks {
		if !marker.Marked(remark.Body) {
			said = append(said, hub.Comment{Author: remark.Author, Body: fmt.Sprintf("On %s:%d:\n%s", remark.Path, remark.Line, remark.Body)})
		}
	}
	people, err := s.onlyTrustedComments(ctx, said)
	return Code("REVIEWS", markdown.Paragraphs(ourReview, people)), err
}
