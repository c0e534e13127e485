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

// Options are the dispatcher's means.
type Options struct {
	GitHub   GitHub
	Workshop Workshop
	Log      *actions.Log
	Redactor *redact.Redactor

	RepositoryURL string // the web address, which with ".git" is also the remote
	RunURL        string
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
	working context.Context
	clone   *store.Store

	lock   sync.Mutex
	files  map[string]string // of the default branch, by path
	report Report
}

// A verb is something that the dispatcher can do. An error says why it did not finish.
type verb func(*run, context.Context) (outcome, error)

func verbs() map[command.Verb]verb {
	return map[command.Verb]verb{
		command.Execute: (*run).execute,
	}
}

// Run carries out an authorized command, and reports on the issue how that went. Ending ctx cancels it.
func Run(ctx context.Context, options Options, decision authorize.Decision) Report {
	if decision.Verdict != authorize.Authorized {
		return Report{outcome: outcomeOf(errors.New("the command is not authorized"), "")}
	}
	limit := time.Duration(decision.Config.Limits.MinutesPerRun * float64(time.Minute))
	working, stopWorking := context.WithTimeoutCause(ctx, limit, errOutOfTime)
	defer stopWorking()
	publishing, stopPublishing := outlast(ctx, graceToPush)
	defer stopPublishing()
	reporting, stopReporting := outlast(ctx, graceToReport)
	defer stopReporting()

	r := &run{Options: options, decision: decision, config: decision.Config, issue: decision.Issue, working: working, files: map[string]string{}}
	r.report = Report{command: r.spell(decision.Command.Verb), issue: r.issue.Number, model: r.model(), repositoryURL: r.RepositoryURL}
	status, err := r.begin(publishing)
	if err == nil {
		r.report.outcome, err = r.runChain(publishing)
	}
	if err != nil {
		if ctx.Err() != nil {
			err = interrupted(err)
		}
		r.report.outcome = outcomeOf(err, r.report.command)
		r.Log.Errorf("%s: %v", r.report.command, err)
	}
	r.report.tally = r.Workshop.Tally()
	r.finish(reporting, status)
	if r.clone != nil {
		r.warn(r.clone.Close())
	}
	return r.report
}

func (r *run) runChain(ctx context.Context) (last outcome, err error) {
	for _, name := range r.decision.Command.Verbs() {
		do, known := verbs()[name]
		if !known {
			return last, fmt.Errorf("this version has no %s", r.spell(name))
		}
		if last, err = do(r, ctx); err != nil || last.kind != done {
			break
		}
	}
	return last, err
}

// outlast returns a context that ends a while after ctx does.
func outlast(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() { stop(); cancel() }
}

func (r *run) spell(verb command.Verb) string { return r.config.Grammar.Spell(verb) }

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
