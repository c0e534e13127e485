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

// An assumption stands in for what check cannot see.
type assumption struct {
	actor         string // the action's login
	workflowToken bool   // the action has only the workflow's token, whose pushes start no workflow
	reviewers     bool   // every environment has required reviewers
}

// WorkerCI gives the findings of the rule worker-ci for which a command that pushes is refused, or will be once CI starts by itself.
func WorkerCI(files fs.FS) []Finding {
	return readRepository(files).judge(rule{name: "worker-ci", find: reportExposures(workflow.Exposure.IsGrave)})
}

// workersCIHasNothingToSteal leaves a file that cannot be read to everyFileIsReadable.
var workersCIHasNothingToSteal = reportExposures(func(e workflow.Exposure) bool { return e.File.Err == nil })

func reportExposures(wanted func(workflow.Exposure) bool) finder {
	return func(r *repository, report reporter) {
		for _, e := range r.exposuresIf(assumption{actor: someApp}) {
			if wanted(e) {
				level, message := r.judgeExposure(e)
				report(level, e.Place, "%s", message)
			}
		}
	}
}

// judgeExposure gives an error only if the dispatcher would refuse under every assumption.
func (r *repository) judgeExposure(e workflow.Exposure) (Level, string) {
	problem, remedy := e.Explain(func(text string) string { return "`" + text + "`" })
	isGraveIf := func(a assumption) bool {
		return slices.ContainsFunc(r.exposuresIf(a), func(other workflow.Exposure) bool { return other.File == e.File && other.IsGrave() })
	}
	if !e.IsGrave() {
		return Warning, problem + "; " + remedy
	}
	if !isGraveIf(assumption{actor: someApp, reviewers: true}) {
		return Warning, problem + ", unless its environment has required reviewers; if it has none, " + remedy
	}
	for _, app := range appsNamedIn(e.File) {
		if !isGraveIf(assumption{actor: app}) {
			return Warning, problem + ", unless the action's App is `" + app + "`; if it is not, " + remedy
		}
	}
	hasOwnToken := r.steps.in(workflow.RunAgent).where(func(s actionStep) bool { return !s.mayUseWorkflowToken() }).exist()
	if hasOwnToken || isGraveIf(assumption{actor: someApp, workflowToken: true}) {
		return Error, problem + ", so every command that pushes is refused; " + remedy
	}
	return Warning, problem + ", so with an App's or a personal token every command that pushes is refused; " + remedy
}

// exposuresIf asks what the dispatcher asks, for each name that it may give a branch and each base. It asks once for each assumption.
func (r *repository) exposuresIf(a assumption) []workflow.Exposure {
	if known, asked := r.exposures[a]; asked {
		return known
	}
	var pushes []workflow.Push
	for _, branch := range state.BranchNames(1, "work") {
		for _, base := range r.bases() {
			pushes = append(pushes, workflow.Push{
				Change: workflow.Change{
					Branch: branch, Base: base, DefaultBranch: base, Actor: a.actor, Author: a.actor, Dispatched: r.config.Merge.CIWorkflows,
				},
				StartsWorkflows: !a.workflowToken, HasReviewers: func(string) bool { return a.reviewers },
				Trusted: r.config.Worker.TrustedWorkflows, Labels: r.config.PullLabels(),
			})
		}
	}
	files := slices.Concat(r.workflows, r.unparsed)
	r.exposures[a] = workflow.Exposures(workflow.Versions{Branch: files, Merge: files, Default: files}, pushes...)
	return r.exposures[a]
}

// appsNamedIn lists the first few Apps that the jobs' conditions name and that may be the action's.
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

// bases guesses the default branch when GitHub was not asked. A pattern stands for its branches, since a filter as wide matches it.
func (r *repository) bases() []string {
	if r.settings != nil && r.settings.DefaultBranch != "" {
		return r.config.Bases(r.settings.DefaultBranch).Entries()
	}
	return append([]string{"main", "master", "trunk", "develop"}, r.config.Bases("").Entries()...)
}
