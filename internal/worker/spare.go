package worker

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/org/autoducks-action/internal/sandbox"
)

// spare holds the next worker's sandbox, whose tree is written while set-up or an earlier worker runs. On a large repository that
// saves seconds for each worker. The sandbox has its own uid from the start, holds the base commit, and has run nothing but git.
type spare struct {
	lock  sync.Mutex
	first Checkout // Set-up ran on its base commit, so its files fit only a tree of that commit.
	next  *spareTree
}

type spareTree struct {
	ws      *workspace
	stop    context.CancelFunc
	written chan bool
}

// suits leaves out a repository with Git LFS, whose content may come only with a later fetch.
func (s *spare) suits(checkout Checkout) bool {
	_, noLFS := os.Stat(filepath.Join(checkout.Objects, "../lfs"))
	return noLFS != nil && checkout.Objects == s.first.Objects && checkout.Trusted == s.first.Trusted
}

// startSpare does nothing if there is a spare already. If it fails, the next worker just writes its own tree.
func (f *Factory) startSpare(ctx context.Context, checkout Checkout) {
	s := &f.spare
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.first.Trusted == "" {
		s.first = checkout
	}
	if s.next != nil || !s.suits(checkout) {
		return
	}
	ws, err := f.newWorkspace(checkout)
	if err != nil {
		return
	}
	// It gets no proxy and no /tmp, since untrusted code runs meanwhile. The environment is read now, before set-up changes it.
	write := sandbox.Command{
		Args: []string{"bash", "-c", cloneScript, "bash", "write_spare", checkout.Branch, checkout.Objects, checkout.Trusted},
		Env:  ws.env(""),
	}
	ctx, stop := context.WithCancel(ctx)
	tree := &spareTree{ws, stop, make(chan bool, 1)}
	s.next = tree
	go func() {
		defer stop()
		exitCode, err := ws.box.Run(ctx, write)
		tree.written <- exitCode == 0 && err == nil
	}()
}

// claim hands the spare, if there is one, to one caller alone.
func (s *spare) claim() (tree *spareTree) {
	s.lock.Lock()
	defer s.lock.Unlock()
	tree, s.next = s.next, nil
	return tree
}

// spareOrNewWorkspace returns a sandbox in which no worker has run: the spare if it fits, and otherwise an empty one.
func (f *Factory) spareOrNewWorkspace(ctx context.Context, checkout Checkout) (*workspace, error) {
	if tree := f.spare.claim(); tree != nil {
		defer context.AfterFunc(ctx, tree.stop)()
		ws := tree.ws
		if <-tree.written && f.spare.suits(checkout) &&
			ws.runCloneScript(ctx, "the spare tree", "spare_fits", checkout.Trusted, checkout.Commit) == nil {
			ws.commit = checkout.Commit
			return ws, nil
		}
		_ = ws.Close()
	}
	return f.newWorkspace(checkout)
}

// discardSpare stops writing a spare that nobody took, and deletes it.
func (f *Factory) discardSpare() {
	if tree := f.spare.claim(); tree != nil {
		tree.stop()
		<-tree.written
		_ = tree.ws.Close()
	}
}
