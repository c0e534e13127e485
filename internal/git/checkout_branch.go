package git

import (
	"cmp"
	"context"
	"os/exec"
	"strings"
)

// DefaultBranch is the origin's. Git knows that only in a clone, so next come the usual names and the current branch.
func (d Checkout) DefaultBranch(ctx context.Context) string {
	git := func(arguments ...string) string {
		out, _ := exec.CommandContext(ctx, "git", append([]string{"-C", string(d)}, arguments...)...).Output() // A failure prints nothing.
		first, _, _ := strings.Cut(string(out), "\n")
		return first
	}
	return cmp.Or(
		git("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/origin/HEAD"),
		git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/main", "refs/heads/master"),
		git("branch", "--show-current"),
	)
}
