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
		return status.State.Outcome != state.Done || verb != command.Ask && (verb != command.Agent || !status.State.OnlyTalks)
	})
	var answers []statement
	for _, status := range slices.Backward(statuses[max(len(statuses)-maxAnswers, 0):]) {
		asker, answer, err := s.exchangeOf(ctx, status, comments)
		trusted := status.State.GivenAt != 0 // Run workflow takes write access.
		if err == nil && asker.Login != "" { // Someone who may only ask must not steer another verb through the answer.
			trusted, err = s.Trusts(ctx, asker)
		}
		if err != nil {
			return Passage{}, err
		} else if trusted {
			answers = append(answers, statement{Comment: answer})
		}
	}
	answers, err := s.withoutHidden(ctx, answers)
	var texts []string
	for _, answer := range answers {
		_, text := state.Split(answer.Body)
		texts = append(texts, markdown.Visible(strings.TrimSpace(text)))
	}
	return s.within(maxAnswerBytes, []Passage{{"EARLIER_ANSWERS", strings.Join(texts, "\n\n---\n\n")}})[0], err
}

// exchangeOf is who asked, and the comment with the answer. That is the status itself, unless they asked in a review thread.
// A deleted question has no author.
func (s Sources) exchangeOf(
	ctx context.Context, status state.Found[state.Status], comments []github.Comment,
) (asker github.User, answer github.Comment, err error) {
	var said []github.Comment
	switch answer = status.Comment; status.State.Kind {
	case "":
		said = comments
	case state.ByReviewComment:
		var inline []github.ReviewComment
		inline, err = s.GitHub.ReviewComments(ctx, s.Issue.Number)
		for _, comment := range inline {
			said = append(said, comment.AsComment())
		}
		for _, reply := range state.MentionMarker.Find(s.Self, said) {
			if reply.State.TriggerID == status.State.TriggerID {
				answer = reply.Comment
			}
		}
	case state.ByReview:
		var reviews []github.Review
		reviews, err = s.GitHub.Reviews(ctx, s.Issue.Number)
		for _, review := range reviews {
			said = append(said, review.AsComment())
		}
	}
	if at := slices.IndexFunc(said, func(comment github.Comment) bool { return comment.ID == status.State.Key }); at >= 0 {
		asker = said[at].Author
	}
	return asker, answer, err
}
