package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

// Checkout is the top folder of a checkout.
type Checkout string

// At finds the checkout that dir is in. A folder outside any counts as its own.
func At(dir string) Checkout {
	absolute, err := filepath.Abs(dir)
	for above := absolute; err == nil; above = filepath.Dir(above) {
		if _, missing := os.Stat(filepath.Join(above, ".git")); missing == nil {
			return Checkout(above)
		} else if above == filepath.Dir(above) {
			break
		}
	}
	return Checkout(dir)
}

// Read reads a file by its path from the top.
func (d Checkout) Read(path string) ([]byte, error) {
	return os.ReadFile(filepath.Join(string(d), path))
}

// FS is the checkout's files.
func (d Checkout) FS() fs.FS { return os.DirFS(filepath.Clean(string(d))) }

// Open gives access to the checkout's files, and to nothing that a link in it points to outside.
func (d Checkout) Open() (*os.Root, error) { return os.OpenRoot(filepath.Clean(string(d))) }

// DefaultBranch is the origin's default branch. Git knows that only in a clone, so it falls back on main, master and the current branch.
func (d Checkout) DefaultBranch(ctx context.Context) string {
	git := func(arguments ...string) string {
		out, _ := d.output(ctx, arguments...) // A failure prints nothing.
		first, _, _ := strings.Cut(out, "\n")
		return first
	}
	return cmp.Or(
		git("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/origin/HEAD"),
		git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/main", "refs/heads/master"),
		git("branch", "--show-current"),
	)
}

// remoteAddress is a URL or ssh's short form. No part that it captures can hold a login.
var remoteAddress = lazy.Regexp(`^(?:[a-z+]+://(?:[^/]*@)?(\w[\w.-]*)(?::\d+)?/|(?:[^/:]*@)?(\w[\w.-]*):/?)` +
	`(\w[\w-]*/[\w.-]+?)(?:\.git)?/?$`)

// Origin is the host and the owner/name in the origin remote's address. A folder has neither.
func (d Checkout) Origin(ctx context.Context) (host, repository string) {
	address, _ := d.output(ctx, "remote", "get-url", "origin") // A failure prints nothing.
	parts := remoteAddress().FindStringSubmatch(address)
	if parts == nil {
		return "", ""
	}
	return strings.TrimPrefix(strings.ToLower(parts[1]+parts[2]), "ssh."), parts[3]
}

// Published is the revision's commit if one of the origin's branches or a version's tag has it, as of the last fetch. Else it is empty.
func (d Checkout) Published(ctx context.Context, revision string) string {
	commit, _ := d.output(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}") // A failure prints nothing.
	if refs, _ := d.output(ctx, "for-each-ref", "--count=1", "--contains="+commit, "refs/remotes/origin", "refs/tags/v*"); refs == "" {
		return ""
	}
	return commit
}

// Paths lists the files that git tracks or would add. Where git cannot say, it lists all that are there.
func (d Checkout) Paths(ctx context.Context) (paths []string) {
	if listed, err := d.output(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard"); err == nil {
		return strings.FieldsFunc(listed, func(r rune) bool { return r == 0 })
	}
	_ = fs.WalkDir(d.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// Commit is one commit of the checkout's history.
type Commit struct {
	SHA, Author, Subject string
	Parent               string // the first; empty for a root commit, and where a shallow clone ends
}

// Since is what HEAD has changed since it left base.
func (d Checkout) Since(ctx context.Context, base string) (Change, error) {
	head, err := d.head(ctx)
	if err != nil {
		return Change{}, err
	}
	tip, err := d.output(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", base+"^{commit}")
	if err != nil {
		return Change{}, fmt.Errorf("%q is no branch, tag or commit of this clone; name one such as origin/main", base)
	}
	mergeBase, err := d.output(ctx, "merge-base", tip, head)
	if err != nil && d.IsShallow(ctx) {
		return Change{}, fmt.Errorf("this clone is too shallow to show where HEAD left %q; run git fetch --unshallow", base)
	} else if err != nil {
		return Change{}, fmt.Errorf("HEAD and %q have no commit in common", base)
	}
	return d.Between(ctx, mergeBase, head)
}

// Between is the change from one commit to another.
func (d Checkout) Between(ctx context.Context, before, after string) (Change, error) {
	return Between(ctx, d.git, before, after)
}

// History follows first parents from HEAD, so that a merge stands for all that it brought in.
func (d Checkout) History(ctx context.Context) (commits []Commit, err error) {
	head, err := d.head(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := d.output(ctx, "rev-list", "--first-parent", "--format=%H%x00%P%x00%an%x00%s", head, "--")
	for line := range strings.SplitSeq(listed, "\n") {
		if fields := strings.Split(line, "\x00"); len(fields) == 4 {
			parent, _, _ := strings.Cut(fields[1], " ")
			commits = append(commits, Commit{SHA: fields[0], Parent: parent, Author: fields[2], Subject: fields[3]})
		}
	}
	return commits, err
}

// Messages are those of the commit, and then of the latest commits that it merges into its parent.
func (d Checkout) Messages(ctx context.Context, parent, commit string) ([]string, error) {
	listed, err := d.output(ctx, "rev-list", "--topo-order", "-20", "--no-commit-header", "--format=%B%x00", parent+".."+commit, "--")
	return strings.Split(listed, "\x00"), err
}

// Patch is the change from one commit to another, in a form that git can apply.
func (d Checkout) Patch(ctx context.Context, before, after string) ([]byte, error) {
	return Runner(d.git).Output(ctx, "diff-tree", "-r", "--patch", "--binary", "--full-index", before, after, "--")
}

// TagsUpTo gives the id of each tag on the commit or its ancestors, by the name of its ref.
func (d Checkout) TagsUpTo(ctx context.Context, commit string) (map[string]string, error) {
	listed, err := d.output(ctx, "for-each-ref", "--merged="+commit, "--format=%(refname) %(objectname)", "refs/tags")
	tags := map[string]string{}
	for line := range strings.Lines(listed) {
		name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		tags[name] = id
	}
	return tags, err
}

// GitDir is the folder with the objects, which for a worktree lies outside the checkout.
func (d Checkout) GitDir(ctx context.Context) (string, error) {
	return d.output(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
}

// IsPartial reports whether the clone fetches old files only when they are asked for.
func (d Checkout) IsPartial(ctx context.Context) bool {
	filters, _ := d.output(ctx, "config", "--get-regexp", `^remote\..*\.partialclonefilter$`) // With no such key it fails.
	return filters != ""
}

// IsShallow reports whether the clone lacks older commits.
func (d Checkout) IsShallow(ctx context.Context) bool {
	answer, _ := d.output(ctx, "rev-parse", "--is-shallow-repository") // A failure prints nothing.
	return answer == "true"
}

func (d Checkout) head(ctx context.Context) (string, error) {
	if _, err := d.output(ctx, "rev-parse", "--git-dir"); err != nil {
		return "", err
	}
	head, err := d.output(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{commit}")
	if err != nil {
		return "", errors.New("the current branch has no commit yet")
	}
	return head, nil
}

func (d Checkout) output(ctx context.Context, args ...string) (string, error) {
	out, err := Runner(d.git).Output(ctx, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// git runs git in the checkout. It stays offline in a partial clone too, and prints patches in one form whatever the user has set.
// It turns core.fsmonitor off, since a repository's own config could name any program there.
func (d Checkout) git(ctx context.Context, read func(io.Reader) error, args ...string) error {
	settings := []string{"-C", string(d), "-c", "core.fsmonitor=", "-c", "diff.suppressBlankEmpty=false"}
	git := exec.CommandContext(ctx, "git", append(settings, args...)...)
	var complaint bytes.Buffer
	git.Env, git.Stderr = append(os.Environ(), "GIT_LITERAL_PATHSPECS=1", "GIT_NO_LAZY_FETCH=1", "GIT_DIFF_OPTS="), &complaint
	out, err := git.StdoutPipe()
	if err == nil {
		err = git.Start()
	}
	if err != nil {
		return err
	}
	unread := read(out)
	_ = out.Close() // This ends a git that has more to say.
	if err := cmp.Or(unread, git.Wait()); err != nil {
		return fmt.Errorf("git %s: %s", args[0], cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return nil
}
