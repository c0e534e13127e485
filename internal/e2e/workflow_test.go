//go:build linux && !race

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const perVerbTemplate = "autoducks-per-verb.yml"

// jobFor is the job of the template that runs the verb.
func jobFor(template, verb string) string {
	if template == perVerbTemplate {
		return verb
	}
	return string(command.Verb(verb).Job())
}

func TestShippedWorkflowsFromCommentToMerge(t *testing.T) {
	slow(t)
	act := newAct(t)

	id, command := act.comment(stranger, "/execute")
	if log, ok := act.run(t, "autoducks.yml", command); ok || strings.Contains(log, "[Autoducks/develop") {
		t.Fatalf("a stranger's run must fail before the develop job starts:\n%s", log)
	}
	act.expectOnlyRefusal(t, id)

	_, command = act.comment(maintainer, "\r\n/Work")
	if log, ok := act.run(t, "autoducks.yml", command); !ok || !strings.Contains(log, "[Autoducks/develop") {
		t.Fatalf("the maintainer's run failed:\n%s", log)
	}
	pull := act.expectReadyPull(t)

	act.passCI(pull)
	if log, ok := act.run(t, "autoducks-merge.yml", schedule()); !ok {
		t.Fatalf("the sweep failed:\n%s", log)
	}
	act.expectMerged(t, pull)
}

func TestOnlyLikelyCommandsStartARunner(t *testing.T) {
	slow(t)
	act := newAct(t)
	for comment, want := range map[string]bool{
		"/execute":               true,
		"/RUN model:opus":        true,
		"  /work\r\nwith care":   true,
		"\n/execute":             true,
		"\r\n/execute":           true,
		"\u00a0/execute":         true,
		"\t\n/execute":           true,
		"Thanks!":                false,
		"Try /execute":           false,
		"> /execute":             false,
		"/lgtm":                  true, // The workflow names no verb, so the gate tells.
		"\r\nLooks good to me.":  false,
		"See the /actions/runs.": false,
	} {
		t.Run(strconv.Quote(comment), func(t *testing.T) {
			t.Parallel()
			_, posted := act.comment(maintainer, comment)
			log, ok := act.run(t, "autoducks.yml", posted, "--dryrun")
			if started := strings.Contains(log, "Set up job"); !ok || started != want {
				t.Errorf("started a runner = %v, want %v\n%s", started, want, log)
			}
		})
	}
}

func TestOnlyEventsThatMayHaveWorkStartARunner(t *testing.T) {
	slow(t)
	act := newAct(t)
	ours := act.hub.SyntheticPull(fakehub.Pull{Head: "feature/1-greet", Labels: []string{"autoducks:merge-ready"}})
	forks := act.hub.SyntheticPull(fakehub.Pull{Author: stranger, Fork: stranger})
	review := func(pull int, login, state, body string) event {
		id := act.hub.Review(pull, fakehub.Review{Author: login, State: state, Body: body})
		return event{"pull_request_review", login, act.hub.ReviewEvent(pull, id)}
	}
	remark := func(body string) event {
		id := act.hub.Remark(ours, maintainer, fakehub.LineComment{Body: body})
		return event{"pull_request_review_comment", maintainer, act.hub.RemarkEvent(id)}
	}
	ci := func(fork string) event {
		pull := act.hub.Pull(ours)
		id := act.hub.AddWorkflowRun(pull.HeadSHA, fakehub.WorkflowRun{Branch: pull.Head, Conclusion: "failure", ForkOwner: fork})
		return event{"workflow_run", maintainer, act.hub.RunEvent(id)}
	}
	label := func(name string) event {
		act.hub.Label(act.issue, maintainer, name)
		return event{"issues", maintainer, act.hub.LabelEvent(act.issue, maintainer, name)}
	}
	for name, c := range map[string]struct {
		event       event
		gate, sweep bool
	}{
		"the start label":       {label("autoducks"), true, false},
		"another label":         {label("bug"), false, false},
		"CI":                    {ci(""), true, true},
		"a fork's CI":           {ci(stranger), false, false},
		"requested changes":     {review(ours, maintainer, "CHANGES_REQUESTED", ""), true, true},
		"a command in a review": {review(ours, maintainer, "COMMENTED", "/fix"), true, false},
		"a fork's review":       {review(forks, maintainer, "CHANGES_REQUESTED", "/fix"), false, false},
		"an approval":           {review(ours, maintainer, "APPROVED", ""), false, true},
		"a stranger's approval": {review(ours, stranger, "APPROVED", ""), false, false},
		"an inline command":     {remark("/fix"), true, false},
		"an inline remark":      {remark("See a/b."), false, false},
		"a push":                {event{"push", maintainer, act.hub.PushEvent("main", maintainer)}, true, false},
		"the schedule":          {schedule(), true, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for template, want := range map[string]bool{"autoducks.yml": c.gate, "autoducks-merge.yml": c.sweep} {
				if log, _ := act.run(t, template, c.event, "--dryrun"); strings.Contains(log, "Set up job") != want {
					t.Errorf("%s started a runner = %v, want %v\n%s", template, !want, want, log)
				}
			}
		})
	}
}

func TestEachCommandStartsItsOwnJobAndNoOther(t *testing.T) {
	slow(t)
	act := newAct(t)
	_, posted := act.comment(maintainer, "/execute")
	verbsJob := map[string]string{
		"/architect #auto:engineer": "architect", "/architect #auto:engineer+execute": "execute",
		"/review #auto:execute": "execute", "/fix #auto:execute": "fix",
	}
	for _, verb := range command.All() {
		verbsJob["/"+string(verb)] = string(verb)
	}
	for comment, verb := range verbsJob {
		given, err := command.Grammar{}.Parse(comment)
		testkit.Must(t, err)
		gateSays := strings.NewReplacer( // A dry run has no outputs.
			"${{ steps.gate.outputs.authorized }}", "'true'", "${{ steps.gate.outputs.agent }}", string(given.Verb),
			"${{ steps.gate.outputs.chain }}", given.JoinedVerbs(), "${{ steps.gate.outputs.job }}", string(given.Job()))
		for _, template := range []string{"autoducks.yml", perVerbTemplate} {
			t.Run(template+" "+given.JoinedVerbs(), func(t *testing.T) {
				t.Parallel()
				want := jobFor(template, verb)
				log, ok := act.runText(t, gateSays.Replace(readTemplate(t, template)), posted, "--dryrun")
				for name := range jobsOf(t, template) {
					if name == "last" { // act gives a skipped job's outputs their unevaluated text.
						continue
					}
					if started := strings.Contains(log, "[Autoducks/"+name); !ok || started != (name == want || name == "authorize") {
						t.Fatalf("%s started = %v, want %s alone after the gate\n%s", name, started, want, log)
					}
				}
			})
		}
	}
}

func TestEveryVerbHasNoMoreThanItNeeds(t *testing.T) {
	jobs := jobsOf(t, perVerbTemplate)
	for _, verb := range command.All() {
		job := jobs[string(verb)]
		expectMentions(t, job.If, "needs.authorize.outputs.authorized == 'true' &&")
		if job.hasModelKey() != verb.CallsModel() {
			t.Errorf("%s has a model key: %t", verb, job.hasModelKey())
		}
		pushes := slices.Contains([]command.Verb{command.Execute, command.Fix, command.Resolve, command.Agent, command.Close}, verb)
		if pushes != (job.Permissions["contents"] == "write") {
			t.Errorf("%s has the permissions %v", verb, job.Permissions)
		}
	}
}

func TestOnlyOneJobOfTheUsualWorkflowHasAModelKeyAndCanPush(t *testing.T) {
	type powers struct{ Model, Push bool }
	got := map[string]powers{}
	for name, job := range jobsOf(t, "autoducks.yml") {
		got[name] = powers{job.hasModelKey(), job.Permissions["contents"] == "write"}
	}
	want := map[string]powers{
		"authorize": {}, "advise": {Model: true}, "develop": {Model: true, Push: true}, "clean-up": {Push: true}, "last": {},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheMatrixWorkflowHasAllOfThePerVerbOne(t *testing.T) {
	matrix := jobsOf(t, matrixTemplate)
	for name, plain := range jobsOf(t, perVerbTemplate) {
		same := matrix[name]
		if same.Env = nil; name == "last" { // It also speaks for the jobs after a wave.
			same.If = plain.If
		}
		delete(same.Steps[0].With, "task")
		if diff := cmp.Diff(plain, same); diff != "" {
			t.Errorf("%s (-plain +matrix):\n%s", name, diff)
		}
	}
}

type workflowJob struct {
	If               string
	Permissions, Env map[string]string
	Steps            []struct {
		Uses string
		With map[string]string
	}
}

func (j workflowJob) hasModelKey() bool {
	return j.Steps[0].With["anthropic-api-key"]+j.Steps[0].With["claude-code-oauth-token"] != ""
}

// mode is what the job's step gets from the workflow or, as on a runner, from its action's default.
func (j workflowJob) mode(t *testing.T) string {
	t.Helper()
	name, _, _ := strings.Cut(j.Steps[0].Uses, "@")
	metadata, err := os.ReadFile(filepath.Join(checkout, strings.TrimPrefix(name, "org/autoducks-action"), "action.yml"))
	testkit.Must(t, err)
	var action struct {
		Inputs map[string]struct{ Default string }
	}
	testkit.Must(t, yaml.Unmarshal(metadata, &action))
	if mode, given := j.Steps[0].With["mode"]; given {
		return mode
	}
	return action.Inputs["mode"].Default
}

func jobsOf(t *testing.T, template string) map[string]workflowJob {
	t.Helper()
	var workflow struct{ Jobs map[string]workflowJob }
	testkit.Must(t, yaml.Unmarshal([]byte(readTemplate(t, template)), &workflow))
	return workflow.Jobs
}
