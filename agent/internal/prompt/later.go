package prompt

import (
	"context"
	"slices"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// Later is what trusted people have said during the command, and no worker has had. It makes no request if there is nothing.
// A command is left to its own job, and an approval asks for nothing.
func (s Sources) Later(ctx context.Context, f state.Facts, grammar command.Grammar) (Passage, []Thread, error) {
	said := statements(slices.Concat(f.IssueComments, f.Comments))
	for _, review := range f.Reviews {
		if review.State == github.ChangesRequested || review.State == github.Commented {
			said = append(said, statement{Comment: review.AsComment(), kind: state.ByReview})
		}
	}
	for _, comment := range f.ReviewComments {
		if comment.At = f.PublishedAt(comment); !f.Resolved[comment.Thread()] {
			said = append(said, statementOf(comment))
		}
	}
	said = slices.DeleteFunc(said, func(one statement) bool {
		return !s.Heard.Missed(one.kind, one.ID, one.CreatedAt) || grammar.NamesAVerb(one.Body)
	})
	said, _, err := s.filterTrusted(ctx, said)
	if len(said) > 0 {
		s.Heard.NoteReviews(f.Reviews)
	}
	threads := s.numberThreads(said, f.ReviewComments)
	return Passage{"NEW_COMMENTS", s.render(f.Pull.Number, said)}, threads, err
}
