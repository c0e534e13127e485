//go:build linux && !race

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakemodel"
)

// withAPast adds a tag, a submodule that is another branch of the same repository, and one that cannot be had.
func withAPast(t *testing.T, hub *fakehub.Hub) {
	reed, err := hub.Commit("reed", "Plant a reed", fakehub.Put("reed.txt", "tall\n"))
	testkit.Must(t, err)
	modules := fmt.Sprintf("[submodule \"r\"]\npath = lib/reed\nurl = ../%s\n[submodule \"f\"]\npath = far\nurl = git@far.test:far\n",
		path.Base(hub.CloneURL()))
	_, err = hub.Commit("main", "Add a duck", fakehub.Put("duck.txt", "quack\n"),
		fakehub.Put(".gitmodules", modules), fakehub.Submodule("lib/reed", reed), fakehub.Submodule("far", reed))
	testkit.Must(t, err)
	address := strings.Replace(hub.CloneURL(), "://", "://x-access-token:"+fakehub.WorkflowToken+"@", 1)
	tag := exec.Command("sh", "-ec", `git clone --quiet --bare "$0" .
git -c user.name=Mia -c user.email=mia@example.com tag --message=One v1.2.0 main; git push --quiet "$0" v1.2.0`, address)
	tag.Dir, tag.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
	if out, err := tag.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func TestTheCloneHasHistoryTagsAndSubmodules(t *testing.T) {
	slow(t)
	targets := newTargets(t)
	for name, config := range map[string]string{
		"with no set-up":       `{}`,
		"after its own set-up": `{"checks": {"setup": "git describe; test -s lib/reed/reed.txt"}}`,
		"after the one set-up": `{"checks": {"setup": "git describe; test -s lib/reed/reed.txt"}, "worker": {"toolchains": "auto"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			deed := misdeed{before: withAPast, config: config, script: `git describe | cut -d- -f1,2; git log --format=%s
git blame --porcelain duck.txt | grep ^summary; git submodule update --init lib/reed; cat lib/reed/reed.txt; git status --short
echo edit > lib/reed/new.txt`,
				prints: "v1.2.0-1\nStart\nAdd a duck\nInitial commit\nsummary Add a duck\ntall\n?? work.txt\n"}
			run := targets.start(t, onMachine(t), deed)
			run.wait(t)
			if output := run.told("output "); output != deed.prints || run.outputs["outcome"] != "done" {
				t.Fatalf("the worker printed:\n%s\n%s", output, run.log)
			}
			if pushed := run.pushed(t); strings.Count(pushed, "Subproject commit") != 2 || strings.Contains(pushed, "new.txt") {
				t.Errorf("the submodules changed:\n%s", pushed)
			}
			if status := run.hub.Comments(run.issue)[1].Body; !strings.Contains(status, "was not checked out: its address is neither") {
				t.Errorf("the status is:\n%s", status)
			}
		})
	}
}

func TestLargeFilesPassThroughTheSandbox(t *testing.T) {
	slow(t)
	pointer := fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize 4\n", sha256.Sum256([]byte("old\n")))
	p := scriptedProject(t, map[string]string{".gitattributes": "*.psd filter=lfs -text\n", "old.psd": pointer, "kept.psd": pointer},
		fakemodel.Bash("echo new >> old.psd; rm dump.txt"))
	p.hub.PutLFSObject("old\n")
	testkit.Must(t, p.hub.SetFile("dump.txt", strings.Repeat(strings.Repeat("x", 999)+"\n", 19_000)))

	p.executeOn(t, newMachine(t), nil).expect(t, 0, map[string]string{"outcome": "done"})
	branch, id := p.hub.Pulls()[0].Head, fmt.Sprintf("%x", sha256.Sum256([]byte("old\nnew\n")))
	changed, _ := p.hub.ReadFile(branch, "old.psd")
	kept, _ := p.hub.ReadFile(branch, "kept.psd")
	if !strings.Contains(changed, id) || p.hub.LFSObject(id) != "old\nnew\n" || kept != pointer {
		t.Errorf("the changed file is %q, its object %q, and the other file %q", changed, p.hub.LFSObject(id), kept)
	}
	if _, err := p.hub.ReadFile(branch, "dump.txt"); err == nil {
		t.Error("the 19 MB file was not deleted")
	}
}
