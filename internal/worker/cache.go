package worker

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

// Cache says where the agent CLIs, the toolchains and the dependencies are kept between runs.
type Cache struct {
	Dir        string   // there is no cache when empty
	Lasting    []string // the runner's folders, the workspace first
	Repository string   // Each has a folder of its own, so that Dir can be shared.
	Branch     string   // the only one whose set-up is kept
}

// A keeper tells of what goes wrong with the cache, and lets the run go on without it.
type keeper struct {
	Cache
	log     *actions.Log
	changed atomic.Bool

	opening  sync.Once
	folder   *CacheFolder
	unusable error
}

func (k *keeper) open() (*CacheFolder, error) {
	k.opening.Do(func() {
		if k.Dir == "" {
			k.unusable = errors.New("the cache-dir input is empty")
			return
		}
		name := strings.ToLower(strings.ReplaceAll(k.Repository, "/", "+")) + "+" + runtime.GOARCH
		if k.folder, k.unusable = OpenCache(k.Dir, name, k.Lasting); k.unusable != nil {
			k.unusable = fmt.Errorf("cache-dir %q cannot be used: %w", k.Dir, k.unusable)
			k.log.WarnOf(k.unusable)
		}
	})
	return k.folder, k.unusable
}

// restore reports whether read found what it looked for. fs.ErrNotExist is an ordinary miss.
func (k *keeper) restore(what string, read func(*CacheFolder) error) bool {
	folder, err := k.open()
	if err != nil {
		return false
	}
	if err = read(folder); err == nil {
		k.log.Infof("Took %s from the cache", what)
	} else if !errors.Is(err, fs.ErrNotExist) {
		k.log.Infof("Could not take %s from the cache: %v", what, err)
	}
	return err == nil
}

func (k *keeper) keep(what string, write func(*CacheFolder) error) bool {
	folder, err := k.open()
	if err != nil {
		return false
	}
	if err := write(folder); err != nil {
		k.log.Warnf("Could not keep %s in the cache: %v", what, err)
		return false
	}
	k.log.Infof("Kept %s in the cache", what)
	k.changed.Store(true)
	return true
}

func (k *keeper) restorePrograms(pinned engine.Package, into string) bool {
	return k.restore(pinned.Title, func(folder *CacheFolder) error { return pinned.Restore(into, folder.Read) })
}

func (k *keeper) keepPrograms(pinned engine.Package, from string) {
	k.keep(pinned.Title, func(folder *CacheFolder) (err error) {
		for _, name := range pinned.Programs {
			err = errors.Join(err, folder.Write(name, func(kept io.Writer) error {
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

func (k *keeper) close() error {
	if k.folder == nil {
		return nil
	}
	return k.folder.Close()
}
