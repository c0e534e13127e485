// Package queue says which commands work on the same branch, and so must run one after another.
package queue

import (
	"cmp"

	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/marker"
)

// Of is the number of the issue behind a task or a pull request that we opened. Anything else has a queue of its own.
func Of(self marker.Self, issue hub.Issue) int {
	pull, _, _ := marker.Read[marker.Pull](self, marker.PullBody, issue.Author, issue.Body)
	task, _, _ := marker.Read[marker.PlanTask](self, marker.Task, issue.Author, issue.Body)
	return cmp.Or(pull.Issue, task.Parent, issue.Number)
}
