package check

import (
	"io/fs"
	"slices"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/workflow"
)

const (
	someApp      = "the action's App[bot]" // Its name cannot be seen from here.
	maxAppsTried = 3
)

var appLogin = lazy.Regexp(`[\w-]{1,39}\[bot\]`)

// WorkerCI gives the findings of the rule worker-ci for which a command that pushes is refused, or is once CI starts by itself.
func WorkerCI(files fs.FS) (findings []Finding) {
	r := readRepository(files)
	for _, e := range r.exposures(true, someApp, nil) {
		if e.IsGrave() {
			level, message := r.judgeExposure(e)
			e.Place.File = printable(e.Place.File)
			findings = append(findings, Finding{level, "worker-ci", e.Place, printable(message)})
		}
	}
	return findings
}

// workersCIHasNothingToSteal leaves a file that cannot be read to the rule for those.
func workersCIHasNothingToSteal(r *repository, report reporter) {
	for _, e := range r.exposures(true, someApp, nil) {
		if e.File.Err == nil {
			level, message := r.judgeExposure(e)
			report(level, e.Place, "%s", message)
		}
	}
}

// judgeExposure gives an error only where the dispatcher is sure to refuse. Whether a token's secret is set cannot be seen from here.
func (r *repository) judgeExposure(e workflow.Exposure) (Level, string) {
	problem, remedy := e.Explain(func(text string) string { return "`" + text + "`" })
	hasOwnIdentity := slices.ContainsFunc(r.steps(workflow.RunAgent), func(s workflow.Step) bool { return !mayUseWorkflowToken(s) })
	isStillGrave := func(other workflow.Exposure) bool { return other.File == e.File && other.IsGrave() }
	if !e.IsGrave() {
		return Warning, problem + "; " + remedy
	}
	if !slices.ContainsFunc(r.exposures(true, someApp, func(string) bool { return true }), isStillGrave) {
		return Warning, problem + ", unless its environment has required reviewers; if it has none, " + remedy
	}
	for _, app := range appsNamedIn(e.File) {
		if !slices.ContainsFunc(r.exposures(true, app, nil), isStillGrave) {
			return Warning, problem + ", unless the action's App is `" + app + "`; if it is not, " + remedy
		}
	}
	if hasOwnIdentity || slices.ContainsFunc(r.exposures(false, someApp, nil), isStillGrave) {
		return Error, problem + ", so every command that pushes is refused; " + remedy
	}
	return Warning, problem + ", so with an App's or a personal token every command that pushes is refused; " + remedy
}

// appsNamedIn lists the first few that the jobs' conditions name and that may be the action's.
func appsNamedIn(w *workflow.File) (apps []string) {
	others := []string{"dependabot[bot]", "renovate[bot]", github.WorkflowLogin}
	for _, j := range w.Jobs {
		for _, app := range appLogin().FindAllString(j.Get("if").Text(), -1) {
			if len(apps) < maxAppsTried && !slices.Contains(apps, app) && !slices.Contains(others, app) {
				apps = append(apps, app)
			}
		}
	}
	return apps
}

// exposures asks what the dispatcher asks, for each name that it may give a branch and each base.
func (r *repository) exposures(startsWorkflows bool, actor string, hasReviewers func(string) bool) []workflow.Exposure {
	var pushes []workflow.Push
	for _, branch := range workerBranches() {
		for _, base := range r.bases() {
			change := workflow.Change{
				Branch: branch, Base: base, DefaultBranch: base, Actor: actor, Author: actor, Dispatched: r.config.Merge.CIWorkflows,
			}
			pushes = append(pushes, workflow.Push{
				Change: change, StartsWorkflows: startsWorkflows, Trusted: r.config.Worker.TrustedWorkflows, HasReviewers: hasReviewers,
				Labels: r.config.PullLabels(),
			})
		}
	}
	files := slices.Concat(r.workflows, r.unparsed)
	return workflow.Exposures(workflow.Versions{Branch: files, Merge: files, Default: files}, pushes...)
}

func workerBranches() (names []string) {
	for _, isBug := range []bool{false, true} {
		for _, folderIsTaken := range []bool{false, true} {
			names = append(names, state.BranchName(1, isBug, "work", func(string) bool { return folderIsTaken }))
		}
	}
	return names
}

// bases guesses the default branch when GitHub was not asked.
func (r *repository) bases() []string {
	if r.settings != nil && r.settings.DefaultBranch != "" {
		return r.config.Bases(r.settings.DefaultBranch).All()
	}
	return append([]string{"main", "master", "trunk", "develop"}, r.config.Bases("").All()...)
}
