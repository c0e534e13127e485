// Package agent is the dispatcher: the trusted code that runs a command's verbs.
// It hands fenced text to sandboxed workers, takes data back, and alone publishes it. It cannot merge.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/agent/worker"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/marker"
	"github.com/org/autoducks-action/internal/redact"
)

// A cancelled job is killed after about 7 seconds. Within them the work is pushed, and then the status is told.
const (
	graceToPush   = 4 * time.Second
	graceToReport = 6 * time.Second
)

// timeToPublish is how long past the time limit a transfer may go on. One that trickles never counts as stalled.
const timeToPublish = 10 * time.Minute

// Options are the dispatcher's means.
type Options struct {
	GitHub GitHub
	// NewWorkshop is called once, with the limits that this job has.
	NewWorkshop func(config.Config) Workshop
	Log         *actions.Log
	Redactor    *redact.Redactor

	RepositoryURL string // the web address, which with ".git" is also the remote
	RunID         int64
	Task          Task
	Token         string   // for git
	GitEnv        []string // what git needs to reach the network
	GitStall      time.Duration
}

// Workshop makes workers.
type Workshop interface {
	Open(ctx context.Context, checkout worker.Checkout) (worker.Bench, error)
	Tally() worker.Tally
}

// run is one command, with its chain.
type run struct {
	Options
	decision authorize.Decision
	config   config.Config
	self     marker.Self
	// issue is the text that was authorized, and what our own verbs have made of it since. It is never read again from GitHub.
	issue hub.Issue
	// working ends at the time limit or on a signal. It ends the workers, while publishing goes on.
	working  context.Context
	deadline time.Time
	workshop Workshop
	clone    *store.Store
	retry    string  // the command that goes on from the verb at work
	spread   *spread // set where the command spans several jobs

	landing sync.Mutex // held while a task is added to the branch

	lock   sync.Mutex
	files  map[string]string // of the default branch, by path
	report Report
}

// A verb is something that the dispatcher can do. An error says why it did not finish.
type verb func(*run, context.Context) (outcome, error)

func verbs() map[command.Verb]verb {
	return map[command.Verb]verb{
		command.Architect: (*run).architect,
		command.Engineer:  (*run).engineer,
		command.Execute:   (*run).execute,
		command.Fix:       (*run).fix,
		command.Review:    (*run).review,
		command.Revert:    (*run).revert,
		command.Close:     (*run).close,
	}
}

// Run carries out an authorized command, and reports on the issue how that went. Ending ctx cancels it.
func Run(ctx context.Context, options Options, decision authorize.Decision) Report {
	if decision.Verdict != authorize.Authorized {
		return Report{outcome: outcomeOf(errors.New("the command is not authorized"), "")}
	}
	publishing, stopPublishing := outlast(ctx, graceToPush)
	defer stopPublishing()
	reporting, stopReporting := outlast(ctx, graceToReport)
	defer stopReporting()

	options.GitStall = cmp.Or(options.GitStall, time.Minute)
	r := &run{Options: options, decision: decision, config: decision.Config, issue: decision.Issue, files: map[string]string{}}
	r.deadline = time.Now().Add(time.Duration(r.config.Limits.MinutesPerRun * float64(time.Minute)))
	r.report = Report{command: r.spell(decision.Command.Verb), issue: r.issue.Number, model: r.model(), repositoryURL: r.RepositoryURL}
	r.retry = r.spellChain(decision.Command.Verbs())
	status, err := r.begin(publishing)
	if err == nil {
		working, stopWorking := context.WithDeadlineCause(ctx, r.deadline, errOutOfTime)
		defer stopWorking()
		r.working, r.workshop = working, r.NewWorkshop(r.config)
		inTime, stopWaiting := context.WithDeadlineCause(publishing, r.deadline.Add(timeToPublish), errOutOfTime)
		defer stopWaiting()
		r.report.outcome, err = r.runChain(inTime)
		r.report.tally = r.workshop.Tally()
	}
	if err != nil {
		if ctx.Err() != nil {
			err = interrupted(err)
		}
		if r.report.outcome = outcomeOf(err, r.retry); !r.report.Succeeded() {
			r.Log.Errorf("%s: %v", r.report.command, err)
		}
	}
	r.finish(reporting, status)
	if r.clone != nil {
		r.warn(r.clone.Close())
	}
	return r.report
}

// runChain stops at the first verb that is not done. All of them were authorized up front.
func (r *run) runChain(ctx context.Context) (last outcome, err error) {
	chain := r.verbsOfThisJob()
	for i, name := range chain {
		r.retry = r.spellChain(chain[i:])
		if last, err = verbs()[name](r, ctx); err != nil || last.kind != done {
			break
		}
	}
	return last, err
}

func (r *run) runURL() string { return fmt.Sprintf("%s/actions/runs/%d", r.RepositoryURL, r.RunID) }

// outlast returns a context that ends a while after ctx does.
func outlast(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() { stop(); cancel() }
}

func (r *run) spell(verb command.Verb) string { return r.config.Grammar.Spell(verb) }

func (r *run) spellChain(chain []command.Verb) string {
	text := r.spell(chain[0])
	if r.decision.Command.Vouch {
		text += " --vouch"
	}
	separator := " #auto:"
	for _, verb := range chain[1:] {
		text += separator + string(verb)
		separator = "+"
	}
	return text
}

func (r *run) model() string { return cmp.Or(r.decision.Command.Model, r.config.Defaults.Model) }

// baseBranch is where work starts.
func (r *run) baseBranch() string {
	return cmp.Or(r.config.Defaults.BaseBranch, r.decision.DefaultBranch)
}

// targetBranch is where pull requests go.
func (r *run) targetBranch() string {
	return cmp.Or(r.config.Defaults.IntegrationBranch, r.baseBranch())
}

func (r *run) protectedBranches() []string {
	return []string{r.decision.DefaultBranch, r.baseBranch(), r.targetBranch()}
}

// warn is for steps that the work does not depend on, such as feedback.
func (r *run) warn(err error) {
	if err != nil {
		r.Log.Warnf("%v", err)
	}
}
