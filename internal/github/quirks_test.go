package github_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// behind puts a handler in front of the fake, which gets each request that the handler does not take.
func (w *world) behind(t *testing.T, takes func(http.ResponseWriter, *http.Request) bool) {
	front := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if !takes(reply, r) {
			w.ServeHTTP(reply, r)
		}
	}))
	t.Cleanup(front.Close)
	w.connect(t, func(o *github.Options) { o.APIURL = front.URL + "/api/v3" })
}

func TestAnIssueThatMovedIsGone(t *testing.T) {
	for _, to := range []string{
		"repos/acme/website/issues/31", "repos/acme/website/issues/1", "repositories/99999/issues/1", "repos/acme/pond/issues/31", "elsewhere",
	} {
		for _, status := range []int{http.StatusMovedPermanently, http.StatusTemporaryRedirect} {
			w := newWorld(t)
			w.behind(t, func(reply http.ResponseWriter, r *http.Request) bool {
				rest, moved := strings.CutPrefix(r.URL.Path, "/api/v3/repos/acme/pond/issues/1")
				if moved {
					http.Redirect(reply, r, "/api/v3/"+to+rest, status)
				} else if strings.Contains(r.URL.Path, to) {
					t.Errorf("%s %s", r.Method, r.URL)
				}
				return moved
			})
			_, read := w.repo.Issue(t.Context(), 1)
			_, listed := w.repo.Comments(t.Context(), 1)
			_, posted := w.repo.CreateComment(t.Context(), 1, "Hello")
			for _, err := range []error{read, listed, posted, w.repo.CloseIssue(t.Context(), 1, github.Completed)} {
				if github.Status(err) != http.StatusGone {
					t.Errorf("%d to %s: got %v", status, to, err)
				}
			}
			if err := w.repo.RemoveLabel(t.Context(), 1, "bug"); err != nil {
				t.Errorf("%d to %s: a label is still there to remove: %v", status, to, err)
			}
		}
	}
}

func TestARenamedRepositoryIsFollowed(t *testing.T) {
	for _, now := range []string{"/repositories/42", "/repos/Acme/Lake"} {
		w, lookUps := newWorld(t), 0
		w.behind(t, func(reply http.ResponseWriter, r *http.Request) bool {
			if rest, old := strings.CutPrefix(r.URL.EscapedPath(), "/api/v3/repos/acme/pond"); old {
				http.Redirect(reply, r, "/api/v3"+now+rest, http.StatusMovedPermanently)
				return true
			} else if r.URL.Path == "/api/v3"+now {
				lookUps++
				_, _ = io.WriteString(reply, `{"id": 42, "full_name": "Acme/Lake"}`)
				return true
			}
			r.URL.Path, r.URL.RawPath = strings.Replace(r.URL.Path, now, "/repos/acme/pond", 1), ""
			return false
		})
		_, own := w.repo.File(t.Context(), "docs/a b#1.md")
		_, policy := w.repo.FileOf(t.Context(), "acme/pond", "docs/a b#1.md")
		if err := errors.Join(own, policy); err != nil || lookUps != 0 {
			t.Errorf("%s: %v, after %d look-ups", now, err, lookUps)
		}
		_, read := w.repo.Issue(t.Context(), 1)
		_, posted := w.repo.CreateComment(t.Context(), 1, "Hello")
		if err := errors.Join(read, posted); err != nil || len(w.Comments(1)) != 1 || lookUps != 1 {
			t.Errorf("%s: %v, with the comments %v, after %d look-ups", now, err, w.Comments(1), lookUps)
		}
	}
}

func TestNothingElseIsFollowedOutOfTheRepository(t *testing.T) {
	w := newWorld(t)
	w.behind(t, func(reply http.ResponseWriter, r *http.Request) bool {
		switch {
		case strings.HasSuffix(r.URL.Path, "/contents/a"):
			http.Redirect(reply, r, "/api/v3/repos/acme/website/contents/b", http.StatusFound)
		case strings.HasSuffix(r.URL.Path, "/issues"):
			http.Redirect(reply, r, "/elsewhere", http.StatusTemporaryRedirect)
		default:
			t.Errorf("%s %s", r.Method, r.URL)
		}
		return true
	})
	_, read := w.repo.File(t.Context(), "a")
	_, written := w.repo.CreateIssue(t.Context(), "Title", "Body")
	if read == nil || github.IsNotFound(read) || written == nil {
		t.Errorf("got %v and %v", read, written)
	}
}

func TestA404OnAFileCountsOnlyFromATokenThatReadsFiles(t *testing.T) {
	const path = "docs/a b#1.md"
	person := func() *world {
		w := newWorld(t)
		w.connect(t, func(o *github.Options) { o.Token = w.AddPerson(fakehub.Person{Login: "mia"}) })
		return w
	}
	w := person()
	w.Inject(fakehub.Fault{Status: 404, Times: 1})
	if content, err := w.repo.File(t.Context(), path); string(content) != "not JSON" {
		t.Errorf("after a 404 that passed: %q, %v", content, err)
	}

	w = person()
	w.Inject(fakehub.Fault{Status: 404, Match: "/contents/|/git/"})
	_, err := w.repo.File(t.Context(), path)
	if wantError(t, err, "`contents: read`"); github.IsGone(err) {
		t.Errorf("a hidden file passed for a missing one: %v", err)
	}

	w = person()
	w.Inject(fakehub.Fault{Status: 409, Match: "/git/", Message: "Git Repository is empty."})
	for _, requests := range []int{3, 4} {
		if _, err := w.repo.File(t.Context(), "none"); !github.IsNotFound(err) || len(w.Requests()) != requests {
			t.Errorf("got %v after %v", err, w.Requests())
		}
	}
}

func TestANewTokenIsGivenTime(t *testing.T) {
	t.Parallel()
	for _, status := range []int{401, 403, 404} {
		w := newWorld(t)
		w.Inject(fakehub.Fault{Status: status, Times: 3})
		if _, err := w.repo.CreateComment(t.Context(), 1, "Hello"); err != nil || len(w.Comments(1)) != 1 {
			t.Errorf("%d: got %v, and the comments %v", status, err, w.Comments(1))
		}
		w.ResetRequests()
		w.Inject(fakehub.Fault{Status: status})
		if _, err := w.repo.Issue(t.Context(), 1); github.Status(err) != status || len(w.Requests()) != 1 {
			t.Errorf("%d, once the token has worked: got %v after %v", status, err, w.Requests())
		}
	}
}

func TestAnAppWaitsForEachNewTokenAndMakesNoOther(t *testing.T) {
	t.Parallel()
	fake := hubWithApp(t, time.Hour)
	fake.AddTeam("banned", "sam")
	repo, _, err := signIn(t, fake, fakehub.AppKey())
	if err != nil {
		t.Fatal(err)
	}
	fake.Inject(fakehub.Fault{Match: "GET", Status: 401, Times: 2})
	if _, err := repo.OpenPulls(t.Context()); err != nil || len(fake.AppTokens()) != 1 {
		t.Errorf("got %v with %d tokens", err, len(fake.AppTokens()))
	}
	fake.Inject(fakehub.Fault{Match: "GET", Status: 404, Times: 1})
	if member, err := repo.IsTeamMember(t.Context(), fake.Owner, "banned", "sam"); !member {
		t.Errorf("a new token's 404 took someone off a team: %v", err)
	}
}

func TestAMergeDoesNotWaitForANewToken(t *testing.T) {
	w := newWorld(t)
	w.Inject(fakehub.Fault{Status: 403, Times: 1})
	if err := w.repo.Merge(t.Context(), 1, github.Merge{Head: "abc"}); err == nil || len(w.Requests()) != 1 {
		t.Errorf("got %v after %v", err, w.Requests())
	}
}

func TestATokenThatNeverWorksGivesNo404(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.connect(t, func(o *github.Options) { o.Timeout = 200 * time.Millisecond })
	w.Inject(fakehub.Fault{Status: 404, Times: math.MaxInt})
	if _, err := w.repo.Issue(t.Context(), 1); err == nil || github.IsGone(err) {
		t.Errorf("got %v", err)
	}
}

func TestACustomPropertyCanBeAList(t *testing.T) {
	const repository = `{"default_branch": "main", "full_name": "acme/pond", "custom_properties" : {"teams": ["web", "api"], "tier": null}}`
	const body = `{"custom_properties": 1}`
	w := newWorld(t)
	w.Inject(fakehub.Fault{Match: "/pond$", Kind: fakehub.WrongShape, Message: repository})
	w.Inject(fakehub.Fault{Match: "/contents/", Kind: fakehub.WrongShape, Message: repository})
	w.Inject(fakehub.Fault{Match: "/issues/1", Kind: fakehub.WrongShape,
		Message: fmt.Sprintf(`{"number": 1, "body": %q, "repository": %s}`, body, repository)})
	settings, noSettings := w.repo.Settings(t.Context())
	issue, noIssue := w.repo.Issue(t.Context(), 1)
	file, noFile := w.repo.File(t.Context(), "a.json")
	err := errors.Join(noSettings, noIssue, noFile)
	if err != nil || settings.DefaultBranch != "main" || issue.Body != body || string(file) != repository {
		t.Errorf("got %+v, %q, %q, %v", settings, issue.Body, file, err)
	}
}

func TestALateTimeIsNoEdit(t *testing.T) {
	w := newWorld(t)
	w.connect(t, func(o *github.Options) {
		o.CountsOnlyUnedited = func(c github.Comment) bool { return c.Body == "A record" }
	})
	edited := func() (all []bool) {
		comments, noComments := w.repo.Comments(t.Context(), 1)
		recent, _, noRecent := w.repo.RecentComments(t.Context(), github.CommentCursor{})
		if err := errors.Join(noComments, noRecent); err != nil || len(comments) != len(recent) {
			t.Fatal(comments, recent, err)
		}
		for i, comment := range comments {
			if all = append(all, comment.Edited()); recent[i].Edited() != comment.Edited() {
				t.Errorf("the two lists differ on %q", comment.Body)
			}
		}
		return all
	}
	old := w.Comment(1, "mia", "/ask")
	w.Comment(1, "mia", "/fix")
	w.StampLate(w.Comment(1, "mia", "Thanks"))
	w.EditComment(old, "wes", "/stop")
	if got := edited(); !slices.Equal(got, []bool{true, false, true}) || len(w.Requests()) != 2 {
		t.Errorf("with nothing worth asking: got %v after %v", got, w.Requests())
	}

	w.StampLate(w.Comment(1, "mia", "/stop"))
	w.StampLate(w.Comment(1, "mia", "A record"))
	w.EditComment(w.Comment(1, "mia", "Hm"), "wes", "/approve")
	if got := edited()[3:]; !slices.Equal(got, []bool{false, false, true}) {
		t.Errorf("got %v", got)
	}
	for _, fault := range []fakehub.Fault{{Status: 404}, {Kind: fakehub.WrongShape, Message: `{"data": {"nodes": [null, {}, {}]}}`}} {
		fault.Match = "graphql"
		w.Inject(fault)
		if got := edited()[3:]; slices.Contains(got, false) {
			t.Errorf("with %+v: got %v", fault, got)
		}
		w.ClearFaults()
	}
	w.Inject(fakehub.Fault{Match: "graphql", Status: 502})
	if _, err := w.repo.Comments(t.Context(), 1); !github.IsTemporary(err) {
		t.Errorf("a stop in doubt was passed over: %v", err)
	}
}
