//go:build linux

package e2e

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/fakemodel"
)

func TestLargeFilesPassThroughTheSandbox(t *testing.T) {
	pointer := fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize 4\n", sha256.Sum256([]byte("old\n")))
	p := scriptedProject(t, map[string]string{".gitattributes": "*.psd filter=lfs -text\n", "old.psd": pointer, "kept.psd": pointer},
		fakemodel.Bash("echo new >> old.psd; rm dump.txt"))
	p.hub.PutLFSObject("old\n")
	_, err := p.hub.Commit(p.hub.DefaultBranch, "Add a dump", fakehub.Put("dump.txt", strings.Repeat("a line of the dump\n", 1<<20)))
	must(t, err)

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
