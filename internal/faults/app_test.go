package faults

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// everything is more than any step needs.
func everything() map[string]string {
	all := map[string]string{}
	for _, scope := range strings.Fields("actions administration checks contents issues members pull-requests statuses workflows") {
		all[scope] = "write"
	}
	return all
}

// asApp is the story with an App, and no other token. The story's own requests have been failed in turn already.
func asApp(s story) story {
	arrange := s.arrange
	s.name, s.only = s.name+", as an App", "installation"
	s.arrange = func(w *world) {
		w.InstallApp(fakehub.Installation{Permissions: everything()})
		w.app = []string{"INPUT_APP-ID=" + fakehub.AppID, "INPUT_APP-PRIVATE-KEY=" + fakehub.AppKey(), "INPUT_GITHUB-TOKEN=", "INPUT_ORG-TOKEN="}
		arrange(w)
	}
	return s
}

func mergedByAnApp() story {
	s := merged()
	s.arrange = func(w *world) { w.offer(fakehub.AppBot, "cart/total.go") }
	return asApp(s)
}

// bot is the login that the action acts as.
func (w *world) bot() string {
	if w.app != nil {
		return fakehub.AppBot
	}
	return fakehub.ActionsBot
}

func (w *world) appSecrets() []string {
	if w.app == nil {
		return nil
	}
	secrets := strings.Split(fakehub.AppKey(), "\n")[1:20]
	for _, token := range w.AppTokens() {
		secrets = append(secrets, token.Secret)
	}
	return secrets
}

func (w *world) expectRevoked() {
	w.T.Helper()
	if len(w.AppTokens()) == 0 {
		w.T.Error("no token was made")
	}
	for i, token := range w.AppTokens() {
		if !token.Revoked && time.Now().Before(token.ExpiresAt) {
			w.T.Errorf("token %d outlives the step", i+1)
		}
	}
}

func TestAnAppsTokensAreNarrowAndEndWithTheStep(t *testing.T) {
	const (
		base  = "issues:write metadata:read pull-requests:write"
		gate  = "actions:read checks:read contents:read " + base
		sweep = "actions:read checks:read contents:write " + base + " statuses:read workflows:write"
	)
	filling := []string{"INPUT_MODE=fill-cache", "INPUT_CACHE-DIR=kept", "INPUT_DRY-RUN=true", "GITHUB_EVENT_NAME=schedule"}
	saying := func(text string) story {
		s := executed()
		s.arrange = func(w *world) { w.commandOn(1, maintainer, text) }
		return asApp(s)
	}
	for name, test := range map[string]struct {
		story story
		env   []string
		want  []string
	}{
		"a private member": {asApp(allowed()), nil, []string{gate, "members:read"}},
		"a stranger":       {asApp(strangerDenied()), []string{"INPUT_MODE=run-agent"}, []string{gate, "members:read"}},
		"/execute":         {saying("/execute"), nil, []string{gate, "actions:write contents:write " + base}},
		"/architect":       {saying("/architect"), nil, []string{gate, "contents:read " + base}},
		"a chain":          {saying("/architect #auto:execute"), nil, []string{gate, "actions:write contents:write " + base}},
		"a refused /fix":   {saying("/fix"), nil, []string{gate, "actions:write checks:read contents:write " + base + " statuses:read"}},
		"a dry run":        {saying("/execute"), []string{"INPUT_DRY-RUN=true"}, []string{strings.ReplaceAll(gate, "write", "read")}},
		"the sweep":        {mergedByAnApp(), nil, []string{sweep}},
		"/agent, no push":  {asApp(agentRun()), nil, []string{gate, "contents:read " + base}},
		"fill-cache":       {asApp(executed()), filling, []string{"contents:read metadata:read"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, test.story)
			ran := w.run(test.env...)
			var got []string
			for _, token := range w.AppTokens() {
				got = append(got, strings.Trim(strings.TrimPrefix(fmt.Sprint(token.Permissions), "map"), "[]"))
				if !slices.Equal(token.Repositories, []string{w.Name}) {
					t.Errorf("a token is for %q", token.Repositories)
				}
			}
			if !slices.Equal(got, test.want) || slices.ContainsFunc(w.Requests(), func(r fakehub.Request) bool { return r.Status == 403 }) {
				t.Errorf("got  %q\nwant %q\n%s", got, test.want, ran.Log)
			}
			w.expectRevoked()
		})
	}
}

func TestAnAppsNarrowTokensAreEnoughForEachKindOfWork(t *testing.T) {
	for _, s := range []story{
		roundFound(), leaverReported(), fixedUnasked(), fixedInline(), labelled(), planned(), stopped(), dropped(), agentRun(),
		resolved("a conflict is resolved", "quack1.txt", ""),
	} {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, asApp(s))
			w.finish()
			for _, request := range w.Requests() {
				if request.Status == 403 {
					t.Errorf("%v was refused", request)
				}
			}
			w.expectRevoked()
		})
	}
}

func TestAnAppStoresALargeFileThoughItsTokenExpires(t *testing.T) {
	_, missing := exec.LookPath("git-lfs")
	testkit.Need(t, missing == nil, "git-lfs is not installed")
	w := newWorld(t, asApp(executed()))
	w.onBase(".gitattributes", "quack* filter=lfs -text\n")
	w.Before(func(r fakehub.Request) {
		if matches("POST .*/lfs/objects/batch", r.String()) {
			w.Before(nil)
			w.ExpireAppTokens()
		}
	})
	w.finish()
	if stored := w.LFSObject(fmt.Sprintf("%x", sha256.Sum256([]byte("quack\n")))); stored != "quack\n" || len(w.AppTokens()) != 3 {
		t.Errorf("Git LFS holds %q, after %d tokens", stored, len(w.AppTokens()))
	}
	w.expectRevoked()
}

func TestAnAppsTokenExpiresInTheMiddleOfARunThatDelivers(t *testing.T) {
	t.Run("on time", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t, asApp(executed()))
		w.InstallApp(fakehub.Installation{Permissions: everything(), TokenLife: 2 * time.Second})
		var outlived int
		w.crew.meanwhile = func(role string) {
			if tokens := w.AppTokens(); role == "developer" && outlived == 0 {
				outlived = len(tokens)
				time.Sleep(time.Until(tokens[outlived-1].ExpiresAt))
				w.InstallApp(fakehub.Installation{Permissions: everything()}) // On a busy machine, a push can outlast so short a token.
				w.ResetRequests()
			}
		}
		w.finish()
		first := w.Requests()[0]
		if !strings.HasSuffix(first.Path, "/access_tokens") || w.Pull(2).Author != fakehub.AppBot {
			t.Errorf("after the token's end came %v, and the pull request is by %s", first, w.Pull(2).Author)
		}
		w.expectRevoked()
	})
	for name, request := range map[string]string{"early, at the push": "POST .*/git-receive-pack", "early, at a write": "POST .*/pulls$"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, asApp(executed()))
			w.Before(func(r fakehub.Request) {
				if matches(request, r.String()) {
					w.Before(nil)
					w.ExpireAppTokens()
				}
			})
			if w.finish(); len(w.AppTokens()) != 3 {
				t.Errorf("%d tokens were made, want the gate's, the verb's and one more", len(w.AppTokens()))
			}
			w.expectRevoked()
		})
	}
}

func TestACancelledJobRevokesItsTokens(t *testing.T) {
	w := newWorld(t, asApp(executed()))
	var cancel context.CancelFunc
	w.Ctx, cancel = context.WithCancel(t.Context())
	w.crew.meanwhile = func(string) { cancel() }
	if ran := w.step(); w.Ctx.Err() == nil {
		t.Errorf("it was not cancelled:\n%s", ran.Log)
	}
	w.expectRevoked()
}

func TestEachTokenIsMaskedAndRedactedAndTheKeyIsNeverPrinted(t *testing.T) {
	w := newWorld(t, asApp(executed()))
	w.Before(func(r fakehub.Request) {
		if matches("POST .*/pulls$", r.String()) {
			w.Inject(fakehub.Fault{Match: "POST .*/pulls$", Status: 422, Message: strings.Join(w.appSecrets(), " ")})
		}
	})
	w.app = slices.DeleteFunc(w.app, func(pair string) bool { return strings.Contains(pair, "PRIVATE-KEY") })
	ran := w.step("GITHUB_ACTIONS=true", "INPUT_APP-PRIVATE-KEY="+base64.StdEncoding.EncodeToString([]byte(fakehub.AppKey())))
	for _, secret := range []string{modelKey, fakehub.DiscordToken, w.AppTokens()[0].Secret, w.AppTokens()[1].Secret} {
		before, after, masked := strings.Cut(ran.Log, "::add-mask::"+secret+"\n")
		if ran.Log = before + after; !masked {
			t.Errorf("%s is not masked", secret)
		}
	}
	if w.Leaks(ran, w.secrets()...) || strings.Contains(ran.Log, "add-mask") || !strings.Contains(ran.Log, "422") {
		t.Errorf("the log is:\n%s", ran.Log)
	}
	w.expectRevoked()
}

func TestWhatIsWrongWithAnAppIsNamed(t *testing.T) {
	without := func(scope, level string) *fakehub.Installation {
		less := maps.Clone(everything())
		if less[scope] = level; level == "" {
			delete(less, scope)
		}
		return &fakehub.Installation{Permissions: less}
	}
	for want, test := range map[string]struct {
		installation *fakehub.Installation
		env          string
		answered     bool
	}{
		"no App has that app-id":             {env: "INPUT_APP-ID=314"},
		"the app-private-key input is empty": {env: "INPUT_APP-PRIVATE-KEY="},
		"is suspended":                       {installation: &fakehub.Installation{Permissions: everything(), Suspended: true}},
		"lacks `issues: write`":              {installation: without("issues", "")},
		"lacks `contents: write`":            {installation: without("contents", "read"), answered: true},
	} {
		w := newWorld(t, asApp(executed()))
		if test.installation != nil {
			w.InstallApp(*test.installation)
		}
		ran := w.run(test.env)
		told := strings.Contains(strings.ReplaceAll(w.thread(1), `\`, ""), want)
		if ran.Exit != step.ExitFailed || !strings.Contains(ran.Log, want) || w.crew.answers > 0 || told != test.answered {
			t.Errorf("want %q; exit %d:\n%s\n%s", want, ran.Exit, ran.Log, w.thread(1))
		}
	}
}

func TestAnAppNeedsNoMoreThanTheVerbDoes(t *testing.T) {
	s := executed()
	s.config = `{"limits": {"usd_per_day": 50}}`
	w := newWorld(t, asApp(s))
	w.InstallApp(fakehub.Installation{Permissions: s.permissions})
	w.finish()
}
