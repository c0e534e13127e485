package cli

import (
	"context"
	"os"
	"strings"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/project"
)

// workplace is what will be installed and run for a worker. It is the JSON form too.
type workplace struct {
	Tools    []string `json:"tools"`
	Setup    []string `json:"setup"`
	Checks   []string `json:"checks"`
	Problems []string `json:"problems"`
}

func configIn(root *os.Root) (config.Config, error) {
	file, err := config.Read(root.FS())
	return file.Config, err
}

func (s *session) detect(ctx context.Context, root *os.Root, settings config.Config) workplace {
	var plan project.Plan
	if project.Enabled(settings) {
		plan = project.Detect(git.At(s.dir).Paths(ctx), root.ReadFile, settings.Worker.Toolchains.Versions)
	}
	found := workplace{Tools: []string{}, Setup: commandsOf(plan.Install), Checks: []string{}, Problems: append([]string{}, plan.Problems...)}
	for _, tool := range plan.Tools {
		found.Tools = append(found.Tools, strings.TrimSpace(tool.Name+" "+tool.Wanted))
	}
	if settings.Checks.Setup != "" {
		found.Setup = append(found.Setup, settings.Checks.Setup)
	}
	for _, check := range settings.Checks.Commands {
		found.Checks = append(found.Checks, check.Run)
	}
	if len(found.Checks) == 0 && !settings.Checks.Off {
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

func (w workplace) show(say func(format string, args ...any)) {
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
