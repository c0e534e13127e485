package gate

import (
	"context"
	"path"
	"slices"

	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/workflow"
)

const approveTheRun = "Approve the run in the Checks tab if one waits there. " +
	"For the future, give the action a personal or an App's token as `github-token`"

const pathsStartNoCI = "path filters leave no CI workflow to run for this change"

// howToStartCI is for the commonest dead end: GitHub starts no CI for what the workflow's own token did.
func howToStartCI(branch github.BranchRules) string {
	const advice = "CI does not start by itself on a pull request made with the workflow's token. " + approveTheRun
	if len(branch.RequiredChecks) > 0 {
		return advice + ". The base requires checks, and `merge.ci_workflows` cannot satisfy those."
	}
	return advice + ", or list the CI workflows in `merge.ci_workflows`."
}

// ranOnlyByDispatch reports whether a workflow that the action starts has passed in no other way.
func ranOnlyByDispatch(runs []github.WorkflowRun, dispatched []string) bool {
	return slices.ContainsFunc(runs, func(run github.WorkflowRun) bool {
		passedOtherwise := slices.ContainsFunc(runs, func(other github.WorkflowRun) bool {
			return other.Path == run.Path && other.Event != run.Event && other.State == "success"
		})
		return run.Event == "workflow_dispatch" && slices.Contains(dispatched, path.Base(run.Path)) && !passedOtherwise
	})
}

func (p policy) ciOn(base github.BranchRules) ci.Policy {
	return ci.NewPolicy(p.Merge, p.asker).On(base)
}

func (s *sweep) learnCI(ctx context.Context, f facts) (ci.Facts, error) {
	author := f.Pull.Author.Login
	f.ci.Paths, f.ci.Change = f.files.paths(), workflow.Change{
		DefaultBranch: s.bases.Default, Branch: f.Pull.Head.Branch, Base: f.Pull.Base.Branch, Actor: author, Author: author, Fork: f.Pull.Fork,
	}
	return s.workflows.Learn(ctx, f.ci, s.ciOn(f.branch), s.listed)
}

// checksMustPass holds on a failure, and waits until all is finished and something has succeeded.
// Where CI workflows should run for the change, it must be one of those.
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
	succeeded := len(checks[ci.Succeeded]) > 0
	switch {
	case len(causes) > 0 || rules.Merge.AllowNoChecks:
		return causes
	case len(judged.Due) > 0:
		absent.reason = "None of the CI workflows that should run for this change has passed"
		if absent.remedy != "" {
			absent.remedy += " If one is no CI, list it in `merge.ignored_checks`."
		}
		return absent.about(judged.Due)
	case len(judged.Filtered) > 0 && !succeeded:
		return cause{
			waits: true, reason: "No check has succeeded on this commit, and " + pathsStartNoCI,
			remedy: "Merge it yourself, or have a CI workflow run for these paths. To merge such changes untested, set `merge.allow_no_checks`.",
		}.about(judged.Filtered)
	}
	absent.reason = "No check has succeeded on this commit (a repository without CI sets `merge.allow_no_checks`)"
	if absent.remedy != "" && f.ci.SharesAWorkflow() {
		absent.remedy += " A job in a workflow that runs this action counts only if `merge.required_checks` names it."
	}
	return absent.when(!succeeded)
}

// remarkOnCI says when a pull request has passed on other checks alone, although the repository has CI workflows.
func (p policy) remarkOnCI(d decision) string {
	filtered := d.ci.Judge(p.ciOn(d.branch)).Filtered
	if len(filtered) == 0 || d.outcome() != passed && d.outcome() != merged {
		return ""
	}
	return "Only other checks have passed, since " + cause{reason: pathsStartNoCI, items: filtered}.sentence(maxNoticeItems, markdown.Code)
}

func (c cause) aboutChecks(checks []ci.Check) []cause {
	sources := map[ci.Kind]source{ci.CheckRun: fromChecks, ci.CommitStatus: fromStatuses, ci.WorkflowRun: fromRuns}
	var names []string
	for _, check := range checks {
		names, c.watch = append(names, check.String()), max(c.watch, sources[check.Kind]) // Any will do, if it is the same each time.
	}
	return c.about(names)
}
