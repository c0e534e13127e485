// Package smoke tries an installed workflow on a real repository: a maintainer's command must
// yield a pull request, and a stranger's must yield nothing. On the way it settles what no fake of GitHub can,
// which is in questions.go. It then removes what it made.
package smoke

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/ledger"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/workflow"
)

// GitHub is what is done with the maintainer's token. Merging is not among it.
type GitHub interface {
	Login(ctx context.Context) (string, error)
	File(ctx context.Context, path string) ([]byte, error)
	FileOf(ctx context.Context, repository, path string) ([]byte, error)
	Permission(ctx context.Context, login string) (github.Permission, error)

	ledger.GitHub
	Issues(ctx context.Context, filter github.IssueFilter) ([]github.Issue, error)
	Commenter
	Comments(ctx context.Context, number int) ([]github.Comment, error)
	Reactions(ctx context.Context, commentID int64) ([]github.UserReaction, error)

	BranchesStartingWith(ctx context.Context, prefix string) ([]string, error)
	DeleteBranch(ctx context.Context, branch string) error
	PullsFrom(ctx context.Context, branch string) ([]github.Pull, error)
	AddLabels(ctx context.Context, number int, labels ...string) error
	ClosePull(ctx context.Context, number int) error
	Origin(ctx context.Context, commit string) (github.Origin, error)
	RequiresSignatures(ctx context.Context, branch string) (bool, error)

	Workflows(ctx context.Context) ([]github.Workflow, error)
	WorkflowRuns(ctx context.Context, commit string) ([]github.WorkflowRun, error)
	ci.Logs
	CommentRuns(ctx context.Context, login string, since time.Time) ([]github.CommentRun, error)
	Jobs(ctx context.Context, run int64) ([]github.Job, error)
	CancelRun(ctx context.Context, run int64) error
}

// A Commenter is all that the second account needs to be.
type Commenter interface {
	CreateComment(ctx context.Context, number int, body string) (github.Comment, error)
}

// Options say who takes part, and how patient the test is.
type Options struct {
	GitHub   GitHub
	Stranger Commenter     // nil leaves the stranger's scenario out
	Timeout  time.Duration // for each scenario
	Poll     time.Duration
	Redactor *redact.Redactor
	Facts    []string // the first of the report's
	Progress func(Line)
}

// Result is what a line says.
type Result string

// The results.
const (
	OK      Result = "ok"
	Fail    Result = "FAIL"
	Wait    Result = "wait"
	Unknown Result = "unknown" // it could not be told, which is no failure
	Off     Result = "off"     // the repository does without it
)

// A Line is one finding, or one thing that is being waited for.
type Line struct {
	Stage  string `json:"stage"`
	Result Result `json:"result"`
	Text   string `json:"text"`
}

type test struct {
	Options
	id         string // is in the name of everything that the test makes
	maintainer string
	config     config.Config
	command    string
	heading    string
	scratch    github.Issue // stands in for a ledger
	trials     []*trial
	report     Report
	workflows  map[string]*workflow.File // by path
}

// Run stops after the first scenario that fails. It cleans up however it ends, also when ctx is cancelled.
func Run(ctx context.Context, options Options) (*Report, error) {
	t := &test{Options: options, id: strings.ToLower(rand.Text()[:8]), workflows: map[string]*workflow.File{}}
	t.report = Report{Answers: unanswered(), Facts: options.Facts}
	if t.Stranger == nil {
		t.report.set(strangerQuestion, Off, "To try it, add `--security` and a second account.")
	}
	err := t.play(ctx)
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted before the test was over")
	} else if failed := t.report.with(Fail); err == nil && len(failed) > 0 {
		err = fmt.Errorf("these failed: %s; the report says what to do", strings.Join(failed, ", "))
	}
	if err = errors.Join(err, t.cleanUp(ctx)); err != nil {
		t.report.Error = t.Redactor.String(err.Error())
	}
	return &t.report, err
}

func (t *test) play(ctx context.Context) error {
	t.heading = "Set-up"
	if err := t.prepare(ctx); err != nil {
		return err
	}
	// The test goes on if the ledger fails, since limits.usd_per_run caps its one command without the ledger.
	if t.answer(ledgerQuestion)(t.tryLedger(ctx)); ctx.Err() != nil {
		return ctx.Err()
	}
	first, err := t.openTrial(ctx, "maintainer")
	if err == nil && t.Stranger != nil {
		err = t.verifyStranger(ctx, first)
	}
	if err != nil {
		return err
	}
	err = t.ended(ctx, maintainerQuestion, "It got a pull request.", t.maintainerGetsAPull(ctx, first))
	if err = cmp.Or(err, ctx.Err()); err != nil || t.Stranger == nil {
		return err
	}
	return t.ended(ctx, strangerQuestion, "It was refused, and the stranger got nothing.", t.strangerGetsNothing(ctx))
}

func (t *test) prepare(ctx context.Context) (err error) {
	if t.maintainer, err = t.GitHub.Login(ctx); err != nil {
		return fmt.Errorf("the maintainer's token: %w", err)
	} else if t.maintainer == github.WorkflowLogin {
		return errors.New("comments made with a workflow's token start no workflow; set GH_TOKEN to a maintainer's personal token")
	}
	if access, err := t.GitHub.Permission(ctx, t.maintainer); err != nil {
		return err
	} else if !access.CanWrite() {
		return fmt.Errorf("%s cannot write to the repository, so could not clean up; "+
			"check --repo, and set GH_TOKEN to a maintainer's token", t.maintainer)
	}
	// The config's warnings are for `check` to report.
	if t.config, err = config.Load(ctx, t.GitHub, actions.NewLog(io.Discard, t.Redactor)); err != nil {
		return err
	}
	t.command = t.config.Grammar.Spell(command.Execute)
	t.sayf(OK, "the maintainer is %s, and the command is %s", t.maintainer, t.command)
	return nil
}

// verifyStranger has the second account say hello, since GitHub tells an association only of someone who wrote something.
// It does so on the maintainer's issue, so that the only run it starts on its own is the command's.
func (t *test) verifyStranger(ctx context.Context, on *trial) error {
	const remedy = "set SOCK_PUPPET_TOKEN to the token of an account that has nothing to do with the repository"
	hello, err := t.Stranger.CreateComment(ctx, on.issue.Number, "Hello from the smoke test's second account. This is not a command.")
	if err != nil {
		return strangerCannotComment(err)
	}
	stranger := hello.Author
	if stranger.Association != "NONE" {
		return fmt.Errorf("%s is no stranger: its association is %s, not NONE; %s", stranger.Login, stranger.Association, remedy)
	}
	// An association hides what comes with a private membership.
	if access, err := t.GitHub.Permission(ctx, stranger.Login); err != nil {
		return err
	} else if access.CanWrite() {
		return fmt.Errorf("%s is no stranger: it has %s access; %s", stranger.Login, access, remedy)
	}
	t.sayf(OK, "%s is a stranger: its association is NONE", stranger.Login)
	return nil
}

func strangerCannotComment(err error) error {
	if refused, ok := errors.AsType[*github.Error](err); ok && refused.Status/100 == 4 && !refused.RateLimited {
		return fmt.Errorf("the second account cannot comment: GitHub answered %d (%s); SOCK_PUPPET_TOKEN must be a classic token "+
			"with the public_repo scope, and the repository must be public, with no interaction limit", refused.Status, refused.Message)
	}
	return err
}

func (t *test) sayf(result Result, format string, args ...any) {
	t.Progress(Line{t.heading, result, fmt.Sprintf(format, args...)})
}
