package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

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

// git stays offline in a partial clone too, and prints patches in one form whatever the user has set.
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
