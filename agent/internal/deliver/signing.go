package deliver

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/github"
)

// Signing decides whether the work's commits are signed, once for a command and a base.
type Signing struct {
	GitHub GitHub
	Clone  *store.Clone
	Always bool   // commits.sign
	Login  string // the token's

	signs sync.Map // a bool for each base
}

// Check fails if the work's commits must be signed and cannot be.
func (s *Signing) Check(ctx context.Context, w *branch.Work) error {
	_, err := s.signerFor(ctx, w)
	return err
}

// signerFor is nil where nothing asks for signatures.
func (s *Signing) signerFor(ctx context.Context, w *branch.Work) (store.Signer, error) {
	signs, decided := s.signs.Load(w.Target)
	if !decided {
		var err error
		if signs, err = s.decide(ctx, w); err != nil {
			return nil, err
		}
		s.signs.Store(w.Target, signs)
	}
	if signs == true {
		return s.GitHub, nil
	}
	return nil, nil //nolint:nilnil // Change.Signer takes it so.
}

func (s *Signing) decide(ctx context.Context, w *branch.Work) (signs bool, err error) {
	demand := "commits.sign is on"
	if !s.Always {
		if required, err := s.GitHub.RequiresSignatures(ctx, w.Target); !required {
			return false, err
		}
		demand = w.Target + " requires signed commits"
	}
	if !strings.HasSuffix(s.Login, "[bot]") {
		return false, report.Refuse(
			"Give the action an App as `app-id` and `app-private-key`, or the workflow's token as `github-token`. Then comment {retry} again.",
			"%s, and GitHub signs no commit for a personal token", demand)
	}
	return true, s.tryOut(ctx, w, demand)
}

// tryOut finds a server that does not sign before any work is paid for. Its commit is empty, and joins no branch.
func (s *Signing) tryOut(ctx context.Context, w *branch.Work, demand string) error {
	tree, err := s.Clone.TreeOf(ctx, w.Base)
	if err == nil {
		_, err = s.GitHub.SignedCommit(ctx, tree, []string{w.Base}, "See whether GitHub signs")
	}
	if errors.As(err, new(github.UnverifiedError)) {
		return report.Refuse("Once it does, comment {retry} again.", "%s, and %w", demand, err)
	}
	return err
}
