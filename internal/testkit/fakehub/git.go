package fakehub

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Change is one edit in a commit.
type Change struct {
	path, from, content, mode string
}

// Put adds or changes a file.
func Put(path, content string) Change { return Change{path: path, content: content, mode: modeFile} }

// Delete removes one file.
func Delete(path string) Change { return Change{from: path} }

// Rename moves a file.
func Rename(from, to string) Change { return Change{from: from, path: to} }

// Link makes path a symbolic link.
func Link(path, target string) Change { return Change{path: path, content: target, mode: modeLink} }

// Submodule points path at a commit of another repository.
func Submodule(path, sha string) Change { return Change{path: path, content: sha, mode: modeSubmodule} }

// Commit is an entry of the log.
type Commit struct{ SHA, Author, Message string }

// CloneURL is the repository's git address.
func (h *Hub) CloneURL() string { return h.webURL(".git") }

// Commit commits to a branch, which starts from the default branch if it is new, and returns the commit's id.
func (h *Hub) Commit(branch, message string, changes ...Change) (string, error) {
	defer h.lock()()
	return h.commitTo("refs/heads/"+branch, h.DefaultBranch, message, changes)
}

// SetFile writes a file on the default branch. Unlike Commit it does not start git.
func (h *Hub) SetFile(path, content string) error {
	defer h.lock()()
	if h.gitDir == "" {
		h.seed[path], h.branches[h.DefaultBranch] = content, h.madeUpSHA()
		return nil
	}
	_, err := h.commitTo("refs/heads/"+h.DefaultBranch, h.DefaultBranch, "Update "+path, []Change{Put(path, content)})
	return err
}

// ReadFile returns a file at a branch or commit. The error for a missing one is os.ErrNotExist.
func (h *Hub) ReadFile(ref, path string) (string, error) {
	defer h.lock()()
	return h.readFile(ref, path)
}

// Log returns the history of a branch or commit, newest first.
func (h *Hub) Log(ref string) ([]Commit, error) {
	defer h.lock()()
	if err := h.startGit(); err != nil {
		return nil, err
	}
	out, err := h.git("log", "-z", "--format=%H%n%an%n%B", "--end-of-options", ref, "--")
	return each(records(out), func(record string) Commit {
		fields := strings.SplitN(record, "\n", 3)
		return Commit{fields[0], fields[1], strings.TrimSpace(fields[2])}
	}), err
}

// Patch is the change from one commit to another, in a form that git can apply.
func (h *Hub) Patch(from, to string) (string, error) {
	defer h.lock()()
	return h.git("diff-tree", "-r", "--patch", "--binary", "--full-index", from, to, "--")
}

func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

func (h *Hub) madeUpSHA() string {
	return fmt.Sprintf("%.20x", sha256.Sum256(fmt.Append(nil, h.nextID())))
}

func (h *Hub) readFile(ref, path string) (string, error) {
	if h.gitDir == "" {
		if content, found := h.seed[path]; found && h.resolve(ref) == h.branches[h.DefaultBranch] {
			return content, nil
		}
	} else if entry := h.entryAt(ref, path); entry.id != "" {
		return h.readObject("blob", entry.id)
	}
	return "", fmt.Errorf("%s at %s: %w", path, ref, os.ErrNotExist)
}

// entryAt is empty if there is no such file or commit.
func (h *Hub) entryAt(ref, path string) treeEntry {
	files, _ := h.filesAt(cmp.Or(h.refs[ref], h.resolve(ref)))
	return files[path]
}

// command runs git with none of the user's configuration, hooks, templates or identity.
func (h *Hub) command(args ...string) *exec.Cmd {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = h.gitDir, []string{
		"PATH=" + filepath.Dir(cmd.Path) + ":/usr/bin:/bin", "HOME=" + h.gitDir, "GIT_DIR=" + h.gitDir, "LC_ALL=C",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_LITERAL_PATHSPECS=1",
	}
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("the fake GitHub ran %s: %w: %s", strings.Join(cmd.Args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), err
}

// git asks git a question, and remembers the answer until a ref changes.
func (h *Hub) git(args ...string) (string, error) {
	question := strings.Join(args, "\x00")
	if answer, known := h.answers[question]; known {
		return answer, nil
	}
	answer, err := output(h.command(args...))
	if err == nil {
		h.answers[question] = answer
	}
	return answer, err
}

const gitConfig = `[core]
	repositoryformatversion = 0
	bare = true
	fsync = none
	alternateRefsCommand = true
[uploadpack]
	allowAnySHA1InWant = true
	allowFilter = true
[receive]
	hideRefs = refs/pull
	autogc = false
	unpackLimit = 2000000000
[pack]
	threads = 1
`

func (h *Hub) startGit() (err error) {
	select {
	case <-h.closed:
		return errors.New("the fake GitHub is closed")
	default:
	}
	if h.gitDir != "" {
		return nil
	}
	if h.gitDir, err = os.MkdirTemp("", "fakehub-"); err != nil {
		return err
	}
	h.listings, h.answers = map[string]map[string]treeEntry{}, map[string]string{}
	ref := "refs/heads/" + h.DefaultBranch
	err = errors.Join(
		writeFile(filepath.Join(h.gitDir, "config"), []byte(gitConfig)),
		writeFile(filepath.Join(h.gitDir, "HEAD"), []byte("ref: "+ref+"\n")),
		h.startBranch(ref))
	if err != nil {
		err = errors.Join(err, os.RemoveAll(h.gitDir))
		h.gitDir = ""
	}
	return err
}

func (h *Hub) startBranch(ref string) error {
	if h.borrowed != nil {
		return h.borrow(ref)
	}
	return h.commitOn(ref, "", "Initial commit", each(sortedKeys(h.seed), func(path string) Change { return Put(path, h.seed[path]) }))
}

// commitTo commits on ref, which starts from the branch base if it is new.
func (h *Hub) commitTo(ref, base, message string, changes []Change) (string, error) {
	if err := h.startGit(); err != nil {
		return "", err
	}
	parent := h.refs[ref]
	if parent == "" {
		if parent = h.branches[base]; parent == "" {
			return "", fmt.Errorf("the fake GitHub has no branch %s", base)
		}
	}
	err := h.commitOn(ref, parent, message, changes)
	return h.refs[ref], err
}

func (h *Hub) commitOn(ref, parent, message string, changes []Change) error {
	tree, err := h.changedTree(parent, changes)
	if err != nil {
		return err
	}
	h.tick()
	owner := h.Owner + " <author@example.com>"
	commit, err := h.writeCommit(tree, strings.Fields(parent), owner, owner, "", message)
	if err != nil {
		return err
	}
	return h.updateRef(h.Owner, ref, commit)
}

// updateRef moves a ref as login. An empty commit deletes it.
func (h *Hub) updateRef(login, ref, commit string) error {
	if err := h.writeRef(ref, commit); err != nil {
		return err
	}
	return h.syncRefs(login)
}

func (h *Hub) writeRef(ref, commit string) error {
	if !fs.ValidPath(ref) {
		return fmt.Errorf("%q is not a valid ref", ref)
	}
	clear(h.answers)
	file := filepath.Join(h.gitDir, ref)
	if commit == "" {
		return os.Remove(file)
	}
	if _, _, err := h.readCommit(commit); err != nil {
		return fmt.Errorf("the fake GitHub cannot move %s to %s: %w", ref, commit, err)
	}
	_ = os.Remove(file) // It may be an empty folder that a deleted branch left.
	return writeFile(file, []byte(commit+"\n"))
}

// syncRefs rereads git's refs after login changed them, and moves or closes the pull requests that follow them.
func (h *Hub) syncRefs(login string) error {
	clear(h.answers)
	h.refs, h.branches = map[string]string{}, map[string]string{}
	dir := os.DirFS(h.gitDir)
	err := fs.WalkDir(dir, "refs", func(ref string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(dir, ref)
		h.refs[ref] = strings.TrimSpace(string(content))
		if name, isBranch := strings.CutPrefix(ref, "refs/heads/"); isBranch {
			h.branches[name] = h.refs[ref]
		}
		return err
	})
	for _, i := range h.issues {
		if i.pull != nil && !i.pull.synthetic && i.State == "open" {
			err = errors.Join(err, h.followHead(i, login))
		}
	}
	return err
}

func pullRef(number int) string { return fmt.Sprintf("refs/pull/%d/head", number) }

func (h *Hub) followHead(i *issue, login string) error {
	p, ref := i.pull, pullRef(i.Number)
	head := h.branches[p.Head]
	if p.Fork != "" {
		head = h.refs[ref]
	}
	if head == "" || h.branches[p.Base] == "" {
		h.setState(i, login, "closed", "")
		return nil
	}
	p.baseSHA = h.branches[p.Base]
	if head != p.HeadSHA {
		h.leaveQueue(i, QueueBot, "head_changed")
		p.HeadSHA, i.UpdatedAt = head, h.tick()
	}
	if h.refs[ref] == head {
		return nil
	}
	h.refs[ref] = head
	return h.writeRef(ref, head)
}

// Empty deletes the default branch, which leaves a new repository without a commit.
func (h *Hub) Empty() error {
	defer h.lock()()
	if err := h.startGit(); err != nil {
		return err
	}
	return h.updateRef(h.Owner, "refs/heads/"+h.DefaultBranch, "")
}
