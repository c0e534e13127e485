package worker

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/project"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/testbed"
)

// With a wrong sum, the CLI would be downloaded on every run.
func TestTheSumsOfEachCLIAreThoseOfItsPinnedPackage(t *testing.T) {
	unpacked := map[string]string{command.Claude: filepath.Dir(testbed.AgentCLI(t)), command.Codex: testbed.CodexPrograms(t)}
	for _, name := range command.Engines() {
		pinned, unknown := packageOf(name)
		err := pinned.Restore(t.TempDir(), func(program string) (*os.File, error) { return os.Open(filepath.Join(unpacked[name], program)) })
		if unknown != nil || err != nil {
			t.Errorf("%s: %v, %v", name, unknown, err)
		}
	}
}

func TestOnlyTheTipOfOneBranchWritesTheCache(t *testing.T) {
	store := t.TempDir()
	git := exec.Command("sh", "-ec", `git init -q --bare; for branch in main release; do
		git -c user.name=a -c user.email=a@localhost commit-tree -m $branch "$(git mktree </dev/null)" | tee refs/heads/$branch; done`)
	git.Dir = store
	listed, err := git.Output()
	if err != nil {
		t.Fatal(err)
	}
	tips := strings.Fields(string(listed))
	writes := func(branch, trusted string) bool {
		return isTipOf(t.Context(), branch, Checkout{Objects: store + "/objects", Commit: tips[0], Trusted: trusted})
	}
	if main, release, unfetched := writes("main", tips[0]), writes("main", tips[1]), writes("trunk", tips[0]); !main || release || unfetched {
		t.Errorf("set-up writes on the branch: %t, on another: %t, where the branch is unknown: %t", main, release, unfetched)
	}
}

func TestToolchainsAreKeptForAWeekAndForOneChannel(t *testing.T) {
	key := func(spec, channel string, days int) string {
		options := Options{Redactor: redact.New(), Env: actions.Env{"CONDA_CHANNEL_ALIAS": channel}}
		monday := time.Date(2026, time.March, 2, 1, 0, 0, 0, time.UTC)
		return toolchainsKey([]project.Tool{{Name: "go", Specs: []string{spec}}}, options, monday.AddDate(0, 0, days))
	}
	usual := key("go=1.25", "https://pond.test", 0)
	if key("go=1.25", "https://olive:another-password@pond.test", 6) != usual {
		t.Error("the key changed within the week")
	}
	for cause, other := range map[string]string{
		"week": key("go=1.25", "https://pond.test", 7), "version": key("go=1.26", "https://pond.test", 0),
		"channel": key("go=1.25", "https://lake.test", 0),
	} {
		if other == usual {
			t.Errorf("another %s has the same key", cause)
		}
	}
}
