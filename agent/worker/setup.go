package worker

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/agent/internal/engine"
	"github.com/org/autoducks-action/internal/project"
)

const (
	// setupShare is the part of a command's time that detected steps may take, so that one that hangs leaves time to work.
	setupShare   = 1.0 / 3
	maxNoteRunes = 300
)

// setup is a command's toolchains and dependencies. They are installed once, in a sandbox that no worker ever runs in.
type setup struct {
	options Options
	report  engine.Setup
	ws      *workspace // nil when there was nothing to install
	shared  string     // the folder of that sandbox that workers may read
	env     []string   // points at the toolchains
	bin     string

	needsJava bool // The JDK may be the machine's own, with no JAVA_HOME to tell of it.
}

// run fails only for checks.setup or for the sandbox itself. What goes wrong with a detected step becomes a note.
func (s *setup) run(ctx context.Context, w *Workshop, checkout Checkout) error {
	if !project.Enabled(w.config) {
		return nil
	}
	s.options = w.options
	plan, err := detect(ctx, checkout, w.config.Worker.Toolchains.Versions)
	if err != nil {
		return err
	}
	s.needsJava = slices.ContainsFunc(plan.Tools, func(tool project.Tool) bool { return tool.Name == "java" })
	for _, problem := range plan.Problems {
		s.notef("%s", problem)
	}
	for _, test := range plan.Tests {
		s.report.Checks = append(s.report.Checks, fromRoot(test))
	}
	if len(plan.Tools)+len(plan.Install) == 0 && w.config.Checks.Setup == "" {
		return nil
	}
	began := time.Now()
	if s.ws, err = w.newWorkspace(checkout); err != nil {
		return err
	}
	if s.shared, err = makeSharedFolder(s.ws.box); err != nil {
		return err
	}
	// The set-up has the whole network, so it must not run what an earlier worker wrote.
	if err := s.ws.cloneAt(ctx, checkout, checkout.Trusted); err != nil {
		return err
	}
	s.install(ctx, plan)
	if err := s.ws.runOwnSetup(ctx); err != nil {
		return err
	}
	if err := s.share(ctx); err != nil {
		return err
	}
	w.options.Log.Infof("Set-up took %.1f s", time.Since(began).Seconds())
	return nil
}

func (s *setup) install(ctx context.Context, plan project.Plan) {
	limit := time.Duration(s.ws.config.Limits.MinutesPerRun * setupShare * float64(time.Minute)).Round(time.Second)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("set-up used up its %s, a third of limits.minutes_per_run", limit))
	defer cancel()
	if err := s.installToolchains(ctx, plan.Tools); err != nil {
		s.notef("No toolchain was installed: %v", err)
	}
	s.ws.learning = true
	for _, step := range plan.Install {
		s.options.Log.Infof("Installing dependencies: %s", step.Name)
		if _, err := s.try(ctx, fromRoot(step).Run); err != nil {
			s.notef("The step %q failed: %v", step.Name, err)
		} else {
			s.report.Tools = append(s.report.Tools, "dependencies: "+step.Name)
		}
	}
}

// try runs a script with the whole public network. Its error is one short line, and the log has more.
func (s *setup) try(ctx context.Context, script string, args ...string) (output string, err error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	output, passed, err := s.ws.shell(ctx, s.ws.setUpHosts(), script, args...)
	if passed {
		return output, nil
	}
	for line := range strings.Lines(output) {
		s.options.Log.Infof("set-up: %s", strings.TrimRight(line, "\n"))
	}
	if err == nil {
		err = errors.New(gist(output))
	}
	return output, err
}

var complaint = regexp.MustCompile(`(?i)^\s*(\[|npm )?(error|err_|fail|fatal|critical)`)

// gist is the output from its first complaint on, or else its end.
func gist(output string) string {
	lines := strings.Split(output, "\n")
	first := slices.IndexFunc(lines, complaint.MatchString)
	if first < 0 {
		first = max(len(lines)-3, 0)
	}
	if words := strings.Fields(strings.Join(lines[first:], " ")); len(words) > 0 {
		return fmt.Sprintf("%.*s", maxNoteRunes, strings.Join(words, " "))
	}
	return "it gave no reason"
}

func (s *setup) notef(format string, args ...any) {
	note := s.options.Redactor.String(fmt.Sprintf(format, args...))
	s.options.Log.Infof("%s", note)
	s.report.Notes = append(s.report.Notes, note)
}

func (s *setup) close() error {
	if s.ws == nil {
		return nil
	}
	return s.ws.Close()
}
