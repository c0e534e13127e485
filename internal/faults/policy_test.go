package faults

import (
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// ServeHTTP serves the policy's repository from a folder of this one, so that the hub sees its requests and can fail them.
func (w *world) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	request.URL.Path = strings.Replace(request.URL.Path, "/acme/policy/contents/", "/"+w.Repo+"/contents/policy/", 1)
	w.Hub.ServeHTTP(reply, request)
}

// underPolicy takes the story's rules from another repository.
func underPolicy(s story, policy string) story {
	arrange := s.arrange
	s.name, s.config, s.only, s.no = s.name+", by a policy", `{"extends": "acme/policy"}`, "/contents/policy/", ""
	s.arrange = func(w *world) {
		w.onBase("policy/"+config.Path, policy)
		server := httptest.NewServer(w)
		w.T.Cleanup(server.Close)
		w.Env = append(w.Env, "GITHUB_API_URL="+server.URL)
		arrange(w)
	}
	return s
}

func allowedByPolicy() story {
	s := commanded("an outsider is allowed", fakehub.Person{Login: "sam"})
	s.wrong, s.unfinished = func(*world, result) string { return "" }, allowed().unfinished
	return underPolicy(s, `{"security": {"allow": ["sam"]}}`)
}

func deniedByPolicy() story { return underPolicy(denyListed(), denyListed().config) }

func heldByPolicy() story {
	return underPolicy(heldBy("a path", "", func(*world, string) {}), `{"merge": {"sensitive_paths": ["cart/**"]}}`)
}
