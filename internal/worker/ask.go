package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/proxy"
	"github.com/org/autoducks-action/internal/sandbox"
)

const (
	maxProgressLines = 2000
	progressRunes    = 200
)

// ErrOverBudget ends a command's work when its money is spent.
var ErrOverBudget = errors.New("the budget (limits.usd_per_run) is spent")

// Ask runs the agent CLI, with a model proxy and a throwaway key that last only as long as it does.
func (ws *workspace) Ask(ctx context.Context, job engine.Job) (engine.Answer, error) {
	if ws.budget.Exhausted(job.KeptUSD) {
		return engine.Answer{}, ErrOverBudget
	}
	name := cmp.Or(job.Engine, command.Claude)
	provider, err := ws.engines.get(ctx, name)
	if err != nil {
		return engine.Answer{}, err
	}
	observer := cmp.Or(job.Observer, engine.Discard)
	ws.refused = ws.blocked.Part()
	throwawayKey := "autoducks-" + rand.Text()
	model := ws.modelProxy(ctx, provider, job, observer).Handler(throwawayKey)
	turns := &turnCounter{limit: job.MaxTurns, model: model}
	if provider.hasNoTurnLimit {
		model = turns
	}
	modelURL, closeModel, err := ws.serve(ctx, model)
	if err != nil {
		return engine.Answer{}, err
	}
	start, err := provider.engine.Command(job, engine.Launch{
		Program: ws.engines.program(name), FilesDir: ws.box.Files(), ModelURL: modelURL, ThrowawayKey: throwawayKey, TempDir: ws.box.Temp(),
	})
	if err := errors.Join(err, ws.give(job.Files), ws.give(start.Files)); err != nil {
		closeModel()
		return engine.Answer{}, err
	}
	args, done, err := ws.setup.WithServices(ctx, start.Args)
	if err != nil {
		closeModel()
		return engine.Answer{}, err
	}
	defer done()
	stream, stderr := provider.engine.NewStream(ws.options.progress(job.Name), observer), tail{}
	exitCode, runErr := ws.run(ctx, network{hosts: ws.allowedHosts()}, sandbox.Command{
		Args: args, Env: start.Env, Stdin: strings.NewReader(start.Stdin), Stdout: stream, Stderr: &stderr,
	})
	closeModel()
	observer.Refused(ws.refused.Hosts())
	answer, err := stream.Answer()
	if provider.hasNoTurnLimit {
		answer, err = turns.amend(answer, err)
	}
	switch {
	case runErr != nil:
		return answer, runErr
	case err != nil && ctx.Err() != nil: // The CLI may have ended by itself when its call was dropped.
		return answer, context.Cause(ctx)
	case err != nil && ws.budget.Exhausted(job.KeptUSD):
		return answer, ErrOverBudget
	case errors.Is(err, engine.ErrNoAnswer) && exitCode != 0:
		return answer, fmt.Errorf("%w (exit code %d) %s", err, exitCode, stderr.text(ws.options.Redactor))
	case err != nil && !errors.Is(err, engine.ErrNoAnswer) && !errors.Is(err, engine.ErrOutOfTurns):
		return answer, ModelError{err}
	}
	return answer, err
}

// A ModelError is a call that the model's provider refused or failed, as the agent CLI reports it.
type ModelError struct{ error }

func (e ModelError) Unwrap() error { return e.error }

func (ws *workspace) USDLeft() float64 { return ws.config.Limits.USDPerRun - ws.budget.Spent() }

func (ws *workspace) give(files map[string]string) error {
	for name, content := range files {
		if _, err := ws.box.Give(name, []byte(content)); err != nil {
			return err
		}
	}
	return nil
}

// modelProxy puts every provider's models behind the same budget, and the same rule on fetching URLs.
func (ws *workspace) modelProxy(ctx context.Context, provider provider, job engine.Job, observer engine.Observer) proxy.Model {
	model := provider.model
	model.Budget, model.KeptUSD, model.Prices = ws.budget, job.KeptUSD, ws.config.Limits.Prices
	model.Waiting, model.Stopped = observer.Waiting, ctx.Err
	model.Metered = func(charge proxy.Charge) {
		observer.Spent(charge.InputTokens, charge.OutputTokens, charge.USD)
		if charge.Model != "" {
			observer.Answered(charge.Model)
		}
		if charge.Guess != "" {
			observer.Guessed(charge.Unpriced, charge.Guess)
		}
	}
	model.AllowFetching, model.Redactor = proxy.Hosts(ws.config.Worker.AllowedHosts).Open(), ws.options.Redactor
	if provider.callsOneModel {
		model.Only = job.Model
	}
	return model
}

// progress logs a short line for each step of a worker, up to a limit.
func (o Options) progress(name string) func(string) {
	lines := 0
	return func(text string) {
		if lines++; lines <= maxProgressLines {
			text = o.Redactor.String(text[:min(len(text), tailBytes)])
			o.Log.Infof("%s: %.*s", name, progressRunes, strings.Join(strings.Fields(text), " "))
		}
	}
}

// turnCounter enforces the limit on turns for a CLI that has none. It wraps the model proxy, and counts each reply of the model as a turn.
type turnCounter struct {
	limit  int
	model  http.Handler
	taken  atomic.Int32
	ranOut atomic.Bool
}

func (t *turnCounter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if int(t.taken.Load()) >= t.limit {
		t.ranOut.Store(true)
		http.Error(w, "autoducks: "+engine.ErrOutOfTurns.Error(), http.StatusBadRequest)
		return
	}
	t.model.ServeHTTP(countedReply{w, &t.taken}, r)
}

// amend adds the count to the CLI's answer, and names the limit if that is why the CLI failed.
func (t *turnCounter) amend(answer engine.Answer, err error) (engine.Answer, error) {
	if answer.Turns = int(t.taken.Load()); err != nil && t.ranOut.Load() {
		err = engine.ErrOutOfTurns
	}
	return answer, err
}

// countedReply counts at a reply's start, since the CLI may ask again before its end.
type countedReply struct {
	http.ResponseWriter
	taken *atomic.Int32
}

func (c countedReply) WriteHeader(status int) {
	if status == http.StatusOK {
		c.taken.Add(1)
	}
	c.ResponseWriter.WriteHeader(status)
}

// Unwrap lets the proxy flush.
func (c countedReply) Unwrap() http.ResponseWriter { return c.ResponseWriter }
