package deliver

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// Reviewing is what a Commenter asks of the repository.
type Reviewing interface {
	state.Comments
	Reviews(ctx context.Context, number int) ([]github.Review, error)
	CommentOnDiff(ctx context.Context, number int, commit, body string, inline []github.ReviewComment) error
	Reply(ctx context.Context, number int, thread int64, body string) (github.ReviewComment, error)
}

// Commenter posts a model's reviews. They are always comments: it cannot approve, and no gate reads them.
type Commenter struct {
	GitHub Reviewing
	Self   state.Self
}

// EarlierReview is the one that PostReview has posted for the work's tip, or nil.
func (c Commenter) EarlierReview(ctx context.Context, w *branch.Work) (*state.Review, error) {
	reviews, err := c.GitHub.Reviews(ctx, w.Pull.Number)
	for _, given := range slices.Backward(reviews) {
		if record, _, ours := state.ReviewMarker.Read(c.Self, given.Author, given.Body); ours && record.Head == w.Tip {
			return &record, nil
		}
	}
	return nil, err
}

// PostReview posts a review of the work's tip, with each finding on its line where the diff shows that.
func (c Commenter) PostReview(ctx context.Context, w *branch.Work, made *role.Review) error {
	record := state.Review{Head: w.Tip, Changes: made.WantsChanges()}
	body := state.ReviewMarker.Stamp(state.Review{Head: record.Head, Changes: record.Changes, Open: made.ToStore()}, made.Text())
	var inline []github.ReviewComment
	for _, f := range made.Findings {
		if role.IsOnDiff(f, made.Diff) {
			text := markdown.Paragraphs(role.FindingBadge(f)+": **"+markdown.Line(f.Title)+"**", markdown.Inert(f.Detail))
			inline = append(inline, github.ReviewComment{Path: f.File, Line: f.Line, Body: state.ReviewMarker.Stamp(record, text)})
		}
	}
	err := c.GitHub.CommentOnDiff(ctx, w.Pull.Number, w.Tip, body, inline)
	if github.Status(err) == http.StatusUnprocessableEntity && len(inline) > 0 {
		// GitHub's diff may differ from ours. The body has every finding too.
		return c.GitHub.CommentOnDiff(ctx, w.Pull.Number, w.Tip, body, nil)
	}
	return err
}

// keptReview is the text that keepReview has put in the overview, or "".
func (c Commenter) keptReview(ctx context.Context, w *branch.Work) (string, error) {
	if w.Pull == nil {
		return "", nil
	}
	comments, err := c.GitHub.Comments(ctx, w.Pull.Number)
	return state.OverviewIn(c.Self, comments).Reviewed, err
}

// OpenFindings are those that the latest review left open and did not file, whichever command made it.
func (c Commenter) OpenFindings(ctx context.Context, w *branch.Work) (open []state.Finding, err error) {
	comments, err := c.GitHub.Comments(ctx, w.Pull.Number)
	kept := cmp.Or(state.OverviewIn(c.Self, comments).Review, &state.Review{})
	open = kept.Open
	reviews, unread := c.GitHub.Reviews(ctx, w.Pull.Number)
	for _, given := range reviews {
		if record, _, ours := state.ReviewMarker.Read(c.Self, given.Author, given.Body); ours && given.At.Unix() >= kept.At {
			open = record.Open
		}
	}
	return open, errors.Join(err, unread)
}

// keepReview puts the latest review in our pull request's overview.
func (c Commenter) keepReview(ctx context.Context, w *branch.Work, record state.Review, text string) error {
	_, err := state.EditOverview(ctx, c.GitHub, c.Self, w.Pull.Number, func(o *state.OverviewComment) {
		o.Review, o.Reviewed = &record, text
		o.Tell("")
	})
	return err
}
