package cli_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/cli"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func explain(t *testing.T, settings, args string, environ ...string) (output string, exitCode int) {
	t.Helper()
	dir := t.TempDir()
	if err := errors.Join(
		os.Mkdir(filepath.Join(dir, ".autoducks"), 0o755),
		os.WriteFile(filepath.Join(dir, config.Path), []byte(settings), 0o644),
		os.WriteFile(filepath.Join(dir, "CODEOWNERS"), []byte("* @owen\n"), 0o644),
	); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	exitCode = cli.Main(t.Context(), cli.Process{
		Args: strings.Fields("explain " + args), Environ: environ, Dir: dir, Stdout: &out, Stderr: &out,
	})
	return strings.Join(strings.Fields(out.String()), " "), exitCode
}

func TestExplain(t *testing.T) {
	const settings = `{"triggers": {"execute": ["ship"]}, "merge": {"sensitive_paths": ["billing/**"]},
		"security": {"allow": ["@acme/core"], "deny": ["eve"], "codeowners": true}}`
	for args, want := range map[string]struct {
		exitCode int
		says     string
	}{
		"--actor sam --association NONE --verb execute":          {77, "association no match is NONE"},
		"--actor sam --association member --verb /SHIP":          {0, "Allowed, by the rule association"},
		"--actor @Eve --association OWNER":                       {77, "listed as eve"},
		"--actor sam --team @Acme/core":                          {0, "listed as acme/core"},
		"--actor owen":                                           {0, "listed as owen"},
		"--actor sam --permission write --verb close":            {77, "Denied"},
		"--actor sam --association MEMBER --verb approve":        {77, "also needs write access"},
		"--actor sam --permission write --verb approve":          {0, "Allowed"},
		"--actor sam --verb merge":                               {1, "give one of"},
		"--actor sam --association FRIEND":                       {1, "OWNER"},
		"--verb close":                                           {1, "--actor"},
		"":                                                       {0, "close OWNER, MEMBER acme/core eve"},
		"--paths cart/total.go":                                  {0, "would be merged"},
		"--paths cart/total.go ./billing/a.go billing/a_test.go": {12, "billing/a.go"},
		"--paths .gitmodules":                                    {11, "released by: approve"},
		"--paths auth/\x1b[2J.go":                                {12, `"auth/\x1b[2J.go"`},
		"cart/total.go":                                          {1, "--paths"},
		"--paths .":                                              {1, "names of files"},
		"--repo acme/other":                                      {1, "goes with --pull-request"},
		"--pull-request 1":                                       {1, "GH_TOKEN"},
	} {
		if out, code := explain(t, settings, args); code != want.exitCode || !strings.Contains(out, want.says) || strings.Contains(out, "\x1b") {
			t.Errorf("explain %s: exit %d, want %+v:\n%s", args, code, want, out)
		}
	}
}

func TestExplainAsJSON(t *testing.T) {
	for args, key := range map[string]string{"--actor sam": "steps", "": "verbs", "--paths auth/a.go": "gates"} {
		out, _ := explain(t, "{}", args+" --json")
		var document map[string]any
		err := json.Unmarshal([]byte(out), &document)
		if list, _ := document[key].([]any); err != nil || len(list) == 0 {
			t.Errorf("explain %s: %v:\n%s", args, err, out)
		}
	}
}

func TestExplainNamesABadConfig(t *testing.T) {
	if out, code := explain(t, `{"security": {"denny": []}}`, "--actor sam"); code != 1 || !strings.Contains(out, `did you mean "deny"`) {
		t.Errorf("exit %d: %s", code, out)
	}
}

func TestExplainAPullRequestWritesNothing(t *testing.T) {
	hub := testkit.GitHub(t, fakehub.Options{})
	environ := []string{"GITHUB_API_URL=" + hub.URL, "GH_TOKEN=" + hub.AddPerson(fakehub.Person{Login: "olive", Role: fakehub.Write})}
	for _, path := range []string{"cart/total.go", "auth/token.go"} {
		number := hub.SyntheticPull(fakehub.Pull{Labels: []string{"autoducks:merge-ready"}}, fakehub.Modified(path)...)
		hub.AddCheckRun(hub.Pull(number).HeadSHA, fakehub.CheckRun{Name: "test", Conclusion: "success"})
	}
	hub.SyntheticPull(fakehub.Pull{})
	for number, want := range map[string]struct {
		exitCode int
		says     string
	}{"1": {0, "would be merged"}, "2": {12, "auth/token.go"}, "3": {21, "label"}} {
		out, code := explain(t, "{}", "--repo "+hub.Repo+" --pull-request "+number, environ...)
		if code != want.exitCode || !strings.Contains(out, want.says) {
			t.Errorf("#%s: exit %d, want %+v:\n%s", number, code, want, out)
		}
	}
	if writes := hub.Writes(); len(writes) > 0 {
		t.Errorf("it wrote %v", writes)
	}
}
