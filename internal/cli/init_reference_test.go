package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/cli"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/testkit"
)

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	sh := exec.Command("sh", "-ec", `git() { command git -c user.name=olive -c user.email=olive@example.com "$@"; }; `+script)
	sh.Dir, sh.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := sh.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestInitNamesTheCheckoutThatBuiltIt(t *testing.T) {
	const origin, unpushed = "git remote set-url origin ", "git commit -q --allow-empty -m Mine"
	for name, c := range map[string]struct{ script, below, why string }{
		"a fork":             {},
		"a login":            {script: origin + "https://olive:hunter2@github.com/acme/ducks.git"},
		"a dirty tree":       {script: "echo x >main.go"},
		"a release's tag":    {script: unpushed + "; git tag v1.2.3"},
		"the user's server":  {script: origin + "git@git.example.com:acme/ducks"},
		"another server":     {script: origin + "https://olive:hunter2@lab.example.com/acme/ducks", why: "origin is not on GitHub"},
		"a folder":           {script: origin + "/src/github.com/acme/ducks", why: "origin is not on GitHub"},
		"a file URL":         {script: origin + "file:///acme/ducks", why: "origin is not on GitHub"},
		"an unpushed commit": {script: unpushed, why: "not pushed to acme/ducks"},
		"inside a project":   {script: "mkdir unpacked", below: "unpacked", why: "cannot find a checkout"},
	} {
		t.Run(name, func(t *testing.T) {
			source, project := t.TempDir(), t.TempDir()
			shell(t, project, "git init -q; git remote add origin https://git.example.com/acme/pond")
			commit := shell(t, source, "git init -q; git commit -q --allow-empty -m Start; git remote add origin git@github.com:acme/ducks.git\n"+
				"git update-ref refs/remotes/origin/main HEAD\n"+c.script+"\ngit rev-parse HEAD")
			var out strings.Builder
			process := cli.Process{Args: []string{"init"}, Dir: project, Source: filepath.Join(source, c.below), Stdout: &out, Stderr: &out}
			testkit.Equal(t, "exit code", cli.Main(t.Context(), process), 0)
			all := out.String() + shell(t, project, "cat .github/workflows/* "+config.Path)
			testkit.NeverSays(t, all, "hunter2")
			if c.why != "" {
				testkit.Says(t, all, c.why, "--action", "uses: org/autoducks-action@v1")
				return
			}
			testkit.Says(t, all, "uses: acme/ducks@"+commit, "uses: acme/ducks/authorize@"+commit, "/acme/ducks/"+commit+"/docs/")
			testkit.NeverSays(t, all, "org/autoducks-action")

			initialized(project).run(t, "init --force --action acme/other@v2", 0)
			process.Args = []string{"init", "--force"}
			testkit.Equal(t, "exit code", cli.Main(t.Context(), process), 0)
			testkit.NeverSays(t, shell(t, project, "cat .github/workflows/* "+config.Path), commit)
		})
	}
}
