package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/sandbox"
)

// toolbox holds a command's agent CLIs, in a folder that every worker may read. Each is installed while the command goes on.
type toolbox struct {
	options Options
	cache   *keeper
	folder  string

	lock     sync.Mutex
	unusable error // a missing key, say
	accounts map[string]account
	arrivals map[string]*arrival
}

func newToolbox(options Options) *toolbox {
	return &toolbox{
		options: options, cache: &keeper{Cache: options.Cache, log: options.Log},
		accounts: map[string]account{}, arrivals: map[string]*arrival{},
	}
}

// An arrival is one CLI on its way.
type arrival struct {
	cancel func()
	done   chan struct{}
	err    error
}

// expect installs nothing if a key is missing. open tells of that.
func (t *toolbox) expect(engines ...string) {
	t.lock.Lock()
	defer t.lock.Unlock()
	for _, name := range engines {
		if t.unusable == nil {
			_, t.unusable = t.account(name)
		}
	}
	for _, name := range engines {
		if t.unusable == nil {
			t.start(name, true)
		}
	}
}

// stock is expect with no account.
func (t *toolbox) stock(engines ...string) {
	t.lock.Lock()
	defer t.lock.Unlock()
	for _, name := range engines {
		t.start(name, true)
	}
}

// open finds a mistake in the inputs before the set-up spends any time.
func (t *toolbox) open(ctx context.Context) error {
	if len(t.arrivals) == 0 {
		t.expect(command.Claude)
	}
	if own := t.arrivals[command.Claude]; t.unusable == nil && own != nil && t.options.AgentPath != "" {
		return own.wait(ctx)
	}
	return t.unusable
}

// wait returns when every CLI that was started is installed, and the cache is written.
func (t *toolbox) wait(ctx context.Context) error {
	for _, arrival := range t.started() {
		if err := arrival.wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// take installs the engine's CLI, unless it is there. Workers may have run by now, so the cache is not written.
func (t *toolbox) take(ctx context.Context, name string) (account, error) {
	t.lock.Lock()
	found, err := t.account(name)
	if err != nil {
		t.lock.Unlock()
		return account{}, err
	}
	arrival := t.start(name, false)
	t.lock.Unlock()
	return found, arrival.wait(ctx)
}

func (t *toolbox) account(name string) (found account, err error) {
	if found, known := t.accounts[name]; known {
		return found, nil
	}
	if found, err = accountFor(name, t.options); err == nil {
		t.accounts[name] = found
	}
	return found, err
}

func (t *toolbox) start(name string, keep bool) *arrival {
	if known := t.arrivals[name]; known != nil {
		return known
	}
	var noFolder error
	if t.folder == "" {
		if t.folder, noFolder = os.MkdirTemp(sandbox.SharedTemp, "autoducks-tools-"); noFolder == nil {
			noFolder = os.Chmod(t.folder, 0o755)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	started := &arrival{cancel: cancel, done: make(chan struct{}), err: noFolder}
	t.arrivals[name] = started
	go func() {
		defer close(started.done)
		if noFolder == nil {
			started.err = t.install(ctx, name, keep)
		}
	}()
	return started
}

func (t *toolbox) install(ctx context.Context, name string, keep bool) error {
	pinned, err := packageOf(name)
	if info, missing := os.Stat(t.options.AgentPath); err == nil && missing == nil && info.IsDir() {
		return t.adoptFolder(pinned)
	} else if name == command.Claude && t.options.AgentPath != "" {
		return engine.Adopt(t.options.AgentPath, t.program(name))
	}
	if err != nil || t.cache.restorePrograms(pinned, t.folder) {
		return err
	}
	t.options.Log.Infof("Installing %s %s", pinned.Title, pinned.Version)
	if err = pinned.Into(ctx, t.folder, installerEnv(t.options.Env)); err == nil && keep {
		t.cache.keepPrograms(pinned, t.folder)
	}
	return err
}

// adoptFolder takes each of the package's programs from agent-path, by its installed name.
func (t *toolbox) adoptFolder(pinned engine.Package) error {
	for _, name := range pinned.Programs {
		if err := engine.Adopt(filepath.Join(t.options.AgentPath, name), t.program(name)); err != nil {
			return fmt.Errorf("the folder that agent-path names must hold %s: %w", name, errors.Unwrap(err))
		}
	}
	return nil
}

func (t *toolbox) program(name string) string { return filepath.Join(t.folder, name) }

func (t *toolbox) started() []*arrival {
	t.lock.Lock()
	defer t.lock.Unlock()
	return slices.Collect(maps.Values(t.arrivals))
}

// close gives up the downloads that no worker came to need.
func (t *toolbox) close() error {
	for _, arrival := range t.started() {
		arrival.cancel()
		<-arrival.done
	}
	return errors.Join(t.cache.close(), os.RemoveAll(t.folder))
}

func (a *arrival) wait(ctx context.Context) error {
	select {
	case <-a.done:
		return a.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
