package deliver

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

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

// keptReview is the text of the comment that keepReview keeps, or "".
func (c Commenter) keptReview(ctx context.Context, w *branch.Work) (string, error) {
	if w.Pull == nil {
		return "", nil
	}
	comments, err := c.GitHub.Comments(ctx, w.Pull.Number)
	kept := state.ReviewMarker.Find(c.Self, comments)
	if len(kept) == 0 {
		return "", err
	}
	_, text := state.Split(kept[len(kept)-1].Body)
	return text, nil
}

// OpenFindings are those that the latest review left open and did not file, whichever command made it.
func (c Commenter) OpenFindings(ctx context.Context, w *branch.Work) (open []state.Finding, err error) {
	comments, err := c.GitHub.Comments(ctx, w.Pull.Number)
	kept := state.ReviewMarker.Find(c.Self, comments)
	var keptAt time.Time
	for _, found := range kept {
		open, keptAt = found.State.Open, found.UpdatedAt
	}
	reviews, unread := c.GitHub.Reviews(ctx, w.Pull.Number)
	for _, given := range reviews {
		if record, _, ours := state.ReviewMarker.Read(c.Self, given.Author, given.Body); ours && !given.At.Before(keptAt) {
			open = record.Open
		}
	}
	return open, errors.Join(err, unread)
}

// keepReview keeps one comment on our pull request that has its latest review.
func (c Commenter) keepReview(ctx context.Context, w *branch.Work, made *role.Review, tested bool, note string) error {
	record, text := state.Review{Head: w.Tip, Tested: tested, Open: made.ToStore()}, markdown.Paragraphs(made.Text(), note)
	_, err := state.ReviewMarker.Upsert(ctx, c.GitHub, c.Self, w.Pull.Number, record, text, func(state.Review) bool { return true })
	return err
}
