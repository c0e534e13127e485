package crew

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/internal/config"
)

// Developer is a worker with a clone that it may change. What it makes comes back as a patch.
type Developer struct {
	Launcher  *Launcher
	Checks    config.Checks
	PatchTime time.Duration // how long its git may take to give up the change
}

// A Session is one developer's clone, which is made on first use and lasts from launch to launch.
type Session struct {
	Developer
	Start branch.Work
	clone *workspace
}

// At begins a session at the work's tip. Close it when done.
func (d Developer) At(w *branch.Work) *Session { return &Session{Developer: d, Start: *w} }

func (s *Session) open() (err error) {
	if s.clone == nil {
		s.clone, err = s.Launcher.open(&s.Start, false)
	}
	return err
}

// Close removes the clone.
func (s *Session) Close() {
	if s.clone != nil {
		_ = s.clone.Close()
		s.clone = nil
	}
}

// Develop runs a brief, then the checks, and hands their failures back until they pass or the rounds run out.
// An error means that not even a patch could be had.
func (s *Session) Develop(ctx context.Context, first prompt.Brief) (made Attempt, err error) {
	if err := s.open(); err != nil {
		return made, err
	}
	first.Role = "developer"
	for brief, round := first, 1; ; round++ {
		var account Account
		cutShort := s.clone.ask(ctx, brief, &account)
		made = Attempt{Account: made.followedBy(account), CutShort: cutShort}
		if made.Patch, err = s.takePatch(ctx); err != nil {
			return made, cmp.Or(cutShort, err)
		}
		nothingToCheck := len(made.Patch) == 0 && !s.Start.Begun()
		if !made.Finished() || nothingToCheck {
			return made, nil
		}
		made.Failing, made.CutShort = s.RunChecks()
		if len(made.Failing) == 0 || made.CutShort != nil || round >= s.Checks.MaxIterations {
			return made, nil
		}
		brief = WithFailures(first, made.Failing)
	}
}

// takePatch has a deadline of its own, since it also runs after the time limit, with a git that the worker has set up.
func (s *Session) takePatch(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.PatchTime, errors.New("the worker's clone did not give up its change in time"))
	defer cancel()
	return s.clone.Patch(ctx)
}
