package gate

import (
	"path"
	"slices"

	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/hub"
)

const approveTheRun = "Approve the run in the Checks tab if one waits there. " +
	"For the future, give the action a personal or an App's token as `github-token`"

// howToStartCI is for the commonest dead end: GitHub starts no CI for what the workflow's own token did.
func howToStartCI(branch hub.BranchRules) string {
	const advice = "CI does not start by itself on a pull request made with the workflow's token. " + approveTheRun
	if len(branch.RequiredChecks) > 0 {
		return advice + ". The base requires checks, and `merge.ci_workflows` cannot satisfy those."
	}
	return advice + ", or list the CI workflows in `merge.ci_workflows`."
}

// ranOnlyByDispatch reports whether a workflow that the action starts has passed in no other way.
func ranOnlyByDispatch(runs []hub.WorkflowRun, dispatched []string) bool {
	return slices.ContainsFunc(runs, func(run hub.WorkflowRun) bool {
		passedOtherwise := slices.ContainsFunc(runs, func(other hub.WorkflowRun) bool {
			return other.Path == run.Path && other.Event != run.Event && other.State == "success"
		})
		return run.Event == "workflow_dispatch" && slices.Contains(dispatched, path.Base(run.Path)) && !passedOtherwise
	})
}

func (p policy) ciOn(base hub.BranchRules) ci.Policy {
	return ci.Policy{
		Required: slices.Concat(p.Merge.RequiredChecks, base.RequiredChecks), Ignored: p.Merge.IgnoredChecks,
		Dispatched: p.Merge.CIWorkflows, RunID: p.runID, WorkflowRef: p.workflowRef,
	}
}

// checksMustPass holds on a failure, and waits until all is finished and something has succeeded.
func checksMustPass(f facts, rules policy) []cause {
	judged := f.ci.Judge(rules.ciOn(f.branch))
	checks, startCI := judged.Checks, howToStartCI(f.branch)
	causes := slices.Concat(
		cause{reason: "Failed", remedy: "Fix the failed checks, or run them again."}.aboutChecks(checks[ci.Failed]),
		cause{waits: true, reason: "Waiting for someone to let it run", remedy: startCI}.aboutChecks(checks[ci.AwaitsApproval]),
		cause{waits: true, release: byTime, reason: "Not finished"}.aboutChecks(checks[ci.Unfinished]),
	)
	absent := cause{waits: true, release: byTime}
	if len(causes) == 0 && !rules.ciIsStarting(f) { // Nothing is under way, so time alone may never bring it.
		absent.release, absent.remedy = byRemedy, startCI
	}
	if len(judged.Missing) > 0 {
		absent.reason = "Required, and not started"
		return append(causes, absent.about(judged.Missing)...)
	}
	absent.reason = "No check has succeeded on this commit (a repository without CI sets `merge.allow_no_checks`)"
	if absent.remedy != "" && f.ci.SharesAWorkflow() {
		absent.remedy += " A job in a workflow that runs this action counts only if `merge.required_checks` names it."
	}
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
