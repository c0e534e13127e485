//go:build unix

package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/testkit"
)

func TestInitAndCheckFromASubFolderAsAPlainUser(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the binary")
	}
	binary, top := testkit.Binary(t), testkit.PublicDir(t)
	below := filepath.Join(top, "src")
	if err := errors.Join(os.Mkdir(filepath.Join(top, ".git"), 0o755), os.Mkdir(below, 0o755), os.Chmod(top, 0o777)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []struct {
		args, says string
		exitCode   int
	}{
		{"check", "run `autoducks init`", 1},
		{"init --action nonsense", "owner/repository@ref", 1},
		{"init", "2. Add the repository secret ANTHROPIC_API_KEY", 0},
		{"init", "1. org/autoducks-action@v1 is a placeholder", 0},
		{"check", "the action org/autoducks-action@v1 may not exist", 0},
		{"init --merge", `autoducks.json (added "review": {"withhold_at": "high"})`, 0},
		{"init", "the schedules start 720 jobs a month", 0},
		{"init --per-verb", "kept       .github/workflows/autoducks.yml", 0},
		{"init --matrix", "kept       .github/workflows/autoducks.yml (it differs; --force replaces it)", 0},
		{"init --matrix --force --json", `"outcome": "replaced"`, 0},
		{"check", "Errors: 0. Warnings: 1.\nSettings not checked", 0},
		{"init --app", "2. .github/workflows/autoducks.yml does not follow these options yet", 0},
		{"init --app --force", "replaced   .github/workflows/autoducks-merge.yml", 0},
		{"init --app --merge --force", "https://github.com/settings/apps/new?actions=read&checks=read&contents=write&", 0},
		{"check", "Errors: 0. Warnings: 1.", 0},
		{"init --merge --force", "unchanged  .github/workflows/autoducks-merge.yml", 0}, // It keeps the App.
		{"init", "kept from your workflows: --action=org/autoducks-action@v1 --app --matrix --merge\n", 0},
		{"init --cloud aws", "use bedrock, vertex, foundry or none", 1},
		{"init --cloud Vertex --force", "gh variable set AUTODUCKS_VERTEX_PROJECT", 0},
		{"check", "Errors: 0. Warnings: 1.", 0},
		{"init --force", "unchanged  .github/workflows/autoducks.yml", 0}, // It keeps the cloud.
		{"init --cloud none --force", "Add the repository secret ANTHROPIC_API_KEY", 0},
		{"init --cache --force", "can run code in the jobs that hold your keys", 0},
		{"init --merge=false", "2. .github/workflows/autoducks-merge.yml still runs", 0},
		{"init --merge=false --force", "removed    .github/workflows/autoducks-merge.yml", 0},
		{"init --codex --force", "Nothing in the config chooses Codex", 0},
		{"check", "Errors: 0. Warnings: 1.", 0},
	} {
		command := exec.Command(binary, strings.Fields(want.args)...)
		command.Dir, command.Env = below, []string{}
		if os.Geteuid() == 0 {
			command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 54321, Gid: 54321}}
		}
		if out, err := command.CombinedOutput(); command.ProcessState.ExitCode() != want.exitCode || !strings.Contains(string(out), want.says) {
			t.Fatalf("%+v: %v\n%s", want, err, out)
		}
	}
	if _, err := os.Stat(filepath.Join(top, config.Path)); err != nil {
		t.Error(err)
	}
}

// initWith runs init in a new checkout that has one file.
func initWith(t *testing.T, args, path, content string) string {
	t.Helper()
	top := t.TempDir()
	path = filepath.Join(top, path)
	err := errors.Join(os.Mkdir(filepath.Join(top, ".git"), 0o755), os.MkdirAll(filepath.Dir(path), 0o755),
		os.WriteFile(path, []byte(content), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	return initialized(top).run(t, "init "+args, 0)
}

func TestInitSaysThatItLeavesOutThePolicy(t *testing.T) {
	if out := initWith(t, "", config.Path, `{"extends": "acme/policy"}`); !strings.Contains(out, "without the policy of acme/") {
		t.Error(out)
	}
}

func TestInitShowsTheEditsThatItOverwrites(t *testing.T) {
	usual, err := os.ReadFile("../setup/templates/autoducks.yml")
	if err != nil {
		t.Fatal(err)
	}
	out := initWith(t, "--force", ".github/workflows/autoducks.yml", strings.Replace(string(usual), "ubuntu-latest", "our-runner", 1))
	if !strings.Contains(out, "are gone") || !strings.Contains(out, ": our-runner") {
		t.Error(out)
	}
}

func TestInitNamesASecretThatCIWouldGiveToTheWorkersCode(t *testing.T) {
	const ci = "on: push\npermissions: {contents: read}\njobs:\n  test:\n    steps:\n      - uses: actions/checkout@v6\n" +
		"      - {run: make test, env: {KEY: '${{ secrets.DEPLOY_KEY }}'}}\n"
	out := initWith(t, "--app", ".github/workflows/ci.yml", ci)
	for _, want := range []string{"2. .github/workflows/ci.yml:", "DEPLOY_KEY", "worker.trusted_workflows"} {
		if !strings.Contains(out, want) {
			t.Fatalf("%q is missing:\n%s", want, out)
		}
	}
}
