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
	"github.com/org/autoducks-action/internal/project"
	"github.com/org/autoducks-action/internal/sandbox"
)

// engines installs a command's agent CLIs in the background, into a folder that every worker may read.
type engines struct {
	options  Options
	cache    *project.Cache
	folder   string
	inputErr error // such as a missing key

	lock      sync.Mutex
	providers map[string]provider // are kept, so that all workers share one login to a cloud
	installs  map[string]*install
}

// An install is running until done is closed.
type install struct {
	cancel func()
	done   chan struct{}
	err    error
}

func newEngines(options Options, cache *project.Cache) *engines {
	return &engines{options: options, cache: cache, providers: map[string]provider{}, installs: map[string]*install{}}
}

// expect installs nothing if an input is missing or wrong. checkInputs then reports that.
func (e *engines) expect(names []string) {
	for _, name := range names {
		if _, err := e.provider(name); err != nil {
			e.inputErr = err
			return
		}
	}
	e.startAll(names)
}

func (e *engines) startAll(names []string) {
	for _, name := range names {
		e.start(name, true)
	}
}

// checkInputs reports a wrong key or agent-path before set-up spends any time.
func (e *engines) checkInputs(ctx context.Context) error {
	if e.inputErr == nil && e.folder == "" { // The sandboxes need the folder, whichever engine a job names later.
		e.expect([]string{command.Claude})
	}
	if copying := e.installs[command.Claude]; copying != nil && e.options.AgentPath != "" {
		return copying.wait(ctx)
	}
	return e.inputErr
}

// wait returns when every CLI that was started is installed and cached.
func (e *engines) wait(ctx context.Context) error {
	for _, started := range e.started() {
		if err := started.wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// get installs the engine's CLI if that was not expected. Workers may have run by now, so the cache is not written.
func (e *engines) get(ctx context.Context, name string) (provider, error) {
	found, err := e.provider(name)
	if err != nil {
		return provider{}, err
	}
	return found, e.start(name, false).wait(ctx)
}

func (e *engines) provider(name string) (provider, error) {
	e.lock.Lock()
	defer e.lock.Unlock()
	if found, known := e.providers[name]; known {
		return found, nil
	}
	found, err := e.options.providerFor(name)
	if err == nil {
		e.providers[name] = found
	}
	return found, err
}

func (e *engines) start(name string, writeCache bool) *install {
	e.lock.Lock()
	defer e.lock.Unlock()
	if known := e.installs[name]; known != nil {
		return known
	}
	ctx, cancel := context.WithCancel(context.Background())
	started := &install{cancel: cancel, done: make(chan struct{}), err: e.makeFolder()}
	e.installs[name] = started
	go func() {
		defer close(started.done)
		if started.err == nil {
			started.err = e.install(ctx, name, writeCache)
		}
	}()
	return started
}

func (e *engines) makeFolder() (err error) {
	if e.folder != "" {
		return nil
	}
	if e.folder, err = os.MkdirTemp(sandbox.SharedTemp, "autoducks-tools-"); err != nil {
		return err
	}
	return os.Chmod(e.folder, 0o755)
}

// install takes the CLI from agent-path, or else from the cache, or else from npm's registry.
func (e *engines) install(ctx context.Context, name string, writeCache bool) error {
	pinned, err := e.options.packageOf(name)
	if err != nil {
		return err
	}
	cacheable := pinned.Sums != nil
	switch info, err := os.Stat(e.options.AgentPath); {
	case err == nil && info.IsDir():
		return e.copyFromAgentPath(pinned)
	case name == command.Claude && e.options.AgentPath != "":
		return engine.CopyProgram(e.options.AgentPath, e.program(name))
	case cacheable && e.cache.RestorePrograms(pinned, e.folder):
		return nil
	}
	e.options.Log.Infof("Installing %s %s", pinned.Title, pinned.Version)
	if err = pinned.Install(ctx, e.folder, installerEnv(e.options.Env)); err == nil && writeCache && cacheable {
		e.cache.SavePrograms(pinned, e.folder)
	}
	return err
}

// copyFromAgentPath finds each of the package's programs by its installed name.
func (e *engines) copyFromAgentPath(pinned engine.Package) error {
	for _, name := range pinned.Programs {
		if err := engine.CopyProgram(filepath.Join(e.options.AgentPath, name), e.program(name)); err != nil {
			return fmt.Errorf("the folder that agent-path names must hold %s: %w", name, errors.Unwrap(err))
		}
	}
	return nil
}

func (e *engines) program(name string) string { return filepath.Join(e.folder, name) }

func (e *engines) started() []*install {
	e.lock.Lock()
	defer e.lock.Unlock()
	return slices.Collect(maps.Values(e.installs))
}

// close cancels the downloads that no worker needed, and deletes the CLIs.
func (e *engines) close() error {
	for _, started := range e.started() {
		started.cancel()
		<-started.done
	}
	return os.RemoveAll(e.folder)
}

func (i *install) wait(ctx context.Context) error {
	select {
	case <-i.done:
		return i.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
