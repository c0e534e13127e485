package agent

import (
	"context"
	"io"
	"time"

	"github.com/org/autoducks-action/internal/hub"
)

// GitHub is all that the dispatcher can ask of the repository. There is no merging and no approving in it.
type GitHub interface {
	Login(ctx context.Context) (string, error)
	AccountID(ctx context.Context, login string) (int64, error)
	File(ctx context.Context, path string) ([]byte, error)

	Issue(ctx context.Context, number int) (hub.Issue, error)
	Issues(ctx context.Context, filter hub.IssueFilter) ([]hub.Issue, error)
	CreateIssue(ctx context.Context, title, body string, labels ...string) (hub.Issue, error)
	EditIssue(ctx context.Context, number int, title, body string) error
	SetBody(ctx context.Context, number int, body string) error
	CloseIssue(ctx context.Context, number int, reason hub.CloseReason) error
	RenameAndClose(ctx context.Context, number int, title, body string) error
	Renames(ctx context.Context, number int, from string) ([]hub.Rename, error)
	Revisions(ctx context.Context, number int) ([]hub.Revision, error)
	Events(ctx context.Context, number int) ([]hub.Event, error)
	SubIssueIDs(ctx context.Context, number int) ([]int64, error)
	AddSubIssue(ctx context.Context, parent int, id int64) error
	LabelDescription(ctx context.Context, name string) (string, error)
	DefineLabel(ctx context.Context, name, description string) (string, error)
	AddLabels(ctx context.Context, number int, labels ...string) error
	RemoveLabel(ctx context.Context, number int, label string) error
	RemovePresentLabel(ctx context.Context, number int, label string) error

	Comments(ctx context.Context, number int) ([]hub.Comment, error)
	RecentComments(ctx context.Context, after hub.Bookmark) ([]hub.IssueComment, hub.Bookmark, error)
	CreateComment(ctx context.Context, number int, body string) (hub.Comment, error)
	EditComment(ctx context.Context, id int64, body string) error
	DeleteComment(ctx context.Context, id int64) error
	React(ctx context.Context, commentID int64, reaction hub.Reaction) error

	Pull(ctx context.Context, number int) (hub.Pull, error)
	PullsFrom(ctx context.Context, branch string) ([]hub.Pull, error)
	ClosedPulls(ctx context.Context, backTo time.Time) ([]hub.Pull, error)
	CreatePull(ctx context.Context, pull hub.NewPull) (hub.Pull, error)
	EditPull(ctx context.Context, number int, body string) error
	RetitlePull(ctx context.Context, number int, title string) error
	OpenPulls(ctx context.Context) ([]hub.Pull, error)
	RequestReviewers(ctx context.Context, number int, logins, teams []string) error
	SetDraft(ctx context.Context, pull hub.Pull, draft bool) error
	QueuePlace(ctx context.Context, pull hub.Pull) (hub.QueuePlace, error)
	Dequeue(ctx context.Context, pull hub.Pull) error
	ClosePull(ctx context.Context, number int) error
	BranchTip(ctx context.Context, branch string) (string, error)
	DeleteBranch(ctx context.Context, branch string) error
	RequiresSignatures(ctx context.Context, branch string) (bool, error)
	SignedCommit(ctx context.Context, tree string, parents []string, message string) (string, error)

	Reviews(ctx context.Context, number int) ([]hub.Review, error)
	Remarks(ctx context.Context, number int) ([]hub.Remark, error)
	Reply(ctx context.Context, number int, thread int64, body string) (hub.Remark, error)
	DeleteRemark(ctx context.Context, id int64) error
	ReactToRemark(ctx context.Context, remarkID int64, reaction hub.Reaction) error
	Hidden(ctx context.Context, nodeIDs []string) (map[string]bool, error)
	Resolved(ctx context.Context, number int) (map[int64]bool, error)
	CommentOnDiff(ctx context.Context, number int, commit, body string, remarks []hub.Remark) error
	CheckRuns(ctx context.Context, commit string) ([]hub.CheckRun, error)
	CommitStatuses(ctx context.Context, commit string) ([]hub.CommitStatus, error)
	WorkflowRuns(ctx context.Context, commit string) ([]hub.WorkflowRun, error)
	CopyJobLog(ctx context.Context, job int64, to io.Writer) error
	Workflows(ctx context.Context) ([]hub.Workflow, error)
	HasReviewers(ctx context.Context, environment string) (bool, error)
	StartWorkflow(ctx context.Context, file, branch string) error
}
