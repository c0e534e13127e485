package workflow_test

import (
	"testing"

	"github.com/org/autoducks-action/internal/workflow"
)

func TestRunsAMonth(t *testing.T) {
	for cron, want := range map[string]int{
		"3,18,33,48 * * * *": 2880, "*/15 * * * *": 2880, "3 */2 * * *": 360, "3 0,12 * * *": 60, "0 1-23/2 * * *": 360, "20/15 0 * * *": 90,
		"0 9-17 * * mon-FRI": 193, "0 0 1 * *": 1, "0 0 1 * 0": 5, "0 * * JAN *": 61,
		"": 0, "often": 0, "*/0 * * * *": 0, "61 * * * *": 0, "1-999999999999/9223372036854775807 0 * * *": 30,
	} {
		if got := workflow.Parse("a.yml", []byte(`on: {schedule: [{cron: "`+cron+`"}]}`)).RunsAMonth(); got != want {
			t.Errorf("%q: %d runs, want %d", cron, got, want)
		}
	}
}
