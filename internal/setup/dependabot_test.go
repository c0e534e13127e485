package setup_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/setup"
	"github.com/org/autoducks-action/internal/testkit"
)

func TestOfDependabotsRunsOnlyTheSchedulesGetsARunner(t *testing.T) {
	asAfterCI := strings.NewReplacer("github.event.workflow_run.head_repository.full_name", "github.repository",
		"github.event_name", "NAME[1]", "github.actor", "NAME[0]")
	const runs = `[["mia", "workflow_run"], ["dependabot[bot]", "workflow_run"], ["dependabot[bot]", "push"], ["dependabot[bot]", "schedule"]]`
	workflows := setup.Workflow{Action: "org/autoducks-action@v1"}
	commands, err := workflows.Render()
	testkit.Must(t, err)
	sweep, err := workflows.RenderSweep()
	testkit.Must(t, err)
	for _, filter := range []string{filterOf(t, commands, "authorize"), filterOf(t, sweep, "sweep")} {
		if passed := evaluate(t, asAfterCI.Replace(filter), "NAME", runs, 4); !slices.Equal(passed, []bool{true, false, false, true}) {
			t.Errorf("%s passes %v", filter, passed)
		}
	}
}
