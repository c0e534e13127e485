package agent_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/setup"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const (
	ciPath  = ".github/workflows/ci.yml"
	safeCI  = "jobs: {test: {steps: [{uses: actions/checkout@v6}, {run: make}]}}\n"
	leakyCI = safeCI + "env: {KEY: '${{ secrets.DEPLOY_KEY }}'}\n"
	app     = "ducks[bot]"
)

// asApp makes the action's pushes start CI.
func (w *world) asApp() *world {
	w.Env = []string{"INPUT_GITHUB-TOKEN=" + w.AddToken(fakehub.Token{Login: app}), "INPUT_BOT-LOGIN=" + app}
	return w
}

// refusesCI also makes sure that no worker was started.
func (w *world) refusesCI(number int, text string, mentions ...string) {
	w.T.Helper()
	before := len(w.launches)
	w.expect(w.sayOn(number, maintainer, text), "refused")
	testkit.Equal(w.T, "workers", len(w.launches), before)
	comments := w.Comments(number)
	said := comments[len(comments)-1].Body
	if at := slices.IndexFunc(comments, func(c fakehub.Comment) bool { return strings.Contains(c.Body, "autoducks:overview") }); at >= 0 {
		said = comments[at].Body
	}
	testkit.Says(w.T, said, append(mentions, "`ci.yml`", "`DEPLOY_KEY`", "Move", "`worker.trusted_workflows`")...)
}

func TestCIWithASecretGetsNoWorkersCode(t *testing.T) {
	t.Parallel()
	const notes = "---\ndescription: Notes\noutput: pull-request\n---\nWrite notes."
	w := newWorld(t, ciPath, leakyCI+"on: push", ".autoducks/custom/agents/notes/agent.md", notes).asApp()
	for _, text := range []string{"/execute", "/architect #auto:engineer+execute", "/agent notes"} {
		w.refusesCI(w.issue, text)
	}
	w.script["ask"] = func(*launch) any { return object{"answer": "Yes."} }
	w.expect(w.say("/ask Why?"), "done")

	testkit.Must(t, w.SetFile(config.Path, `{"worker": {"trusted_workflows": ["ci.yml"]}}`))
	w.expect(w.say("/execute"), "done")
	testkit.Must(t, w.SetFile(config.Path, `{}`))
	for _, text := range []string{"/fix", "/resolve"} {
		w.refusesCI(w.issue, text)
		w.refusesCI(2, text)
	}
	testkit.Says(t, strings.Join(w.Pull(2).Labels, " "), readyLabel)
	w.DisableWorkflow(ciPath)
	w.script["developer"] = edits("echo more >> greeting.txt")
	w.expect(w.say("/fix"), "done")
}

func TestTheWorkflowsTokenStartsOnlyWhatItDispatches(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ciPath, leakyCI+"on: [push, pull_request, workflow_dispatch]")
	w.expect(w.say("/execute"), "done")
	testkit.Must(t, w.SetFile(config.Path, `{"merge": {"ci_workflows": ["ci.yml"]}}`))
	w.refusesCI(2, "/fix")
	testkit.Equal(t, "dispatches", len(w.Dispatches()), 0)
}

func TestTheActionsOwnWorkflowIsNotRefused(t *testing.T) {
	t.Parallel()
	own, err := setup.Workflow{Action: setup.Action, Config: config.Default(), App: true, Cache: true, CI: []string{"CI"}}.Render()
	testkit.Must(t, err)
	w := newWorld(t, ".github/workflows/autoducks.yml", own, ciPath, safeCI+"name: CI\non: push").asApp()
	w.expect(w.say("/execute"), "done")
}

func TestAPersonsBranchIsJudgedByItsOwnNameAndFiles(t *testing.T) {
	t.Parallel()
	for _, trigger := range []string{"{push: {branches: ['olive/*']}}", "pull_request"} {
		w := newWorld(t, ciPath, safeCI+"on: push").asApp()
		_, err := w.Commit("olive/deploy", "Deploy", fakehub.Put(ciPath, leakyCI+"on: "+trigger))
		testkit.Must(t, err)
		number, err := w.OpenPull(fakehub.Pull{Author: maintainer, Head: "olive/deploy"})
		testkit.Must(t, err)
		w.refusesCI(number, "/fix", "`olive/deploy`")
	}
}

func TestAWorkflowThatIsMendedOnTheBaseStaysOldForAPush(t *testing.T) {
	testkit.Slow(t)
	for trigger, want := range map[string]string{"push": "refused", "pull_request": "done"} {
		w := newWorld(t, ciPath, leakyCI+"on: "+trigger, config.Path, `{"worker": {"trusted_workflows": ["ci.yml"]}}`).asApp()
		w.expect(w.say("/execute"), "done")
		_, err := w.Commit("main", "Mend CI", fakehub.Put(ciPath, safeCI+"on: "+trigger), fakehub.Put(config.Path, "{}"))
		testkit.Must(t, err)
		w.script["developer"] = edits("echo more >> greeting.txt")
		w.expect(w.say("/fix"), want)
	}
}

func TestARefusedFollowUpIsSaidOnceAndUsesNoRound(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	const dispatching = `{"merge": {"ci_workflows": ["ci.yml"]}`
	_, err := w.Commit("main", "Add CI", fakehub.Put(config.Path, dispatching+"}"))
	testkit.Must(t, err)
	_, err = w.Commit(w.Pull(2).Head, "Add CI", fakehub.Put(ciPath, leakyCI+"on: workflow_dispatch"))
	testkit.Must(t, err)
	before := w.Pull(2)
	w.expect(w.ciFails(), "refused")
	testkit.Says(t, w.onlyNotice(), "@olive", "`DEPLOY_KEY`", "has used no round")
	testkit.Equal(t, "the pull request", w.Pull(2).Labels, before.Labels)
	testkit.Equal(t, "developers", len(w.launchesOf("developer")), 1)

	testkit.Must(t, w.SetFile(config.Path, dispatching+`, "worker": {"trusted_workflows": ["ci.yml"]}}`))
	w.expect(w.pass(), "done")
	testkit.Says(t, strings.Join(w.ourComments(2), "\n"), "Follow-up 1 of 3")
}

func TestAJobThatWaitsForAReviewerIsNotRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ciPath, strings.Replace(leakyCI, "steps:", "environment: {name: live}, steps:", 1)+"on: push").asApp()
	w.refusesCI(w.issue, "/execute")
	w.RequireReviewer("live", maintainer)
	w.expect(w.say("/execute"), "done")
}

func TestAPreviewOfThePushStartsCIWhateverTheToken(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ciPath, leakyCI+"on: deployment_status")
	w.refusesCI(w.issue, "/execute")
}
