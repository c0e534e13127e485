package agent_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// underPolicy is a world that extends a second repository, where wes writes and sam is only in CODEOWNERS.
func underPolicy(t *testing.T, policy, own string) (*world, *fakehub.Hub) {
	w := newWorld(t, config.Path, `{"extends": "acme/policy", `+own+`}`, "CODEOWNERS", "* @sam\n")
	w.AddPerson(fakehub.Person{Login: "wes", Role: fakehub.Write})
	w.AddPerson(fakehub.Person{Login: "sam"})
	other := testkit.GitHub(t, fakehub.Options{Name: "policy", NoListener: true, Files: map[string]string{config.Path: "{" + policy + "}"}})
	both := http.NewServeMux()
	both.Handle("/", w.Hub)
	both.Handle("/repos/acme/policy/", other)
	server := httptest.NewServer(both)
	t.Cleanup(server.Close)
	w.Env = []string{"GITHUB_API_URL=" + server.URL, "INPUT_DRY-RUN=true", "AUTODUCKS_REQUEST_TIMEOUT_MS=2000"}
	return w, other
}

func TestARepositoryCanOnlyNarrowThePolicysTrust(t *testing.T) {
	t.Parallel()
	const wesMay = `"per_agent": {"execute": {"allow": ["wes"]}}, "trusted_associations": ["MEMBER"]`
	for _, test := range []struct{ policy, own, login, want string }{
		{``, ``, "wes", "dry-run"},
		{`"allow": ["sam"]`, ``, "sam", "dry-run"},
		{`"codeowners": true`, ``, "sam", "dry-run"},
		{wesMay, ``, "wes", "dry-run"},
		{``, `"trusted_associations": [], "allow": ["wes", "olive"]`, "wes", "dry-run"},
		{``, `"trusted_associations": ["MEMBER"]`, "wes", "denied"},
		{wesMay, `"allow": []`, "wes", "denied"},
		{``, `"deny": ["wes"]`, "wes", "denied"},
		{``, `"allow": ["sam"]`, "sam", "denied"},
		{``, `"codeowners": true`, "sam", "denied"},
		{``, `"trusted_associations": ["MEMBER", "NONE"]`, "sam", "denied"},
		{``, `"per_agent": {"execute": {"allow": ["sam"]}}`, "sam", "denied"},
		{`"deny": ["wes"]`, `"deny": [], "allow": ["wes"]`, "wes", "denied"},
		{`"per_agent": {"execute": {"trusted_associations": ["MEMBER"]}}`, `"trusted_associations": ["MEMBER", "COLLABORATOR"]`, "wes", "denied"},
	} {
		w, _ := underPolicy(t, `"security": {`+test.policy+`}`, `"security": {`+test.own+`}`)
		if ran := w.sayOn(w.issue, test.login, "/execute"); ran.Outputs["outcome"] != test.want {
			t.Errorf("%v:\n%s", test, ran.Summary)
		}
	}
}

func TestAPolicyAlsoDecidesWhoseIssueReachesAWorker(t *testing.T) {
	t.Parallel()
	w, _ := underPolicy(t, ``, `"security": {"allow": ["sam"]}`)
	sams := w.OpenIssue(fakehub.Issue{Author: "sam", Title: "Greet", Body: "Say quack."})
	testkit.Says(t, w.expect(w.sayOn(sams, maintainer, "/execute"), "denied").Summary, "by the policy in extends")

	w, _ = underPolicy(t, `"security": {"per_agent": {"execute": {"deny": ["sam"]}}}`, `"security": {"per_agent": {"execute": {"deny": []}}}`)
	w.expect(w.sayOn(w.OpenIssue(fakehub.Issue{Author: "sam", Title: "Greet"}), maintainer, "/execute --vouch"), "denied")
}

func TestNoModeRunsWithoutItsPolicy(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusNotFound, http.StatusForbidden, http.StatusBadGateway} {
		w, policy := underPolicy(t, ``, ``)
		policy.Inject(fakehub.Fault{Status: status})
		event := w.CommentEvent(w.Comment(w.issue, maintainer, "/execute"))
		for mode, exit := range map[string]int{"authorize": 77, "run-agent": 77, "gated-merge": 1} {
			ran := w.deliver(event, "INPUT_MODE="+mode, "INPUT_DRY-RUN=false")
			testkit.Equal(t, mode, ran.Exit, exit)
			testkit.Says(t, ran.Summary, "extends: could not read .autoducks/autoducks.json of acme/policy")
		}
		testkit.Equal(t, "launches", len(w.launches), 0)
		testkit.Says(t, w.Comments(w.issue)[1].Body, "extends could not be read")
	}
}
