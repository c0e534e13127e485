// Package worker puts an untrusted worker together: a sandbox, a clone with no credential,
// the proxies and the agent CLI. What comes back from it is data.
package worker

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/project"
	"github.com/org/autoducks-action/internal/proxy"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/sandbox"
)

// Options are what the step was given.
type Options struct {
	Sandbox   sandbox.Policy
	AgentPath string // the pinned CLI is installed when empty
	BaseURL   string // Anthropic's when empty
	KeyKind   engine.KeyKind
	Key       string
	// OpenAIKey is for Codex. OpenAIBaseURL is OpenAI's when empty.
	OpenAIKey, OpenAIBaseURL string
	// Env is the dispatcher's environment. A worker inherits only what inheritedVariables lists.
	Env actions.Env
	// Disposable says that the machine is the action's own container, so packages may be installed.
	Disposable bool
	Cache      Cache
	Log        *actions.Log
	Redactor   *redact.Redactor
}

// Workshop makes the workers of one command, which share its budget.
type Workshop struct {
	options Options
	config  config.Config
	budget  *proxy.Budget
	blocked proxy.Blocked

	preparing sync.Once
	unusable  error
	equipped  bool // A worker was asked for, and there is an account for it.
	tools     *toolbox

	setup      setup
	registries registries
	spare      spare
	trash      trash
}

// NewWorkshop does nothing until it is told what to expect, or the first worker is asked for.
func NewWorkshop(options Options, cfg config.Config) *Workshop {
	return &Workshop{options: options, config: cfg, tools: newToolbox(options), budget: proxy.NewBudget(cfg.Limits.USDPerRun)}
}

// Expect starts to install the engines that the command will use. Without it, that is Claude Code. Close ends what is unfinished.
func (w *Workshop) Expect(engines ...string) { w.tools.expect(engines...) }

// Open makes a sandbox with a clone in it. The first call installs what all of the command's workers need.
func (w *Workshop) Open(ctx context.Context, checkout Checkout) (engine.Workspace, error) {
	w.preparing.Do(func() {
		if w.unusable = w.tools.open(ctx); w.unusable == nil {
			w.unusable = w.prepare(ctx, checkout)
		}
	})
	if w.unusable != nil {
		return nil, errors.Join(context.Cause(ctx), w.unusable)
	}
	steps, err := w.stepsToRepeat(ctx, checkout)
	if err != nil {
		return nil, err
	}
	ws, err := w.newClone(ctx, checkout, steps)
	if err != nil {
		return nil, err
	}
	if err := w.tools.wait(ctx); err != nil {
		return nil, errors.Join(err, ws.Close())
	}
	if !checkout.ReadOnly && !checkout.Last { // What a developer makes is checked, and then reviewed.
		w.spare.start(ctx, w, checkout)
	}
	return ws, nil
}

// Fill installs what a command's workers would need, only for the cache to keep it. It takes no model key, and opens no worker.
func (w *Workshop) Fill(ctx context.Context, engines []string, fetch func() (Checkout, error)) (changed bool, err error) {
	if _, err := w.tools.cache.open(); err != nil {
		return false, err
	}
	w.tools.stock(engines...)
	checkout, err := fetch()
	if err == nil && project.Enabled(w.config) {
		w.setup.onlyCached = true
		err = w.prepare(ctx, checkout)
	}
	if err == nil {
		err = w.tools.wait(ctx)
	}
	for _, note := range w.setup.report.Notes {
		w.options.Log.Warnf("%s", note)
	}
	return w.tools.cache.changed.Load(), err
}

func (w *Workshop) newWorkspace(checkout Checkout) (*workspace, error) {
	policy := w.options.Sandbox
	policy.Readable = []string{w.tools.folder, checkout.Objects, filepath.Join(checkout.Objects, "../lfs")}
	policy.AddUsers = w.options.Disposable
	box, err := sandbox.New(policy)
	if err != nil {
		return nil, err
	}
	ws := &workspace{Workshop: w, box: box, commit: checkout.Commit, refused: &w.blocked}
	if ws.gitConfig, err = box.Give("gitconfig", []byte(gitConfig)); err != nil {
		return nil, errors.Join(err, ws.Close())
	}
	return ws, nil
}

func (w *Workshop) prepare(ctx context.Context, checkout Checkout) error {
	if err := w.options.installPackages(ctx, w.config.Worker.Packages); err != nil {
		return err
	}
	w.equipped = true
	return w.setup.run(ctx, w, checkout)
}

// Tally is what the workers used and met so far.
type Tally struct {
	CostUSD      float64
	BlockedHosts []string
	Protections  []string // empty when no worker was asked for
}

// Tally sums up. Call it when no worker is being opened.
func (w *Workshop) Tally() Tally {
	tally := Tally{CostUSD: w.budget.Spent(), BlockedHosts: w.blocked.Hosts()}
	if w.equipped {
		tally.Protections = append(w.options.Sandbox.Protections(),
			"no GitHub credential, and a throwaway model key",
			fmt.Sprintf("a budget of $%.2f and %g minutes", w.config.Limits.USDPerRun, w.config.Limits.MinutesPerRun),
			describe(w.config.Worker.AllowedHosts))
		if hosts := w.openRegistries(); len(hosts) > 0 {
			tally.Protections = append(tally.Protections, fmt.Sprintf("egress: also the %d hosts of worker.registries, by choice", len(hosts)))
		}
	}
	return tally
}

func (w *Workshop) openRegistries() []string {
	if !w.config.Worker.Registries {
		return nil
	}
	return w.registries.list()
}

func (w *Workshop) allowedHosts() proxy.Hosts {
	return slices.Concat(w.config.Worker.AllowedHosts, w.openRegistries())
}

func describe(allowed proxy.Hosts) string {
	switch {
	case allowed.Open():
		return "egress: open to every public host, by choice"
	case len(allowed) == 0:
		return "egress: no host"
	}
	return fmt.Sprintf("egress: only the %d entries of worker.allowed_hosts", len(allowed))
}

// Close removes the installed CLI, toolchains and dependencies, and waits until the workers' files are gone.
// On a Disposable machine it leaves to the container's engine the sandboxes that are not deleted yet.
func (w *Workshop) Close() error {
	w.spare.close()
	return errors.Join(w.setup.close(), w.tools.close(), w.trash.close(w.options.Disposable))
}
