package fakehub

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// Borrowed is a real repository's history, up to one commit. The hub reads its objects in place, and has no ref to anything later.
type Borrowed struct {
	GitDir, Commit string
	Tags           map[string]string // ids, by the names of their refs
}

// borrow starts the branch at the borrowed commit.
func (h *Hub) borrow(ref string) error {
	err := writeFile(filepath.Join(h.gitDir, "objects/info/alternates"), []byte(filepath.Join(h.borrowed.GitDir, "objects")+"\n"))
	for tag, id := range h.borrowed.Tags {
		err = errors.Join(err, writeFile(filepath.Join(h.gitDir, tag), []byte(id+"\n")))
	}
	// Git takes a folder for a repository only once it has a ref.
	return errors.Join(err, writeFile(filepath.Join(h.gitDir, ref), []byte(h.borrowed.Commit+"\n")), h.syncRefs(h.Owner))
}

// A lender is one git that reads all the borrowed objects, most of which are packed.
type lender struct {
	git       *exec.Cmd
	questions io.WriteCloser
	answers   *bufio.Reader
}

func (h *Hub) readBorrowed(kind, id string) (string, error) {
	if h.lender == nil {
		git := h.command("cat-file", "--batch=%(objecttype) %(objectsize)")
		questions, noInput := git.StdinPipe()
		answers, noOutput := git.StdoutPipe()
		if err := errors.Join(noInput, noOutput, git.Start()); err != nil {
			return "", err
		}
		h.lender = &lender{git, questions, bufio.NewReader(answers)}
	}
	fmt.Fprintln(h.lender.questions, id)
	header, err := h.lender.answers.ReadString('\n')
	if err != nil {
		return "", err
	}
	var found string
	var size int
	if _, err := fmt.Sscanf(header, "%s %d", &found, &size); err != nil { // It says "missing" in place of a size.
		return "", os.ErrNotExist
	}
	content := make([]byte, size+len("\n"))
	if _, err = io.ReadFull(h.lender.answers, content); err == nil && found != kind {
		err = os.ErrNotExist
	}
	return string(content[:size]), err
}

func (l *lender) close() error {
	if l == nil {
		return nil
	}
	_ = l.questions.Close()
	return l.git.Wait()
}

// borrowLFS takes in an object of Git LFS, if the borrowed repository has fetched it.
func (h *Hub) borrowLFS(id string) {
	if h.borrowed != nil && len(id) == 64 {
		if content, err := os.ReadFile(filepath.Join(h.borrowed.GitDir, "lfs/objects", id[:2], id[2:4], id)); err == nil {
			h.storeLFS(content)
		}
	}
}
