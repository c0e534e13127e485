package worker

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/org/autoducks-action/internal/sandbox"
)

const (
	// One process takes less processor time than several, and leaves a core to what runs meanwhile.
	spareScript = initScript + `git -c checkout.workers=1 read-tree --reset -u "$4"`

	// fitsScript fails where moving the tree to another commit would not give the files of a fresh checkout.
	// Nothing has changed since the index was written, and saying so saves git from reading the newest files again.
	fitsScript = `touch .git/index
git diff-tree --quiet -r "$1" "$2" -- ':(glob)**/.gitattributes'`
)

// spare is the next worker's box, whose tree is written while set-up or an earlier worker runs.
// It has its own uid from the start, holds the base commit, and has run nothing but git.
type spare struct {
	lock  sync.Mutex
	first Checkout // of the first tree, at whose base the set-up ran
	next  *earlyTree
}

type earlyTree struct {
	ws      *workspace
	stop    context.CancelFunc
	written chan bool
}

// suits leaves out a repository with Git LFS, whose content may come only with a later fetch.
func (s *spare) suits(checkout Checkout) bool {
	_, noLFS := os.Stat(filepath.Join(checkout.Objects, "../lfs"))
	return noLFS != nil && checkout.Objects == s.first.Objects && checkout.Trusted == s.first.Trusted
}

// start does nothing if there is a spare already. If it fails, the next worker only has to write its own tree.
func (s *spare) start(ctx context.Context, w *Workshop, checkout Checkout) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.first.Trusted == "" {
		s.first = checkout
	}
	if s.next != nil || !s.suits(checkout) {
		return
	}
	ws, err := w.newWorkspace(checkout)
	if err != nil {
		return
	}
	// No proxy and no /tmp, since untrusted code runs meanwhile. The environment is read now, before set-up adds to it.
	write := sandbox.Command{
		Args: []string{"bash", "-e", "-c", spareScript, "bash", checkout.Branch, checkout.Objects, "", checkout.Trusted},
		Env:  w.workerEnv(ws.box, ws.gitConfig, ""),
	}
	ctx, stop := context.WithCancel(ctx)
	tree := &earlyTree{ws, stop, make(chan bool, 1)}
	s.next = tree
	go func() {
		defer stop()
		exitCode, err := ws.box.Run(ctx, write)
		tree.written <- exitCode == 0 && err == nil
	}()
}

// claim hands the spare, if there is one, to one caller alone.
func (s *spare) claim() (tree *earlyTree) {
	s.lock.Lock()
	defer s.lock.Unlock()
	tree, s.next = s.next, nil
	return tree
}

// take gives a box in which no worker has run: the spare if it serves, and otherwise an empty one.
func (s *spare) take(ctx context.Context, w *Workshop, checkout Checkout) (*workspace, error) {
	if tree := s.claim(); tree != nil {
		defer context.AfterFunc(ctx, tree.stop)()
		ws := tree.ws
		if <-tree.written && s.suits(checkout) && ws.step(ctx, "the spare tree", nil, fitsScript, checkout.Trusted, checkout.Commit) == nil {
			ws.commit = checkout.Commit
			return ws, nil
		}
		_ = ws.Close()
	}
	return w.newWorkspace(checkout)
}

// close ends the writing of a spare that nobody took.
func (s *spare) close() {
	if tree := s.claim(); tree != nil {
		tree.stop()
		<-tree.written
		_ = tree.ws.Close()
	}
}
