package check

import (
	"errors"
	"io/fs"
	"path"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/workflow"
)

var (
	// GitHub runs a container action only on Linux, and ubuntu-slim has no Docker daemon.
	// A job's own `container:` is no obstacle, since the action runs beside it.
	withoutDocker = lazy.Regexp(`(?i)\b(windows|macos|ubuntu-slim)\b`)
	// The API resolves a short commit ID, and the runner refuses one.
	shortCommit = lazy.Regexp(`@[0-9a-f]{7,39}$`)
)

func theRunnerHasDocker(_ *repository, s actionStep, report reporter) {
	for _, label := range s.Job.RunnerLabels() {
		if withoutDocker().MatchString(label) {
			report(Error, s.Job.Get("runs-on").Place, "the runner %.60q cannot run a container action; "+
				"use a Linux runner with Docker, such as ubuntu-latest", label)
		}
	}
}

// Unresolved warns of the action's references, for a check that cannot ask GitHub.
func Unresolved(files fs.FS) []Finding {
	r := readRepository(files)
	r.resolve(func(_, _, _ string) error {
		return errors.New("run `GH_TOKEN=$(gh auth token) autoducks check` to look it up, or name another with `init --force --action`")
	})
	return r.judge(rule{"reference", referencesResolve, false})
}

// resolve looks once for each action that a step takes from a repository.
func (r *repository) resolve(find func(repository, ref, file string) error) {
	r.references = map[string]error{}
	for _, s := range r.steps {
		uses := s.Get("uses").Text()
		repository, folder, ref := workflow.SplitReference(uses)
		if _, asked := r.references[uses]; !asked && repository != "" {
			r.references[uses] = find(repository, ref, path.Join(folder, "action.yml"))
		}
	}
}

// referencesResolve names each version once, at the first step that has trouble with it.
func referencesResolve(r *repository, report reporter) {
	named := map[string]bool{}
	for _, s := range r.steps {
		uses := s.Get("uses")
		root := workflow.RootReference(uses.Text(), s.mode)
		switch err := r.references[uses.Text()]; {
		case named[root]:
		case github.IsNotFound(err):
			report(Error, uses.Place, "the action %s does not exist, or this token cannot see it; "+
				"run `autoducks init --force --action OWNER/REPOSITORY@REF` with one that does", uses.Text())
		case shortCommit().MatchString(root):
			report(Warning, uses.Place, "a runner refuses a shortened commit ID; give all 40 characters")
		case err != nil:
			report(Warning, uses.Place, "the action %s may not exist; %v", root, err)
		default:
			continue
		}
		named[root] = true
	}
}
