// Package ci judges what CI says of one commit, for the merge gate and for /fix alike. It reads nothing but its arguments.
package ci

import (
	"cmp"
	"slices"

	"github.com/org/autoducks-action/internal/hub"
)

// Facts are all that CI has said of one commit, old and new.
type Facts struct {
	Checks   []hub.CheckRun
	Statuses []hub.CommitStatus
	Runs     []hub.WorkflowRun // without them, the newest check of a name stands for all of that name
}

// Policy says which checks count.
type Policy struct {
	Required    []string // by the config or by the branch's rules; these count even if ignored
	Ignored     []string // jobs, workflows, or "workflow / job"
	Dispatched  []string // the files of the workflows that the action starts itself
	RunID       int64    // the workflow run that is asking
	WorkflowRef string   // its workflow, as owner/name/path@ref
}

// Judgement is where a commit's CI stands.
type Judgement struct {
	Checks  map[Progress][]Check // those that count, by name
	Missing []string             // required, and not started
}

// Judge leaves out what is superseded or ignored, and the workflow that is asking.
func (f Facts) Judge(p Policy) Judgement {
	current := f.withoutWaitingTwins(p.Dispatched).current(p)
	slices.SortFunc(current, func(a, b Check) int {
		return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.JobID, b.JobID))
	})
	judged := Judgement{Checks: map[Progress][]Check{}, Missing: slices.Clone(p.Required)}
	for _, check := range current {
		judged.Missing = slices.DeleteFunc(judged.Missing, func(name string) bool { return name == check.Name })
		if slices.Contains(p.Required, check.Name) || !check.isAmong(p.Ignored) {
			judged.Checks[check.progress()] = append(judged.Checks[check.progress()], check)
		}
	}
	return judged
}

// Failing lists the checks for which the gate would hold the commit. Without the runs it leaves out cancelled jobs,
// since nothing then tells them from those that a newer run replaced.
func (f Facts) Failing(p Policy) []Check {
	return slices.DeleteFunc(f.Judge(p).Checks[Failed], func(c Check) bool { return len(f.Runs) == 0 && c.State == "cancelled" })
}
