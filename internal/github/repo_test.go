package github_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const secret = "correct-horse-" + "battery-staple-42"

// world is a repository with the issue #1, and a client for it.
type world struct {
	*fakehub.Hub
	repo *github.Repo
}

func newWorld(t *testing.T) *world {
	t.Helper()
	fake, err := fakehub.Start(fakehub.Options{Files: map[string]string{"docs/a b#1.md": "not JSON"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = fake.Close() })
	fake.OpenIssue(fakehub.Issue{Author: "mia", Title: "Greet"})
	w := &world{Hub: fake}
	w.connect(t, func(*github.Options) {})
	return w
}

func (w *world) connect(t *testing.T, change func(*github.Options)) {
	t.Helper()
	options := github.Options{APIURL: w.URL, Repository: w.Repo, Token: fakehub.WorkflowToken, Timeout: time.Second,
		Redactor: redact.New(secret)}
	change(&options)
	var err error
	if w.repo, err = github.Open(options); err != nil {
		t.Fatal(err)
	}
}

// useToken makes a request, after which a refusal is no longer put down to the token being new.
func (w *world) useToken(t *testing.T) {
	t.Helper()
	if _, err := w.repo.Settings(t.Context()); err != nil {
		t.Fatal(err)
	}
	w.ResetRequests()
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestOpenNamesTheBadVariable(t *testing.T) {
	for _, repository := range []string{"", "acme", "acme/", "acme/pond/x"} {
		_, err := github.Open(github.Options{Repository: repository})
		wantError(t, err, "GITHUB_REPOSITORY")
	}
	_, err := github.Open(github.Options{Repository: "acme/pond", APIURL: "no-scheme"})
	wantError(t, err, "GITHUB_API_URL")
}

func TestAnEnterpriseURLKeepsItsPath(t *testing.T) {
	w := newWorld(t)
	server := httptest.NewServer(http.StripPrefix("/api/v3", w.Hub)) // Any other path gets 404.
	defer server.Close()
	for _, path := range []string{"/api/v3", "/api/v3/"} {
		w.connect(t, func(o *github.Options) { o.APIURL = server.URL + path })
		content, fileErr := w.repo.File(t.Context(), "docs/a b#1.md")
		settings, err := w.repo.Settings(t.Context())
		if err = errors.Join(err, fileErr); err != nil || string(content) != "not JSON" ||
			settings != (github.Settings{DefaultBranch: "main", Organization: true}) {
			t.Errorf("%s: got %q, %+v, %v", path, content, settings, err)
		}
	}
}

func TestAListIsWholeOrAnError(t *testing.T) {
	w := newWorld(t)
	w.Configure(func(s *fakehub.Settings) { s.MaxPerPage = 1 })
	want := []string{"a", "b", "c"}
	for _, body := range want {
		w.Comment(1, "mia", body)
	}
	comments, err := w.repo.Comments(t.Context(), 1)
	if err != nil || !slices.EqualFunc(comments, want, func(c github.Comment, body string) bool { return c.Body == body }) {
		t.Errorf("got %v, %v", comments, err)
	}

	w.Inject(fakehub.Fault{Nth: 2, Status: http.StatusForbidden})
	if comments, err = w.repo.Comments(t.Context(), 1); err == nil || comments != nil {
		t.Errorf("with a page missing: got %v, %v", comments, err)
	}

	for i := range 98 {
		w.Comment(1, "mia", fmt.Sprint(i))
	}
	_, err = w.repo.Comments(t.Context(), 1)
	wantError(t, err, "which is the limit")
}

func TestBodiesAreRedactedAndThenCut(t *testing.T) {
	w := newWorld(t)
	acrossTheCut := strings.Repeat("x ", github.MaxTextBytes/2-15) + secret + strings.Repeat(" y", 50)
	_, commentErr := w.repo.CreateComment(t.Context(), 1, acrossTheCut)
	_, issueErr := w.repo.CreateIssue(t.Context(), "Title "+secret, secret, secret)
	if err := errors.Join(commentErr, issueErr); err != nil {
		t.Fatal(err)
	}
	for _, request := range w.Writes() {
		if strings.Contains(request.Body, secret[:8]) {
			t.Errorf("%v holds the start of the secret", request)
		}
	}
	if body := w.Comments(1)[0].Body; len(body) > github.MaxTextBytes || !strings.HasSuffix(body, "(cut)") {
		t.Errorf("got %d bytes that end in %q", len(body), body[len(body)-20:])
	}
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	w := newWorld(t)
	readOnly := w.AddToken(fakehub.Token{Permissions: map[string]string{"contents": "read"}})
	for token, want := range map[string]string{
		readOnly:  "add `issues: write` and `pull-requests: write` to the job's `permissions:`",
		"revoked": "the token is wrong or has expired",
	} {
		w.connect(t, func(o *github.Options) { o.Token = token })
		_, err := w.repo.CreateComment(t.Context(), 1, "Hello")
		wantError(t, err, "could not comment on #1")
		wantError(t, err, want)
	}
}

func TestRemovalsCanBeRepeated(t *testing.T) {
	w := newWorld(t)
	if err := errors.Join(w.repo.DeleteComment(t.Context(), 99), w.repo.DeleteBranch(t.Context(), "gone")); err != nil {
		t.Error(err)
	}
}

func TestLogin(t *testing.T) {
	w := newWorld(t)
	personal := w.AddPerson(fakehub.Person{Login: "mia"})
	for _, test := range []struct{ token, botLogin, want string }{
		{fakehub.WorkflowToken, "", github.WorkflowLogin},
		{fakehub.WorkflowToken, "@duck", "duck[bot]"},
		{fakehub.WorkflowToken, "duck[bot]", "duck[bot]"},
		{personal, "", "mia"},
	} {
		w.connect(t, func(o *github.Options) { o.Token, o.BotLogin = test.token, test.botLogin })
		for range 2 {
			if got, err := w.repo.Login(t.Context()); got != test.want || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, test.want)
			}
		}
	}
	if requests := w.Requests(); len(requests) != 1 {
		t.Errorf("want one request, for the personal token; got %v", requests)
	}
}

func TestOnlyAnActiveMemberOfAVisibleTeamCounts(t *testing.T) {
	w := newWorld(t)
	w.AddTeam("core", "tess")
	w.InviteToTeam("core", "ivy")
	if member, err := w.repo.IsTeamMember(t.Context(), w.Owner, "core", "tess"); member || err == nil {
		t.Errorf("a hidden team: got %v, %v", member, err)
	}
	w.AddPerson(fakehub.Person{Login: "mia", Member: true})
	w.connect(t, func(o *github.Options) { o.OrgToken = w.AddToken(fakehub.Token{Login: "mia", ReadOrg: true}) })
	for login, want := range map[string]bool{"tess": true, "ivy": false, "sam": false} {
		if got, err := w.repo.IsTeamMember(t.Context(), w.Owner, "core", login); got != want || err != nil {
			t.Errorf("%s: got %v, %v", login, got, err)
		}
	}
}
