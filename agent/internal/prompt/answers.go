package prompt

import (
	"context"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	maxAnswers     = 5
	maxAnswerBytes = 40_000 // for all of them
)

// earlierAnswers is what /ask and the repository's own agents have said here, newest first, unless a person has hidden it.
func (s Sources) earlierAnswers(ctx context.Context, comments []github.Comment) (Passage, error) {
	statuses := slices.DeleteFunc(state.StatusMarker.Find(s.Self, comments), func(status state.Found[state.Status]) bool {
		verb := status.State.Verb.Plain()
		return status.State.Outcome != state.Done || verb != command.Ask && verb != command.Agent
	})
	var answers []statement
	for _, status := range slices.Backward(statuses[max(len(statuses)-maxAnswers, 0):]) {
		if trusted, err := s.trustsWhoAsked(ctx, status.State, comments); err != nil {
			return Passage{}, err
		} else if trusted {
			answers = append(answers, statement{Comment: status.Comment})
		}
	}
	answers, err := s.withoutHidden(ctx, answers)
	var texts []string
	for _, answer := range answers {
		_, text, _ := state.StatusMarker.Read(s.Self, answer.Author, answer.Body)
		texts = append(texts, markdown.Visible(text))
	}
	return s.within(maxAnswerBytes, []Passage{{"EARLIER_ANSWERS", strings.Join(texts, "\n\n---\n\n")}})[0], err
}

// trustsWhoAsked keeps someone who may only ask from steering another verb through the answer. A deleted question has no author.
func (s Sources) trustsWhoAsked(ctx context.Context, status state.Status, comments []github.Comment) (bool, error) {
	authors := map[int64]github.User{}
	var err error
	switch {
	case status.GivenAt != 0: // Run workflow takes write access.
		return true, nil
	case status.Kind == state.ByReviewComment:
		var inline []github.ReviewComment
		inline, err = s.GitHub.ReviewComments(ctx, s.Issue.Number)
		for _, comment := range inline {
			authors[comment.ID] = comment.Author
		}
	case status.Kind == state.ByReview:
		var reviews []github.Review
		reviews, err = s.GitHub.Reviews(ctx, s.Issue.Number)
		for _, review := range reviews {
			authors[review.ID] = review.Author
		}
	case status.Kind == "":
		for _, comment := range comments {
			authors[comment.ID] = comment.Author
		}
	}
	author, found := authors[status.Key]
	if err != nil || !found {
		return false, err
	}
	return s.Trusts(ctx, author)
}
