package proxy

import (
	"encoding/json"
	"maps"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakemodel"
)

func TestThePricesAreThoseOfThePinnedCLI(t *testing.T) {
	testkit.Slow(t)
	testkit.NeedIsolation(t)
	cli, table := testkit.AgentCLI(t), anthropicPrices()
	named, err := exec.Command("env", "LC_ALL=C", "grep", "-aoE",
		`claude-(fable|mythos|opus|sonnet|haiku)-[0-9]{1,2}(-[0-9])?\b`, cli).Output()
	testkit.Must(t, err)
	models := slices.Concat(slices.Collect(maps.Keys(table.models)), strings.Fields(string(named)),
		[]string{"fable", "opus", "sonnet", "haiku"})
	slices.Sort(models)
	compare := func(model string, used fakemodel.Usage) {
		ours, theirs := priceTwice(t, cli, model, used)
		if _, listed := table.models[model]; theirs == 0 && !listed && strings.HasPrefix(model, "claude-") {
			return // The program has that word in it, but it is no model.
		}
		if ours.Guess != "" || math.Abs(ours.USD-theirs) > 1e-9 {
			t.Errorf("%s, with %+v: we charge %+v, and Claude Code says $%g", model, used, ours, theirs)
		}
	}
	for _, model := range slices.Compact(models) {
		if isOld := strings.HasPrefix(model, "claude-") && table.guess(model) == table.dearest; !isOld {
			compare(model, fakemodel.Usage{Input: 1009, CacheRead: 100_003, CacheWrite: 10_007, Output: 503})
		}
	}
	compare(cheapWhenShort, fakemodel.Usage{Input: 1000, CacheRead: shortInput - 11_000, CacheWrite: 10_000, Output: 503})
}

// priceTwice has the real CLI make one call through the proxy. Theirs is 0 for a model that the CLI does not know.
func priceTwice(t *testing.T, cli, model string, used fakemodel.Usage) (ours Charge, theirs float64) {
	provider, err := fakemodel.Start(realKey, fakemodel.Steps(fakemodel.Text("Quack.").WithUsage(used)))
	testkit.Must(t, err)
	defer provider.Close()
	r := newRig(t, 50, nil, func(m *Model) { m.BaseURL, m.Metered = provider.URL, func(charge Charge) { ours = charge } })
	run := exec.CommandContext(t.Context(), cli, "--print", "--output-format", "json", "--setting-sources", "", "--model", model, "Hi")
	run.Dir = t.TempDir()
	run.Env = []string{
		"HOME=" + run.Dir, "ANTHROPIC_API_KEY=" + throwawayKey, "ANTHROPIC_BASE_URL=" + r.URL, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	}
	var warnings strings.Builder
	run.Stderr = &warnings
	printed, err := run.Output()
	var result struct {
		USD float64 `json:"total_cost_usd"`
	}
	if err != nil || json.Unmarshal(printed, &result) != nil {
		t.Fatalf("%s: %v: %s", model, err, printed)
	}
	if r.Close(); strings.Contains(warnings.String(), "unrecognized_model") {
		return ours, 0
	}
	return ours, result.USD
}
