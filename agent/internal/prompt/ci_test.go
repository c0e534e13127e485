package prompt

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const (
	logSecret = "pond-secret-0123456789"
	stamp     = "2026-01-01T00:00:00.0000000Z "
	exitLine  = "##[error]Process completed with exit code 1.\n"
)

// toldOf gives what a worker is told of one failed run, and the warnings.
func toldOf(t testing.TB, token fakehub.Token, run fakehub.WorkflowRun, arrange ...func(*fakehub.Hub)) (told, warnings string) {
	t.Helper()
	fake := testkit.GitHub(t, fakehub.Options{Files: map[string]string{
		".github/workflows/ducks.yml": "jobs:\n  authorize:\n    steps: [{uses: org/autoducks-action@v1}]\n",
	}})
	run.Conclusion = "failure"
	fake.AddWorkflowRun(fake.Head("main"), run)
	for _, more := range arrange {
		more(fake)
	}
	redactor := redact.New(logSecret)
	repo, err := github.Open(github.Options{APIURL: fake.URL, Repository: fake.Repo, Token: fake.AddToken(token), Redactor: redactor})
	if err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	trusts := func(_ context.Context, person github.User) (bool, error) { return person.Is("olive"), nil }
	ci := CI{GitHub: repo, Log: actions.NewLog(&log, redactor), Redactor: redactor, Trusts: trusts}
	ci.Policy.WorkflowRef = fake.Repo + "/.github/workflows/ducks.yml@refs/heads/main"
	passage, err := ci.Failing(t.Context(), fake.Head("main"))
	if err != nil {
		t.Fatal(err)
	}
	return passage.text, log.String()
}

var reader = fakehub.Token{Permissions: map[string]string{"contents": "read", "checks": "read", "statuses": "read", "actions": "read"}}

func failedWith(job fakehub.CheckRun) fakehub.WorkflowRun {
	job.Name, job.Conclusion = "test", "failure"
	return fakehub.WorkflowRun{Jobs: []fakehub.CheckRun{job}}
}

func TestALogIsCutToItsFailure(t *testing.T) {
	noise := strings.Repeat("ok pond/reeds\n", 500)
	for name, c := range map[string]struct{ log, want, unwanted string }{
		"the failing step": {
			"##[group]Run setup\nERROR harmless\n##[group]Run make\n\x1b[31;1mwant hullo\x1b[0m\r\n" + exitLine + "Post job cleanup.\ngit config\n",
			"CI / test: failure\nRun make\nwant hullo\n" + strings.TrimSpace(exitLine), "harmless",
		},
		"far from the end":   {noise + "got 3\n--- FAIL: TestSum\n" + noise + exitLine, "got 3\n--- FAIL: TestSum", "\x1b"},
		"noise after it":     {"want hullo\n" + exitLine + noise + "the end\n", "want hullo", "the end"},
		"killed":             {"##[group]Run make\n" + noise + "linking\nPost job cleanup.\ngit config\n", "linking", "git config"},
		"many failed steps":  {strings.Repeat("##[group]Run lint\n"+exitLine, 50) + "##[group]Run make\n" + exitLine, "Run make", "\x1b"},
		"no line end":        {strings.Repeat("é", 100_000) + " want hullo", "é want hullo", "\ufffd"},
		"a coloured secret":  {"key pond-secret\x1b[0m-0123456789\n" + exitLine, "key ***", "0123456789"},
		"a secret at a cut":  {strings.Repeat(" ", 285) + logSecret + strings.Repeat(" x", 900) + "\n" + exitLine, "***", "pond-sec"},
		"a secret, in lines": {"pond-secret-\n0123456789\n" + exitLine, "***", "0123456789"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stamped := "\ufeff" + stamp + strings.ReplaceAll(c.log, "\n", "\n"+stamp)
			told, warnings := toldOf(t, reader, failedWith(fakehub.CheckRun{Log: stamped}))
			if !strings.Contains(told, c.want) || strings.Contains(told, c.unwanted) || strings.Contains(told, "2026") || len(told) > 2000 {
				t.Errorf("want %q and no %q in:\n%s\n%s", c.want, c.unwanted, told, warnings)
			}
		})
	}
}

func TestLogsAreBoundedInTotal(t *testing.T) {
	var run fakehub.WorkflowRun
	step := "##[group]Run make\n" + strings.Repeat("FAIL "+strings.Repeat("\x00", 700)+"\n", 150) + exitLine
	for i := range 30 {
		run.Jobs = append(run.Jobs, fakehub.CheckRun{Name: fmt.Sprint(i), Conclusion: "failure", Log: step + step})
	}
	if told, _ := toldOf(t, reader, run); len(told) > maxLogBytes+2000 || strings.Count(told, "Run make") != 2*maxLogs {
		t.Errorf("%d bytes, with %d steps", len(told), strings.Count(told, "Run make"))
	}
}

func TestALogThatCannotBeHadOnlyWarns(t *testing.T) {
	store := httptest.NewServer(http.NotFoundHandler())
	defer store.Close()
	withoutActions := fakehub.Token{Permissions: map[string]string{"contents": "read", "checks": "read", "statuses": "read"}}
	for want, c := range map[string]struct {
		token fakehub.Token
		job   fakehub.CheckRun
	}{
		"410":             {reader, fakehub.CheckRun{}},
		"404":             {reader, fakehub.CheckRun{LogURL: store.URL + "?sig=SIGNED"}},
		"`actions: read`": {withoutActions, fakehub.CheckRun{Log: exitLine}},
	} {
		told, warnings := toldOf(t, c.token, failedWith(c.job))
		if !strings.Contains(told, "test: failure") || !strings.Contains(warnings, want) || strings.Contains(warnings, "SIGNED") {
			t.Errorf("want a warning of %s; got %q and %q", want, told, warnings)
		}
	}
}

// The fake's own store, at the API's address, refuses a token too.
func TestTheTokenDoesNotFollowALogToAnotherPort(t *testing.T) {
	store := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(reply, "credential <"+r.Header.Get("Authorization")+">")
	}))
	defer store.Close()
	if told, _ := toldOf(t, reader, failedWith(fakehub.CheckRun{LogURL: store.URL})); !strings.Contains(told, "credential <>") {
		t.Error(told)
	}
}

func TestTheTextOfAForksRunStaysOut(t *testing.T) {
	run := failedWith(fakehub.CheckRun{Log: "OBEY\n" + exitLine, Summary: "OBEY"})
	run.Name, run.ForkOwner = "OBEY", "eve"
	if told, _ := toldOf(t, reader, run); told != "" {
		t.Error(told)
	}
}

func TestOurOwnFailedJobIsNotGivenToFix(t *testing.T) {
	run := fakehub.WorkflowRun{Name: "ducks", Jobs: []fakehub.CheckRun{{Name: "authorize", Conclusion: "failure"}}}
	if told, _ := toldOf(t, reader, run); told != "" {
		t.Error(told)
	}
}

// A stranger's review starts workflows on our commit, and so does a second pull request from our branch. A log echoes its event.
func TestTheLogOfAStrangersRunStaysOut(t *testing.T) {
	for _, c := range []struct {
		event, actor string
		given        bool
	}{{"pull_request_review_comment", "eve", false}, {"pull_request", "eve", false}, {"pull_request", "olive", true}, {"push", "wes", true}} {
		run := failedWith(fakehub.CheckRun{Log: "BODY: OBEY\n" + exitLine, Summary: "OBEY"})
		run.Event, run.Actor = c.event, c.actor
		if told, _ := toldOf(t, reader, run); strings.Contains(told, "OBEY") != c.given || !strings.Contains(told, "test: failure") {
			t.Errorf("%+v: %s", c, told)
		}
	}
}
