package check

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/workflow"
)

// CIWorkflows names the workflows that test a pull request's commits, as `workflow_run` knows them.
func CIWorkflows(files fs.FS) []string { return readRepository(files).ciWorkflows() }

func (r *repository) ciWorkflows() (names []string) {
	for _, w := range r.workflows {
		dispatched := w.IsAmong(r.config.Merge.CIWorkflows)
		if (dispatched || startsOnNewCommits(w)) && !r.reachesAction(w) && !slices.Contains(names, w.Name()) {
			names = append(names, w.Name())
		}
	}
	return names
}

// BaseCIWorkflows names the other workflows that check out a push to one of the bases, in a job that deploys to no environment.
func BaseCIWorkflows(files fs.FS, bases config.Bases) (names []string) {
	r := readRepository(files)
	known := slices.Concat(r.ciWorkflows(), r.config.Merge.IgnoredChecks)
	for _, w := range r.workflows {
		tests := func(base string) bool {
			jobs, _ := workflow.Change{DefaultBranch: bases.Default, Branch: base}.Testers(w, r.workflows, nil)
			return slices.ContainsFunc(jobs, func(j *workflow.Job) bool { return !j.Get("environment").Exists() })
		}
		if w.StartsOn("push") && !r.reachesAction(w) && !slices.Contains(known, w.Name()) && slices.ContainsFunc(bases.Entries(), tests) {
			names, known = append(names, w.Name()), append(known, w.Name())
		}
	}
	return names
}

// reachesAction holds for one of the action's own workflows. It is not CI, or its end would start it again.
func (r *repository) reachesAction(w *workflow.File) bool {
	return w.Has(writingModes...) || slices.ContainsFunc(w.Jobs, r.callsAGatedWorkflow)
}

// startsOnNewCommits leaves out a push that is only for tags, or for branches of fixed names such as main.
func startsOnNewCommits(w *workflow.File) bool {
	push := w.Get("on").Get("push")
	anyBranch := slices.ContainsFunc(push.Get("branches").Names(), func(filter string) bool { return strings.Contains(filter, "*") })
	limited := push.Get("branches").Exists() || push.Get("tags").Exists() || push.Get("tags-ignore").Exists()
	return w.StartsOnType("pull_request", "synchronize") ||
		w.StartsOn("push") && (anyBranch || !limited || push.Get("branches-ignore").Exists())
}

func ciWorkflowsCanBeStarted(r *repository, report reporter) {
	for i, name := range r.config.Merge.CIWorkflows {
		at := slices.IndexFunc(r.workflows, func(w *workflow.File) bool { return w.Path() == path.Join(workflow.Dir, name) })
		if at < 0 {
			report(Error, r.placeOf("merge", "ci_workflows", i),
				"%s has no valid workflow %s; correct the name or remove the entry", workflow.Dir, name)
			continue
		}
		triggers := r.workflows[at].Get("on")
		if !r.workflows[at].StartsOn("workflow_dispatch") {
			report(Error, triggers.Place,
				"merge.ci_workflows names this workflow, but the action cannot start it; add the trigger `workflow_dispatch`")
		}
		for id, input := range triggers.Get("workflow_dispatch").Get("inputs").Pairs() {
			if input.Get("required").Text() == "true" && !input.Get("default").Exists() {
				report(Error, input.Place, "the action starts this workflow without inputs, but %.40q is required; give it a default", id)
			}
		}
	}
}

func workflowRunNamesCI(r *repository, w *workflow.File, report reporter) {
	const fix = "write its `name:`, or its path if it has none, with a backslash before each of * ? + [ ] !"
	filters := w.Get("on").Get("workflow_run").Get("workflows")
	if !w.StartsOn("workflow_run") {
		if r.followsUp(w) && r.config.FollowUp.CI && len(r.ciWorkflows()) > 0 {
			report(Note, filters.Place, "failed CI waits for the schedule; add a `workflow_run` trigger, or run `autoducks init --force`")
		}
		return
	}
	for _, filter := range filters.Names() {
		isNamed := func(other *workflow.File) bool {
			return workflow.Selects([]string{strings.TrimPrefix(filter, "!")}, other.Name())
		}
		if !slices.ContainsFunc(r.workflows, isNamed) {
			report(Warning, filters.Place, "%.60q names no workflow here; %s", filter, fix)
		}
	}
	for _, name := range r.ciWorkflows() {
		if !workflow.Selects(filters.Names(), name) && !slices.Contains(r.config.Merge.IgnoredChecks, name) {
			report(Warning, filters.Place, "the end of the CI workflow %.60q starts nothing; under `workflows`, %s", name, fix)
		}
	}
}

func mergesStartPushWorkflows(r *repository, sweep actionStep, report reporter) {
	at := slices.IndexFunc(r.workflows, func(w *workflow.File) bool { return w.StartsOn("push") && !w.TakesCommands() })
	if at >= 0 && sweep.mayUseWorkflowToken() {
		level, fix := tokenAdvice(sweep)
		report(level, sweep.Place, "a merge with the workflow's token starts no CI or deploy on the base, such as %s; %s",
			r.workflows[at].Path(), fix)
	}
}

func ciRunsAfterAnUpdate(r *repository, report reporter) {
	if !r.config.Merge.UpToDate || len(r.config.Merge.CIWorkflows) > 0 {
		return
	}
	place := r.placeOf("merge", "up_to_date")
	if len(r.ciWorkflows()) > 0 {
		for _, sweep := range r.steps.in(workflow.GatedMerge).where(actionStep.mayUseWorkflowToken) {
			level, fix := tokenAdvice(sweep)
			report(level, place, "CI does not start by itself after an update with the workflow's token; %s, or list CI in merge.ci_workflows", fix)
		}
	} else if slices.ContainsFunc(r.workflows, func(w *workflow.File) bool { return w.StartsOn("pull_request") && !r.reachesAction(w) }) {
		report(Warning, place, "no workflow starts on a pull request's new commits, so none runs after an update; "+
			"add the type `synchronize` to your CI's `pull_request` trigger")
	}
}

// tokenAdvice gives only a note if the workflow's token is the sweep's second choice, since check cannot see whether a secret is set.
func tokenAdvice(sweep actionStep) (level Level, fix string) {
	if strings.Contains(sweep.Input("github-token").Text(), "||") {
		return Note, "make sure that the first choice in the sweep's `github-token` is set"
	}
	return Warning, "give the sweep `app-id`, or a personal or App token as `github-token`"
}
