// Package agent is the dispatcher: the trusted code that runs a command's verbs.
// It hands fenced text to sandboxed workers, takes data back, and alone publishes it. It cannot merge.
//
// Each verb is one file, and verbs.go says what each is handed.
package agent

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/backlog"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/followup"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/ledger"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/worker"
	"github.com/org/autoducks-action/internal/workflow"
)

// A cancelled job is killed after about 7 seconds. Within them the work is pushed, and then the status is updated.
const (
	graceToPush   = 4 * time.Second
	graceToReport = 6 * time.Second
)

// timeToPublish is how long past the time limit a transfer may go on. A very slow one never counts as stalled.
const timeToPublish = 10 * time.Minute

var errOutOfTime = report.AtLimit(errors.New("the time (limits.minutes_per_run) is up"))

// GitHub is all that the dispatcher can ask of the repository. None of it merges or approves.
type GitHub interface {
	backlog.GitHub
	deliver.GitHub
	deliver.RecentComments
	issue.GitHub
	ledger.GitHub
	prompt.Conversations
	prompt.Checks
	report.GitHub
	closing
	Workflows(ctx context.Context) ([]github.Workflow, error)
	HasReviewers(ctx context.Context, environment string) (bool, error)
}

// Options are what the dispatcher works with.
type Options struct {
	GitHub GitHub
	// NewWorkers is called once, with the limits that this job has.
	NewWorkers func(config.Config) Workers
	Log        *actions.Log
	Redactor   *redact.Redactor
	Transcript *actions.Transcript // may be nil
	Draft      *actions.Draft      // may be nil

	RepositoryURL string // the web address, which with ".git" is also the remote
	RunID         int64
	WorkflowRef   string
	Task          Task
	Unasked
	// Obstacle, if it is set, is why this job cannot do the work. The command is answered with it.
	Obstacle error

	// Token is asked for each use of git. It replaces a token that GitHub has refused, if it can.
	Token         func(ctx context.Context, refused string) (string, error)
	GitEnv        []string // what git needs to reach the network
	GitStall      time.Duration
	OutlastUntil  time.Time     // how long an outage of git is waited for
	StopPoll      time.Duration // how often to look for a /stop
	ProgressPause time.Duration // between two edits of a running status
}

// Unasked is work that the job's event did not name. A job must claim it before it spends.
type Unasked struct {
	Round   *followup.Round
	Waited  *backlog.Waiting
	ByAScan bool // of many issues or pull requests
}

// Workers makes workers.
type Workers interface {
	role.Sandboxes
	Summary() worker.Summary
}

// A dispatcher runs one command, with its chain. No verb ever sees it.
type dispatcher struct {
	Options
	decision authorize.Decision
	self     state.Self
	issue    *issue.Snapshot
	grant    grant
	account  *ledger.Charge // nil until money has been reserved
	received *state.Handoff // from an earlier job of the run
	// These say what has become of unasked work: it is no longer due, or it has just begun to wait for money.
	takenUp, postponed bool
	closedQuestion     bool

	status *report.Status
	stop   *deliver.StopWatch
	record *report.Record
	heard  *state.Heard
	report report.Report

	// These exist once the work has begun.
	clone     store.Pusher
	signing   *deliver.Signing
	workers   Workers
	launcher  *role.Launcher
	workflows []*workflow.File // of the default branch, once they are read
}

// Run carries out an authorized command, and reports on the issue how that went. Ending ctx cancels it.
func Run(ctx context.Context, options Options, decision authorize.Decision) report.Report {
	d := newDispatcher(options, decision)
	// A follow-up without its round would spend with no claim and no limit.
	if decision.Verdict != authorize.Authorized || decision.Trigger.Kind == state.ByFollowUp && options.Round == nil {
		d.report.Outcome = report.Of(errors.New("the command is not authorized"))
		return d.report
	}
	defer d.closeClone()
	publishing, stopPublishing := actions.WithGrace(ctx, graceToPush)
	defer stopPublishing()
	reporting, stopReporting := actions.WithGrace(ctx, graceToReport)
	defer stopReporting()

	if ended := d.claimRound(ctx); ended != nil {
		d.report.Outcome = *ended
	} else {
		d.carryOut(ctx, publishing, reporting)
	}
	d.Log.WarnOf(d.settle(reporting)) // This is not deferred: after a panic the cost is unknown, so the reservation must stand.
	d.report.Backlog = d.callsForAPass(reporting)
	return d.report
}

func newDispatcher(options Options, decision authorize.Decision) *dispatcher {
	options.GitStall = cmp.Or(options.GitStall, time.Minute)
	options.StopPoll = cmp.Or(options.StopPoll, 15*time.Second)
	options.ProgressPause = cmp.Or(options.ProgressPause, 30*time.Second)
	if options.Waited != nil && options.Task == FirstWave { // The run's later jobs would not find the command again.
		options.Task = ""
	}
	limits, asked := decision.Config.Limits, decision.Command
	d := &dispatcher{
		Options: options, decision: decision, issue: &issue.Snapshot{Issue: decision.Issue}, record: new(report.Record), heard: new(state.Heard),
		grant: grant{usd: limits.USDPerRun, deadline: time.Now().Add(time.Duration(limits.MinutesPerRun * float64(time.Minute)))},
	}
	d.report.Subject = report.Subject{
		Command: asked, Grammar: decision.Config.Grammar, Trigger: decision.Trigger, Issue: decision.Issue.Number,
		Commander: decision.Actor, RepositoryURL: options.RepositoryURL, RunID: options.RunID,
	}
	d.report.Model, d.report.Retry = decision.Config.ChoiceFor(asked, asked.Verb).Model, asked.Verbs()
	if decision.Issue.IsPull {
		d.report.Changes.Pull = decision.Issue.Number
	}
	if options.Round != nil {
		d.report.Why = options.Round.Why
	}
	return d
}

func (d *dispatcher) carryOut(ctx, publishing, reporting context.Context) {
	notBegun := d.begin(publishing)
	err := cmp.Or(notBegun, d.Obstacle, notOnTheLedger(d.decision.Issue))
	if err == nil && !d.Task.isOne() { // A task's job may not write issues, so the job that handed it out has paid its share.
		err = d.reserve(ctx)
	}
	waits, err := d.waitIfShort(reporting, err)
	if waits {
		return
	}
	if notBegun == nil {
		notBegun = d.showRunning(publishing)
		err = cmp.Or(notBegun, err)
	}
	if errors.Is(err, report.ErrTaken) {
		d.report.Outcome = report.Outcome{Kind: report.Ignored, Headline: "Another job has started this command."}
		return
	}
	if err == nil {
		err = d.work(ctx, publishing)
	}
	if err != nil && ctx.Err() != nil {
		err = report.Interrupted(err)
	}
	reporting, stopWaiting := d.patiently(reporting)
	defer stopWaiting()
	if notBegun == nil && (err == nil || report.Of(err).Kind != report.Refused) {
		err = cmp.Or(err, d.takeOverAtTheEnd(reporting))
	}
	d.finish(reporting, err)
}

// patiently gives the context a deadline, which says how long a rate limit may be waited out.
func (d *dispatcher) patiently(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, max(time.Until(d.grant.deadline), timeToPublish))
}

// begin does what comes before the money, and fails if the command was taken back while it waited.
func (d *dispatcher) begin(ctx context.Context) error {
	login, err := d.GitHub.Login(ctx)
	d.self = state.Self(login)
	d.status = &report.Status{Subject: d.report.Subject, Self: d.self, GitHub: d.GitHub, Log: d.Log, Heard: d.heard}
	// Jobs race to start a command that waited, and only a comment of its own can settle that.
	d.status.InOverview = d.decision.Issue.IsPull && d.decision.Command.Job() == command.Develop && d.Waited == nil
	d.stop = &deliver.StopWatch{
		GitHub: d.GitHub, Self: d.self, Trigger: d.decision.Trigger, Queue: state.QueueOf(d.self, d.decision.Issue),
		Grammar: d.decision.Config.StateRules(d.self).Grammar, Trust: d.decision.Trust, Log: d.Log,
	}
	if err != nil {
		return err
	}
	if d.decision.Command.Verb.Ends() {
		d.withdrawWaiting(ctx)
	}
	if d.decision.Command.Verb == command.Stop {
		d.stopMerge(ctx)
		return nil
	}
	if d.Task.followsAnotherJob() {
		err = d.joinEarlierJob(ctx)
	} else if err = d.vouching().Store(ctx); err != nil {
		err = &report.Error{Cause: err, Next: "When the cause is gone, repeat the command with its `--vouch`."}
	}
	if err != nil {
		return err
	}
	return d.stillAsked(ctx)
}

func (d *dispatcher) showRunning(ctx context.Context) error {
	if d.Task.isOne() || d.decision.Command.Verb == command.Stop { // Both run beside a job that shows as running.
		return nil
	}
	checkpoint, err := d.status.Begin(ctx, d.decision.Trust, d.Waited)
	if err == nil {
		d.leaveBacklog(ctx)
		d.closeQuestion(ctx)
	}
	if d.Round == nil { // A follow-up ignores the checkpoint, because it answers a failure or a review that came later.
		d.report.Changes.Checkpoint = checkpoint
	}
	return err
}

// work ends the workers when ctx ends, the time is up or a person says stop, and lets publishing go on a while longer.
func (d *dispatcher) work(ctx, publishing context.Context) error {
	working, stopWorking := context.WithDeadlineCause(ctx, d.grant.deadline, errOutOfTime)
	defer stopWorking()
	working, stopWatching := d.stop.Every(working, d.StopPoll)
	defer stopWatching()
	publishing, stopPublishing := context.WithDeadlineCause(publishing, d.grant.deadline.Add(timeToPublish), errOutOfTime)
	defer stopPublishing()
	defer d.status.ShowProgress(ctx, d.ProgressPause, d.record)()

	err := d.prepareWorkers(publishing, working)
	if err == nil {
		err = d.runChain(publishing)
	}
	spent := d.workers.Summary()
	d.report.Usage = report.Usage{CostUSD: spent.CostUSD, BlockedHosts: spent.BlockedHosts, Protections: spent.Protections}
	return err
}

// takeOverAtTheEnd records on the pull request a command that failed, or was done, before it came to a worker.
func (d *dispatcher) takeOverAtTheEnd(ctx context.Context) (err error) {
	if editor := d.editor(); editor.Command != nil && !d.Task.followsAnotherJob() && !d.report.Changes.TookOver {
		d.report.Changes, err = editor.TakeOver(ctx, d.issueWithTheBranch(), d.report.Changes, d.decision.Command.Corrects())
	}
	return err
}

func (d *dispatcher) finish(ctx context.Context, err error) {
	d.report.Entries, d.report.Err = d.record.Entries(), err
	if err != nil {
		d.report.Outcome = report.Of(err)
	}
	if d.Round != nil && d.Round.Verb == command.Fix && len(d.report.Changes.Files) == 0 {
		d.report.Mention = true // The problem still stands, and gets no second round.
		if d.report.Kind == report.Done {
			d.report.Headline = "the worker changed nothing. " + d.report.Headline
		}
	}
	d.giveBackUnusedRound(ctx)
	if !d.report.Succeeded() {
		d.Log.Errorf("%s: %v", d.report.Name(), err)
	}
	switch {
	case d.Task.isOne(): // The job that comes after the wave reports for it.
	case d.self == "": // We could not know our own comment.
		d.status.Acknowledge(ctx, d.report.Kind)
	default:
		d.markQuestion(ctx)
		d.status.Finish(ctx, d.report)
	}
	if !github.IsTemporary(err) && ctx.Err() == nil { // A command that can never start must not stay first in the line.
		d.leaveBacklog(ctx)
	}
}
