package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/markdown"
)

// A BaseCommit is one commit of a base's own line.
type BaseCommit struct {
	Pull     int // the merged pull request that brought it, or 0
	URL      string
	CI       ci.Judgement
	FailedAt time.Time
}

// A Halt says that a base's CI passed, failed after some merges, and has not passed since. The zero value is none.
type Halt struct {
	Pulls   []int // those merged since the pass, oldest first
	Running bool  // CI may yet show which of them is the cause
	URL     string
	Failed  []string
	At      time.Time
}

// FindHalt goes through a base's commits, oldest first. It follows each workflow by itself,
// so that a commit which starts only some of them neither hides a failure nor passes for its repair.
func FindHalt(line []BaseCommit) (halt Halt) {
	passedAt, red := map[string]int{}, map[string]bool{}
	for i, commit := range line {
		failures := commit.failures()
		if halt.Pulls == nil && i > 0 && len(line[i-1].failures()) == 0 {
			halt, red = haltAt(line[:i+1], passedAt), map[string]bool{}
		}
		for _, name := range commit.passes() {
			passedAt[name] = i
			delete(red, name)
		}
		for _, check := range failures {
			red[workflowOf(check)] = true
			delete(passedAt, workflowOf(check))
		}
		if len(red) == 0 {
			halt = Halt{}
		}
	}
	return halt
}

// haltAt is the halt that the last commit starts, if only merges lie between it and a pass of what fails.
func haltAt(line []BaseCommit, passedAt map[string]int) Halt {
	last, passed := line[len(line)-1], -1
	halt := Halt{URL: last.URL, At: last.FailedAt}
	for _, check := range last.failures() {
		halt.Failed = append(halt.Failed, check.String())
		if at, did := passedAt[workflowOf(check)]; did {
			passed = max(passed, at)
		}
	}
	for _, commit := range line[passed+1:] {
		if passed < 0 || commit.Pull == 0 {
			return Halt{}
		}
		halt.Pulls = slices.Compact(append(halt.Pulls, commit.Pull))
		halt.Running = halt.Running || commit.Pull != last.Pull && len(commit.CI.Checks[ci.Unfinished]) > 0
	}
	return halt
}

// failures leaves out what was cancelled, as a run often is by the next push.
func (c BaseCommit) failures() []ci.Check {
	return where(c.CI.Checks[ci.Failed], func(check ci.Check) bool { return check.State != "cancelled" })
}

func (c BaseCommit) passes() []string {
	passed := map[string]bool{}
	for _, check := range c.CI.Checks[ci.Succeeded] {
		passed[workflowOf(check)] = true
	}
	for _, check := range slices.Concat(c.CI.Checks[ci.Failed], c.CI.Checks[ci.Unfinished]) {
		delete(passed, workflowOf(check))
	}
	return slices.Collect(maps.Keys(passed))
}

func workflowOf(check ci.Check) string { return cmp.Or(check.Workflow, check.Name) }

// Cause is what a halt means for each pull request into that base.
func (h Halt) Cause(base string) Cause {
	var merges []string
	for _, number := range h.Pulls {
		merges = append(merges, fmt.Sprint("#", number))
	}
	return Cause{
		Release: ByApproval, since: h.At, Items: h.Failed,
		Reason: fmt.Sprintf("CI passed on %s until the sweep merged %s, and then [failed](%s)",
			markdown.Code(base), strings.Join(merges, ", "), h.URL),
		Remedy: "Repair " + markdown.Code(base) + ", or run its failed checks again. This hold goes once they pass. " +
			"To merge before that, as for a fix, approve this commit after the failure.",
	}
}

func (j inquiry) brokenBaseHalts() []Cause {
	return j.Halt.Cause(j.Pull.Base.Branch).when(j.Halt.Pulls != nil)
}
