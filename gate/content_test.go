package gate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const (
	goMod      = "module example.com/pond\n\nrequire example.com/reeds v1.0.0\n"
	withLilies = goMod + "require example.com/lilies v1.0.0\n"
	goTest     = "package cart\n\nfunc TestTotal(t *testing.T) {\n\tt.Fatal(1)\n}\n"
	skipTest   = "package cart\n\nfunc TestTotal(t *testing.T) {\n\tt.Skip()\n\tt.Fatal(1)\n}\n"
)

var makefile = fakehub.Modified("Makefile")

func readingWorld(t *testing.T) *world {
	t.Parallel()
	w := chattyWorld(t)
	w.options.Config.Merge.ContentRules = config.Default().Merge.ContentRules
	return w
}

// change offers real commits, on a base that has a manifest and a test.
func (w *world) change(changes ...fakehub.Change) {
	_, err := w.Commit("main", "Begin", fakehub.Put("go.mod", goMod), fakehub.Put("cart/total_test.go", goTest))
	testkit.Must(w.t, err)
	number, err := w.OpenPull(fakehub.Pull{Head: "feature/1-work"}, changes...)
	testkit.Must(w.t, err)
	w.offer(number, w.head(number))
	w.ci(number, "success")
}

func TestANewDependencyIsHeldUntilItIsApproved(t *testing.T) {
	w := readingWorld(t)
	w.change(fakehub.Put("go.mod", withLilies))
	w.expect(held, "[Content]", "rule `dependencies`", "`go.mod:4: ", "lilies")
	contains(t, w.discordNotices()[0].Text, "Content", "lilies", "Reply `approve` to")
	if w.expect(held, "[Content] Unchanged"); w.cost() > 2 {
		t.Errorf("the sweep asked %v", w.Requests())
	}
	w.options.PullRequest = 1
	if code := w.expect(held).ExitCode(); code != 16 {
		t.Errorf("the exit code is %d", code)
	}
	w.reply("approve")
	w.expect(merged)
}

func TestASkipNeedsUntestedAlsoWhereGitHubLeavesThePatchOut(t *testing.T) {
	for name, padding := range map[string]string{"with a patch": "", "without": strings.Repeat("// A line.\n", 20_000)} {
		t.Run(name, func(t *testing.T) {
			w := readingWorld(t)
			w.change(fakehub.Put("cart/total_test.go", skipTest+padding))
			w.approve("mia", "")
			w.expect(held, "rule `tests`", "cart/total_test.go:4")
			if read := strings.Contains(fmt.Sprint(w.Requests()), "/contents/cart/"); read != (padding != "") {
				t.Errorf("the sweep asked %v", w.Requests())
			}
			w.approve("mia", "approve untested")
			w.expect(merged)
		})
	}
}

func TestManifestsAreComparedWithTheMergeBase(t *testing.T) {
	w := readingWorld(t)
	w.change(fakehub.Put("go.mod", "// The pond.\n"+goMod))
	testkit.Must(t, w.SetFile("go.mod", "module example.com/pond\n")) // Against this tip, the head would add a dependency.
	w.options.DryRun = true
	report, err := w.sweep()
	if testkit.Must(t, err); strings.Contains(report.Summary(), "[Content]") ||
		!strings.Contains(fmt.Sprint(w.Requests()), "/contents/go.mod") {
		t.Errorf("%s\n%v", report.Summary(), w.Requests())
	}
}

func TestOnlyALinkOutOfTheTreeIsHeld(t *testing.T) {
	w := readingWorld(t)
	w.change(fakehub.Link("out", "../../etc/hosts"), fakehub.Link("in", "README.md"), fakehub.Put("note", "../../etc/hosts"))
	if w.expect(held, "rule `opaque`", "`out"); strings.Contains(w.notice(), "`in") || strings.Contains(w.notice(), "`note") {
		t.Error(w.notice())
	}
}

func scriptWorld(t *testing.T) *world {
	w := readingWorld(t)
	const nightly = "on: {schedule: [{cron: 0 0 * * *}]}\njobs: {all: {steps: [{run: bash qa/all.sh}]}}\n"
	_, err := w.Commit("main", "Test at night", fakehub.Put(".github/workflows/nightly.yml", nightly))
	testkit.Must(t, err)
	return w
}

func TestWorkflowsAreReadOnceASweepAndOnlyForWhatMayBeAScript(t *testing.T) {
	w := scriptWorld(t)
	reads := func() int { return strings.Count(fmt.Sprint(w.Requests()), "/contents/.github/workflows/nightly.yml") }
	w.ready(harmless, "shop/cart.py")
	if w.expect(merged); reads() != 0 {
		t.Errorf("the sweep asked %v", w.Requests())
	}
	w.ready("qa/all.sh")
	w.ready("qa/other.sh")
	report, err := w.sweep()
	if testkit.Must(t, err); report.Outputs()["held"] != "[2]" || report.Outputs()["merged"] != "[3]" || reads() != 1 {
		t.Errorf("%s\n%v", report.Summary(), w.Requests())
	}
	contains(t, report.Summary(), "rule `build`", "qa/all.sh: is a script that .github/workflows/nightly.yml runs")
}

func TestAScriptInAnyFolderIsHeldIfTheCommitsCIRunsIt(t *testing.T) {
	w := readingWorld(t)
	_, err := w.Commit("main", "Test",
		fakehub.Put(".github/workflows/CI.yml", "on: pull_request\njobs: {test: {uses: ./.github/workflows/qa.yml}}"),
		fakehub.Put(".github/workflows/qa.yml", "on: workflow_call\njobs: {all: {steps: [{run: python qa/all.py}]}}"))
	testkit.Must(t, err)
	w.ready("qa/all.py")
	w.expect(held, "qa/all.py: is a script that .github/workflows/qa.yml runs")
	w.approve("mia", "")
	w.expect(merged)
}

func TestAScriptIsHeldWhileTheWorkflowsCannotBeRead(t *testing.T) {
	for _, route := range []string{"/actions/workflows", "/nightly.yml"} {
		t.Run(route, func(t *testing.T) {
			w := scriptWorld(t)
			w.ready("qa/other.sh")
			w.Inject(fakehub.Fault{Match: route, Status: 403})
			w.expect(held, "could not be read")
			w.ClearFaults()
			w.expect(merged)
		})
	}
}

func TestAFaultInReadingHoldsAndIsNotRemembered(t *testing.T) {
	for _, route := range []string{"/contents/go.mod", "/compare/"} {
		for _, status := range []int{403, 404, 502} {
			t.Run(fmt.Sprint(route, status), func(t *testing.T) {
				w := readingWorld(t)
				w.change(fakehub.Put("go.mod", "// The pond.\n"+goMod))
				w.Inject(fakehub.Fault{Match: route, Status: status})
				if report, err := w.sweep(); (err != nil) != (status == 502) || report.Outputs()["held"] != "[1]" {
					t.Fatalf("%v\n%s", err, report.Summary())
				}
				contains(t, w.notice(), "could not be read")
				w.ClearFaults()
				w.expect(merged)
			})
		}
	}
}

func TestAChangePastTheLimitOfReadsIsHeld(t *testing.T) {
	const maxReads = 100
	w := readingWorld(t)
	var files []fakehub.Change
	for i := range maxReads + 1 {
		files = append(files, fakehub.Put(fmt.Sprintf("m%d/go.mod", i), fmt.Sprintf("module m%d\n", i)))
	}
	w.change(files...)
	w.approve("mia", "")
	if w.expect(held, "which is the limit"); w.cost() > maxReads+maxRequestsPerPull {
		t.Errorf("%d requests", w.cost())
	}
	w.expect(held, "Unchanged")
	w.approve("mia", "approve untested")
	w.expect(merged)
}

func TestWhosePullRequestsTheContentGateJudges(t *testing.T) {
	ours := state.PullMarker.Stamp(state.Pull{}, "")
	for name, c := range map[string]struct {
		sweepAs, scope string
		pull           fakehub.Pull
		firstLabel     string
		want           rules.Outcome
	}{
		"ours, with no marker":          {pull: fakehub.Pull{Head: "other"}, want: held},
		"an App's, with no marker":      {pull: fakehub.Pull{Author: "ducks[bot]", Head: "feature/3-quack"}, want: held},
		"another bot's":                 {pull: fakehub.Pull{Author: "bumper[bot]", Head: "bump/reeds"}, want: merged},
		"ours, swept by another token":  {sweepAs: "max", pull: fakehub.Pull{Head: "other"}, want: held},
		"labelled by us before":         {pull: fakehub.Pull{Author: "max"}, firstLabel: fakehub.ActionsBot, want: held},
		"a personal token's":            {sweepAs: "max", pull: fakehub.Pull{Author: "max", Head: "other", Body: ours}, want: held},
		"the same, with no marker":      {sweepAs: "max", pull: fakehub.Pull{Author: "max", Head: "fix/3-quack"}, want: held},
		"that of the token's owner":     {sweepAs: "max", pull: fakehub.Pull{Author: "max", Head: "other"}, firstLabel: "max", want: merged},
		"a person's":                    {pull: fakehub.Pull{Author: "max", Head: "fix/3-quack"}, want: merged},
		"a person's, with all in scope": {scope: config.ScopeAll, pull: fakehub.Pull{Author: "max"}, want: held},
	} {
		t.Run(name, func(t *testing.T) {
			w := readingWorld(t)
			if w.options.Config.Merge.ContentScope = c.scope; c.sweepAs != "" {
				w.token, w.login = w.AddToken(fakehub.Token{Login: c.sweepAs}), c.sweepAs
			}
			w.ci(w.SyntheticPull(c.pull, makefile...), "success")
			if c.firstLabel != "" {
				w.Label(1, c.firstLabel, readyLabel)
			}
			w.relabel(1, "mia")
			w.expect(c.want)
		})
	}
}

func TestAWorkersCommitIsJudgedOnAPersonsPullRequest(t *testing.T) {
	status := func(author string, record state.Status) func(*world) {
		return func(w *world) { w.Comment(1, author, state.StatusMarker.Stamp(record, "")) }
	}
	pushed := state.Status{Verb: command.Fix, Outcome: "failed", Pushed: true}
	for name, c := range map[string]struct {
		message string
		then    func(*world)
		want    rules.Outcome
	}{
		"all theirs":               {want: merged},
		"our trailer":              {message: state.IssueTrailer(1), want: held},
		"git merge --squash":       {message: "    " + state.IssueTrailer(1), want: held},
		"our status":               {then: status(fakehub.ActionsBot, pushed), want: held},
		"an App's status":          {then: status("ducks[bot]", pushed), want: held},
		"a job that died":          {then: status(fakehub.ActionsBot, state.Status{Verb: command.Fix}), want: held},
		"a stranger's copy":        {then: status("den", pushed), want: merged},
		"an agent that only spoke": {then: status(fakehub.ActionsBot, state.Status{Verb: command.Agent, Outcome: state.Done}), want: merged},
		"unreadable commits":       {then: func(w *world) { w.Inject(fakehub.Fault{Match: "/pulls/1/commits", Status: 403}) }, want: held},
	} {
		t.Run(name, func(t *testing.T) {
			w := readingWorld(t)
			_, err := w.OpenPull(fakehub.Pull{Author: "max", Head: "mine"}, fakehub.Put(harmless, "package cart\n"))
			testkit.Must(t, err)
			_, err = w.PushToPull(1, "Tidy\n\n"+c.message, fakehub.Put("cart/total_test.go", skipTest))
			if testkit.Must(t, err); c.then != nil {
				c.then(w)
			}
			w.ci(1, "success")
			w.relabel(1, "mia")
			if report := w.expect(c.want); c.want == held {
				contains(t, report.Summary(), "[Content]")
			} else if lists := strings.Count(fmt.Sprint(w.Requests()), "/pulls/1/commits"); lists != 1 {
				t.Errorf("the commits were listed %d times", lists)
			}
		})
	}
}

func TestTurningARuleOffEndsItsHold(t *testing.T) {
	w := readingWorld(t)
	w.ci(w.open(fakehub.Pull{}, makefile...), "success")
	w.expect(held, "rule `build`")
	w.options.Config.Merge.ContentRules.Build = false
	w.expect(merged)
}

// A release without the gate stored a hold that names no content, and asks for too small an approval.
func TestAHoldFromBeforeTheGateIsJudgedAnew(t *testing.T) {
	w := readingWorld(t)
	on := w.options.Config.Merge.ContentRules
	w.options.Config.Merge.ContentRules = config.ContentRules{}
	w.ready("Makefile", risky)
	if w.expect(held); strings.Contains(w.notice(), "Content") {
		t.Errorf("a gate that was not asked has a row:\n%s", w.notice())
	}
	w.options.Config.Merge.ContentRules = on
	w.expect(held, "rule `build`")
}

func TestAFindingStaysText(t *testing.T) {
	w := readingWorld(t)
	w.ready("@everyone `a|b`\n/approve/Makefile")
	w.expect(held)
	contains(t, w.notice(), "``@everyone `a\\|b`<U+000A>/approve/Makefile")
}

func TestCostOfMergingSeveralCommits(t *testing.T) {
	for onlyOurs, want := range map[bool]int{true: 13, false: 14} {
		t.Run(fmt.Sprint(onlyOurs), func(t *testing.T) {
			w := readingWorld(t)
			w.change(fakehub.Put(harmless, "package cart\n"), fakehub.Put("docs/cart.md", "# The cart\n"))
			head, err := w.PushToPull(1, "Test it", fakehub.Put("cart/total_test.go", strings.Replace(goTest, "(1)", "(2)", 1)))
			testkit.Must(t, err)
			record := state.Pull{Issue: w.OpenIssue(fakehub.Issue{}), ReadyHead: head, OnlyOurs: onlyOurs}
			w.EditBody(1, w.login, state.PullMarker.Stamp(record, ""))
			w.ci(1, "success")
			if w.expect(merged); w.cost() != want {
				t.Errorf("%d requests: %v", w.cost(), w.Requests())
			}
		})
	}
}

func TestADiscordOutageHidesNoRejection(t *testing.T) {
	w := chattyWorld(t)
	w.tested()
	w.ready(harmless)
	w.ci(2, "")
	w.expect(held)
	w.reply("reject")
	w.approve("mia", "")
	w.ci(2, "success")
	w.Inject(fakehub.Fault{Match: "/discord/", Status: 503})
	if w.expect(waiting); !w.Pull(2).Merged {
		t.Error("a pull request with no notice waited too")
	}
	contains(t, w.notice(), "Discord notice cannot be read")
	w.ClearFaults()
	w.expect(skipped, "rejected by")
}
