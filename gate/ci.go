package gate

import "slices"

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

// howToStartCI is for the commonest dead end: GitHub starts no CI for what the workflow's own token did.
const howToStartCI = "CI does not start by itself on a pull request made with the workflow's token. " +
	"Approve the run in the Checks tab if one waits there. For the future, give the action a personal or an App's " +
	"token as `github-token`, or list the CI workflows in `merge.ci_workflows`."

// checksMustPass holds on a failure, and waits until all is finished and something has succeeded.
func checksMustPass(f facts, rules policy) []cause {
	required := slices.Concat(rules.Merge.RequiredChecks, f.branch.RequiredChecks)
	missing := slices.Clone(required)
	checks := map[progress][]check{}
	for _, check := range f.ci.withoutWaitingTwins(rules.Merge.CIWorkflows).current(rules.own) {
		missing = slices.DeleteFunc(missing, func(name string) bool { return name == check.name })
		if slices.Contains(required, check.name) || !check.isAmong(rules.Merge.IgnoredChecks) {
			checks[check.progress] = append(checks[check.progress], check)
		}
	}
	causes := slices.Concat(
		cause{gate: ciGate, reason: "Failed", remedy: "Fix the failed checks, or run them again."}.aboutChecks(checks[broke]),
		cause{gate: ciGate, waits: true, reason: "Waiting for someone to let it run", remedy: howToStartCI}.aboutChecks(checks[awaitsApproval]),
		cause{gate: ciGate, waits: true, release: byTime, reason: "Not finished"}.aboutChecks(checks[unfinished]),
	)
	absent := cause{gate: ciGate, waits: true, release: byTime}
	if len(causes) == 0 { // Nothing is under way, so time alone may never bring it.
		absent.release, absent.remedy = byRemedy, howToStartCI
	}
	if len(missing) > 0 {
		absent.reason = "Required, and not started"
		return append(causes, absent.about(missing)...)
	}
	absent.reason = "No check has succeeded on this commit (a repository without CI sets `merge.allow_no_checks`)"
	return append(causes, absent.when(len(causes) == 0 && len(checks[succeeded]) == 0 && !rules.Merge.AllowNoChecks)...)
}

func (c cause) aboutChecks(checks []check) []cause {
	var names []string
	for _, check := range checks {
		names, c.witness = append(names, check.String()), max(c.witness, check.from) // Any will do, if it is the same each time.
	}
	return c.about(names)
}
