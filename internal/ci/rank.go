package ci

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/github"
)

// Rank puts first the failures that tell most. Each matrix has its first failure before any has its second, and cancelled jobs
// come last. Of those the longest come first, since one of them may have run out of time.
func Rank(failing []Check) []Check {
	turn, seen := map[Check]int{}, map[Check]int{}
	for _, check := range failing {
		if turn[check] = len(failing); !check.IsCancelled() {
			turn[check] = seen[check.matrix()]
			seen[check.matrix()]++
		}
	}
	return slices.SortedStableFunc(slices.Values(failing), func(a, b Check) int {
		if a.IsCancelled() && b.IsCancelled() {
			return cmp.Compare(b.took, a.took)
		}
		return cmp.Compare(turn[a], turn[b])
	})
}

// matrix is what the jobs of one matrix have in common, if they go by GitHub's names, such as "test (linux, 22)".
func (c Check) matrix() Check {
	name, _, _ := strings.Cut(c.Name, " (")
	return Check{Name: name, RunID: c.RunID}
}

// IsCancelled also holds for a job that ran out of time. Only RanOutOfTime tells the two apart.
func (c Check) IsCancelled() bool { return c.State == "cancelled" }

// RanOutOfTime reads that from a cancelled job's annotations.
func RanOutOfTime(annotations []github.Annotation) bool {
	return slices.ContainsFunc(annotations, func(a github.Annotation) bool {
		return strings.Contains(a.Message, "exceeded the maximum execution time")
	})
}

// FailedFast reports whether the job was cancelled after another of its matrix had failed, so that its log shows nothing.
func (c Check) FailedFast(failing []Check) bool {
	isTheCause := func(other Check) bool { return !other.IsCancelled() && other.matrix() == c.matrix() }
	return c.IsCancelled() && slices.ContainsFunc(failing, isTheCause)
}
