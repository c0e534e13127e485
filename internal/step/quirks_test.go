package step_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestARunOfDependabotsWithoutSecretsDoesNothing(t *testing.T) {
	const app, personal = "INPUT_APP-ID=1", "INPUT_GITHUB-TOKEN=ghp_personal"
	for _, test := range []struct {
		mode, inputs, output, value string
		exitCode                    int
	}{
		{"authorize", app + " INPUT_FAIL-ON-IGNORED=false", "authorized", "false", step.ExitOK},
		{"authorize", "", "authorized", "false", step.ExitNotACommand},
		{"run-agent", app, "outcome", "ignored", step.ExitOK},
		{"run-agent", personal, "outcome", "ignored", step.ExitOK},
		{"gated-merge", "", "merged", "[]", step.ExitOK},
		{"gated-merge", "INPUT_GITHUB-TOKEN= INPUT_PULL-REQUEST=2", "merged", "[]", 20},
		{"fill-cache", app + " INPUT_CACHE-DIR=cache", "cache-changed", "false", step.ExitOK},
	} {
		w := newWorld(t)
		ran := w.run(test.mode, append(strings.Fields(test.inputs), "GITHUB_ACTOR=dependabot[bot]", "GITHUB_EVENT_NAME=push")...)
		if ran.Exit != test.exitCode || ran.Outputs[test.output] != test.value || len(w.Requests()) > 0 ||
			!strings.Contains(ran.Summary, "Dependabot") {
			t.Errorf("%+v: got %+v after %v", test, ran, w.Requests())
		}
	}
}

func TestDependabotsNameAloneStopsNoRun(t *testing.T) {
	for _, event := range []string{"schedule", "workflow_run"} {
		w := newWorld(t)
		environ := []string{"GITHUB_ACTOR=dependabot[bot]", "GITHUB_EVENT_NAME=" + event}
		if event != "schedule" {
			environ = append(environ, "INPUT_GITHUB-TOKEN="+w.AddPerson(fakehub.Person{Login: "wes", Role: fakehub.Write}))
		}
		if ran := w.run("gated-merge", environ...); ran.Exit != step.ExitOK || len(w.Requests()) == 0 {
			t.Errorf("%s: got %+v", event, ran)
		}
	}
}

func TestNoModeTakesAHiddenConfigForAMissingOne(t *testing.T) {
	for _, mode := range []string{"authorize", "run-agent", "gated-merge", "fill-cache"} {
		w := newWorld(t)
		w.says("mia", "/execute")
		w.Inject(fakehub.Fault{Match: "/contents/|/git/", Status: 404})
		environ := []string{"INPUT_DRY-RUN=true", "INPUT_CACHE-DIR=cache"}
		if mode == "fill-cache" {
			environ = append(environ, "GITHUB_EVENT_NAME=schedule")
		}
		if ran := w.run(mode, environ...); ran.Exit != step.ExitFailed || !strings.Contains(ran.Log, "cannot see the files") {
			t.Errorf("%s: got %+v", mode, ran)
		}
	}
}

func TestADeniedMemberStaysDeniedWhileTheTokenIsNew(t *testing.T) {
	for _, private := range []bool{false, true} {
		for refusals := 1; refusals <= 3; refusals++ {
			w := newWorld(t)
			w.Configure(func(s *fakehub.Settings) { s.Private = private })
			if _, err := w.Commit(w.DefaultBranch, "Deny", fakehub.Put(config.Path, `{"security": {"deny": ["mia"]}}`)); err != nil {
				t.Fatal(err)
			}
			w.says("mia", "/execute")
			w.Inject(fakehub.Fault{Status: 404, Times: refusals})
			if ran := w.run("authorize"); ran.Exit != step.ExitDenied {
				t.Errorf("private %v, after %d refusals: got %+v", private, refusals, ran)
			}
		}
	}
}

func TestAnEventMayHoldACustomPropertyThatIsAList(t *testing.T) {
	w := newWorld(t)
	w.event = bytes.Replace(w.CommentEvent(w.Comment(1, "mia", "/execute")), []byte(`"issue":{`),
		[]byte(`"issue":{"repository":{"custom_properties":{"teams":["web","api"]}},`), 1)
	testkit.Says(t, string(w.event), `"teams":[`)
	if ran := w.run("authorize"); ran.Exit != step.ExitOK {
		t.Errorf("got %+v", ran)
	}
}

func TestTheSweepAsksAboutALateTimeOnlyWhereAnEditMatters(t *testing.T) {
	for body, asked := range map[string]bool{
		state.UpdateMarker.Stamp(state.Update{}, "Updating."): true, state.NoticeMarker.Stamp(state.Notice{}, "Waiting."): false,
	} {
		w := newWorld(t)
		pull := w.SyntheticPull(fakehub.Pull{}, fakehub.Modified("a.go")...)
		w.Label(pull, "mia", state.DefaultReadyLabel)
		w.StampLate(w.Comment(pull, fakehub.ActionsBot, body))
		w.run("gated-merge", "INPUT_DRY-RUN=true")
		if slices.ContainsFunc(w.Requests(), func(r fakehub.Request) bool { return strings.Contains(r.Body, "lastEditedAt") }) != asked {
			t.Errorf("%q: %v", body, w.Requests())
		}
	}
}
