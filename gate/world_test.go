package gate

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const (
	readyLabel = "autoducks:merge-ready"
	holdLabel  = "autoducks:held"
	riskyTest  = "auth/token_test.go"
	harmless   = "cart/total.go"
	risky      = "auth/token.go"

	skipped, held, waiting, passed = rules.Skipped, rules.Held, rules.Waiting, rules.Passed
)

// world is a repository on the fake GitHub, swept through the real client. Only mia and max approve.
type world struct {
	*fakehub.Hub
	t            testing.TB
	log          strings.Builder // of the last sweep
	app          string          // the login, if the token is an App's
	login, token string
	options      Options
	later        time.Duration // how far the clock of a sweep is ahead
}

type writers struct{ repo *github.Repo }

func (w writers) Counts(ctx context.Context, user github.User, _ command.Verb) (bool, error) {
	permission, err := w.repo.Permission(ctx, user.Login)
	return permission.CanWrite(), err
}

func newWorld(t testing.TB) *world {
	t.Helper()
	fake := testkit.GitHub(t, fakehub.Options{Files: map[string]string{"README.md": "Pond\n"}})
	fake.AddPerson(fakehub.Person{Login: "mia", Role: fakehub.Write})
	fake.AddPerson(fakehub.Person{Login: "max", Role: fakehub.Write})
	fake.AddPerson(fakehub.Person{Login: "tri", Role: fakehub.Triage})
	merge := config.Merge{ReadyLabel: readyLabel, HoldLabel: holdLabel, Method: "squash"}
	options := Options{Config: config.Config{Merge: merge}, DefaultBranch: "main", RepositoryURL: "https://github.example/" + fake.Repo}
	return &world{Hub: fake, t: t, login: fakehub.ActionsBot, token: fakehub.WorkflowToken, options: options}
}

// open makes a pull request as the agent leaves it, without CI.
func (w *world) open(pull fakehub.Pull, files ...fakehub.File) int {
	pull.Author = w.login
	number := w.SyntheticPull(pull, files...)
	w.offer(number, w.head(number))
	return number
}

// offer records a head and puts the ready label, as the agent does. The pull request stands in for its own issue.
func (w *world) offer(number int, head string) {
	w.offerFor(number, head, number)
}

func (w *world) offerFor(number int, head string, issue int) {
	w.EditBody(number, w.login, state.PullMarker.Stamp(state.Pull{Issue: issue, ReadyHead: head}, w.Pull(number).Body))
	w.relabel(number, w.login)
}

func (w *world) relabel(number int, login string) {
	w.Unlabel(number, login, readyLabel)
	w.Label(number, login, readyLabel)
}

func (w *world) ready(paths ...string) int {
	number := w.open(fakehub.Pull{}, fakehub.Modified(paths...)...)
	w.ci(number, "success")
	return number
}

// tested is a pull request that a plain approval releases.
func (w *world) tested() {
	number := w.open(fakehub.Pull{}, fakehub.File{Path: risky}, fakehub.File{Path: riskyTest, Patch: "@@ -0,0 +1 @@\n+test"})
	w.ci(number, "success")
}

func (w *world) push(number int, paths ...string) {
	w.PushSynthetic(number, fakehub.Modified(paths...)...)
	w.ci(number, "success")
}

func (w *world) head(number int) string { return w.Pull(number).HeadSHA }

func (w *world) ci(number int, conclusion string) {
	w.AddWorkflowRun(w.head(number), fakehub.WorkflowRun{
		Conclusion: conclusion, Jobs: []fakehub.CheckRun{{Name: "test", Conclusion: conclusion}},
	})
}

func (w *world) sweep() (Report, error) {
	repo := w.connect()
	_ = repo.ProveAccess(w.t.Context()) // A step has read the config by now. If a fault is in the way, the sweep meets it too.
	w.ResetRequests()
	w.log.Reset()
	return w.sweepOn(w.t.Context(), repo, &w.log)
}

func (w *world) sweepWith(ctx context.Context, log io.Writer) (Report, error) {
	return w.sweepOn(ctx, w.connect(), log)
}

func (w *world) connect() *github.Repo {
	repo, err := github.Open(github.Options{
		APIURL: w.URL, Repository: w.Repo, Token: w.token, Redactor: redact.New(w.token), Timeout: 5 * time.Second, BotLogin: w.app,
	})
	testkit.Must(w.t, err)
	return repo
}

func (w *world) sweepOn(ctx context.Context, repo *github.Repo, log io.Writer) (Report, error) {
	options := w.options
	options.Approvers = writers{repo}
	s := newSweep(ctx, repo, actions.NewLog(log, redact.New(w.token)), options)
	s.pause, s.now = 0, func() time.Time { return time.Now().Add(w.later) }
	return s.run(ctx)
}

// expect sweeps, and checks the report and GitHub's state against the outcome wanted for #1.
func (w *world) expect(want rules.Outcome, mentions ...string) Report {
	w.t.Helper()
	report, err := w.sweep()
	if (err != nil) != (want == failed) {
		w.t.Fatalf("want %s, got error %v", want, err)
	}
	got := skipped
	if len(report.results) > 0 {
		got = report.results[0].outcome
	}
	if got != want || w.Pull(1).Merged != (want == merged) || slices.Contains(w.Pull(1).Labels, holdLabel) != (want == held) {
		w.t.Fatalf("want %s, got %+v\n%s", want, w.Pull(1), report.Summary())
	}
	for _, merge := range w.Merges() {
		if merge.PinnedSHA != merge.SHA {
			w.t.Errorf("the merge was not bound to its commit: %+v", merge)
		}
	}
	contains(w.t, report.Summary(), mentions...)
	return report
}

func (w *world) notice() string {
	w.t.Helper()
	comments := w.Comments(1)
	if len(comments) != 1 {
		w.t.Fatalf("want one comment, got %+v", comments)
	}
	return comments[0].Body
}

func (w *world) wroteNothing() {
	w.t.Helper()
	if writes := w.Writes(); len(writes) > 0 {
		w.t.Errorf("the sweep wrote %v", writes)
	}
}

// onNth acts just before the nth request whose "METHOD /path" has that ending.
func (w *world) onNth(n int, ending string, act func()) {
	seen := make(chan struct{}, 100)
	w.Before(func(request fakehub.Request) {
		if strings.HasSuffix(request.String(), ending) {
			if seen <- (struct{}{}); len(seen) == n {
				act()
			}
		}
	})
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
