package agent

import (
	"context"
	"io"
	"time"

	"github.com/org/autoducks-action/internal/github"
)

// GitHub is all that the dispatcher can ask of the repository. There is no merging and no approving in it.
type GitHub interface {
	Login(ctx context.Context) (string, error)
	AccountID(ctx context.Context, login string) (int64, error)
	File(ctx context.Context, path string) ([]byte, error)

	Issue(ctx context.Context, number int) (github.Issue, error)
	Issues(ctx context.Context, filter github.IssueFilter) ([]github.Issue, error)
	CreateIssue(ctx context.Context, title, body string, labels ...string) (github.Issue, error)
	EditIssue(ctx context.Context, number int, title, body string) error
	SetBody(ctx context.Context, number int, body string) error
	CloseIssue(ctx context.Context, number int, reason github.CloseReason) error
	RenameAndClose(ctx context.Context, number int, title, body string) error
	Renames(ctx context.Context, number int, from string) ([]github.Rename, error)
	Revisions(ctx context.Context, number int) ([]github.Revision, error)
	Events(ctx context.Context, number int) ([]github.Event, error)
	SubIssueIDs(ctx context.Context, number int) ([]int64, error)
	AddSubIssue(ctx context.Context, parent int, id int64) error
	LabelDescription(ctx context.Context, name string) (string, error)
	DefineLabel(ctx context.Context, name, description string) (string, error)
	AddLabels(ctx context.Context, number int, labels ...string) error
	RemoveLabel(ctx context.Context, number int, label string) error
	RemovePresentLabel(ctx context.Context, number int, label string) error

	Comments(ctx context.Context, number int) ([]github.Comment, error)
	RecentComments(ctx context.Context, after github.Bookmark) ([]github.IssueComment, github.Bookmark, error)
	CreateComment(ctx context.Context, number int, body string) (github.Comment, error)
	EditComment(ctx context.Context, id int64, body string) error
	DeleteComment(ctx context.Context, id int64) error
	React(ctx context.Context, commentID int64, reaction github.Reaction) error

	Pull(ctx context.Context, number int) (github.Pull, error)
	PullsFrom(ctx context.Context, branch string) ([]github.Pull, error)
	ClosedPulls(ctx context.Context, backTo time.Time) ([]github.Pull, error)
	CreatePull(ctx context.Context, pull github.NewPull) (github.Pull, error)
	EditPull(ctx context.Context, number int, body string) error
	RetitlePull(ctx context.Context, number int, title string) error
	OpenPulls(ctx context.Context) ([]github.Pull, error)
	RequestReviewers(ctx context.Context, number int, logins, teams []string) error
	SetDraft(ctx context.Context, pull github.Pull, draft bool) error
	QueuePlace(ctx context.Context, pull github.Pull) (github.QueuePlace, error)
	Dequeue(ctx context.Context, pull github.Pull) error
	ClosePull(ctx context.Context, number int) error
	BranchTip(ctx context.Context, branch string) (string, error)
	DeleteBranch(ctx context.Context, branch string) error
	RequiresSignatures(ctx context.Context, branch string) (bool, error)
	SignedCommit(ctx context.Context, tree string, parents []string, message string) (string, error)

	Reviews(ctx context.Context, number int) ([]github.Review, error)
	ReviewComments(ctx context.Context, number int) ([]github.ReviewComment, error)
	Reply(ctx context.Context, number int, thread int64, body string) (github.ReviewComment, error)
	DeleteRemark(ctx context.Context, id int64) error
	ReactToReviewComment(ctx context.Context, remarkID int64, reaction github.Reaction) error
	Hidden(ctx context.Context, nodeIDs []string) (map[string]bool, error)
	Resolved(ctx context.Context, number int) (map[int64]bool, error)
	CommentOnDiff(ctx context.Context, number int, commit, body string, remarks []github.ReviewComment) error
	CheckRuns(ctx context.Context, commit string) ([]github.CheckRun, error)
	CommitStatuses(ctx context.Context, commit string) ([]github.CommitStatus, error)
	WorkflowRuns(ctx context.Context, commit string) ([]github.WorkflowRun, error)
	CopyJobLog(ctx context.Context, job int64, to io.Writer) error
	Workflows(ctx context.Context) ([]github.Workflow, error)
	HasReviewers(ctx context.Context, environment string) (bool, error)
	StartWorkflow(ctx context.Context, file, branch string) error
}
