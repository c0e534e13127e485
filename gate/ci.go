package gate

import (
	"slices"

	"github.com/org/autoducks-action/internal/ci"
)

// howToStartCI is for the commonest dead end: GitHub starts no CI for what the workflow's own token did.
const howToStartCI = "CI does not start by itself on a pull request made with the workflow's token. " +
	"Approve the run in the Checks tab if one waits there. For the future, give the action a personal or an App's " +
	"token as `github-token`, or list the CI workflows in `merge.ci_workflows`."

// checksMustPass holds on a failure, and waits until all is finished and something has succeeded.
func checksMustPass(f facts, rules policy) []cause {
	judged := f.ci.Judge(ci.Policy{
		Required: slices.Concat(rules.Merge.RequiredChecks, f.branch.RequiredChecks), Ignored: rules.Merge.IgnoredChecks,
		Dispatched: rules.Merge.CIWorkflows, RunID: rules.runID, WorkflowRef: rules.workflowRef,
	})
	checks := judged.Checks
	causes := slices.Concat(
		cause{reason: "Failed", remedy: "Fix the failed checks, or run them again."}.aboutChecks(checks[ci.Failed]),
		cause{waits: true, reason: "Waiting for someone to let it run", remedy: howToStartCI}.aboutChecks(checks[ci.AwaitsApproval]),
		cause{waits: true, release: byTime, reason: "Not finished"}.aboutChecks(checks[ci.Unfinished]),
	)
	absent := cause{waits: true, release: byTime}
	if len(causes) == 0 { // Nothing is under way, so time alone may never bring it.
		absent.release, absent.remedy = byRemedy, howToStartCI
	}
	if len(judged.Missing) > 0 {
		absent.reason = "Required, and not started"
		return append(causes, absent.about(judged.Missing)...)
	}
	absent.reason = "No check has succeeded on this commit (a repository without CI sets `merge.allow_no_checks`)"
	return append(causes, absent.when(len(causes) == 0 && len(checks[ci.Succeeded]) == 0 && !rules.Merge.AllowNoChecks)...)
}

func (c cause) aboutChecks(checks []ci.Check) []cause {
	sources := map[ci.Kind]source{ci.CheckRun: fromChecks, ci.CommitStatus: fromStatuses, ci.WorkflowRun: fromRuns}
	var names []string
	for _, check := range checks {
		names, c.watch = append(names, check.String()), max(c.watch, sources[check.Kind]) // Any will do, if it is the same each time.
	}
	return c.about(names)
}
