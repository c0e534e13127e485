package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
)

// lookBack is how many commits before a merge are searched for a check's last result.
const lookBack = 20

// A BaseCommit is one commit of a base's own line.
type BaseCommit struct {
	github.Push
	CI ci.Judgement
}

// A Line gives a base's commits, newest first. They are costly to read, so each is asked for only if the answer depends on it.
type Line []func() BaseCommit

// A Halt says that a base's CI passed, failed at a merge, and has not passed since, or that this is unknown. The zero value is none.
type Halt struct {
	Pull    int
	Alone   bool // no other commit can be the cause
	Running bool // CI may yet show that another is
	URL     string
	Failed  []string
	At      time.Time // no older approval releases it

	Unread    string // why the base could not be read
	Temporary bool
}

// HaltAt is the halt that one commit causes. It follows each check by itself,
// so that a commit which runs only some of them neither hides a failure nor passes for its repair.
func (l Line) HaltAt(at int) (halt Halt) {
	merge, earlier := l[at](), l[at+1:min(at+1+lookBack, len(l))]
	if merge.Pull == 0 || len(earlier) == 0 {
		return Halt{}
	}
	was := map[ci.Progress][]lastResult{}
	for _, check := range merge.CI.Checks[ci.Failed] {
		if check.State != "cancelled" {
			last := earlier.lastResult(check, merge.Pull)
			was[last.progress] = append(was[last.progress], last)
		}
	}
	broken := was[ci.Succeeded]
	if len(was) == 1 && was[ci.Skipped] != nil && earlier[0]().CI.Checks[ci.Succeeded] != nil { // They seldom run, and the base was green.
		broken = was[ci.Skipped]
	}
	for _, last := range broken {
		if slices.ContainsFunc(l[:at], func(later func() BaseCommit) bool { return later().resultOf(last.Check) == ci.Succeeded }) {
			continue
		}
		// A job that sums up the others fails with them, so it shows nothing if one of those was red before.
		doubted := slices.ContainsFunc(was[ci.Failed], func(red lastResult) bool { return sameWorkflow(red.Check, last.Check) })
		halt.Pull, halt.URL, halt.Failed = merge.Pull, merge.URL, append(halt.Failed, last.String())
		halt.Alone, halt.Running = halt.Alone || last.alone && !doubted, halt.Running || last.running
		if failed := merge.FailedAt[github.CheckKey{RunID: last.RunID, Name: last.Name}]; failed.After(halt.At) {
			halt.At = failed
		}
	}
	return halt
}

// lastResult is how a check that fails at a merge did before it.
type lastResult struct {
	ci.Check
	progress       ci.Progress // Skipped if it neither passed nor failed
	alone, running bool        // only the merge came since; it is running on a commit in between
}

func (l Line) lastResult(check ci.Check, pull int) lastResult {
	var others, running bool
	for _, read := range l {
		commit := read()
		result := commit.resultOf(check)
		if result == ci.Succeeded || result == ci.Failed {
			return lastResult{check, result, !others && commit.has(result, check, sameCheck), running}
		}
		others, running = others || commit.Pull != pull, running || result == ci.Unfinished
	}
	return lastResult{check, ci.Skipped, false, running}
}

// resultOf is Skipped for a check that says nothing of the commit. A job that is gone passes if its workflow passed with nothing skipped.
func (c BaseCommit) resultOf(check ci.Check) ci.Progress {
	switch {
	case c.has(ci.Failed, check, func(a, b ci.Check) bool { return sameCheck(a, b) && a.State != "cancelled" }):
		return ci.Failed
	case c.has(ci.Succeeded, check, sameCheck):
		return ci.Succeeded
	case c.has(ci.Unfinished, check, sameWorkflow):
		return ci.Unfinished
	case c.has(ci.Succeeded, check, sameWorkflow) && !c.has(ci.Failed, check, sameWorkflow) && !c.has(ci.Skipped, check, sameWorkflow):
		return ci.Succeeded
	}
	return ci.Skipped
}

func (c BaseCommit) has(progress ci.Progress, check ci.Check, same func(a, b ci.Check) bool) bool {
	return slices.ContainsFunc(c.CI.Checks[progress], func(one ci.Check) bool { return same(one, check) })
}

func sameCheck(a, b ci.Check) bool { return a.String() == b.String() }
func sameWorkflow(a, b ci.Check) bool {
	return cmp.Or(a.Workflow, a.Name) == cmp.Or(b.Workflow, b.Name)
}

// Cause is what a halt means for each pull request into that base.
func (h Halt) Cause(base string) Cause {
	if h.Unread != "" { // A fault that looks temporary may last, so an approval ends the wait too.
		return Cause{
			Waits: h.Temporary, Release: ByApproval, since: h.At, Items: []string{h.Unread},
			Reason: "The sweep cannot tell whether a merge broke " + markdown.Code(base),
			Remedy: "Each sweep tries again. To merge before that works, look at the base's CI and approve this commit.",
		}
	}
	return Cause{
		Release: ByApproval, since: h.At, Items: h.Failed,
		Reason: fmt.Sprintf("CI passed on %s until the sweep merged #%d, and then [failed](%s)", markdown.Code(base), h.Pull, h.URL),
		Remedy: "Repair " + markdown.Code(base) + ", or run its failed checks again. This hold goes once they pass. " +
			"To merge before that, as for a fix, approve this commit after the failure.",
	}
}

func (j inquiry) brokenBaseHalts() []Cause {
	return j.Halt.Cause(j.Pull.Base.Branch).when(j.Halt.Pull != 0 || j.Halt.Unread != "")
}
