package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/state"
)

// Signer has GitHub make a verified commit of a tree that it holds.
type Signer interface {
	SignedCommit(ctx context.Context, tree string, parents []string, message string) (string, error)
}

// UnsignedError says that the unsigned commit stays on GitHub, at Ref.
type UnsignedError struct {
	error
	Ref string
}

func (e UnsignedError) Unwrap() error { return e.error }

// signing swaps one commit that Push has judged for a signed one.
// The files travel by git as ever, so modes, links, submodules and binary content need nothing of their own.
type signing struct {
	store    *Clone
	unsigned string
}

func (s signing) ref() string { return state.UnsignedRef(s.unsigned) }

// push leaves the ref if signing fails or the job is cancelled, since the patch in the step summary lacks the content of binary files.
func (s signing) push(ctx context.Context, change Change) (string, error) {
	if err := s.store.remote(ctx, "push", "--quiet", "--end-of-options", s.store.options.URL, s.unsigned+":"+s.ref()); err != nil {
		return "", fmt.Errorf("could not push %s%s: %w", change.Branch, adviceOn(err, change.Base != ""), err)
	}
	signed, err := s.signedLike(ctx, change)
	if err != nil {
		return "", UnsignedError{err, s.ref()}
	}
	if err = change.StillWanted(); err == nil {
		err = s.store.moveBranch(ctx, change, signed)
	}
	if err != nil && errors.Is(ctx.Err(), context.Canceled) {
		return signed, UnsignedError{err, s.ref()}
	}
	s.removeRef(ctx)
	return signed, err
}

// signedLike returns the signed commit, which is then both here and on GitHub, and on no branch.
func (s signing) signedLike(ctx context.Context, change Change) (string, error) {
	parents := strings.Fields(change.Parent + " " + change.Base)
	signed, err := change.Signer.SignedCommit(ctx, change.Tree, parents, change.Message)
	if err != nil {
		return "", err
	}
	// A depth would cut the commit off from its parents, and git cannot push such a one.
	if err := s.store.fetch(ctx, "--negotiation-tip="+s.unsigned, signed); err != nil {
		return "", err
	}
	return signed, s.onlyWhatWasScanned(ctx, signed)
}

// onlyWhatWasScanned reads the commit itself, and takes nothing from GitHub's account of it.
func (s signing) onlyWhatWasScanned(ctx context.Context, signed string) error {
	const treeParentsAndMessage = "--format=%T %P:%B"
	ours, err := s.store.git(ctx, "log", "-1", treeParentsAndMessage, s.unsigned)
	theirs, unread := s.store.git(ctx, "log", "-1", treeParentsAndMessage, signed)
	if err = errors.Join(err, unread); err == nil && !slices.Equal(strings.Fields(ours), strings.Fields(theirs)) {
		return fmt.Errorf("GitHub signed %.12s, whose tree, parents or message are not those that were scanned, so nothing was pushed", signed)
	}
	return err
}

// removeRef also runs after a cancellation. A ref that stays behind holds nothing but a scanned commit.
func (s signing) removeRef(ctx context.Context) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), s.store.options.Stall/4)
	defer stop()
	if err := s.store.remote(ctx, "push", "--quiet", "--end-of-options", s.store.options.URL, ":"+s.ref()); err != nil {
		s.store.options.Logf("Could not remove the temporary ref; `git push origin :%s` does: %v", s.ref(), err)
	}
}
