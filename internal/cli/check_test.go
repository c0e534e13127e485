package cli_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/cli"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// initialized is a folder in which init has run.
type initialized string

func newInitialized(t *testing.T, files map[string]string) initialized {
	t.Helper()
	dir := initialized(t.TempDir())
	dir.run(t, "init --action docker://images.example/ducks:1", 0) // An image is not looked up.
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(string(dir), name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (dir initialized) run(t *testing.T, args string, wantCode int, environ ...string) string {
	t.Helper()
	var out strings.Builder
	process := cli.Process{Args: strings.Fields(args), Environ: environ, Dir: string(dir), Stdout: &out, Stderr: &out}
	if code := cli.Main(t.Context(), process); code != wantCode {
		t.Errorf("%s: exit %d, want %d:\n%s", args, code, wantCode, &out)
	}
	return out.String()
}

func TestCheckFailsOnErrorsAlone(t *testing.T) {
	for association, want := range map[string]struct {
		exitCode int
		level    string
	}{"CONTRIBUTOR": {0, "warning"}, "NONE": {1, "error"}} {
		settings := "{\"security\": {\"trusted_associations\": [\"MEMBER\",\n  \"" + association + `"]}}`
		dir := newInitialized(t, map[string]string{config.Path: settings})
		if out := dir.run(t, "check", want.exitCode); !strings.HasPrefix(out, config.Path+":2:3: "+want.level+": ") {
			t.Error(out)
		}
		out := dir.run(t, "check", want.exitCode, "GITHUB_ACTIONS=true")
		if !strings.HasPrefix(out, "::"+want.level+" title=autoducks%3A strangers-trusted,file="+config.Path+",line=2,col=3::") {
			t.Error(out)
		}
	}
}

func TestCheckKeepsTextFromFilesAsText(t *testing.T) {
	dir := newInitialized(t, map[string]string{
		".github/workflows/a,b::c%0A##[error]\n::error::\x1b.yml": "\t",
		config.Path: `{"security": {"\n::error::x ##[error] %0A \u001b": 1}}`,
	})
	out := dir.run(t, "check", 1, "GITHUB_ACTIONS=true")
	if strings.Count("\n"+out, "\n::") != 2 || strings.Count(out, "\n") != 4 ||
		!strings.Contains(out, "file=.github/workflows/a%2Cb%3A%3Ac%250A") {
		t.Errorf("want two annotations and the totals:\n%s", out)
	}
	document := dir.run(t, "check --json", 1, "GITHUB_ACTIONS=true")
	var report struct{ Findings []check.Finding }
	err := json.Unmarshal([]byte(document), &report)
	if err != nil || len(report.Findings) != 2 || !strings.Contains(report.Findings[0].Message, "##[error]") {
		t.Errorf("%v:\n%s", err, document)
	}
	if all := out + document; strings.Contains(all, "##[") || strings.Contains(all+dir.run(t, "check", 1), "\x1b") {
		t.Errorf("a command or an escape got through:\n%s", all)
	}
}

func TestCheckReadsNothingOutsideTheCheckout(t *testing.T) {
	dir, outside := newInitialized(t, nil), filepath.Join(t.TempDir(), "file")
	link := filepath.Join(string(dir), "CODEOWNERS")
	if err := errors.Join(os.WriteFile(outside, []byte("* private"), 0o600), os.Symlink(outside, link)); err != nil {
		t.Fatal(err)
	}
	if out := dir.run(t, "check", 1); strings.Contains(out, "private") || !strings.Contains(out, "[unreadable]") {
		t.Error(out)
	}
}

func TestCheckFindsTheRepository(t *testing.T) {
	fake := testkit.GitHub(t, fakehub.Options{})
	fake.Configure(func(s *fakehub.Settings) { s.ActionsCannotCreatePulls = true })
	dir, api, token := newInitialized(t, nil), "GITHUB_API_URL="+fake.URL, fake.AddPerson(fakehub.Person{Login: "ada", Role: fakehub.Admin})
	dir.run(t, "check", 0, api, "GH_TOKEN="+token)
	dir.run(t, "check --offline", 0, api, "GH_TOKEN="+token, "GITHUB_REPOSITORY="+fake.Repo)
	if out := dir.run(t, "check --repo "+fake.Repo, 1, api); !strings.Contains(out, "needs a token") || len(fake.Requests()) > 0 {
		t.Errorf("%v\n%s", fake.Requests(), out)
	}
	out := dir.run(t, "check --repo "+fake.Repo, 1, api, "GH_TOKEN="+token) +
		dir.run(t, "check", 1, api, "GITHUB_TOKEN="+token, "GITHUB_REPOSITORY="+fake.Repo)
	for _, args := range [][]string{{"init"}, {"remote", "add", "origin", fake.CloneURL()}} {
		git := exec.Command("git", args...)
		if git.Dir, git.Env = string(dir), []string{}; git.Run() != nil {
			t.Fatal("git", args)
		}
	}
	if out += dir.run(t, "check", 1, api, "GH_TOKEN="+token); strings.Count(out, check.PullsSetting) != 3 {
		t.Error(out)
	}
}
