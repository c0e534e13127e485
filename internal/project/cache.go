package project

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/engine"
)

// Cache keeps the agent CLIs, the toolchains and the dependencies between runs. It logs what goes wrong, and the run goes on without it.
type Cache struct {
	Dir           string   // There is no cache when it is empty.
	Repository    string   // Each repository has a folder of its own, so that several can share Dir.
	RunnerFolders []string // the folders that Dir may be in, the workspace first
	// NoOtherCommit keeps out what was downloaded or built for another commit, which could be a later one.
	NoOtherCommit bool
	Log           *actions.Log

	changed  atomic.Bool
	opening  sync.Once
	folder   *cacheFolder
	unusable error
}

// Open says why the cache cannot be used, if so. Only a caller that cannot do without the cache needs to call it.
func (c *Cache) Open() error {
	c.opening.Do(func() {
		if c.Dir == "" {
			c.unusable = errors.New("the cache-dir input is empty")
			return
		}
		name := strings.ToLower(strings.ReplaceAll(c.Repository, "/", "+")) + "+" + runtime.GOARCH
		if c.folder, c.unusable = openCacheFolder(c.Dir, name, c.RunnerFolders); c.unusable != nil {
			c.unusable = fmt.Errorf("cache-dir %q cannot be used: %w", c.Dir, c.unusable)
			c.Log.WarnOf(c.unusable)
		}
	})
	return c.unusable
}

// Changed reports whether anything was saved.
func (c *Cache) Changed() bool { return c.changed.Load() }

// restore reports whether read found what it looked for. fs.ErrNotExist is an ordinary miss.
func (c *Cache) restore(what string, read func(*cacheFolder) error) bool {
	if c.Open() != nil {
		return false
	}
	err := read(c.folder)
	if err == nil {
		c.Log.Infof("Took %s from the cache", what)
	} else if !errors.Is(err, fs.ErrNotExist) {
		c.Log.Infof("Could not take %s from the cache: %v", what, err)
	}
	return err == nil
}

func (c *Cache) save(what string, write func(*cacheFolder) error) bool {
	if c.Open() != nil {
		return false
	}
	if err := write(c.folder); err != nil {
		c.Log.Warnf("Could not keep %s in the cache: %v", what, err)
		return false
	}
	c.Log.Infof("Kept %s in the cache", what)
	c.changed.Store(true)
	return true
}

// RestorePrograms installs an agent CLI from the cache, and reports whether it was there.
func (c *Cache) RestorePrograms(pinned engine.Package, into string) bool {
	return c.restore(pinned.Title, func(folder *cacheFolder) error { return pinned.Restore(into, folder.read) })
}

// SavePrograms caches an installed agent CLI.
func (c *Cache) SavePrograms(pinned engine.Package, from string) {
	c.save(pinned.Title, func(folder *cacheFolder) (err error) {
		for _, name := range pinned.Programs {
			err = errors.Join(err, folder.write(name, func(kept io.Writer) error {
				program, err := os.Open(filepath.Join(from, name))
				if err != nil {
					return err
				}
				defer program.Close()
				_, err = io.Copy(kept, program)
				return err
			}))
		}
		return err
	})
}

// Close frees the handle of the folder.
func (c *Cache) Close() error {
	if c.folder == nil {
		return nil
	}
	return c.folder.root.Close()
}
