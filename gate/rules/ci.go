package rules

import (
	"path"
	"slices"
	"time"

	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
)

// UpdateDelay is how long GitHub may take to update a branch, and CI to start on the new commit.
const UpdateDelay = 15 * time.Minute

// ApproveTheRun is the advice for CI that the workflow's token cannot start.
const ApproveTheRun = "Approve the run in the Checks tab if one waits there. " +
	"For the future, give the action a personal or an App's token as `github-token`"

const pathsStartNoCI = "path filters leave no CI workflow to run for this change"

// checksMustPass holds on a failure, and waits until all is finished and something has succeeded.
// Where CI workflows should run for the change, it must be one of those.
func (j inquiry) checksMustPass() []Cause {
	judged, startCI := j.checks, howToStartCI(j.Branch)
	causes := slices.Concat(
		Cause{Reason: "Failed", Remedy: "Fix the failed checks, or run them again."}.aboutChecks(judged.Checks[ci.Failed]),
		Cause{Waits: true, Reason: "Waiting for someone to let it run", Remedy: startCI}.aboutChecks(judged.Checks[ci.AwaitsApproval]),
		Cause{Waits: true, Release: ByTime, Reason: "Not finished"}.aboutChecks(judged.Checks[ci.Unfinished]),
	)
	absent := Cause{Waits: true, Release: ByTime}
	if len(causes) == 0 && !j.ciIsStarting() { // No check is running, so waiting may not help.
		absent.Release, absent.Remedy = ByRemedy, startCI
	}
	if len(judged.Missing) > 0 {
		absent.Reason = "Required, and not started"
		return append(causes, absent.about(judged.Missing)...)
	}
	succeeded := len(judged.Checks[ci.Succeeded]) > 0
	switch {
	case len(causes) > 0 || j.Merge.AllowNoChecks:
		return causes
	case len(judged.Due) > 0:
		absent.Reason = "None of the CI workflows that should run for this change has passed"
		if absent.Remedy != "" {
			absent.Remedy += " If one is no CI, list it in `merge.ignored_checks`."
		}
		return absent.about(judged.Due)
	case len(judged.Filtered) > 0 && !succeeded:
		return Cause{
			Waits: true, Reason: "No check has succeeded on this commit, and " + pathsStartNoCI,
			Remedy: "Merge it yourself, or have a CI workflow run for these paths. To merge such changes untested, set `merge.allow_no_checks`.",
		}.about(judged.Filtered)
	}
	absent.Reason = "No check has succeeded on this commit (a repository without CI sets `merge.allow_no_checks`)"
	if absent.Remedy != "" && j.CI.SharesAWorkflow() {
		absent.Remedy += " A job in a workflow that runs this action counts only if `merge.required_checks` names it."
	}
	return absent.when(!succeeded)
}

// checksMustReturn waits, after an update, for the checks that had passed before it. Otherwise the quickest check would pass for all of CI.
// Some checks never run twice, so the wait ends after UpdateDelay, unless it looks as if CI did not start at all.
func (j inquiry) checksMustReturn() []Cause {
	asked := j.Carried.State
	if j.Carried.ID == 0 || asked.LabelEvent != j.standing.Label.ID || !j.UpdatesBranches(j.Branch) {
		return nil
	}
	reported := func(name string) bool {
		for _, checks := range j.checks.Checks {
			if slices.ContainsFunc(checks, func(check ci.Check) bool { return Shorten(check.String()) == name }) {
				return true
			}
		}
		return false
	}
	absent := Cause{Waits: true, Release: ByTime, Reason: "Passed before the update, and not started since"}
	switch {
	case j.ciIsStarting():
	case j.Self == github.WorkflowLogin || len(j.checks.Checks[ci.Succeeded]) == 0:
		absent.Release = ByRemedy
		absent.Remedy = "Start those checks. To merge without them, take the ready label off and put it on again."
	default:
		return nil
	}
	return absent.about(slices.DeleteFunc(slices.Clone(asked.Checks), reported))
}

// UpdatesBranches reports whether the sweep brings branches up to date with that base. A merge queue tests against the tip by itself.
func (p Policy) UpdatesBranches(base github.BranchRules) bool {
	return p.Merge.UpToDate && !base.MergeQueue
}

// CIFollowsUpdate reports whether CI will run after an update without help from a person.
func (p Policy) CIFollowsUpdate(f Facts) bool {
	return p.Self != github.WorkflowLogin || len(p.CIToStart(f)) > 0
}

// ciIsStarting is true just after an update, when it is too early to ask anyone to start CI.
func (j inquiry) ciIsStarting() bool {
	return j.Carried.ID != 0 && j.now.Sub(time.Unix(j.Carried.State.At, 0)) < UpdateDelay && j.CIFollowsUpdate(j.Facts)
}

func (j inquiry) ciIsStalled() bool {
	return len(j.checks.Checks[ci.Unfinished]) == 0 &&
		slices.ContainsFunc(slices.Concat(j.checksMustPass(), j.checksMustReturn()), Cause.NeedsPerson)
}

// CIToStart lists the workflows that the sweep dispatches after an update.
// It is empty where CI starts by itself, and where GitHub would not count a dispatched run.
func (p Policy) CIToStart(f Facts) []string {
	if p.Self != github.WorkflowLogin || f.Pull.Fork || len(f.Branch.RequiredChecks) > 0 {
		return nil
	}
	return p.Merge.CIWorkflows
}

// howToStartCI is for the commonest dead end: GitHub starts no CI for what the workflow's own token did.
func howToStartCI(branch github.BranchRules) string {
	const advice = "CI does not start by itself on a pull request made with the workflow's token. " + ApproveTheRun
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

// CIOn says which checks count for a pull request into that base.
func (p Policy) CIOn(base github.BranchRules) ci.Policy {
	return ci.NewPolicy(p.Merge, p.Asker).On(base)
}

// NoteOnCI is a sentence if a commit has passed on other checks alone, although the repository has CI workflows. Otherwise it is "".
func (v Verdict) NoteOnCI() string {
	if len(v.CI.Filtered) == 0 || v.Outcome() != Passed {
		return ""
	}
	return "Only other checks have passed, since " + Cause{Reason: pathsStartNoCI, Items: v.CI.Filtered}.Sentence(FewItems, markdown.Code)
}

func (c Cause) aboutChecks(checks []ci.Check) []Cause {
	var names []string
	for _, check := range checks {
		names = append(names, check.String())
	}
	return c.about(names)
}
