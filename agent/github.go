package agent

import (
	"context"

	"github.com/org/autoducks-action/internal/hub"
)

// GitHub is all that the dispatcher can ask of the repository. There is no merging and no approving in it.
type GitHub interface {
	Login(ctx context.Context) (string, error)
	File(ctx context.Context, path string) ([]byte, error)

	Issues(ctx context.Context, filter hub.IssueFilter) ([]hub.Issue, error)
	CreateIssue(ctx context.Context, title, body string, labels ...string) (hub.Issue, error)
	AddLabels(ctx context.Context, number int, labels ...string) error
	RemoveLabel(ctx context.Context, number int, label string) error

	Comments(ctx context.Context, number int) ([]hub.Comment, error)
	CreateComment(ctx context.Context, number int, body string) (hub.Comment, error)
	EditComment(ctx context.Context, id int64, body string) error
	React(ctx context.Context, commentID int64, reaction hub.Reaction) error

	Pull(ctx context.Context, number int) (hub.Pull, error)
	PullsFrom(ctx context.Context, branch string) ([]hub.Pull, error)
	CreatePull(ctx context.Context, pull hub.NewPull) (hub.Pull, error)
	EditPull(ctx context.Context, number int, body string) error
	RequestReviewers(ctx context.Context, number int, logins, teams []string) error
}
