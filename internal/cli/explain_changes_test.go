package cli_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func scripted(t *testing.T, script string) initialized {
	t.Helper()
	shell := exec.Command("bash", "-ec", `git config --global user.name A; git config --global user.email a@example.com
		mkdir clone; cd clone; git init -q -b main; commit() { git add -A; git commit -qm "$1"; }
		`+script)
	shell.Dir = t.TempDir()
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + shell.Dir}
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return initialized(shell.Dir + "/clone")
}

func saysAll(t *testing.T, output string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), want) {
			t.Errorf("%q is missing from:\n%s", want, output)
		}
	}
}

const history = `
	printf 'module pond\n\nrequire example.com/reeds v1.0.0\n' > go.mod; seq 50 > old.txt; echo a > kind; commit Begin
	git switch -qc work
	mkdir $'odd\n"é*'; echo 'test:' > $'odd\n"é*/Makefile'; git mv old.txt ':new name.txt'; ln -sf /etc/hosts kind; commit 'Odd names'
	echo 'require example.com/lilies v1.0.0' >> go.mod; commit 'Add lilies'
	git switch -q main; mkdir auth; echo a > auth/notes.md; commit 'Elsewhere'
	git switch -q work
`

func TestExplainDiff(t *testing.T) {
	t.Parallel()
	clone := scripted(t, history+"git tag unrelated $(git commit-tree -m Root HEAD^{tree})")
	saysAll(t, clone.run(t, "explain --diff main", 16), "pass Sensitive paths", "go.mod:4", `odd\n\"é*/Makefile`, "kind", "4 files")
	saysAll(t, clone.run(t, "explain --diff main --json", 16), `"rule": "dependencies"`, `"rule": "opaque"`)
	saysAll(t, clone.run(t, "explain --diff work", 0), "changes nothing")
	saysAll(t, clone.run(t, "explain --diff unrelated", 1), "no commit in common")
	for _, base := range []string{"mian", "--all", "", "HEAD:go.mod"} {
		saysAll(t, clone.run(t, "explain --diff="+base, 1), "is no branch, tag or commit")
	}
	saysAll(t, scripted(t, "").run(t, "explain --diff main", 1), "no commit yet")
	saysAll(t, initialized(t.TempDir()).run(t, "explain --history 5", 1), "git rev-parse")
}

func TestExplainDiffKnowsTheScriptsOfTheBasesWorkflows(t *testing.T) {
	t.Parallel()
	clone := scripted(t, `mkdir -p .github/workflows
		echo '{on: release, jobs: {a: {steps: [{run: sh all.sh; python other.py}]}}}' > .github/workflows/release.yml
		echo '{on: push, jobs: {a: {steps: [{run: python all.py}]}}}' > .github/workflows/ci.yml; commit Begin
		git switch -qc work; for name in all.sh all.py other.sh other.py; do echo a > $name; done; commit All`)
	said := clone.run(t, "explain --diff main", 16)
	saysAll(t, said, "all.sh: is a script that .github/workflows/release.yml runs", "all.py: is a script")
	if strings.Contains(said, "other.") {
		t.Error(said)
	}
}

func TestExplainHistory(t *testing.T) {
	t.Parallel()
	clone := scripted(t, history+`git switch -q main; git merge -q work -m 'The merge'
		echo a > Dockerfile; GIT_AUTHOR_NAME='bumper[bot]' commit Bump; mkdir .github; echo a > .github/ci.yml; commit CI
		git commit -q --allow-empty -m Nothing
		mkdir .autoducks; echo '{"merge": {"content_rules": {"build": false}}}' > .autoducks/autoducks.json`)
	saysAll(t, clone.run(t, "explain --history 9", 0), "The merge", "first commit", "Left out: 3 commits", "2 of 2 commits",
		"dependencies 1 50.0%")
	var played struct {
		Judged int
		ByRule map[string]int `json:"by_rule"`
	}
	err := json.Unmarshal([]byte(clone.run(t, "explain --history 1 --json", 0)), &played)
	if err != nil || played.Judged != 1 || played.ByRule["dependencies"] != 1 || played.ByRule["build"] != 0 {
		t.Errorf("%v: %+v", err, played)
	}
	saysAll(t, clone.run(t, "explain --history 0", 1), "a number of commits")
}

func TestExplainInAShallowClone(t *testing.T) {
	t.Parallel()
	clone := scripted(t, history+`cd ..; mv clone full; git clone -q --depth 1 --no-single-branch "file://$PWD/full" clone`)
	saysAll(t, clone.run(t, "explain --diff origin/main", 1), "too shallow")
	saysAll(t, clone.run(t, "explain --history 5", 0), "shallow clone ends here", "0 of 0 commits")
}

func TestExplainDiffKnowsOfImportedInstructions(t *testing.T) {
	t.Parallel()
	clone := scripted(t, `echo 'See @style.md' > AGENTS.md; echo a > style.md; echo a > other.md; commit Begin
		git switch -qc other; echo b > other.md; commit Other; git switch -qc work; echo b > style.md; commit Style`)
	saysAll(t, clone.run(t, "explain --diff main", 0), "no ready label, since the instructions for workers import style.md.")
}
