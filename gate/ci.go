package gate

import (
	"slices"

	"github.com/org/autoducks-action/internal/hub"
)

// progress is where a check stands.
type progress int

const (
	unfinished progress = iota
	awaitsApproval
	succeeded
	abstained
	broke
)

// progressOf takes any state that it does not know for unfinished.
func progressOf(state string) progress {
	switch state {
	case "success":
		return succeeded
	case "skipped", "neutral":
		return abstained
	case "failure", "error", "cancelled", "timed_out", "startup_failure":
		return broke
	case "action_required", "waiting":
		return awaitsApproval
	}
	return unfinished
}

// checksMustPass holds on a failure, and waits until all is finished and something has succeeded.
func checksMustPass(ci ciFacts, branch hub.BranchRules, rules policy) []cause {
	required := slices.Concat(rules.Merge.RequiredChecks, branch.RequiredChecks)
	missing := slices.Clone(required)
	names := map[progress][]string{}
	for _, check := range ci.current(rules.own) {
		missing = slices.DeleteFunc(missing, func(name string) bool { return name == check.name })
		if slices.Contains(required, check.name) || !check.isAmong(rules.Merge.IgnoredChecks) {
			names[check.progress] = append(names[check.progress], check.String())
		}
	}
	causes := slices.Concat(
		cause{gate: ciGate, reason: "Failed", remedy: "Fix the failed checks, or run them again."}.about(names[broke]),
		cause{
			gate: ciGate, waits: true, reason: "Waiting for someone to let it run",
			remedy: "Approve the waiting runs in the Checks tab. CI starts by itself only on pull requests " +
				"opened with an App's or a personal token, not with the workflow's own.",
		}.about(names[awaitsApproval]),
		cause{gate: ciGate, waits: true, release: byTime, reason: "Not finished"}.about(names[unfinished]),
		cause{gate: ciGate, waits: true, release: byTime, reason: "Required, and not started"}.about(missing),
	)
	if len(causes) > 0 {
		return causes
	}
	return cause{
		gate: ciGate, waits: true, release: byTime,
		reason: "No check has succeeded on this commit (a repository without CI sets `merge.allow_no_checks`)",
	}.when(len(names[succeeded]) == 0 && !rules.Merge.AllowNoChecks)
}
