// Package worker launches untrusted workers. A worker is an agent CLI in a sandbox, with a clone that has no credential,
// and with proxies as its only way out. Nothing that comes back from one is trusted.
package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/project"
	"github.com/org/autoducks-action/internal/proxy"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/sandbox"
)

// Options come from the step's inputs.
type Options struct {
	Sandbox   sandbox.Policy
	AgentPath string // the pinned CLI is installed when empty
	BaseURL   string // Anthropic's when empty
	KeyKind   engine.KeyKind
	Key       string
	// These name a release of an agent CLI and its hash, in place of the pinned one.
	ClaudeRelease, CodexRelease string
	// OpenAIKey is for Codex. OpenAIBaseURL is OpenAI's when empty.
	OpenAIKey, OpenAIBaseURL string
	// Logins are for set-up's registries. BadLogins says what is wrong with that input, and stops only what would run a set-up.
	Logins    proxy.Logins
	BadLogins error
	// Env is the dispatcher's environment. A worker inherits only what inheritedVariables lists.
	Env actions.Env
	// InImage says that this is the action's own container, so packages may be installed and /tmp may be used.
	InImage  bool
	Cache    CacheOptions
	Log      *actions.Log
	Redactor *redact.Redactor
}

// CacheOptions says where the agent CLIs, the toolchains and the dependencies are kept between runs.
type CacheOptions struct {
	Dir           string   // there is no cache when empty
	RunnerFolders []string // the runner's folders, the workspace first
	Repository    string
	Branch        string // the only branch whose set-up is saved
	NoOtherCommit bool   // as in project.Cache
}

// Factory makes the workers of one command, which share its budget and its set-up.
type Factory struct {
	options Options
	config  config.Config
	budget  *proxy.Budget
	blocked proxy.Blocked
	cache   *project.Cache
	engines *engines

	preparing    sync.Once
	prepareErr   error
	used         bool     // A worker was asked for, and the inputs allow one.
	base         Checkout // the one whose base commit was set up
	setup        *project.Setup
	setupSandbox *workspace // nil when there was nothing to install
	standIns     []string   // the variables that take the place of logins

	probed sync.Once
	builds builds
	spare  spare
	trash  trash
}

// NewFactory installs nothing yet.
func NewFactory(options Options, cfg config.Config) *Factory {
	cache := &project.Cache{
		Dir: options.Cache.Dir, Repository: options.Cache.Repository, RunnerFolders: options.Cache.RunnerFolders, Log: options.Log,
		NoOtherCommit: options.Cache.NoOtherCommit,
	}
	setup := project.NewSetup(project.Options{
		Config: cfg, Mirrors: options.mirrors(), Inherited: options.inherit(append(inheritedVariables(), "PATH")...),
		Cache: cache, Log: options.Log, Redactor: options.Redactor,
	})
	setup.Registries.HaveLogins = len(options.Logins) > 0
	return &Factory{
		options: options, config: cfg, budget: proxy.NewBudget(cfg.Limits.USDPerRun), cache: cache, engines: newEngines(options, cache),
		setup: setup,
	}
}

// Expect starts to install the engines that the command will use. Call it before Open.
func (f *Factory) Expect(engines ...string) { f.engines.expect(engines) }

// ExpectNoAgent is for sandboxes in which only checks run. They need no agent CLI and no key.
func (f *Factory) ExpectNoAgent() error { return f.engines.makeFolder() }

// Open makes a sandbox with a clone in it. The first call installs what all of the command's workers need.
func (f *Factory) Open(ctx context.Context, checkout Checkout) (engine.Workspace, error) {
	f.preparing.Do(func() {
		if f.prepareErr = f.engines.checkInputs(ctx); f.prepareErr == nil {
			f.prepareErr = f.setUp(ctx, checkout, forWorkers)
		}
	})
	if f.prepareErr != nil {
		return nil, errors.Join(context.Cause(ctx), f.prepareErr)
	}
	steps, err := f.stepsToRepeat(ctx, checkout)
	if err != nil {
		return nil, err
	}
	built := f.takeBuild(ctx, checkout)
	release := sync.OnceFunc(func() { f.builds.release(built) })
	ws, err := f.newClone(ctx, checkout, built, steps)
	if err != nil {
		release()
		return nil, err
	}
	ws.release = release
	if err := f.engines.wait(ctx); err != nil {
		return nil, errors.Join(err, ws.Close())
	}
	if !checkout.ReadOnly && !checkout.NoReview { // A developer's work is checked and then reviewed, each in a new tree.
		f.startSpare(ctx, checkout)
	}
	return ws, nil
}

// Fill installs what a command's workers would need, only to save it in the cache. It needs no model key, and opens no worker.
func (f *Factory) Fill(ctx context.Context, engines []string, fetch func() (Checkout, error)) (changed bool, err error) {
	if err := f.cache.Open(); err != nil {
		return false, err
	}
	f.engines.startAll(engines)
	checkout, err := fetch()
	if err == nil && project.Enabled(f.config) {
		err = f.setUp(ctx, checkout, forCache)
	}
	if err == nil {
		err = f.engines.wait(ctx)
	}
	for _, note := range f.setup.Report.Notes {
		f.options.Log.Warnf("%s", note)
	}
	return f.cache.Changed(), err
}

// Summary is what the workers have spent and been refused so far, and what confined them.
type Summary struct {
	CostUSD      float64
	BlockedHosts []string
	Protections  []string // empty when no worker was asked for
}

// Summary must not be called while Open is running.
func (f *Factory) Summary() Summary {
	summary := Summary{CostUSD: f.budget.Spent(), BlockedHosts: f.blocked.Hosts()}
	if f.used {
		summary.Protections = append(f.options.Sandbox.Protections(),
			"no GitHub credential, and a throwaway model key",
			fmt.Sprintf("a budget of $%.2f and %g minutes", f.config.Limits.USDPerRun, f.config.Limits.MinutesPerRun),
			describeEgress(f.config.Worker.AllowedHosts))
		if hosts := f.openRegistries(); len(hosts) > 0 {
			summary.Protections = append(summary.Protections, fmt.Sprintf("egress: also the %d hosts of worker.registries, by choice", len(hosts)))
		}
	}
	return summary
}

func (f *Factory) openRegistries() []string {
	if !f.config.Worker.Registries {
		return nil
	}
	return f.setup.Registries.List()
}

func (f *Factory) allowedHosts() proxy.Hosts {
	return slices.Concat(f.config.Worker.AllowedHosts, f.openRegistries())
}

func describeEgress(allowed proxy.Hosts) string {
	switch {
	case allowed.Open():
		return "egress: open to every public host, by choice"
	case len(allowed) == 0:
		return "egress: no host"
	}
	return fmt.Sprintf("egress: only the %d entries of worker.allowed_hosts", len(allowed))
}

// Close removes the installed CLI, toolchains and dependencies, and waits until the workers' files are gone.
// In the action's own image it does not wait, since the whole container is about to be deleted.
func (f *Factory) Close() error {
	f.discardSpare()
	if f.setupSandbox != nil {
		_ = f.setupSandbox.Close() // The trash reports a failure.
	}
	return errors.Join(f.builds.close(), f.engines.close(), f.cache.Close(), f.trash.close(f.options.InImage))
}

// maxDeletions bounds the disk space that finished workers hold. It is high enough that a usual command never waits:
// that has the set-up, the build, a developer, the checks, the evidence and a reviewer.
const maxDeletions = 6

// trash deletes in the background, since deleting a large tree can take longer than writing it.
// A box keeps its uid, and stays closed to every other, until its last file is gone.
type trash struct {
	limiting  sync.Once
	deletions errgroup.Group
}

// add waits only while maxDeletions are under way.
func (t *trash) add(remove func() error) {
	t.limiting.Do(func() { t.deletions.SetLimit(maxDeletions) })
	t.deletions.Go(remove)
}

// close waits for every deletion, except in a container that is about to be deleted whole.
func (t *trash) close(disposable bool) error {
	if disposable {
		return nil
	}
	return t.deletions.Wait()
}
