package smoke_test

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/smoke"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakeworker"
)

const (
	ciPath  = ".github/workflows/ci.yml"
	ciJobs  = "\njobs: {test: {runs-on: ubuntu-latest, permissions: {}, steps: [{uses: actions/checkout@v4}, {run: make}]}}"
	signing = `{"commits": {"sign": true}}`
)

func (w *world) set(path, content string) { testkit.Must(w.T, w.SetFile(path, content)) }

func (w *world) useApp() {
	w.botToken, w.Env = w.AddToken(fakehub.Token{Login: "ducks[bot]"}), []string{"INPUT_BOT-LOGIN=ducks[bot]"}
}

// useCI adds a workflow with those triggers. GitHub makes the runs, by default for the pull request's author, when it is first asked.
func (w *world) useCI(on string, runs ...fakehub.WorkflowRun) {
	w.set(ciPath, "on: "+on+ciJobs)
	w.Before(func(r fakehub.Request) {
		if r.Login != maintainer || !strings.Contains(r.Query, "head_sha") || len(runs) == 0 {
			return
		}
		run := runs[0]
		if runs, run.Path = runs[1:], ciPath; run.Actor == "" {
			run.Actor = w.Pulls()[0].Author
		}
		w.AddWorkflowRun(w.Pulls()[0].HeadSHA, run)
	})
}

func (w *world) failWorkers(message string) {
	w.Workers.Script = func(*fakeworker.Launch) any { return errors.New(message) }
}

func TestEachQuestionIsAnsweredByWhatGitHubDoes(t *testing.T) {
	const ledger, probe, signed, ci = "The ledger", "The sandbox's probe", "Signed commits", "CI starts by itself"
	const edits = "PATCH .*/issues/1$"
	waiting := fakehub.WorkflowRun{Conclusion: "action_required"}
	for name, c := range map[string]struct {
		question string
		result   smoke.Result
		text     string
		arrange  func(*world)
	}{
		"titles in changing order": {ledger, smoke.Fail, "different orders", func(w *world) {
			w.Configure(func(s *fakehub.Settings) { s.ShowRenames = func(all []any) []any { slices.Reverse(all); return all } })
		}},
		"a parallel edit refused": {ledger, smoke.Fail, "409", func(w *world) { w.Inject(fakehub.Fault{Match: edits, Nth: 5, Status: 409}) }},
		"a short rate limit": {ledger, smoke.OK, "20 parallel entries", func(w *world) {
			w.Inject(fakehub.Fault{Match: edits, Nth: 5, Kind: fakehub.SecondaryLimit, RetryAfter: 1})
		}},
		"a lasting rate limit": {ledger, smoke.Unknown, "rate limit", func(w *world) {
			w.Inject(fakehub.Fault{Match: edits, Nth: 5, Status: 403, Message: "You have exceeded a secondary rate limit"})
		}},

		"a refused launch": {probe, smoke.Fail, "it could send UDP", func(w *world) {
			w.failWorkers("the sandbox refused to start the worker: it could send UDP")
		}},
		"an older action": {probe, smoke.Unknown, "update the action", func(w *world) { w.sandboxSays = "" }},
		"a worker's word": {probe, smoke.Unknown, "names no sandbox", func(w *world) { w.sandboxSays = "developer: " + w.sandboxSays }},
		"no log":          {probe, smoke.Unknown, "404", func(w *world) { w.Inject(fakehub.Fault{Match: "/logs$", Status: 404}) }},

		"signing off": {signed, smoke.Off, "set `commits.sign`", func(*world) {}},
		"a rule that the action obeys": {signed, smoke.OK, "verified", func(w *world) {
			w.SetRules(w.DefaultBranch, fakehub.Rules{Signatures: true})
		}},
		"a rule that the action missed": {signed, smoke.Fail, "does not show its signature", func(w *world) {
			w.onLine = func(line smoke.Line) {
				if line.Text == "the run succeeded" {
					w.SetRules(w.DefaultBranch, fakehub.Rules{Signatures: true})
				}
			}
		}},
		"a server that does not sign": {signed, smoke.Fail, "GitHub did not sign", func(w *world) {
			w.set(config.Path, signing)
			w.Configure(func(s *fakehub.Settings) { s.NoSigning = true })
		}},
		"signing with a personal token": {signed, smoke.Fail, "signs no commit for a personal token", func(w *world) {
			w.set(config.Path, signing)
			w.botToken = w.maintainerToken
		}},
		"nothing to sign": {signed, smoke.Unknown, "no pull request", func(w *world) { w.failWorkers("no key") }},

		"no CI":                {ci, smoke.Off, "No enabled workflow", func(*world) {}},
		"disabled CI":          {ci, smoke.Off, "No enabled workflow", func(w *world) { w.useCI("pull_request"); w.DisableWorkflow(ciPath) }},
		"the workflow's token": {ci, smoke.Off, "`action_required`", func(w *world) { w.useCI("pull_request", waiting) }},
		"path filters":         {ci, smoke.Unknown, "path filters", func(w *world) { w.useApp(); w.useCI("{push: {paths: [src/**]}}") }},
		"no run":               {ci, smoke.Fail, "lists no run", func(w *world) { w.useApp(); w.useCI("pull_request") }},
		"a run that waits":     {ci, smoke.Fail, "`action_required`", func(w *world) { w.useApp(); w.useCI("pull_request", waiting) }},
		"a run that a person caused": {ci, smoke.Fail, "lists no run", func(w *world) {
			w.useApp()
			w.useCI("pull_request", fakehub.WorkflowRun{Actor: maintainer})
		}},
		"a late dispatch": {ci, smoke.OK, "`workflow_dispatch`", func(w *world) {
			w.set(config.Path, `{"merge": {"ci_workflows": ["ci.yml"]}}`)
			w.useCI("[pull_request, workflow_dispatch]", waiting, fakehub.WorkflowRun{Event: "workflow_dispatch"})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, `{}`)
			w.puppetToken = ""
			c.arrange(w)
			err := w.smokeTest(t.Context())
			t.Log("\n" + w.report.Markdown())
			got := w.report.Answers[slices.IndexFunc(w.report.Answers, func(a smoke.Answer) bool { return a.Question == c.question })]
			if got.Result != c.result || !strings.Contains(got.Text, c.text) {
				t.Errorf("got %+v, want %s with %q", got, c.result, c.text)
			}
			if slices.ContainsFunc(w.report.Answers, func(a smoke.Answer) bool { return a.Result == smoke.Fail }) {
				w.expect(err, "failed")
			} else {
				w.expect(err)
			}
		})
	}
}

func TestTheLedgerIsTriedBeforeAnythingIsPaidFor(t *testing.T) {
	w := newWorld(t, `{"limits": {"usd_per_day": 5}}`) // The trial's sums would use this up.
	w.expect(w.smokeTest(t.Context()))
	if comment := slices.IndexFunc(w.Writes(), func(r fakehub.Request) bool { return strings.HasSuffix(r.Path, "/comments") }); comment != 22 {
		t.Errorf("%d writes came before the first comment, want two issues and twenty entries", comment)
	}
	if scratch := w.Issue(1); !strings.HasSuffix(scratch.Title, ": ledger") || strings.Contains(scratch.Body, "<!--") {
		t.Errorf("the scratch issue still looks like a ledger: %+v", scratch)
	}
}

func TestTheReportIsFitForAPublicIssue(t *testing.T) {
	w := newWorld(t, `{}`)
	nasty := "@everyone fixes #1 `|` \x1b[31m<img src=x> ``` " + strings.Repeat(".", 270) + w.maintainerToken
	w.failWorkers("the sandbox refused to start the worker: " + nasty)
	w.Inject(fakehub.Fault{Match: "PATCH .*/issues/1$", Status: 422, Message: nasty + "\n```\n@everyone"})
	_ = w.smokeTest(t.Context())
	report := w.report.Markdown()
	if strings.Count(report, "@everyone") < 4 || strings.ContainsAny(markdown.Spoken(report), "@<") ||
		len(markdown.IssuesIn(report, w.URL)) > 0 || strings.Contains(report, "\x1b") || strings.Contains(report, w.maintainerToken[:8]) {
		t.Errorf("the report is\n%s", report)
	}
}

func TestTheManualShowsARealReport(t *testing.T) {
	const page = "../../docs/smoke-test.md"
	w := newWorld(t, signing)
	w.puppetToken = ""
	w.useApp()
	w.useCI("pull_request", fakehub.WorkflowRun{})
	w.expect(w.smokeTest(t.Context()))
	report := strings.ReplaceAll(w.report.Markdown(), w.URL, "https://github.example")
	report = regexp.MustCompile(`runs/\d+`).ReplaceAllString(regexp.MustCompile(`in [\d.]+ s`).ReplaceAllString(report, "in 0.1 s"), "runs/77")
	var quoted string
	for line := range strings.Lines(report) {
		quoted += strings.TrimSpace("> "+line) + "\n"
	}
	old, err := os.ReadFile(page)
	testkit.Must(t, err)
	if current := regexp.MustCompile(`(?m)(^>.*\n)+`).ReplaceAllLiteral(old, []byte(quoted)); os.Getenv("UPDATE_DOCS") != "" {
		testkit.Must(t, os.WriteFile(page, current, 0o644))
	} else if !strings.Contains(string(old), quoted) {
		t.Errorf("%s is out of date; run UPDATE_DOCS=1 go test ./internal/smoke", page)
	}
}
