package project

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/testkit"
)

func open(t *testing.T) (folder *cacheFolder, path string) {
	workspace := t.TempDir()
	folder, err := openCacheFolder("kept", "pond", []string{workspace})
	testkit.Must(t, err)
	t.Cleanup(func() { folder.root.Close() })
	return folder, filepath.Join(workspace, "kept/pond")
}

func saying(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

func read(folder *cacheFolder) (label, content string, err error) {
	entry, err := folder.readEntry("entry", &label)
	if err != nil {
		return "", "", err
	}
	defer entry.Close()
	checked, err := entry.content()
	if err != nil {
		return "", "", err
	}
	text, _ := io.ReadAll(checked) // entry.content must have found any fault.
	return label, string(text), nil
}

func TestAllOfItIsTheRunnersAndClosedToOthers(t *testing.T) {
	testkit.Root(t)
	temp := t.TempDir()
	testkit.Must(t, os.Chown(temp, 1001, 1002))
	folder, err := openCacheFolder(temp+"/a/b/", "pond", []string{t.TempDir(), temp})
	testkit.Must(t, err)
	testkit.Must(t, errors.Join(folder.write("file", saying("quack")), folder.root.Close()))
	seen := 0
	testkit.Must(t, filepath.Walk(temp+"/a", func(path string, info fs.FileInfo, err error) error {
		if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 1001 || owner.Gid != 1002 || info.Mode().Perm()&0o677 != 0o600 {
			t.Errorf("%s is %d:%d's, with %s", path, owner.Uid, owner.Gid, info.Mode())
		}
		seen++
		return err
	}))
	if seen != 4 {
		t.Errorf("%d files and folders, want 4", seen)
	}
}

func TestWhatACheckoutPutThereIsNoCache(t *testing.T) {
	workspace, outside := t.TempDir(), t.TempDir()
	testkit.Must(t, errors.Join(os.Symlink(outside, workspace+"/link"), os.MkdirAll(workspace+"/committed/pond", 0o700),
		os.Chmod(workspace+"/committed/pond", 0o755)))
	for path, want := range map[string]string{
		"link": "escapes", "committed": "did not make it", "~/.cache": "home", outside + "/absent": "no such folder",
		"../" + filepath.Base(outside): "not in the workspace",
	} {
		if _, err := openCacheFolder(path, "pond", []string{workspace}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
	if made, _ := os.ReadDir(outside); len(made) > 0 {
		t.Errorf("made %v outside the workspace", made)
	}

	folder, path := open(t)
	testkit.Must(t, errors.Join(os.WriteFile(path+"/committed", nil, 0o600), os.Chmod(path+"/committed", 0o644),
		syscall.Mkfifo(path+"/pipe", 0o600),
		os.WriteFile(outside+"/secret", []byte("secret"), 0o600), os.Symlink(outside+"/secret", path+"/link")))
	for _, name := range []string{"committed", "pipe", "link"} {
		if _, err := folder.read(name); err == nil {
			t.Errorf("%s was read", name)
		}
		testkit.Must(t, folder.write(name, saying("quack")))
	}
	if secret, _ := os.ReadFile(outside + "/secret"); string(secret) != "secret" {
		t.Error("a write followed the link")
	}
}

func TestWhatAnotherUserPutThereIsNoCache(t *testing.T) {
	testkit.Root(t)
	folder, path := open(t)
	testkit.Must(t, errors.Join(folder.write("file", saying("quack")), os.Chown(path+"/file", 1001, 1001), os.Chown(path, 1001, 1001)))
	_, unread := folder.read("file")
	if _, unopened := openCacheFolder(filepath.Dir(path), "pond", nil); !errors.Is(unread, errNotOurs) || !errors.Is(unopened, errNotOurs) {
		t.Errorf("the file: %v; the folder: %v", unread, unopened)
	}
}

func TestNoDamageToAnEntryGoesUnseen(t *testing.T) {
	folder, path := open(t)
	testkit.Must(t, folder.writeEntry("entry", "label", saying("content")))
	whole, err := os.ReadFile(path + "/entry")
	testkit.Must(t, err)
	for at := range whole {
		flipped := []byte(string(whole))
		flipped[at] ^= 1
		for _, damaged := range [][]byte{whole[:at], flipped} {
			testkit.Must(t, os.WriteFile(path+"/entry", damaged, 0o600))
			if label, content, err := read(folder); err == nil && (label != "label" || content != "content") {
				t.Errorf("damage at %d gave %q and %q", at, label, content)
			}
		}
	}
}

func TestAWriteThatFailsLeavesTheOldFileAndNothingElse(t *testing.T) {
	defer func(usual int64) { maxFileBytes = usual }(maxFileBytes)
	maxFileBytes = 1000
	folder, path := open(t)
	testkit.Must(t, folder.writeEntry("entry", "old", saying("old")))
	longAgo := time.Now().Add(-2 * abandonedAfter)
	testkit.Must(t, errors.Join(os.WriteFile(path+"/killed.part", nil, 0o600), os.Chtimes(path+"/killed.part", longAgo, longAgo)))
	for _, fill := range []func(io.Writer) error{saying(strings.Repeat("x", 1000)), func(io.Writer) error { return syscall.ENOSPC }} {
		failure := folder.writeEntry("entry", "new", fill)
		files, _ := os.ReadDir(path)
		if label, _, err := read(folder); failure == nil || label != "old" || len(files) != 1 {
			t.Errorf("after %v: %q (%v) among %v", failure, label, err, files)
		}
	}
}

func TestRunsAtOnceSeeOnlyWholeEntries(t *testing.T) {
	folder, _ := open(t)
	var runs sync.WaitGroup
	for _, name := range []string{"a", "b", "c"} {
		runs.Go(func() {
			for range 10 {
				unwritten := folder.writeEntry("entry", name, saying(strings.Repeat(name, 2*bufferBytes)))
				if label, content, err := read(folder); unwritten != nil || err != nil || content != strings.Repeat(label, 2*bufferBytes) {
					t.Errorf("%q has %d bytes: %v, %v", label, len(content), unwritten, err)
				}
			}
		})
	}
	runs.Wait()
}
