// Package step runs one step of a workflow: it reads the inputs, wires the mode and publishes the result.
package step

import (
	"context"
	"io"
	"slices"

	"github.com/org/autoducks-action/agent"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/workflow"
)

// The exit codes that all modes share.
const (
	ExitOK          = 0
	ExitFailed      = 1
	ExitDenied      = 77
	ExitNotACommand = 78
)

// Runner is what a runner gives a step.
type Runner struct {
	Environ []string
	Log     io.Writer
	// Workers stands in for the sandboxed workers in a rehearsal. No input can set it.
	Workers agent.Workers
	// Replay is nil unless the step works on an old commit for `autoducks eval`. No input can set it.
	Replay *Replay
}

type step struct {
	inputs
	runner   Runner
	log      *actions.Log
	redactor *redact.Redactor
	repo     *github.Repo

	installation *github.Installation // nil unless the step acts as an App
}

// A mode's result is published even when it comes with an error.
type mode func(*step, context.Context) (result actions.Result, exitCode int, err error)

func modes() map[workflow.Mode]mode {
	return map[workflow.Mode]mode{
		workflow.Authorize: (*step).authorize, workflow.RunAgent: (*step).runAgent, workflow.GatedMerge: (*step).gatedMerge,
		workflow.FillCache: (*step).fillCache,
	}
}

// newStep returns a step that can log, also with an error.
func newStep(runner Runner) (*step, error) {
	in, err := readInputs(actions.ParseEnv(runner.Environ))
	redactor := redact.New(slices.Concat(in.secrets(), in.app.Secrets(), redact.SecretsIn(runner.Environ))...)
	s := &step{inputs: in, runner: runner, log: actions.NewLog(runner.Log, redactor), redactor: redactor}
	s.worker.Log, s.worker.Redactor = s.log, redactor
	return s, err
}

// Run is the action. It returns what it published, and its exit code.
func Run(ctx context.Context, runner Runner) (actions.Result, int) {
	s, err := newStep(runner)
	for _, secret := range s.secrets() { // The App's key is not among them: asking for a mask would print it.
		s.mask(secret)
	}
	defer s.signOut(ctx)
	var result actions.Result
	var exitCode int
	if err == nil && s.lacksSecrets {
		result, exitCode = s.standDown()
	} else if err == nil {
		result, exitCode, err = s.run(ctx)
	}
	if err != nil {
		s.log.Errorf("%v", err)
		result.Summary += "\n\n### ❌ Error\n\n" + markdown.Block("text", s.redactor.String(err.Error()))
		exitCode = ExitFailed
	}
	if err := s.worker.Env.Publish(result, s.redactor); err != nil {
		s.log.Errorf("%v", err)
		exitCode = ExitFailed
	}
	return result, exitCode
}

func (s *step) run(ctx context.Context) (result actions.Result, exitCode int, err error) {
	s.github.Redactor, s.github.CountsOnlyUnedited = s.redactor, state.CountsOnlyUnedited
	if s.repo, err = github.Open(s.github); err == nil {
		err = s.signIn(ctx)
	}
	if err != nil {
		return result, ExitFailed, err
	}
	return modes()[s.mode](s, ctx)
}
