// Package deliver takes a brief to a reviewed pull request with the ready label, and stops there.
// It is the only code that pushes, opens a pull request or puts that label. Start at Pipeline.Deliver.
package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
)

// GitHub is what this package asks of the repository.
type GitHub interface {
	branch.Pulls
	state.Comments
	state.Issues
	state.Threads
	store.Signer
	AccountID(ctx context.Context, login string) (int64, error)
	BranchTip(ctx context.Context, branch string) (string, error)
	File(ctx context.Context, path string) ([]byte, error)
	RequiresSignatures(ctx context.Context, branch string) (bool, error)
	StartWorkflow(ctx context.Context, file, branch string) error
	RerunFailedJobs(ctx context.Context, run int64) error

	OpenPulls(ctx context.Context) ([]github.Pull, error)
	CreatePull(ctx context.Context, pull github.NewPull) (github.Pull, error)
	EditPull(ctx context.Context, number int, body string) error
	RetitlePull(ctx context.Context, number int, title string) error
	SetDraft(ctx context.Context, pull github.Pull, draft bool) error
	Events(ctx context.Context, number int) ([]github.Event, error)
	AddLabels(ctx context.Context, number int, labels ...string) error
	RemovePresentLabel(ctx context.Context, number int, label string) error
	QueuePlace(ctx context.Context, pull github.Pull) (github.QueuePlace, error)
	Dequeue(ctx context.Context, pull github.Pull) error
	RequestReviewers(ctx context.Context, number int, logins, teams []string) error

	Reviewing
	Filing
}

// Pipeline is all that a delivery uses.
type Pipeline struct {
	Editor
	Before    report.Changes // by the command's earlier verbs
	Config    config.Config
	Sources   prompt.Sources
	Branches  branch.Reader
	Clone     store.Pusher
	Signing   *Signing
	Developer role.Developer
	Reviewer  role.Reviewer
	Labels    issue.Labels
	Tasks     issue.Tasks
	Body      issue.Editor
	Stop      *StopWatch
	Stall     time.Duration // how long a transfer may stand still
	RunURL    string
	Redactor  *redact.Redactor
	Log       *actions.Log
	HasSweep  func(context.Context) bool
	// FailedRuns are the workflow runs whose failure this command answers, if nobody asked for it.
	FailedRuns []int64
}

// A Job is what to deliver. At most one of Merge, Plan and Parent is set; with none, one developer works on the brief.
type Job struct {
	Work  branch.Work
	Brief prompt.Brief
	About []prompt.Passage // what the reviewer is told

	Merge  bool          // merge the base into the branch, with a developer only if they conflict
	Plan   *Plan         // do the tasks of the issue's plan
	Parent *github.Issue // the command's issue is a task of this one; add the brief to its branch as one commit, with no review

	Awaited   prompt.Awaited // the threads and reviewers that hear what the developer did
	Agent     config.Agent   // the repository's own agent, if the developer is one; it may put the labels that its file lists
	AgentName string
}

// A delivery is one job on its way through the pipeline. Its work is a copy, so the caller learns what changed only from the outcome.
type delivery struct {
	Pipeline
	job     Job
	pull    *Pull
	work    *branch.Work  // the pull's
	issue   github.Issue  // the one that names the branch
	session *role.Session // the developer's clone, once there is one

	orchestrating bool   // the issue has the label that says so
	shown         string // what the pull's evidence came to, in Markdown
	mended        bool   // the developer has had its round at the evidence
	account       string // ours, as the author of a commit
	unasked       bool   // a push went ahead while the API was away
	ciNotStarted  bool   // a person must start it
	hearings      int    // how often the developer was given what people said during the run
	spared        bool   // the ready label was left on, since the failure of CI may be a flaky test's
}

// Deliver is the one path from a job to a ready pull request. The outcome has its Changes even with an error.
func (p Pipeline) Deliver(ctx context.Context, job Job) (report.Outcome, error) {
	d := &delivery{Pipeline: p, job: job, pull: p.On(job.Work, p.Before), issue: *cmp.Or(job.Parent, &p.Sources.Issue.Issue)}
	d.work = &d.pull.work
	if job.Parent != nil || job.Work.Pull != nil && !d.pull.isOurs() { // No review follows.
		p.Developer.Launcher.ForReview = role.Share{}
	}
	d.Developer.OnPatch = d.draftPatch
	result, err := d.deliver(ctx)
	err = cmp.Or(err, d.settleSparedLabel(ctx, err))
	if d.session != nil {
		d.session.Close()
	}
	if d.pull.leftOut.Load() {
		d.describeHolds(ctx) // Any edit records it.
	}
	if d.orchestrating && result.Kind != report.HandedOff { // The label stays on while other jobs of the run do a wave.
		d.Labels.Hide(ctx, state.Orchestrating)
	}
	if job.Plan != nil || d.session != nil && !job.Merge && job.Parent == nil {
		err = d.resumable(err)
	}
	if err == nil {
		d.askReviewersAgain(ctx, &result)
	}
	result.Changes = &d.pull.Changes
	return result, err
}

func (d *delivery) deliver(ctx context.Context) (report.Outcome, error) {
	// Each of these pushes commits. It returns an outcome if the job ends there, or else leaves a checkpoint for the review.
	write := d.runBrief
	switch {
	case d.job.Merge:
		write = d.mergeBase
	case d.job.Plan != nil:
		write = d.runPlan
	case d.job.Parent != nil:
		write = d.runOneTask
	}
	if ended, err := write(ctx); ended != nil || err != nil && !errors.Is(err, errChangedAgain) {
		return *cmp.Or(ended, &report.Outcome{}), err
	}
	for {
		found, err := d.review(ctx)
		if err != nil {
			return report.Outcome{}, err
		}
		if result, err := d.release(ctx, found); !errors.Is(err, errChangedAgain) {
			return result, err
		}
	}
}

// Delivered is the outcome for work that is ready already and has not moved since.
func (p Pipeline) Delivered(ctx context.Context, w branch.Work) (report.Outcome, bool) {
	pull := p.On(w, p.Before)
	if !pull.isReady() {
		return report.Outcome{}, false
	}
	pull.Changes.Branch = w.Branch
	p.Labels.Add(ctx, state.Worked)
	headline := fmt.Sprintf("#%d is marked ready already, at %.12s.", w.Pull.Number, w.Tip)
	return report.Outcome{Kind: report.Done, Headline: headline, Next: "To change it, say how after {fix}.", Changes: &pull.Changes}, true
}

// begin comes after every other reason to refuse the command, and before any worker.
func (d *delivery) begin(ctx context.Context) error {
	if err := d.readLinkedIssue(ctx); err != nil {
		return err
	}
	if err := d.couldPush(ctx); err != nil {
		return err
	}
	if d.spared = len(d.FailedRuns) > 0 && d.labelCountsForTip(ctx); d.spared {
		return nil
	}
	return d.pull.takeOver(ctx)
}

// readLinkedIssue lets a command on a pull request go on after its issue was closed, unless that was closed as not planned.
func (d *delivery) readLinkedIssue(ctx context.Context) error {
	if !d.issue.IsPull && d.work.Pull != nil {
		d.closeQuestionOn(ctx, d.work.Pull.AsIssue())
	}
	if !d.issue.IsPull || d.work.Issue == d.issue.Number {
		return nil
	}
	linked, err := d.issueOf(ctx, d.work)
	if err != nil {
		return err
	}
	if linked.Dropped && d.pull.isOurs() {
		return report.Refuse("Reopen it first.", "#%d is closed as not planned", d.work.Issue)
	}
	d.pull.issueWasClosed = !linked.Open
	d.closeQuestionOn(ctx, linked)
	return nil
}

// issueOf refuses a command on a pull request whose issue is gone.
func (p Pipeline) issueOf(ctx context.Context, w *branch.Work) (github.Issue, error) {
	linked, err := p.GitHub.Issue(ctx, w.Issue)
	if github.IsGone(err) {
		err = report.Refuse("Close this pull request, or finish and merge it by hand.", "#%d was deleted, or moved elsewhere", w.Issue)
	}
	return linked, err
}

// developer starts at the branch's tip on first use, and keeps its clone from launch to launch.
func (d *delivery) developer() *role.Session {
	if d.session == nil {
		d.session = d.Developer.At(d.work)
	}
	return d.session
}

// resumable tells people that the work survived the error.
func (d *delivery) resumable(err error) error {
	if _, explained := errors.AsType[*report.Error](err); err == nil || explained || !d.work.Begun() {
		return err
	}
	return &report.Error{Cause: err, Detail: "The work so far is on " + d.work.Link() + ".", Next: "{fix} resumes it."}
}
