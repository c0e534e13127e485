package cli_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/cli"
	"github.com/org/autoducks-action/internal/smoke"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestSmokeTestFromTheCommandLine(t *testing.T) {
	hub := testkit.GitHub(t, fakehub.Options{})
	token := "GITHUB_TOKEN=" + hub.AddPerson(fakehub.Person{Login: "olive", Role: fakehub.Admin})
	fail := func(args, variable, want string) string {
		t.Helper()
		var stdout, stderr strings.Builder
		exit := cli.Main(t.Context(), cli.Process{
			Args: strings.Fields("smoke-test " + args), Environ: []string{"GITHUB_API_URL=" + hub.URL, variable}, Stdout: &stdout, Stderr: &stderr,
		})
		if exit != 1 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: exit %d and %q, want 1 and %q", args, exit, stderr.String(), want)
		}
		return stdout.String()
	}

	fail("", token, "--repo OWNER/NAME")
	fail("--repo git@example.com:acme/pond", token, "--repo OWNER/NAME")
	fail("--repo acme/pond", "GH_TOKEN=", "set GH_TOKEN")
	fail("--repo acme/pond --security", token, "needs SOCK_PUPPET_TOKEN")
	fail("--repo acme/pond --poll 0s", token, "above zero")
	if requests := hub.Requests(); len(requests) > 0 {
		t.Errorf("a mistake on the command line led to %v", requests)
	}

	var report struct {
		Passed  *bool
		Lines   []smoke.Line
		Answers []smoke.Answer
		Report  string
	}
	out := fail("--repo acme/pond --json --timeout 1ms --poll 1ms", token, "waiting for a workflow run to start")
	if err := json.Unmarshal([]byte(out), &report); err != nil || report.Passed == nil || *report.Passed ||
		report.Lines[len(report.Lines)-1] != (smoke.Line{Stage: "Clean-up", Result: smoke.OK, Text: "closed #2"}) ||
		report.Answers[0].Result != smoke.OK || !strings.HasPrefix(report.Report, "### The autoducks smoke test failed") {
		t.Errorf("%v in %s", err, out)
	}
}
