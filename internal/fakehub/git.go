package fakehub

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Change is one edit in a commit.
type Change struct {
	path, from, content, mode string
}

const (
	modeFile      = "100644"
	modeLink      = "120000"
	modeSubmodule = "160000"
)

// Put adds or changes a file.
func Put(path, content string) Change { return Change{path: path, content: content, mode: modeFile} }

// Delete removes a file.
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
	out, err := h.git("", "log", "-z", "--format=%H%n%an%n%B", "--end-of-options", ref, "--")
	return each(records(out), func(record string) Commit {
		fields := strings.SplitN(record, "\n", 3)
		return Commit{fields[0], fields[1], strings.TrimSpace(fields[2])}
	}), err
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
	} else {
		content, err := h.git("", "cat-file", "blob", h.resolve(ref)+":"+path)
		if exit := new(exec.ExitError); !errors.As(err, &exit) {
			return content, err
		}
	}
	return "", fmt.Errorf("%s at %s: %w", path, ref, os.ErrNotExist)
}

// command runs git with none of the user's configuration, hooks, templates or identity.
func (h *Hub) command(author, stdin string, args ...string) *exec.Cmd {
	cmd := exec.Command("git", args...)
	date := h.now.Format(time.RFC3339)
	cmd.Dir, cmd.Stdin = h.gitDir, strings.NewReader(stdin)
	cmd.Env = []string{
		"PATH=" + filepath.Dir(cmd.Path) + ":/usr/bin:/bin", "HOME=" + h.gitDir, "GIT_DIR=" + h.gitDir, "LC_ALL=C",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_LITERAL_PATHSPECS=1",
		"GIT_AUTHOR_NAME=" + author, "GIT_AUTHOR_EMAIL=author@example.com", "GIT_AUTHOR_DATE=" + date,
		"GIT_COMMITTER_NAME=GitHub", "GIT_COMMITTER_EMAIL=noreply@example.com", "GIT_COMMITTER_DATE=" + date,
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

func (h *Hub) git(stdin string, args ...string) (string, error) {
	return output(h.command(h.Owner, stdin, args...))
}

const gitConfig = `[core]
	repositoryformatversion = 0
	bare = true
	fsync = none
[uploadpack]
	allowAnySHA1InWant = true
	allowFilter = true
[receive]
	hideRefs = refs/pull
	autogc = false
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
	ref := "refs/heads/" + h.DefaultBranch
	if _, err = h.git("", "init", "--bare", "--template=", "--initial-branch="+h.DefaultBranch); err == nil {
		err = os.WriteFile(filepath.Join(h.gitDir, "config"), []byte(gitConfig), 0o600)
	}
	if err == nil {
		err = h.importCommit(ref, "", "Initial commit", each(sortedKeys(h.seed), func(path string) Change { return Put(path, h.seed[path]) }))
	}
	if err != nil {
		err = errors.Join(err, os.RemoveAll(h.gitDir))
		h.gitDir = ""
	}
	return err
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
	err := h.importCommit(ref, parent, message, changes)
	return h.refs[ref], err
}

func (h *Hub) importCommit(ref, parent, message string, changes []Change) error {
	var script strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	fmt.Fprintf(&script, "commit %s\ncommitter %s <author@example.com> %d +0000\ndata %d\n%s\n",
		ref, h.Owner, h.tick().Unix(), len(message), message)
	if parent != "" {
		fmt.Fprintf(&script, "from %s\n", parent)
	}
	for _, c := range changes {
		switch {
		case c.mode == modeFile || c.mode == modeLink:
			fmt.Fprintf(&script, "M %s inline \"%s\"\ndata %d\n%s\n", c.mode, quote(c.path), len(c.content), c.content)
		case c.mode == modeSubmodule:
			fmt.Fprintf(&script, "M %s %s \"%s\"\n", c.mode, c.content, quote(c.path))
		case c.path == "":
			fmt.Fprintf(&script, "D \"%s\"\n", quote(c.from))
		default:
			fmt.Fprintf(&script, "R \"%s\" \"%s\"\n", quote(c.from), quote(c.path))
		}
	}
	if _, err := h.git(script.String(), "fast-import", "--quiet"); err != nil {
		return err
	}
	return h.syncRefs(h.Owner)
}

func (h *Hub) updateRef(login string, args ...string) error {
	if _, err := h.git("", append([]string{"update-ref"}, args...)...); err != nil {
		return err
	}
	return h.syncRefs(login)
}

// syncRefs rereads git's refs after login changed them, and moves or closes the pull requests that follow them.
func (h *Hub) syncRefs(login string) error {
	out, err := h.git("", "for-each-ref", "--format=%(objectname) %(refname)")
	if err != nil {
		return err
	}
	h.refs, h.branches = map[string]string{}, map[string]string{}
	for line := range strings.Lines(out) {
		sha, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		h.refs[ref] = sha
		if name, isBranch := strings.CutPrefix(ref, "refs/heads/"); isBranch {
			h.branches[name] = sha
		}
	}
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
	_, err := h.git("", "update-ref", ref, head)
	return err
}
