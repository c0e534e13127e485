package eval

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/sandbox"
)

const (
	maxCommits = 1000 // that are looked at
	maxFiles   = 30   // A larger commit is seldom one task.
	maxMisses  = 10   // in a row; more mean that the tests cannot run here
)

// A Task is a commit whose tests fail on its parent and pass on it.
type Task struct {
	Commit  string         `json:"commit"`
	Parent  string         `json:"parent"`
	Title   string         `json:"title"`
	Body    string         `json:"body"`
	Issue   int            `json:"issue,omitempty"` // that the text is from; with none, it is the commit's message
	Checks  []config.Check `json:"checks"`
	Failing []string       `json:"failing"`         // on the parent
	Named   bool           `json:"named,omitempty"` // by --only, so it is not among the most recent
}

// Source says where the task's text is from.
func (t Task) Source() string {
	if t.Issue == 0 {
		return "commit message"
	}
	return fmt.Sprint("issue #", t.Issue)
}

// candidates are the commits that change source and tests, newest first. Those after the first are read only when they are needed.
func (e *evaluation) candidates(ctx context.Context) (iter.Seq2[git.Commit, error], error) {
	commits, err := e.Checkout.History(ctx)
	switch {
	case err != nil:
		return nil, fmt.Errorf("eval needs a git checkout with history: %w", err)
	case e.Checkout.IsShallow(ctx):
		return nil, errors.New("this clone is shallow, and eval needs the history; " +
			"run git fetch --unshallow, or give actions/checkout fetch-depth: 0")
	case e.Checkout.IsPartial(ctx):
		return nil, errors.New("this clone is partial, and eval needs the old files; clone again without --filter")
	}
	if commits, err = e.inQuestion(commits); err != nil {
		return nil, err
	}
	candidates := func(yield func(git.Commit, error) bool) {
		for _, commit := range commits {
			if fits, err := e.looksLikeAFix(ctx, commit); (fits || err != nil) && !yield(commit, err) {
				return
			}
		}
	}
	for _, err := range candidates {
		return candidates, err
	}
	if len(e.asked()) > 0 {
		return candidates, nil
	}
	return nil, fmt.Errorf("there is no task: among %s, none changes both source and tests in up to %d files, and leaves .github alone. "+
		"If your tests have unusual names, list them in merge.test_paths", markdown.Count(len(commits), "commit"), maxFiles)
}

// inQuestion are the commits that --only names, or else those before the tasks that are known. So new commits change no run's tasks.
func (e *evaluation) inQuestion(history []git.Commit) (commits []git.Commit, _ error) {
	for _, id := range e.Only {
		at := slices.IndexFunc(history, func(commit git.Commit) bool { return names(id, commit.SHA) })
		if at < 0 {
			return nil, fmt.Errorf("--only is %.50q, which is no commit on this branch's first-parent line; give 7 or more digits of one", id)
		}
		commits = append(commits, history[at])
	}
	known := e.asked()
	isKnown := func(commit git.Commit) bool {
		return slices.ContainsFunc(known, func(task Task) bool { return task.Commit == commit.SHA })
	}
	if commits == nil {
		oldest := 0
		for i, commit := range history {
			if isKnown(commit) {
				oldest = i
			}
		}
		commits = history[oldest:min(len(history), oldest+maxCommits)]
	}
	return slices.DeleteFunc(slices.Clone(commits), isKnown), nil
}

func names(id, commit string) bool {
	return len(id) >= 7 && strings.HasPrefix(commit, strings.ToLower(id))
}

// looksLikeAFix leaves out a revert, whose answer is in the history, and what no worker may change.
func (e *evaluation) looksLikeAFix(ctx context.Context, commit git.Commit) (bool, error) {
	if commit.Parent == "" || strings.HasPrefix(strings.ToLower(commit.Subject), "revert") {
		return false, nil
	}
	change, err := e.Checkout.Between(ctx, commit.Parent, commit.SHA)
	if err != nil || len(change.Files) > maxFiles || slices.ContainsFunc(change.Files, git.InDotGitHub) {
		return false, err
	}
	if slices.Contains(rules.Files(change.Files).Paths(), config.Path) { // Today's config takes that file's place.
		return false, nil
	}
	kinds := map[rules.FileKind]bool{}
	for _, file := range change.Files {
		kinds[rules.KindOf(file.Path, e.setups[0].Config)] = true
		if inline := content.InlineTestsOf(file.Path); inline != nil && !kinds[rules.Test] {
			testsIn := func(side content.Side) string {
				text, _ := change.Read(ctx, side, file.Path) // A file that is not there has none.
				_, tests := inline.Split(string(text))
				return tests
			}
			kinds[rules.Test] = testsIn(content.Before) != testsIn(content.After)
		}
	}
	return kinds[rules.Source] && kinds[rules.Test], nil
}

// asked are those of the known tasks that this run is about.
func (e *evaluation) asked() []Task {
	tasks := slices.Clone(e.folder.tasks)
	if e.Only == nil {
		tasks = slices.DeleteFunc(tasks, func(task Task) bool { return task.Named })
		return tasks[:min(len(tasks), e.Tasks)]
	}
	return slices.DeleteFunc(tasks, func(task Task) bool {
		return !slices.ContainsFunc(e.Only, func(id string) bool { return names(id, task.Commit) })
	})
}

// tasks gives those that earlier runs found, and then finds more, one at a time.
func (e *evaluation) tasks(ctx context.Context, candidates iter.Seq2[git.Commit, error]) iter.Seq2[Task, error] {
	return func(yield func(Task, error) bool) {
		wanted, found, misses := e.Tasks, 0, 0
		if e.Only != nil {
			wanted = len(e.Only)
		}
		give := func(task Task) bool {
			found, misses = found+1, 0
			e.Progress("Task %d of %d: %.7s %s", found, wanted, task.Commit, task.Title)
			return yield(task, nil) && found < wanted
		}
		for _, task := range e.asked() {
			if !give(task) {
				return
			}
		}
		for commit, err := range candidates {
			var task Task
			if err == nil {
				task, err = e.taskOf(ctx, commit)
			}
			if why, isMiss := errors.AsType[miss](err); isMiss && ctx.Err() == nil {
				e.Progress("  It is no task: %s", oneLine(why))
				if misses++; misses == maxMisses {
					break
				}
			} else if err != nil {
				yield(task, err)
				return
			} else if !give(task) {
				return
			}
		}
		if found == 0 {
			yield(Task{}, fmt.Errorf("there is no task: no commit that was tried has tests that fail on its parent and pass on it. "+
				"%s has what the tests printed. If they cannot run in the sandbox, see the manual's docs/worker.md", Folder+"/commits"))
			return
		}
		e.Progress("There are no more tasks.")
	}
}

// A miss is why a commit is no task.
type miss struct{ error }

// taskOf judges an attempt that changes nothing, just as a real one will be judged.
func (e *evaluation) taskOf(ctx context.Context, commit git.Commit) (Task, error) {
	e.Progress("Trying the tests of %.7s %s", commit.SHA, commit.Subject)
	task := Task{Commit: commit.SHA, Parent: commit.Parent, Named: e.Only != nil}
	verdict, log, err := e.examine(ctx, task, nil)
	if err := e.folder.write(fmt.Sprintf("%s/commits/%.12s.log", Folder, commit.SHA), log); err != nil {
		return task, err
	}
	switch {
	case errors.Is(err, sandbox.ErrRefused):
		return task, fmt.Errorf("%w\nIn the action's image, mount the checkout at /github/workspace, which is closed to every worker", err)
	case err != nil:
		return task, miss{err}
	case len(verdict.Failing) == 0:
		return task, miss{errors.New("its tests do as well on its parent")}
	}
	task.Checks, task.Failing = verdict.Tests, verdict.Failing
	if err := e.describe(ctx, &task); err != nil {
		return task, err
	}
	return task, e.folder.addTask(task)
}
