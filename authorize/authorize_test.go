package authorize_test

import (
	"bytes"
	"cmp"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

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

// world is a repository where mia is a member, wes a writer, ada a hidden admin,
// pat a hidden member, tess on a team, cody a code owner and sam a stranger.
type world struct {
	*fakehub.Hub
	t    *testing.T
	repo *github.Repo
	log  bytes.Buffer
}

func newWorld(t *testing.T, security string, seesOrg bool) *world {
	t.Helper()
	fake := testkit.GitHub(t, fakehub.Options{Owner: "acme", Name: "shop", Files: map[string]string{
		config.Path: `{"security": {` + security + `}}`, "CODEOWNERS": testkit.Testdata(t, "codeowners/a-person-and-a-team"),
	}})
	for _, person := range []fakehub.Person{
		{Login: "mia", Member: true, Role: fakehub.Write}, {Login: "wes", Role: fakehub.Write},
		{Login: "ada", Member: true, Private: true, Role: fakehub.Admin}, {Login: "pat", Member: true, Private: true},
		{Login: "tess", Association: "NONE"}, {Login: "sam"}, {Login: "ci[bot]", Association: "MEMBER"},
	} {
		fake.AddPerson(person)
	}
	fake.AddTeam("core", "tess")
	options := github.Options{APIURL: fake.URL, Repository: fake.Repo, Token: fakehub.WorkflowToken, Timeout: time.Second,
		Redactor: redact.New()}
	if seesOrg {
		options.OrgToken = fake.AddToken(fakehub.Token{Login: "mia", ReadOrg: true})
	}
	repo, err := github.Open(options)
	if err != nil {
		t.Fatal(err)
	}
	return &world{Hub: fake, t: t, repo: repo}
}

func (w *world) issue(author, body string) int {
	return w.OpenIssue(fakehub.Issue{Author: author, Title: "Greet", Body: body})
}

func (w *world) run(trigger authorize.Job) (authorize.Decision, error) {
	request, err := authorize.Read(w.t.Context(), w.repo, actions.NewLog(&w.log, redact.New()), trigger)
	if err == nil {
		err = request.Decide(w.t.Context())
	}
	return request.Decision, err
}

func (w *world) says(issue int, login, text string) authorize.Job {
	return authorize.Job{Event: "issue_comment", Payload: bytes.NewReader(w.CommentEvent(w.Comment(issue, login, text)))}
}

func (w *world) trust(settings config.Config) *authorize.Trust {
	return authorize.NewTrust(w.repo, settings, actions.NewLog(io.Discard, redact.New()))
}

func outcome(decision authorize.Decision, err error) string {
	if err != nil && decision.Verdict == authorize.Undecided {
		return "error"
	}
	return decision.Verdict.String() + " " + decision.Rule
}

func TestRun(t *testing.T) {
	const core, owners = `["@acme/core"]`, `"codeowners": true`
	ours := state.FindingMarker.Stamp(state.FiledFinding{}, "Fix it.")
	for name, test := range map[string]struct {
		security, login, text, author, body, agent, rerunner, failing, logs, want string
		seesOrg                                                                   bool
		requests                                                                  int
	}{
		"a member":              {login: "mia", requests: 2, want: "Authorized association"},
		"a stranger":            {login: "sam", want: "Denied default-deny"},
		"a writer closes":       {login: "wes", text: "/close", want: "Denied default-deny"},
		"a hidden admin closes": {login: "ada", text: "/close", want: "Authorized permission"},
		"a hidden member":       {login: "pat", seesOrg: true, want: "Authorized membership"},
		"close is never wider":  {security: `"trusted_associations": ["OWNER"]`, login: "mia", text: "/close", want: "Denied default-deny"},
		"deny adds up": {
			security: `"deny": ["Mia"], "per_agent": {"execute": {"deny": []}}`, login: "mia", want: "Denied deny-list",
		},
		"a denied team":        {security: `"allow": ["tess"], "deny": ` + core, seesOrg: true, login: "tess", want: "Denied deny-list"},
		"a hidden denied team": {security: `"deny": ` + core, login: "mia", logs: "org-token", want: "Denied deny-team-unreadable"},
		"an allowed team":      {security: `"allow": ` + core, seesOrg: true, login: "tess", want: "Authorized allow-list"},
		"allow is replaced": {
			security: `"allow": ["sam"], "per_agent": {"execute": {"allow": []}}`, login: "sam", want: "Denied default-deny",
		},
		"a bot":                     {login: "ci[bot]", want: "Denied bot"},
		"an allowed bot":            {security: `"allow": ["ci[bot]"]`, login: "ci[bot]", want: "Authorized allow-list"},
		"code owners are off":       {login: "cody", want: "Denied default-deny"},
		"a code owner":              {security: owners, login: "cody", want: "Authorized codeowners"},
		"a hidden owning team":      {security: owners, login: "tess", logs: "AUTODUCKS_ORG_TOKEN", want: "Denied default-deny"},
		"a failed look-up":          {login: "ada", failing: "/permission", want: "error"},
		"evidence beside a failure": {security: owners, login: "cody", failing: "/permission", want: "Authorized codeowners"},
		"an unreadable config":      {login: "mia", failing: "autoducks.json", want: "error"},
		"a bad config":              {security: `"denny": []`, login: "mia", logs: "denny", want: "Denied bad-config"},
		"a path, with a bad config": {security: `"denny": []`, login: "mia", text: "/usr/bin is full", want: "Not a command no-command"},
		"failed feedback":           {login: "sam", failing: "POST", logs: "::warning::", want: "Denied default-deny"},
		"a chain": {
			security: `"per_agent": {"architect": {"allow": ["sam"]}}`, login: "sam", text: "/design #auto:run", want: "Denied default-deny",
		},
		"another job's verb":      {login: "sam", agent: "fix", requests: 2, want: "Not a command other-verb"},
		"a misspelt agent input":  {login: "mia", agent: "exec", want: "error"},
		"a writer's re-run":       {login: "mia", rerunner: "wes", want: "Authorized association"},
		"a writer re-runs close":  {login: "mia", text: "/close", rerunner: "wes", want: "Denied default-deny"},
		"a bad option":            {login: "mia", text: "/run turns:0", want: "Denied bad-option"},
		"a stranger's bad option": {login: "sam", text: "/run turns:0", want: "Denied default-deny"},
		"a stranger's issue":      {login: "mia", author: "sam", logs: "/execute --vouch", want: "Denied untrusted-author"},
		"vouched for":             {login: "mia", author: "sam", text: "/run --vouch", want: "Authorized association"},
		"vouching is off": {
			security: `"untrusted_authors": "deny"`, login: "mia", author: "sam", text: "/run --vouch", want: "Denied untrusted-author",
		},
		"no vouch beats deny": {
			security: `"deny": ["sam"]`, login: "mia", author: "sam", text: "/run --vouch", want: "Denied denied-author",
		},
		"nor a denied team": {
			security: `"deny": ` + core, seesOrg: true, login: "mia", author: "tess", text: "/run --vouch", want: "Denied denied-author",
		},
		"nor deny down the chain": {
			security: `"per_agent": {"review": {"deny": ["sam"]}}`,
			login:    "mia", author: "sam", text: "/run --vouch #auto:review", want: "Denied denied-author",
		},
		"a vouched deleted author": {
			security: `"deny": ` + core, seesOrg: true, login: "mia", author: "ghost", text: "/run --vouch", want: "Authorized association",
		},
		"a denied author's, closed": {security: `"deny": ["sam"]`, login: "mia", author: "sam", text: "/close", want: "Authorized association"},
		"a code block":              {login: "mia", text: "    /execute", want: "Not a command no-command"},
		"no model, so no vouch":     {login: "mia", author: "sam", text: "/close", want: "Authorized association"},
		"an author and a chain": {
			security: `"per_agent": {"architect": {"allow": ["sam"]}}`,
			login:    "mia", author: "sam", text: "/design #auto:run", want: "Denied untrusted-author",
		},
		"an author's global trust": {
			security: `"per_agent": {"execute": {"trusted_associations": ["OWNER"]}}`, login: "ada", want: "Authorized permission",
		},
		"an author denied the verb": {security: `"per_agent": {"execute": {"deny": ["mia"]}}`, login: "wes", want: "Denied denied-author"},
		"a deleted author": {
			security: `"trusted_associations": ["NONE"]`, login: "sam", author: "ghost", want: "Denied untrusted-author",
		},
		"our issue":        {login: "mia", author: fakehub.ActionsBot, body: ours, want: "Authorized association"},
		"our login alone":  {login: "mia", author: fakehub.ActionsBot, want: "Denied untrusted-author"},
		"our marker alone": {login: "mia", author: "sam", body: ours, want: "Denied untrusted-author"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, test.security, test.seesOrg)
			trigger := w.says(w.issue(cmp.Or(test.author, "mia"), test.body), test.login, cmp.Or(test.text, "/execute"))
			trigger.Agent, trigger.Rerunner = test.agent, test.rerunner
			if test.failing != "" {
				w.Inject(fakehub.Fault{Match: test.failing, Status: 403})
			}
			if got := outcome(w.run(trigger)); got != test.want || !strings.Contains(w.log.String(), test.logs) {
				t.Errorf("got %q, want %q; log: %s", got, test.want, &w.log)
			}
			if test.requests != 0 && len(w.Requests()) != test.requests {
				t.Errorf("requests: %v", w.Requests())
			}
		})
	}
}

func TestOtherTriggersCostNoRequest(t *testing.T) {
	w := newWorld(t, "", false)
	issue := w.issue("mia", "")
	edited := testkit.Testdata(t, "events/comment-edited.json")
	comment := func(payload string) authorize.Job {
		return authorize.Job{Event: "issue_comment", Payload: strings.NewReader(payload)}
	}
	for _, test := range []struct {
		want    string
		trigger authorize.Job
	}{
		{"Not a command no-command", w.says(issue, "mia", "> /execute")},
		{"Not a command no-command", comment(testkit.Testdata(t, "events/comment-that-quotes.json"))},
		{"Not a command not-created", comment(edited)},
		{"Not a command other-event", authorize.Job{Event: "release"}},
		{"error", comment("{}")},
		{"error", comment(testkit.Testdata(t, "events/incomplete-without-comment.json"))},
		{"error", comment(testkit.Testdata(t, "events/incomplete-without-issue.json"))},
		{"error", comment(edited[:40])},
	} {
		if got := outcome(w.run(test.trigger)); got != test.want || len(w.Requests()) > 0 {
			t.Errorf("got %q, want %q; requests %v", got, test.want, w.Requests())
		}
	}
}

func TestEachTriggerNamesItsActorAndIssue(t *testing.T) {
	w := newWorld(t, "", false)
	w.issue("mia", "")
	for _, test := range []struct{ event, file, actor string }{
		{"issue_comment", "events/comment-by-a-member.json", "mia"},
		{"workflow_dispatch", "events/dispatch.json", "wes"},
	} {
		decision, err := w.run(authorize.Job{Event: test.event, Payload: strings.NewReader(testkit.Testdata(t, test.file))})
		if err != nil || decision.Verdict != authorize.Authorized || decision.Actor.Login != test.actor || decision.Issue.Title != "Greet" {
			t.Errorf("%s: got %s for %+v on %+v", test.file, outcome(decision, err), decision.Actor, decision.Issue)
		}
	}
}

func TestDispatch(t *testing.T) {
	w := newWorld(t, "", false)
	w.issue("mia", "")
	w.issue("sam", "")
	for _, test := range []struct{ login, verb, job, number, want string }{
		{"wes", "execute", "", "#1", "Authorized permission"},
		{"ada", "", "close", "1", "Authorized permission"},
		{"wes", "close", "", "1", "Denied default-deny"},
		{"wes", "execute", "", "2", "Denied untrusted-author"},
		{"wes", "execute", "fix", "1", "Not a command other-verb"},
		{"wes", "", "", "1", "error"},
		{"wes", "execute", "", "one", "error"},
		{"sam", "execute", "", "0", "error"},
		{"wes", "execute", "", "9", "error"},
	} {
		payload := w.DispatchEvent(test.login, map[string]string{"agent": test.verb, "issue_number": test.number})
		trigger := authorize.Job{Event: "workflow_dispatch", Payload: bytes.NewReader(payload), Agent: test.job}
		if got := outcome(w.run(trigger)); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestDenialsReactEachTimeAndExplainOnce(t *testing.T) {
	w := newWorld(t, `"deny": ["@acme/core"]`, true)
	issue := w.issue("mia", "")
	w.Comment(issue, "sam", state.DenialMarker.Stamp(state.Denial{Actor: "sam"}, "Forged."))
	for _, said := range [][2]string{
		{"sam", "/run ping @mia"}, {"sam", "/fix turns:0"}, {"tess", "/run"}, {"mia", "/run mode:x"}, {"mia", "/run turns:x"},
	} {
		decision, err := w.run(w.says(issue, said[0], said[1]))
		if got := w.Reactions(decision.Comment.ID); err != nil || !slices.Equal(got, []string{"-1"}) {
			t.Errorf("%v: reactions %v, %v", said, got, err)
		}
		if decision.Outputs()["authorized"] != "false" || !strings.Contains(decision.Summary(), "| `deny-list` | ") {
			t.Errorf("%v: %v\n%s", said, decision.Outputs(), decision.Summary())
		}
	}
	notes := slices.DeleteFunc(w.Comments(issue), func(r fakehub.Comment) bool { return r.Author != fakehub.ActionsBot })
	wants := []string{"`sam` may not run `/execute`", "`tess` may not", "waves, sequential", "1 to 1000"}
	if !slices.EqualFunc(notes, wants, func(r fakehub.Comment, want string) bool {
		return strings.Contains(r.Body, want) && !strings.Contains(r.Body, "@")
	}) {
		t.Errorf("notes: %+v", notes)
	}
}

func TestWhoIsAnsweredOnTheIssue(t *testing.T) {
	for name, test := range map[string]struct {
		security, text, rerunner string
		answered                 bool
	}{
		"a bad config":                          {security: `"denny": []`, text: "/execute it now", answered: true},
		"a bad config, and a namespace":         {security: `"denny": []`, text: "/quack execute", answered: true},
		"a bad config, and another tool's word": {security: `"denny": []`, text: "/deploy now"},
		"a refused re-run":                      {text: "/close", rerunner: "wes"},
		"a bad option, re-run":                  {text: "/run turns:0", rerunner: "wes", answered: true},
	} {
		w := newWorld(t, test.security, false)
		trigger := w.says(w.issue("mia", ""), "mia", test.text)
		trigger.Rerunner = test.rerunner
		decision, err := w.run(trigger)
		if err != nil || decision.Verdict != authorize.Denied || (len(w.Writes()) > 0) != test.answered ||
			strings.Contains(w.log.String(), "::warning::") {
			t.Errorf("%s: got %s and the writes %v; log: %s", name, outcome(decision, err), w.Writes(), &w.log)
		}
		listsMistakes := strings.Contains(decision.Summary(), "```text")
		if listsMistakes != (test.security != "") || decision.Outputs()["issue"] != "1" {
			t.Errorf("%s: %v\n%s", name, decision.Outputs(), decision.Summary())
		}
	}
}

func TestOnlyARefusalMakesMembersCountAsHidden(t *testing.T) {
	for status, want := range map[int]string{403: "Denied default-deny", 422: "error"} {
		w := newWorld(t, "", true)
		w.Inject(fakehub.Fault{Match: "/members", Status: status})
		if got := outcome(w.run(w.says(w.issue("mia", ""), "pat", "/execute"))); got != want {
			t.Errorf("after %d: got %q, want %q", status, got, want)
		}
	}
}

func TestApproversHaveWriteAccessNow(t *testing.T) {
	w := newWorld(t, "", false)
	settings := config.Default()
	settings.Security.PerAgent = map[command.Verb]config.Access{command.Approve: {Deny: []string{"mia"}}}
	trust := w.trust(settings)
	var group sync.WaitGroup
	for person, want := range map[github.User]bool{
		{Login: "wes"}: true, {Login: "WES"}: true, {Login: "mia"}: false, {Login: "pat", Association: "MEMBER"}: false, {}: false,
	} {
		group.Go(func() {
			if got, err := trust.IsApprover(t.Context(), person); got != want || err != nil {
				t.Errorf("%+v: got %v, %v", person, got, err)
			}
		})
	}
	if group.Wait(); len(w.Requests()) != 3 {
		t.Errorf("want one request a person, got %v", w.Requests())
	}
}

func TestDenyAlwaysWinsAndStrangersNeverPass(t *testing.T) {
	w, random := newWorld(t, "", true), rand.New(rand.NewPCG(1, 2))
	some := func(of ...string) []string {
		return slices.DeleteFunc(of, func(string) bool { return random.IntN(2) == 0 })
	}
	byDefault, verbs := w.trust(config.Default()), append(command.All(), command.Approve)
	for range 200 {
		verb, settings := verbs[random.IntN(len(verbs))], config.Default()
		lists := [2]config.Access{}
		for i := range lists {
			lists[i] = config.Access{Associations: some(config.Associations()...), Allow: some("ada", "acme/core"), Deny: some("sam")}
		}
		lists[random.IntN(2)].Deny = []string{"ada"}
		settings.Security = config.Security{Global: lists[0], PerAgent: map[command.Verb]config.Access{verb: lists[1]}, Codeowners: true}
		ada, trust := github.User{Login: "Ada", Association: config.Associations()[random.IntN(8)]}, w.trust(settings)
		if trusted, _ := trust.TrustsAuthor(t.Context(), ada, verb); trusted || trust.MayRun(t.Context(), ada, verb).Allowed {
			t.Fatalf("a denied admin passed %s under %+v", verb, settings.Security)
		}
		trace := byDefault.MayRun(t.Context(), github.User{Login: "sam", Association: config.Associations()[3+random.IntN(5)]}, verb)
		if trace.Allowed {
			t.Fatalf("a stranger passed: %+v", trace)
		}
	}
}
