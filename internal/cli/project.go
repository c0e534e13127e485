package cli

import (
	"context"
	"os"
	"strings"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/project"
)

// workerPlan is what will be installed and run for a worker. It is the JSON form too.
type workerPlan struct {
	Tools    []string `json:"tools"`
	Setup    []string `json:"setup"`
	Checks   []string `json:"checks"`
	Problems []string `json:"problems"`
}

func (s *session) workerPlanOf(ctx context.Context, root *os.Root, cfg config.Config) workerPlan {
	var plan project.Plan
	if project.Enabled(cfg) {
		plan = project.Detect(git.At(s.dir).Paths(ctx), root.ReadFile, cfg.Worker.Toolchains.Versions)
	}
	found := workerPlan{Tools: []string{}, Setup: commandsOf(plan.Install), Checks: []string{}, Problems: append([]string{}, plan.Problems...)}
	for _, tool := range plan.Tools {
		found.Tools = append(found.Tools, strings.TrimSpace(tool.Name+" "+tool.Wanted))
	}
	if cfg.Checks.Setup != "" {
		found.Setup = append(found.Setup, cfg.Checks.Setup)
	}
	for _, check := range cfg.Checks.Commands {
		found.Checks = append(found.Checks, check.Run)
	}
	if len(found.Checks) == 0 && !cfg.Checks.Off {
		found.Checks = commandsOf(plan.Tests)
	}
	return found
}

func commandsOf(steps []project.Step) []string {
	commands := []string{}
	for _, step := range steps {
		if step.Dir != "." {
			step.Run = "in " + step.Dir + ": " + step.Run
		}
		commands = append(commands, step.Run)
	}
	return commands
}

func (w workerPlan) show(say func(format string, args ...any)) {
	say("The worker gets:")
	for _, row := range []struct {
		label   string
		entries []string
		ifNone  string
	}{
		{"tool", w.Tools, "only those of the image"},
		{"set-up", w.Setup, ""},
		{"check", w.Checks, "none, so changes are not tested; checks.commands in " + config.Path + " can name one"},
		{"problem", w.Problems, ""},
	} {
		if len(row.entries) == 0 && row.ifNone != "" {
			row.entries = []string{row.ifNone}
		}
		for _, entry := range row.entries {
			say("  %-8s %s", row.label, printable(entry))
		}
	}
}
