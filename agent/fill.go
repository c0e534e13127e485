package agent

import (
	"context"

	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/worker"
)

// FillCache sets up the branch's tip as a command would, for every engine that the config names.
// It reports whether the cache changed. Of options it uses only what git needs: it starts no worker, and writes nothing to GitHub.
func FillCache(ctx context.Context, options Options, factory *worker.Factory, cfg config.Config, branch string) (bool, error) {
	clone, err := newClone(ctx, options, nil)
	if err != nil {
		return false, err
	}
	defer func() { options.Log.WarnOf(clone.Close()) }()
	var engines []string
	for _, verb := range command.All() {
		engines = append(engines, cfg.EnginesFor(command.Command{Verb: verb})...)
	}
	return factory.Fill(ctx, engines, func() (worker.Checkout, error) {
		fetched, err := clone.Fetch(ctx, branch)
		if err != nil {
			return worker.Checkout{}, err
		}
		tip, alternates := fetched[0].SHA, store.NewAlternateFetcher(clone.Clone)
		options.Log.WarnOf(clone.FetchLFS(ctx, tip))
		shallow, err := clone.Shallow()
		return worker.Checkout{
			Objects: clone.Objects(), Shallow: shallow, Branch: branch, Commit: tip, Trusted: tip,
			Alternates: func(commit string) engine.Alternates { return alternates.Fetch(ctx, tip, tip, commit) },
		}, err
	})
}
