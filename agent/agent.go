// Package agent is the dispatcher: the trusted code that runs a command's verbs.
// It hands fenced text to sandboxed workers, takes data back, and alone publishes it. It cannot merge.
//
// Each verb is one file, and verbs.go says what each is handed.
package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/org/autoducks-action/agent/internal/budget"
	"github.com/org/autoducks-action/agent/internal/comment"
	"github.com/org/autoducks-action/agent/internal/halt"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/pull"
	"github.com/org/autoducks-action/agent/internal/status"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/worker"
)

// A cancelled job is killed after about 7 seconds. Within them the work is pushed, and then the status is told.
const (
	graceToPush   = 4 * time.Second
	graceToReport = 6 * time.Second
)

// timeToPublish is how long past the time limit a transfer may go on. One that trickles never counts as stalled.
const timeToPublish = 10 * time.Minute

var errOutOfTime = outcome.AtLimit(errors.New("the time (limits.minutes_per_run) is up"))

// Options are the dispatcher's means.
type Options struct {
	GitHub GitHub
	// NewWorkshop is called once, with the limits that this job has.
	NewWorkshop func(config.Config) Workshop
	Log         *actions.Log
	Redactor    *redact.Redactor

	RepositoryURL string // the web address, which with ".git" is also the remote
	RunID         int64
	WorkflowRef   string
	Task          Task
	Token         string   // for git
	GitEnv        []string // what git needs to reach the network
	GitStall      time.Duration
	StopPoll      time.Duration // how often to look for a /stop
	// FreshToken, if it is set, is asked at each use in place of Token. It replaces the one that GitHub has refused, if it can.
	FreshToken func(ctx context.Context, refused string) (string, error)
	// Obstacle, if it is set, is why this job cannot do the work. The command is answered with it.
	Obstacle      error
	ProgressPause time.Duration       // between two edits of a running status
	Transcript    *actions.Transcript // may be nil
	// Foresee, if it is set, says what the merge gates will hold. It is handed in, since their package can merge.
	Foresee func(context.Context, config.Config, git.Change) (reasons []string, approval string)
}

// Workshop makes workers.
type Workshop interface {
	Open(ctx context.Context, checkout worker.Checkout) (engine.Workspace, error)
	Tally() worker.Tally
}

// Run carries out an authorized command, and reports on the issue how that went. Ending ctx cancels it.
func Run(ctx context.Context, options Options, decision authorize.Decision) Report {
	options.GitStall = cmp.Or(options.GitStall, time.Minute)
	options.StopPoll = cmp.Or(options.StopPoll, 15*time.Second)
	options.ProgressPause = cmp.Or(options.ProgressPause, 30*time.Second)
	d := &dispatcher{Options: options, decision: decision, report: newReport(options, decision)}
	if decision.Verdict != authorize.Authorized {
		d.report.Outcome = outcome.Of(errors.New("the command is not authorized"))
		return Report{d.report}
	}
	publishing, stopPublishing := budget.WithGrace(ctx, graceToPush)
	defer stopPublishing()
	reporting, stopReporting := budget.WithGrace(ctx, graceToReport)
	defer stopReporting()
	d.purse = &purse{github: d.GitHub, decision: decision, record: &d.record}
	if ended, claimed := claimRound(ctx, options, decision, d.purse); claimed {
		d.carryOut(ctx, publishing, reporting)
	} else {
		d.report.Outcome = ended
	}
	// Not deferred: after a panic the cost is unknown, and the reservation stands.
	d.Log.WarnOf(d.purse.settle(reporting, d.report.CostUSD+d.report.SharesUSD))
	return Report{d.report}
}

func (d *dispatcher) carryOut(ctx, publishing, reporting context.Context) {
	notBegun := d.begin(publishing)
	err := cmp.Or(notBegun, d.Obstacle, notOnTheLedger(d.decision))
	if err == nil && !d.Task.isOne() { // A task's job may not write issues, so the job that handed it out has paid its share.
		d.grant.USD, err = d.purse.fill(ctx, d.grant.USD)
		d.grant.CutBy = cmp.Or(d.purse.cutBy, d.grant.CutBy)
	}
	if err == nil {
		err = d.work(ctx, publishing)
	}
	if err != nil && ctx.Err() != nil {
		err = outcome.Interrupted(err)
	}
	reporting, stopWaiting := context.WithDeadline(reporting, time.Now().Add(max(time.Until(d.grant.Deadline), timeToPublish)))
	defer stopWaiting() // The deadline says how long a rate limit may be waited out.
	if notBegun == nil && (err == nil || outcome.Of(err).Kind != outcome.Refused) {
		err = cmp.Or(err, d.takeOverAtTheEnd(reporting))
	}
	d.finish(reporting, err)
}

// A dispatcher runs one command, with its chain. No verb ever sees it.
type dispatcher struct {
	Options
	decision authorize.Decision
	self     state.Self
	status   *status.Comment
	watch    *halt.Watch
	grant    budget.Grant
	purse    *purse
	received *state.Handoff // from an earlier job of the run
	record   outcome.Record
	report   status.Report
}

// begin works out this job's limits, and shows that the command has started.
func (d *dispatcher) begin(ctx context.Context) error {
	limits := d.decision.Config.Limits
	d.grant = budget.Grant{USD: limits.USDPerRun, Deadline: time.Now().Add(time.Duration(limits.MinutesPerRun * float64(time.Minute)))}
	login, err := d.GitHub.Login(ctx)
	d.self = state.Self(login)
	d.status = &status.Comment{
		Subject: d.report.Subject, Self: d.self, Poster: comment.NewPoster(d.GitHub, d.self), Threads: d.GitHub,
		Reactions: d.GitHub, Editor: d.GitHub, Log: d.Log,
	}
	d.watch = watchFor(d)
	if err != nil {
		return err
	}
	if d.decision.Command.Verb == command.Stop { // It runs beside another command, and never shows as running itself.
		stopTheMerge(ctx, d)
		return nil
	}
	if d.Task.followsAnotherJob() {
		err = d.joinEarlierJob(ctx)
	} else {
		err = d.permit().StoreVouch(ctx)
	}
	if err == nil {
		err = stillAsked(ctx, d)
	}
	if err != nil || d.Task.isOne() {
		return err
	}
	trusts := func(ctx context.Context, person github.User) (bool, error) {
		return d.decision.Trust.Trusts(ctx, person, d.decision.Command.Verb)
	}
	err = d.status.Begin(ctx, trusts)
	if d.decision.Round == nil { // A round is for something that the checkpoint's workers have not seen.
		d.record.Reached(d.status.Checkpoint())
	}
	return err
}

// takeOverAtTheEnd is for a command that failed or was done before it came to a worker. A refused one changes nothing.
func (d *dispatcher) takeOverAtTheEnd(ctx context.Context) error {
	if commanded(d.decision) == nil || d.Task.followsAnotherJob() || d.record.Facts().TookOver {
		return nil
	}
	return d.editor().TakeOverFrom(ctx, withTheBranch(d), d.decision.Command.Corrects())
}

func (d *dispatcher) editor() pull.Editor {
	return pull.Editor{
		Rules: d.decision.Config.StateRules(d.self), GitHub: d.GitHub, People: d.decision.Trust,
		Command: commanded(d.decision), Record: &d.record,
	}
}

func (d *dispatcher) joinEarlierJob(ctx context.Context) (err error) {
	if d.received, err = d.status.Join(ctx); err != nil {
		return err
	}
	if d.received == nil || d.Task.isOne() && !slices.Contains(d.received.Tasks, d.Task.number()) {
		return outcome.Refuse("Comment {retry} again; it resumes the work.", "no earlier job of this run has handed out the task %q", d.Task)
	}
	d.grant, d.report.LaterJob = d.grant.Within(*d.received, d.Task.isOne()), true
	return nil
}

// work ends the workers when ctx ends, the time is up or a person says stop, and lets publishing go on a while longer.
func (d *dispatcher) work(ctx, publishing context.Context) error {
	working, stopWorking := context.WithDeadlineCause(ctx, d.grant.Deadline, errOutOfTime)
	defer stopWorking()
	working, stopWatching := d.watch.Every(working, d.StopPoll)
	defer stopWatching()
	publishing, stopPublishing := context.WithDeadlineCause(publishing, d.grant.Deadline.Add(timeToPublish), errOutOfTime)
	defer stopPublishing()
	defer d.status.ShowProgress(ctx, d.ProgressPause, d.record.Facts)()

	parts, err := newParts(publishing, working, d)
	if err != nil {
		return err
	}
	defer func() { d.Log.WarnOf(parts.clone.Close()) }()
	err = d.runChain(publishing, parts)
	tally := parts.workshop.Tally()
	d.report.Usage = status.Usage{CostUSD: tally.CostUSD, BlockedHosts: tally.BlockedHosts, Protections: tally.Protections}
	return err
}

func (d *dispatcher) finish(ctx context.Context, err error) {
	d.report.Facts = d.record.Facts()
	if err != nil {
		d.report.Outcome = outcome.Of(err)
	}
	if round := d.decision.Round; round != nil && round.Verb == command.Fix && len(d.report.Files) == 0 {
		d.report.Mention = true // Its cause still stands, and gets no second round.
	}
	if !d.report.Kind.Succeeded() {
		d.Log.Errorf("%s: %v", d.report.Name(), err)
	}
	switch {
	case d.Task.isOne(): // The job that comes after the wave speaks for it.
	case d.self == "": // We could not know our own comment.
		d.status.Acknowledge(ctx, d.report.Kind)
	default:
		d.status.Finish(ctx, d.report)
	}
}
