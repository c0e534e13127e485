package worker

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/project"
)

const (
	// setupShare is the part of a command's time that detected steps may take, so that one that hangs leaves time to work.
	setupShare   = 1.0 / 3
	maxNoteRunes = 300
)

// setup is a command's toolchains and dependencies. They are installed once, in a sandbox that no worker ever runs in.
type setup struct {
	options  Options
	report   engine.Setup
	ws       *workspace // nil when there was nothing to install
	shared   string     // the folder of that sandbox that workers may read
	env      []string   // points at the toolchains
	bin      string
	installs []config.Check // the detected steps

	needsJava  bool // The JDK may be the machine's own, with no JAVA_HOME to tell of it.
	onlyCached bool // No worker follows, so what the cache does not keep is left out.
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
	for _, step := range plan.Install {
		s.installs = append(s.installs, fromRoot(step))
	}
	if len(plan.Tools)+len(plan.Install) == 0 && w.config.Checks.Setup == "" {
		return nil
	}
	began := time.Now()
	if !s.onlyCached {
		w.spare.start(ctx, w, checkout)
	}
	if err := s.install(ctx, w, checkout, plan); err != nil || s.onlyCached {
		return err
	}
	if err := s.ws.runOwnSetup(ctx); err != nil {
		return err
	}
	if err := s.share(ctx, checkout.Trusted); err != nil {
		return err
	}
	w.options.Log.Infof("Set-up took %.1f s", time.Since(began).Seconds())
	return nil
}

// install starts anew if what came from the cache may be why it failed, so that a bad cache costs only time.
func (s *setup) install(ctx context.Context, w *Workshop, checkout Checkout, plan project.Plan) error {
	limit := time.Duration(w.config.Limits.MinutesPerRun * setupShare * float64(time.Minute)).Round(time.Second)
	limited, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("set-up used up its %s, a third of limits.minutes_per_run", limit))
	defer cancel()
	for kept, before := newSnapshots(ctx, w, checkout, plan), *s; ; *s = before {
		var err error
		if s.ws, err = w.newWorkspace(checkout); err != nil {
			return err
		}
		if s.shared, err = makeSharedFolder(s.ws.box); err != nil {
			return err
		}
		// The toolchains need no clone, so they do not wait for its history and submodules.
		if err := kept.toolchains(limited, func() error { return s.installToolchains(limited, plan.Tools) }); err != nil {
			s.notef("No toolchain was installed: %v", err)
		}
		// The set-up has the whole network, so it must not run what an earlier worker wrote.
		if err := s.ws.cloneAt(ctx, checkout, checkout.Trusted); err != nil {
			return err
		}
		kept.dependencies(limited, func() bool { return s.installDependencies(limited, plan.Install) })
		if !kept.suspect {
			return nil
		} else if limited.Err() != nil {
			s.notef("Set-up is incomplete: %v", context.Cause(limited))
			return nil
		}
		w.options.Log.Infof("Setting up again, without the cache")
		kept.distrust()
		if err := s.ws.Close(); err != nil {
			return err
		}
	}
}

func (s *setup) installDependencies(ctx context.Context, steps []project.Step) (passed bool) {
	s.ws.learning, passed = true, true
	defer func() { s.ws.learning = false }()
	for _, step := range steps {
		s.options.Log.Infof("Installing dependencies: %s", step.Name)
		if _, err := s.try(ctx, fromRoot(step).Run); err != nil {
			s.notef("The step %q failed: %v", step.Name, err)
			passed = false
		} else {
			s.report.Tools = append(s.report.Tools, "dependencies: "+step.Name)
		}
	}
	return passed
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

// gist is the output from its first complaint on, or else its end.
func gist(output string) string {
	lines := strings.Split(output, "\n")
	complaint := regexp.MustCompile(`(?i)^\s*(\[|npm )?(error|err_|fail|fatal|critical)`)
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
