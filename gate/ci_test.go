package gate

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestCI(t *testing.T) {
	type (
		run  = fakehub.WorkflowRun
		job  = fakehub.CheckRun
		runs = []run
	)
	of := func(workflow, conclusion string, jobs ...job) run {
		return run{Name: workflow, Conclusion: conclusion, Jobs: jobs}
	}
	is := func(name, conclusion string) job { return job{Name: name, Conclusion: conclusion} }
	good, bad := of("CI", "success", is("test", "success")), of("CI", "failure", is("test", "failure"))
	dispatched := func(conclusion string) run {
		return run{Name: "CI", Event: "workflow_dispatch", Conclusion: conclusion, Jobs: []job{is("test", conclusion)}}
	}
	twin, listed := of("CI", "action_required"), config.Merge{CIWorkflows: []string{"CI.yml"}}
	withRef := func(r run) run {
		r.Path = ".github/workflows/CI.yml@refs/heads/feature"
		return r
	}
	own := func(jobs ...job) run { return run{ID: 4242, Name: "merge", Jobs: jobs} }
	for name, c := range map[string]struct {
		runs     runs
		status   string
		merge    config.Merge
		required []string
		want     rules.Outcome
		mention  string
	}{
		"nothing":               {want: waiting, mention: "allow_no_checks"},
		"nothing, by choice":    {merge: config.Merge{AllowNoChecks: true}, want: merged},
		"only skipped":          {runs: runs{of("CI", "success", is("test", "skipped"))}, want: waiting},
		"skipped and neutral":   {runs: runs{good, of("More", "success", is("a", "skipped"), is("b", "neutral"))}, want: merged},
		"failed":                {runs: runs{bad}, want: held, mention: "CI / test"},
		"running":               {runs: runs{good, of("Lint", "", is("vet", ""))}, want: waiting, mention: "Lint / vet"},
		"unknown conclusion":    {runs: runs{good, of("Lint", "success", is("vet", "puzzled"))}, want: waiting},
		"between two jobs":      {runs: runs{of("CI", "", is("build", "success"))}, want: waiting},
		"failed to start":       {runs: runs{good, of("Lint", "startup_failure")}, want: held, mention: "`Lint`"},
		"awaits approval":       {runs: runs{of("CI", "action_required")}, status: "success", want: waiting, mention: "let it run"},
		"newer success":         {runs: runs{bad, good}, want: merged},
		"newer failure":         {runs: runs{good, bad}, want: held},
		"cancelled bare matrix": {runs: runs{of("CI", "cancelled", is("test (matrix)", "cancelled")), good}, want: merged},
		"cancelled last":        {runs: runs{good, of("CI", "cancelled", is("test", "cancelled"))}, want: held},
		"same name, other file": {runs: runs{bad, of("Other", "success", is("test", "success"))}, want: held},
		"same name, other event": {
			runs: runs{bad, {Event: "push", Conclusion: "success", Jobs: good.Jobs}}, want: held,
		},
		"a status alone":     {status: "success", want: merged},
		"a failed status":    {runs: runs{good}, status: "error", want: held, mention: "`jenkins`"},
		"a pending status":   {runs: runs{good}, status: "pending", want: waiting},
		"required by config": {runs: runs{good}, merge: config.Merge{RequiredChecks: []string{"e2e"}}, want: waiting, mention: "e2e"},
		"required by a rule": {runs: runs{good}, required: []string{"e2e"}, want: waiting, mention: "e2e"},
		"required and there": {runs: runs{good}, required: []string{"test"}, want: merged},
		"ignored":            {runs: runs{bad}, status: "success", merge: config.Merge{IgnoredChecks: []string{"test"}}, want: merged},
		"ignored is no pass": {runs: runs{good}, merge: config.Merge{IgnoredChecks: []string{"CI"}}, want: waiting},
		"required beats ignored": {
			runs: runs{bad}, status: "success", merge: config.Merge{IgnoredChecks: []string{"test"}, RequiredChecks: []string{"test"}}, want: held,
		},
		"dispatched":              {runs: runs{dispatched("success"), twin}, merge: listed, want: merged},
		"dispatched, running":     {runs: runs{twin, dispatched("")}, merge: listed, want: waiting, mention: "Not finished"},
		"dispatched, failed":      {runs: runs{twin, dispatched("failure")}, merge: listed, want: held},
		"dispatched, skipped":     {runs: runs{twin, dispatched("skipped")}, status: "success", merge: listed, want: waiting},
		"dispatched, unlisted":    {runs: runs{twin, dispatched("success")}, want: waiting},
		"listed, not dispatched":  {runs: runs{twin}, status: "success", merge: listed, want: waiting},
		"the twin ran and failed": {runs: runs{bad, dispatched("success")}, merge: listed, want: held},
		"the twin runs":           {runs: runs{of("CI", ""), dispatched("success")}, merge: listed, want: waiting},
		"another workflow waits":  {runs: runs{of("Lint", "action_required"), dispatched("success")}, merge: listed, want: waiting},
		"our own job":             {runs: runs{good, own(is("sweep", ""))}, want: merged},
		"an earlier sweep":        {runs: runs{good, of("merge", "failure", is("sweep", "failure"))}, want: merged},
		"an earlier sweep, with a ref": {
			runs: runs{good, {Name: "merge", Path: ".github/workflows/merge.yml@main", Conclusion: "failure"}}, want: merged,
		},
		"dispatched, with a ref": {
			runs: runs{withRef(twin), withRef(dispatched("success"))}, merge: listed, want: merged,
		},
		"a job run again":       {runs: runs{of("CI", "success", is("test", "failure"), is("test", "success"))}, want: merged},
		"a success beside us":   {runs: runs{own(is("sweep", ""), is("lint", "success"))}, want: merged},
		"a failure beside us":   {runs: runs{good, own(is("sweep", ""), is("lint", "failure"))}, want: held},
		"a job still beside us": {runs: runs{good, own(is("sweep", ""), is("lint", ""))}, want: waiting},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c.merge.ReadyLabel, c.merge.HoldLabel = readyLabel, holdLabel
			w.options.Config.Merge, w.options.RunID = c.merge, 4242
			w.options.WorkflowRef = w.Repo + "/.github/workflows/merge.yml@refs/heads/main"
			w.SetRules("main", fakehub.Rules{RequiredChecks: c.required})
			head := w.head(w.open(fakehub.Pull{}, fakehub.Modified(harmless)...))
			for _, run := range c.runs {
				w.AddWorkflowRun(head, run)
			}
			if c.status != "" {
				w.AddStatus(head, fakehub.Status{Context: "jenkins", State: c.status})
			}
			w.expect(c.want, c.mention)
		})
	}
}

func TestCIThatDoesNotStartGetsANote(t *testing.T) {
	w := newWorld(t)
	w.open(fakehub.Pull{}, fakehub.Modified(harmless)...)
	remedies := []string{"Approve the run", "`github-token`", "`merge.ci_workflows`"}
	w.expect(waiting)
	contains(t, w.notice(), remedies...)
	w.AddWorkflowRun(w.head(1), fakehub.WorkflowRun{Conclusion: "action_required"})
	w.expect(waiting)
	contains(t, w.notice(), append(remedies, "let it run")...)
	w.expect(waiting)
	w.wroteNothing()
}

func TestDispatchedJobsAreNamedWhenProtectionBlocks(t *testing.T) {
	for event, named := range map[string]bool{"workflow_dispatch": true, "pull_request": false} {
		w := newWorld(t)
		w.options.Config.Merge.CIWorkflows = []string{"ci.yml"}
		w.open(fakehub.Pull{}, fakehub.Modified(harmless)...)
		w.AddWorkflowRun(w.head(1), fakehub.WorkflowRun{
			Path: ".github/workflows/ci.yml", Event: event, Conclusion: "success", Jobs: []fakehub.CheckRun{{Name: "test", Conclusion: "success"}},
		})
		w.SetMergeability(1, fakehub.Blocked)
		if w.expect(held); strings.Contains(w.notice(), "`merge.ci_workflows` starts as required checks") != named {
			t.Errorf("after a %s run:\n%s", event, w.notice())
		}
	}
}

func TestDispatchIsNotAdvisedForARequiredCheck(t *testing.T) {
	w := newWorld(t)
	w.SetRules("main", fakehub.Rules{RequiredChecks: []string{"test"}})
	w.open(fakehub.Pull{}, fakehub.Modified(harmless)...)
	w.expect(waiting)
	contains(t, w.notice(), "`merge.ci_workflows` cannot satisfy")
}

const testJob = "jobs: {test: {steps: [{uses: actions/checkout@v6}, {run: make}]}}\n"

func TestAnotherServicesStatusDoesNotStandInForCI(t *testing.T) {
	const due, filtered = "None of the CI workflows", "path filters leave no CI workflow"
	on := func(trigger string) map[string]string {
		return map[string]string{"CI.yml": "name: CI\non: " + trigger + "\n" + testJob}
	}
	with := func(name, text string) map[string]string {
		files := on("push")
		files[name] = text
		return files
	}
	passes := func(workflow, event string) func(*world) {
		return func(w *world) {
			jobs := []fakehub.CheckRun{{Name: "job", Conclusion: "success"}}
			w.AddWorkflowRun(w.head(1), fakehub.WorkflowRun{Name: workflow, Event: event, Conclusion: "success", Jobs: jobs})
		}
	}
	ignoring := func(name string) func(*world) {
		return func(w *world) { w.options.Config.Merge.IgnoredChecks = []string{name} }
	}
	labeller := "on: pull_request\njobs: {job: {steps: [{uses: actions/labeler@v5}]}}"
	for name, c := range map[string]struct {
		files   map[string]string
		then    func(*world)
		want    rules.Outcome
		mention string
	}{
		"on a push":            {on("push"), nil, waiting, due},
		"on a pull request":    {on("{pull_request: {branches: [main], paths: ['**/total.go']}}"), nil, waiting, due},
		"it has passed":        {on("push"), passes("CI", "push"), merged, ""},
		"one of two passed":    {with("More.yml", "on: push\n"+testJob), passes("More", "push"), merged, ""},
		"passed on a review":   {on("[push, pull_request_review]"), passes("CI", "pull_request_review"), waiting, due},
		"a labeller passed":    {with("Label.yml", labeller), passes("Label", "pull_request"), waiting, due},
		"only a labeller":      {map[string]string{"Label.yml": labeller}, nil, merged, ""},
		"it was skipped":       {on("push"), func(w *world) { w.ci(1, "skipped") }, waiting, due},
		"it cannot be parsed":  {on("[push"), nil, waiting, due},
		"it is disabled":       {on("push"), func(w *world) { w.DisableWorkflow(".github/workflows/CI.yml") }, merged, ""},
		"it is ignored":        {on("push"), ignoring("CI"), merged, ""},
		"its job is ignored":   {on("push"), ignoring("CI / test"), merged, ""},
		"no checks, by choice": {on("push"), func(w *world) { w.options.Config.Merge.AllowNoChecks = true }, merged, ""},
		"for the base alone":   {on("{push: {branches: [main]}, schedule: [], workflow_dispatch: {}}"), nil, merged, ""},
		"for another base":     {on("{pull_request: {branches: [old]}}"), nil, merged, ""},
		"for other paths":      {on("{pull_request: {paths: ['web/**']}}"), nil, merged, filtered},
		"not for these paths":  {on("{push: {paths-ignore: ['cart/*']}}"), nil, merged, filtered},
		"dispatched": {
			on("workflow_dispatch"), func(w *world) { w.options.Config.Merge.CIWorkflows = []string{"CI.yml"} }, waiting, due,
		},
		"a called workflow": {map[string]string{
			"CI.yml": "on: push\njobs: {call: {uses: ./.github/workflows/Go.yml}}", "Go.yml": "on: workflow_call\n" + testJob,
		}, nil, waiting, due},
		"the list is unreadable": {nil, func(w *world) { w.Inject(fakehub.Fault{Match: "/actions/workflows", Status: 403}) }, failed, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := withWorkflows(t, c.files)
			w.AddStatus(w.head(w.open(fakehub.Pull{}, fakehub.Modified(harmless)...)), fakehub.Status{Context: "review-bot", State: "success"})
			if c.then != nil {
				c.then(w)
			}
			w.expect(c.want, c.mention)
		})
	}
}

func TestPathFiltersAreNamedWhenNothingRuns(t *testing.T) {
	w := withWorkflows(t, map[string]string{"CI.yml": "name: Web\non: {pull_request: {paths: ['web/**']}}\n" + testJob})
	w.open(fakehub.Pull{}, fakehub.Modified(harmless)...)
	w.expect(waiting)
	contains(t, w.notice(), "path filters leave no CI workflow", "`Web`", "`merge.allow_no_checks`")
}

func TestAWorkflowIsIgnoredByItsNameAndNotByItsRuns(t *testing.T) {
	for ignored, want := range map[string]rules.Outcome{"Preview": merged, "Preview / deploy": merged, "Anyone's title": held} {
		w := withWorkflows(t, map[string]string{"Preview.yml": "name: Preview\nrun-name: ${{ github.event.pull_request.title }}"})
		w.options.Config.Merge.IgnoredChecks = []string{ignored}
		w.AddWorkflowRun(w.head(w.ready(harmless)), fakehub.WorkflowRun{
			Name: "Preview", RunName: "Anyone's title", Conclusion: "failure", Jobs: []fakehub.CheckRun{{Name: "deploy", Conclusion: "failure"}},
		})
		w.expect(want)
	}
}

func TestAnAppsCheckThatRequiresActionHasFailed(t *testing.T) {
	w := newWorld(t)
	w.AddCheckRun(w.head(w.ready(harmless)), fakehub.CheckRun{Name: "licence", App: "scanner", Conclusion: "action_required"})
	w.expect(held, "Failed: `licence`")
}
