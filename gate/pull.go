package gate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/org/autoducks-action/internal/github"
)

func judgePull(f facts, rules policy) []cause {
	ciPassed := len(checksMustPass(f, rules)) == 0
	return slices.Concat(
		objectionsStand(f, rules), unreadRepliesWait(f.replies),
		labelCoversHead(f, rules), forksAreHeld(f.Pull), githubWouldMerge(f, rules, ciPassed),
		queueMustTakeIt(f, rules), checksMustReturn(f, rules),
	)
}

// forksAreHeld because whoever owns the fork can push to it.
func forksAreHeld(pull github.Pull) []cause {
	return cause{release: byApproval, reason: "It comes from a fork"}.when(pull.Fork)
}

// standingReviews is the last side that each reviewer took. A mere comment changes nobody's side.
func standingReviews(reviews []github.Review) []github.Review {
	last := map[string]github.Review{}
	for _, review := range reviews {
		if review.State == github.Approved || review.State == github.ChangesRequested || review.State == github.Dismissed {
			last[fold(review.Author.Login)] = review
		}
	}
	return slices.SortedFunc(maps.Values(last), func(a, b github.Review) int { return cmp.Compare(a.ID, b.ID) })
}

// githubWouldMerge keeps us from asking for a merge that would fail, or that only
// a token's right to bypass branch protection would let through, or that would lose the signatures asked for.
func githubWouldMerge(f facts, rules policy, ciPassed bool) []cause {
	pull, branch := f.Pull, f.branch
	return slices.Concat(
		cause{
			watch: fromMergeBox, reason: "It conflicts with its base", remedy: "Resolve the conflicts.",
		}.when(pull.Mergeable != nil && !*pull.Mergeable),
		cause{
			watch: fromMergeBox, reason: "It must be up to date with its base", remedy: "Update the branch, or set `merge.up_to_date`.",
		}.when(pull.MergeableState == "behind" && !rules.Merge.UpToDate && !rules.usesQueue(f.branch)),
		whyBlocked(f, rules).when(pull.MergeableState == "blocked" && ciPassed && !branch.MergeQueue), // Unfinished CI reads as blocked too.
		cause{
			reason: "GitHub cannot sign the commits that it rebases", remedy: "Set `merge.method` to `squash` or `merge`.",
		}.when((rules.Commits.Sign || branch.Signatures) && rules.Merge.Method == "rebase" && !branch.MergeQueue),
	)
}

// whyBlocked cannot be sure: only an administrator can read which checks classic branch protection requires.
func whyBlocked(f facts, rules policy) cause {
	blocked := cause{
		watch: fromMergeBox, reason: "Branch protection blocks it", remedy: "Supply what the merge box asks for, such as a review.",
	}
	if ranOnlyByDispatch(f.ci.Runs, rules.Merge.CIWorkflows) {
		blocked.reason += ". GitHub does not count the jobs that `merge.ci_workflows` starts as required checks"
		blocked.remedy = approveTheRun + ". If the merge box asks for more than a check, supply that too."
	}
	return blocked
}
