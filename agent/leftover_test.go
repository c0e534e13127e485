package agent_test

import (
	"context"
	"testing"

	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/worker"
)

// Only guards_test.go uses these. They go when it calls the test kit.

func must(t *testing.T, err error)                        { testkit.Must(t, err) }
func equal[T any](t *testing.T, what string, got, want T) { testkit.Equal(t, what, got, want) }
func says(t *testing.T, text string, wanted ...string)    { testkit.Says(t, text, wanted...) }
func neverSays(t *testing.T, text string, unwanted ...string) {
	testkit.NeverSays(t, text, unwanted...)
}
func (w *world) Summary() worker.Tally { return w.Workers.Summary() }

func (w *world) Open(ctx context.Context, checkout worker.Checkout) (engine.Workspace, error) {
	return w.Workers.Open(ctx, checkout)
}
