package gate

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func withWorkflows(t *testing.T, files map[string]string) *world {
	w := newWorld(t)
	for name, text := range files {
		_, err := w.Commit("main", "Add a workflow", fakehub.Put(".github/workflows/"+name, text))
		testkit.Must(t, err)
	}
	return w
}

func (w *world) ducks(event, job, conclusion string) {
	w.AddWorkflowRun(w.head(1), fakehub.WorkflowRun{
		Name: "ducks", Event: event, Conclusion: conclusion, Jobs: []fakehub.CheckRun{{Name: job, Conclusion: conclusion}},
	})
}

const gateJob = "jobs:\n  authorize:\n    steps:\n      - uses: org/autoducks-action@v1\n"

func TestOurOwnJobsAreNotCI(t *testing.T) {
	step := func(text string) string { return "jobs:\n  authorize:\n    steps:\n      - " + text + "\n" }
	for name, c := range map[string]struct {
		file, job string
		isCI      bool
	}{
		"the action":           {file: gateJob},
		"a fork, by commit":    {file: step("uses: Mia/Autoducks-Action@0123456789abcdef0123456789abcdef01234567 # v1")},
		"a renamed copy":       {file: step("{uses: ./ducks, with: {mode: authorize, dry-run: true}}")},
		"an image":             {file: step("uses: docker://images.example/org/autoducks-action:1")},
		"a sub-action":         {file: step("uses: 'org/autoducks-action/authorize@v1'")},
		"with a script":        {file: gateJob + "      - run: echo allowed\n"},
		"a called workflow":    {file: "jobs:\n  call:\n    uses: ./.github/workflows/inner.yml\n", job: "call / authorize"},
		"another repository's": {file: "jobs:\n  call:\n    uses: acme/ci/.github/workflows/autoducks.yml@v1\n", job: "call / authorize"},
		"another's tests":      {file: "jobs:\n  authorize:\n    uses: acme/autoducks/.github/workflows/test.yml@v1\n", isCI: true},
		"a named matrix":       {file: gateJob + "    name: Task ${{ matrix.task }}\n  test: {}\n", job: "Task 3"},
		"a comment":            {file: step("uses: actions/checkout@v6 # not org/autoducks-action@v1"), isCI: true},
		"a script's text":      {file: step("run: echo uses org/autoducks-action@v1"), isCI: true},
		"a longer name":        {file: step("uses: org/autoducks-action-lint@v1"), isCI: true},
		"calls itself":         {file: "jobs:\n  authorize:\n    uses: ./.github/workflows/ducks.yml\n", isCI: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.job == "" {
				c.job = "authorize"
			}
			w := withWorkflows(t, map[string]string{"ducks.yml": c.file, "inner.yml": gateJob})
			w.open(fakehub.Pull{}, fakehub.Modified(harmless)...)
			if c.isCI {
				w.ducks("pull_request_review", c.job, "failure")
				w.expect(held)
				return
			}
			w.ducks("pull_request_review", c.job, "success")
			w.expect(waiting, "No check has succeeded")
			w.ducks("pull_request_review", c.job, "failure")
			w.ci(1, "success")
			w.expect(merged)
		})
	}
}

func TestTestsThatShareAFileWithTheActionStillHold(t *testing.T) {
	for name, c := range map[string]struct{ file, job string }{
		"another job":       {gateJob + "  test:\n    steps: [{run: make}]\n", "test (linux)"},
		"the same job":      {gateJob + "      - run: make\n", "authorize"},
		"a job that is new": {gateJob + "  lint: {}\n", "test"},
	} {
		t.Run(name, func(t *testing.T) {
			w := withWorkflows(t, map[string]string{"ducks.yml": c.file})
			w.options.RunID, w.options.WorkflowRef = 4242, w.Repo+"/.github/workflows/ducks.yml@refs/heads/main"
			w.ready(harmless)
			w.ducks("pull_request", c.job, "failure")
			w.expect(held, c.job)
		})
	}
}

func TestTestsThatShareAFileWithTheActionPassOnlyIfRequired(t *testing.T) {
	w := withWorkflows(t, map[string]string{"ducks.yml": gateJob + "  test: {}\n"})
	w.open(fakehub.Pull{}, fakehub.Modified(harmless)...)
	w.ducks("pull_request", "test", "success")
	w.expect(waiting)
	contains(t, w.notice(), "`merge.required_checks`")
	w.options.Config.Merge.RequiredChecks = []string{"test"}
	w.expect(merged)
}

func TestARequiredJobOfOursHoldsAndProvesNothing(t *testing.T) {
	w := withWorkflows(t, map[string]string{"ducks.yml": gateJob})
	w.options.Config.Merge.RequiredChecks = []string{"authorize"}
	w.open(fakehub.Pull{}, fakehub.Modified(harmless)...)
	w.ducks("pull_request_review", "authorize", "failure")
	w.expect(held, "authorize")
	w.ducks("pull_request_review", "authorize", "success")
	w.expect(waiting, "No check has succeeded")
}

func TestAPullRequestCannotCallItsCIOurs(t *testing.T) {
	w := withWorkflows(t, map[string]string{"CI.yml": "jobs:\n  test: {}\n"})
	_, err := w.Commit("sly", "Hide the tests", fakehub.Put(".github/workflows/CI.yml", strings.Replace(gateJob, "authorize", "test", 1)))
	testkit.Must(t, err)
	number, err := w.OpenPull(fakehub.Pull{Author: w.login, Head: "sly"})
	testkit.Must(t, err)
	w.offer(number, w.head(number))
	w.ci(number, "failure")
	w.expect(held, "CI / test")
}

func TestCIThatHasPassedCostsOneReadASweep(t *testing.T) {
	w := withWorkflows(t, map[string]string{"CI.yml": "on: push\n" + testJob, "Lint.yml": "on: push\n" + testJob})
	for range 3 {
		head := w.head(w.ready(harmless))
		w.AddWorkflowRun(head, fakehub.WorkflowRun{Name: "Lint", Conclusion: "success", Jobs: []fakehub.CheckRun{{Conclusion: "success"}}})
		w.AddStatus(head, fakehub.Status{Context: "jenkins", State: "success"})
	}
	w.expect(merged)
	isRead := func(r fakehub.Request) bool { return strings.Contains(r.Path, "/workflows") }
	if got := where(w.Requests(), isRead); len(got) != 1 {
		t.Errorf("want one read, got %v", got)
	}
}

func TestAnUnreadableWorkflowMergesNothing(t *testing.T) {
	w := newWorld(t)
	w.ready(harmless)
	w.Inject(fakehub.Fault{Match: "/contents/", Status: 403})
	w.expect(failed)
}
