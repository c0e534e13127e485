package role

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/markdown"
)

const (
	// noteEdits prints something if the checks changed the tracked files. The files that they make are never part of the change.
	noteEdits = `git diff --quiet --ignore-submodules %s || { git clean --force --force -d --quiet; echo edited; }`
	// copyEdits can name the dispatcher's trees, since a clone borrows its objects.
	// It writes whole files, since no patch applies to one in Git LFS.
	copyEdits = `git diff-tree -r -z --name-only %[1]s %[2]s |
  git --literal-pathspecs restore --source=%[2]s --pathspec-from-file=- --pathspec-file-nul`
)

// FailedCheck is a check, and the end of what it printed.
type FailedCheck struct {
	config.Check
	Output string
}

// CheckAndKeepEdits runs the checks, and makes a formatter's edits part of the patch.
// The checks then run once more, on the tree that will be pushed.
func (s *Session) CheckAndKeepEdits(ctx context.Context, patch *[]byte) ([]FailedCheck, error) {
	failing, redo, err := s.checkWhatWillBePushed(ctx, *patch)
	if err != nil || redo == "" {
		return failing, err
	}
	s.ForgetChecks()
	if err := s.open(); err != nil {
		return nil, err
	}
	s.clone.read(redo)
	withEdits, err := s.takePatch(ctx, s.clone)
	if err != nil {
		return nil, err
	}
	*patch = withEdits
	failing, _, err = s.checkWhatWillBePushed(ctx, *patch)
	return failing, err
}

// checkWhatWillBePushed runs the checks in a new sandbox, which has the tree that the patch gives and what set-up installed.
// Nothing else that the developer did can reach them. If they edit files, redo is a script that makes those edits in another clone.
func (s *Session) checkWhatWillBePushed(ctx context.Context, patch []byte) (failing []FailedCheck, redo string, err error) {
	s.ForgetChecks()
	if s.Checks.Off || s.clone != nil && len(s.checksIn(s.clone)) == 0 {
		return nil, "", nil
	}
	work := s.Start
	if work.Tip, err = s.commitToPush(ctx, patch); err != nil {
		return nil, "", err
	}
	clone, err := s.Launcher.open(&work, forChecks)
	if err != nil {
		return nil, "", err
	}
	defer clone.Close()
	s.setUpNotes = clone.setup.Notes
	if failing, err = s.runChecks(clone); err != nil {
		return nil, "", err
	}
	if len(failing) > 0 {
		s.findIgnoredFiles(failing, patch)
	}
	if clone.read(fmt.Sprintf(noteEdits, work.Tip)) == "" {
		return failing, "", nil
	}
	edits, err := s.takePatch(ctx, clone)
	if err != nil || len(edits) == 0 {
		return failing, "", err
	}
	tree, err := s.Launcher.Clone.Apply(ctx, work.Tip, edits)
	if err == nil && len(s.forbidden) > 0 { // The checks saw the base's version of these, which must not replace the developer's.
		tree, err = s.Launcher.Clone.Without(ctx, tree, s.forbidden)
	}
	return failing, fmt.Sprintf(copyEdits, work.Tip, tree), err
}

// commitToPush is the patch as a commit that only the dispatcher's clone has, less the files that no push may change.
func (s *Session) commitToPush(ctx context.Context, patch []byte) (string, error) {
	if s.forbidden = nil; len(patch) == 0 {
		return s.Start.Tip, nil
	}
	tree, forbidden, err := s.Screen(ctx, patch)
	if s.forbidden = forbidden.Files(); err == nil && len(s.forbidden) > 0 {
		tree, err = s.Launcher.Clone.Without(ctx, tree, s.forbidden)
	}
	if err != nil {
		return "", err
	}
	return s.Launcher.Clone.Commit(ctx, store.Change{Parent: s.Start.Tip, Tree: tree, Message: "The work so far"})
}

// checksIn are the default branch's checks.commands, or else the project's detected tests.
func (s *Session) checksIn(clone *workspace) []config.Check {
	if len(s.Checks.Commands) > 0 {
		return s.Checks.Commands
	}
	return clone.setup.Checks
}

func (s *Session) runChecks(clone *workspace) (failing []FailedCheck, err error) {
	defer s.Launcher.Record.During("checks")()
	detected := len(s.Checks.Commands) == 0
	var verdicts []string
	for _, check := range s.checksIn(clone) {
		output, passed, err := clone.Shell(s.Launcher.Working, check.Run)
		excused := false
		if err == nil && !passed && detected {
			excused, err = s.Launcher.Baseline.fails(s.Launcher, s.Start, check)
		}
		if err != nil {
			return nil, err
		}
		s.Launcher.Log.Infof("The check %q passed: %t", check.Name, passed)
		s.Launcher.Transcript.AddBulk(0, "check", map[string]any{"name": check.Name, "run": check.Run, "passed": passed, "output": output})
		name := markdown.Code(check.Name)
		switch {
		case passed:
			verdicts = append(verdicts, "✅ "+name+" passed")
		case excused:
			verdicts = append(verdicts, "⚠️ "+name+" failed, as it does on the base commit")
			s.Launcher.Record.Note(name + " fails on the base commit too, so it says nothing of this change.")
		default:
			verdicts, failing = append(verdicts, "❌ "+name+" failed"), append(failing, FailedCheck{check, output})
		}
	}
	if s.checked = strings.Join(verdicts, "; "); clone.setup.Stale && s.checked != "" {
		s.checked += ", though a step of set-up failed on this change, and what it had made of the base commit stood in"
	}
	return failing, nil
}

// Checked says in Markdown what the dispatcher saw the checks do with the latest work. It is "" if none ran.
func (s *Session) Checked() string { return s.checked }

// ForgetChecks is for work that will not be on the branch as the checks saw it.
func (s *Session) ForgetChecks() { s.checked = "" }

// WithFailures hands failed checks back to the developer.
func (s *Session) WithFailures(brief prompt.Brief, failing []FailedCheck) prompt.Brief {
	var lines []string
	for _, check := range failing {
		lines = append(lines, fmt.Sprintf("%s, which runs: %s\n%s", check.Name, check.Run, check.Output))
	}
	brief = brief.With("The work is in your clone already, but the repository's checks fail on it, as FAILED_CHECKS shows. "+
		"They ran in a new clone with only what will be published and what set-up installed: "+
		"no ignored file, empty folder, or edit to a dependency or your home folder. "+
		"Fix the cause and weaken no check. In your summary, say only what you changed this time.",
		prompt.Code("FAILED_CHECKS", markdown.Paragraphs(lines...)))
	if len(s.setUpNotes) > 0 {
		brief = brief.With("CHECKS_SETUP says what went wrong in setting up that clone.",
			prompt.Code("CHECKS_SETUP", strings.Join(s.setUpNotes, "\n")))
	}
	if len(s.forbidden) > 0 {
		brief = WithUnpublishable(brief, s.forbidden)
	}
	if len(s.ignored) == 0 {
		return brief
	}
	return brief.With("Git ignores IGNORED_FILES, so the checks ran without them. Use `git add --force` on those that belong to the change.",
		prompt.Code("IGNORED_FILES", strings.Join(s.ignored, "\n")))
}

// WithUnpublishable names the files whose change is neither checked nor pushed.
func WithUnpublishable(brief prompt.Brief, files []store.File) prompt.Brief {
	return brief.With("The files in UNPUBLISHABLE are left out of your work, since they are workflows or hold "+
		"a string in the shape of a token. Use an obvious dummy for such a string, and undo a workflow's edit unless the task needs it.",
		prompt.Code("UNPUBLISHABLE", report.List(store.Paths(files))))
}

// Baseline knows which detected checks fail without any change. It runs each at most once for a command.
type Baseline struct {
	lock    sync.Mutex
	failing map[config.Check]bool
}

func (b *Baseline) fails(l *Launcher, w branch.Work, check config.Check) (bool, error) {
	b.lock.Lock()
	defer b.lock.Unlock()
	if fails, known := b.failing[check]; known {
		return fails, nil
	}
	w.Tip = w.Trusted
	clone, err := l.open(&w, forChecks)
	if err != nil {
		return false, err
	}
	defer clone.Close()
	_, passed, err := clone.Shell(l.Working, check.Run)
	if err != nil {
		return false, err
	}
	if b.failing == nil {
		b.failing = map[config.Check]bool{}
	}
	b.failing[check] = !passed
	return !passed, nil
}
