package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/org/autoducks-action/internal/engine"
)

const (
	deepHistory, shortHistory = 1000, 50        // commits
	historyPatience           = 5 * time.Second // for each try
)

// AlternateFetcher fetches what only workers need. Each thing goes into a repository of its own, so a fetch that is
// given up leaves nothing behind, and the clone's own fetches never cut the history short again.
type AlternateFetcher struct {
	*gitDir
	lock       sync.Mutex
	history    *string                          // nil until it is asked for
	submodules map[[2]string][]engine.Submodule // by trusted commit and commit
	fetched    sync.Map                         // a func() (*gitDir, error) for each address and commit
}

// NewAlternateFetcher keeps what it fetches inside the clone, so closing the clone removes it.
func NewAlternateFetcher(s *Clone) *AlternateFetcher {
	return &AlternateFetcher{gitDir: &s.gitDir, submodules: map[[2]string][]engine.Submodule{}}
}

// Fetch gets the history behind tip, once for a command, and the submodules of commit, which is tip or trusted.
// Only the trusted commit says where submodules are. It does not fail: a worker can do without both.
func (l *AlternateFetcher) Fetch(ctx context.Context, trusted, tip, commit string) engine.Alternates {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.history == nil {
		l.history = new(l.fetchHistory(ctx, trusted, tip))
	}
	key := [2]string{trusted, commit}
	if _, known := l.submodules[key]; !known {
		ctx, cancel := context.WithTimeout(ctx, submodulePatience)
		defer cancel()
		l.submodules[key] = l.fetchSubmodules(ctx, superproject{repository: l.gitDir, address: l.options.URL, trusted: trusted, commit: commit})
	}
	return engine.Alternates{History: *l.history, Submodules: l.submodules[key]}
}

// fetchHistory settles for a short history where the deep one is slow to come.
func (l *AlternateFetcher) fetchHistory(ctx context.Context, trusted, tip string) (dir string) {
	for _, depth := range []int{deepHistory, shortHistory} {
		history, err := l.newRepository(ctx, func(history *gitDir) error {
			if err := history.borrowFrom(l.gitDir); err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(ctx, historyPatience)
			defer cancel()
			// Git brings the tags along only for a refspec with a destination.
			return history.remote(ctx, "fetch", "--quiet", "--no-recurse-submodules", "--keep", fmt.Sprint("--depth=", depth),
				"--end-of-options", l.options.URL, trusted+":refs/heads/base", tip+":refs/heads/work")
		})
		if err == nil {
			return history.dir
		}
		l.options.Logf("Could not fetch the last %d commits for the worker: %v", depth, err)
	}
	return ""
}

// borrowFrom spares a fetch what the clone has already.
func (s *gitDir) borrowFrom(clone *gitDir) error {
	shallow, err := clone.Shallow()
	return errors.Join(err, writePublic(s.dir+"/shallow", shallow), writePublic(s.Objects()+"/info/alternates", clone.Objects()))
}

// newRepository keeps a repository only if fill succeeds. It lies in the object folder, which workers can read.
func (s *gitDir) newRepository(ctx context.Context, fill func(*gitDir) error) (*gitDir, error) {
	alternate := *s
	alternate.dir = filepath.Join(s.Objects(), "alternate-"+rand.Text())
	err := os.Mkdir(alternate.dir, 0o755)
	if err == nil {
		_, err = alternate.git(ctx, "init", "--quiet", "--bare", "--template=", "--shared=0644")
	}
	if err == nil {
		err = fill(&alternate)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(alternate.dir))
	}
	return &alternate, nil
}

// writePublic makes a file that workers can read, whatever the umask.
func writePublic(path, content string) error {
	return errors.Join(os.WriteFile(path, []byte(content), 0o600), os.Chmod(path, 0o644))
}
