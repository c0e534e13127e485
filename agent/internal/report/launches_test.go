package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/command"
)

func TestTheLongestStoriesFitBesideTheLongestKeptPatch(t *testing.T) {
	var record Record
	record.KeepPatch(strings.Repeat("+quack\n", 1<<20))
	for i := range 5000 {
		record.Update(record.Launched("developer", "sonnet"), func(s *Launch) {
			for range 50 {
				s.Commands.Add(strings.Repeat([]string{"\u202e", "x"}[i%2], 160), strings.TrimSpace)
			}
			s.Files, s.Refused = s.Commands, slices.Clone(s.Commands.First[:20])
		})
	}
	summary := Report{Subject: Subject{Command: command.Command{Verb: command.Execute}}, Entries: record.Entries()}.Summary()
	if len(summary) > 960_000 || !strings.Contains(summary, "- and 10 more") || !strings.Contains(summary, "no room for the rest") {
		t.Errorf("%d bytes, ending in %s", len(summary), summary[len(summary)-200:])
	}
}

func TestWorkersThatRunTogetherAreCounted(t *testing.T) {
	entries := Entries{Stages: []string{"developer", "checks", "developer"}, Launches: []Launch{{CostUSD: 1}, {CostUSD: 0.5}}}
	if got := progressText(entries, true); got != "Stage: checks, developer (2 at once) · $1.50 so far in this job" {
		t.Error(got)
	}
}
