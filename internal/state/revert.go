package state

import (
	"fmt"
	"strconv"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/lazy"
)

// Revert is in the body of the pull request that a sweep opens to undo a merge. It names no issue, since it is no issue's work.
type Revert struct {
	Pull int `json:"pull"`
}

// Broke is in the comment on a merged pull request after which the base's CI failed. It claims the revert for one sweep.
type Broke struct {
	Alone bool  `json:"alone,omitempty"` // no other merge can be the cause
	At    int64 `json:"at"`
	Done  bool  `json:"done,omitempty"`
}

// RevertBranch is GitHub's name for the branch that undoes a pull request, for a sweep and for its Revert button alike.
func RevertBranch(pull github.Pull) string {
	return fmt.Sprint("revert-", pull.Number, "-", pull.Head.Branch)
}

var revertBranch = lazy.Regexp(`^revert-([1-9]\d*)-`)

// RevertedBy is the pull request that this one undoes, or 0.
func RevertedBy(pull github.Pull) (number int) {
	if match := revertBranch().FindStringSubmatch(pull.Head.Branch); match != nil && !pull.Fork {
		number, _ = strconv.Atoi(match[1])
	}
	return number
}
