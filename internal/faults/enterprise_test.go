package faults

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// Enterprise Server has its API under /api, and no sub-issues. Here git is on another address as well.
func TestEveryStoryOnEnterpriseServer(t *testing.T) {
	for _, s := range stories() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, s)
			api, web := w.front("/api/v3/", "/api/graphql"), w.front("/"+w.Repo+".git/")
			w.Env = append(w.Env, "GITHUB_API_URL="+api+"/api/v3", "GITHUB_SERVER_URL="+web)
			w.Configure(func(settings *fakehub.Settings) { settings.MaxPerPage = 1 })
			w.Inject(fakehub.Fault{Match: "/sub_issues", Status: 404})
			w.finish()
			answered := cmp.Or(w.commanded, 2) // Nobody commands a follow-up, which reports on its pull request.
			if s.mode == "run-agent" && !strings.Contains(w.thread(answered), web+"/"+w.Repo+"/actions/runs/77") {
				t.Errorf("the status does not link to this server:\n%s", w.thread(answered))
			}
			usedGraphQL := slices.ContainsFunc(w.Requests(), func(r fakehub.Request) bool { return r.Path == "/api/graphql" })
			if s.name == planned().name && !usedGraphQL {
				t.Error("no story uses GraphQL")
			}
		})
	}
}

// front is another address of the hub, where any path but these fails the test.
func (w *world) front(paths ...string) string {
	mux := http.NewServeMux()
	for _, path := range paths {
		mux.Handle(path, w)
	}
	mux.HandleFunc("/", func(reply http.ResponseWriter, request *http.Request) {
		w.T.Errorf("%s went to the server of %v", request.URL, paths)
		http.NotFound(reply, request)
	})
	server := httptest.NewServer(mux)
	w.T.Cleanup(server.Close)
	return server.URL
}
