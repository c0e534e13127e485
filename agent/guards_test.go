package agent_test

import (
	"io"
	"testing"

	"github.com/org/autoducks-action/agent"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestRunRefusesADecisionThatIsNotAuthorized(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	redactor := redact.New()
	repo, err := github.Open(github.Options{APIURL: w.URL, Repository: w.Repo, Token: fakehub.WorkflowToken, Redactor: redactor})
	testkit.Must(t, err)
	options := agent.Options{
		GitHub: repo, Log: actions.NewLog(io.Discard, redactor), Redactor: redactor,
		NewWorkers: func(config.Config) agent.Workers { return w.Workers },
	}
	for _, verdict := range []authorize.Verdict{authorize.Undecided, authorize.Denied, authorize.NotACommand} {
		report := agent.Run(t.Context(), options, authorize.Decision{
			Verdict: verdict, Command: command.Command{Verb: command.Close}, Issue: github.Issue{Number: w.issue}, Config: config.Default(),
		})
		testkit.Equal(t, "success and requests", []any{report.Succeeded(), len(w.Requests())}, []any{false, 0})
	}
}

func TestRunRefusesAFollowUpWithoutItsRound(t *testing.T) {
	unclaimed := authorize.Decision{
		Verdict: authorize.Authorized, Trigger: state.Trigger{Kind: state.ByFollowUp}, Command: command.Command{Verb: command.Fix},
	}
	testkit.Says(t, agent.Run(t.Context(), agent.Options{}, unclaimed).Headline, "not authorized")
}

func TestAStrangersParentIssueStaysOutOfATasksPrompt(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withCrew("a", "b")
	w.issue = w.OpenIssue(fakehub.Issue{Author: stranger, Title: "Greet", Body: "Say quack."})
	w.expect(w.say("/engineer --vouch"), "done")
	w.EditBody(w.issue, stranger, w.Issue(w.issue).Body+"\nINJECTED")
	w.script["developer"] = edits("touch a")
	w.expect(w.sayOn(w.issue+1, maintainer, "/execute"), "done")
	testkit.NeverSays(t, w.launchesOf("developer")[0].Prompt, "INJECTED")
}

func TestEveryAdvisorIsReadOnly(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withCrew("a", "b")
	w.expect(w.say("/engineer #auto:execute"), "done")
	for _, role := range []string{"architect", "engineer", "reviewer"} {
		l := w.launchesOf(role)[0]
		testkit.Equal(t, role+"'s clone and tools are read-only", []bool{l.Checkout.ReadOnly, l.ReadOnly}, []bool{true, true})
	}
}

func TestADismissedReviewReachesNoPrompt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.expect(w.say("/execute"), "done")
	w.DismissReview(2, w.Review(2, fakehub.Review{Author: maintainer, State: "CHANGES_REQUESTED", Body: "DISMISSED"}))
	w.Review(2, fakehub.Review{Author: maintainer, State: "COMMENTED", Body: "STANDING"})
	w.script["developer"] = edits("echo more >> greeting.txt")
	w.expect(w.say("/fix"), "done")
	testkit.Says(t, w.launchesOf("developer")[1].Prompt, "STANDING")
	testkit.NeverSays(t, w.launchesOf("developer")[1].Prompt, "DISMISSED")
}

func TestFixHearsOnlyTheFailuresThatHoldTheMerge(t *testing.T) {
	t.Parallel()
	w := configured(t, `{"merge": {"ignored_checks": ["IGNORED"]}}`)
	w.expect(w.say("/execute"), "done")
	head := w.onlyPull().HeadSHA
	for _, conclusion := range []string{"failure", "success"} {
		w.AddWorkflowRun(head,
			fakehub.WorkflowRun{Conclusion: conclusion, Jobs: []fakehub.CheckRun{{Name: "SUPERSEDED", Conclusion: conclusion}}})
	}
	for _, name := range []string{"IGNORED", "CURRENT"} {
		w.AddCheckRun(head, fakehub.CheckRun{Name: name, App: "linter", Conclusion: "failure"})
	}
	w.script["developer"] = edits("echo more >> greeting.txt")
	w.expect(w.say("/fix"), "done")
	testkit.Equal(t, "failures", fenced(w.launchesOf("developer")[1].Prompt, "FAILING_CI"), "CURRENT: failure")
}

func TestAVerbThatAnotherNeedsHearsNobodyWhomThatOneDenies(t *testing.T) {
	t.Parallel()
	w := configured(t, `{"orchestrator": {"plan_first": true}, "security": {"per_agent": {"execute": {"deny": ["max"]}}}}`).withCrew("a")
	w.AddPerson(fakehub.Person{Login: "max", Role: fakehub.Write, Member: true})
	w.Comment(w.issue, "max", "DENIED")
	w.script["developer"] = edits("touch a")
	w.expect(w.say("/execute"), "done")
	testkit.NeverSays(t, w.launchesOf("architect")[0].Prompt, "DENIED")
}
