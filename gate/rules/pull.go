package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// WhyNotOffered is "" for a pull request that asks to be merged. An entry from a list of pull requests is enough to tell.
func (p Policy) WhyNotOffered(pull github.Pull) string {
	_, _, isRevert := state.RevertMarker.Read(p.Self, pull.Author, pull.Body)
	switch {
	case pull.Merged:
		return "It is merged already"
	case !pull.Open:
		return "It is not open"
	case !pull.Labels.Has(p.Merge.ReadyLabel):
		return "It lacks the label " + markdown.Code(p.Merge.ReadyLabel)
	case isRevert:
		return "It is the sweep's own revert, which only a person merges"
	case pull.Draft:
		return "It is a draft"
	case !p.Bases.Has(pull.Base.Branch):
		return "It goes into " + markdown.Code(pull.Base.Branch) + ", which is neither the default branch nor a configured base"
	}
	return ""
}

// whyNoCandidate also checks who put the ready label on, since triage access is enough to do that.
func (j inquiry) whyNoCandidate() string {
	reason := j.WhyNotOffered(j.Pull)
	switch {
	case reason != "":
		return reason
	case j.Replies.RejectedBy != "":
		return "It was rejected by " + markdown.Code(j.Replies.RejectedBy) + ", which takes the ready label off"
	case !j.standing.LabelTrusted:
		return "The ready label was put by " + markdown.Code(cmp.Or(j.standing.Label.Actor.Login, "someone unknown")) + ", who is no approver"
	}
	return ""
}

func (j inquiry) judgePull() []Cause {
	ciPassed := len(j.checksMustPass()) == 0
	return slices.Concat(
		j.objectionsStand(), unreadRepliesWait(j.Replies),
		j.labelCoversHead(), forksAreHeld(j.Pull), j.githubWouldMerge(ciPassed),
		j.queueMustTakeIt(), j.checksMustReturn(), j.brokenBaseHalts(),
	)
}

// objectionsStand turns what people have said against a merge into causes. A draft, or one without the label, is no candidate at all.
func (j inquiry) objectionsStand() (causes []Cause) {
	var labels, objectors, threads []string
	thread := Cause{
		Release: ByApproval, Kind: OpenThread, Reason: "A review thread is not resolved",
		Remedy: "Resolve the review threads, or approve the commit after reading them.",
	}
	for _, o := range j.standing.Objections {
		switch o.Act {
		case state.GaveCommand:
			causes = append(causes, Cause{
				Waits: true, Release: ByTime, Kind: CommandPending, Reason: j.DescribeCommand(o) + " stands against the merge", Remedy: j.HowToLift(o),
			})
		case state.DroppedIssue:
			causes = append(causes, Cause{
				Kind: IssueDropped, Reason: fmt.Sprintf("Its issue #%d was closed as not planned, or was not found", j.standing.Record.Issue),
				Remedy: "Close this pull request. If the work is still wanted, reopen the issue or merge by hand.",
			})
		case state.PutBlockingLabel:
			labels = append(labels, o.About)
		case state.RequestedChanges:
			objectors = append(objectors, o.By.Login)
		case state.OpenedThread:
			if threads = append(threads, o.About+" ("+o.By.Login+")"); o.At.After(thread.since) {
				thread.since = o.At
			}
		}
	}
	causes = append(causes, Cause{
		Kind: BlockingLabel, Reason: "It has a blocking label", Remedy: "Take the blocking label off when it may be merged.",
	}.about(labels)...)
	causes = append(causes, Cause{
		Kind: ChangesRequested, Reason: "Changes are requested by", Remedy: "Ask whoever requested changes to approve, or dismiss their review.",
	}.about(objectors)...)
	return append(causes, thread.about(threads)...)
}

// DescribeCommand names a command that stands against the merge, as the start of a sentence.
func (p Policy) DescribeCommand(o state.Objection) string {
	spelled := markdown.Code(p.Grammar.Spell(o.Verb))
	if o.By.Login == "" {
		return "A " + spelled + " from *Run workflow*"
	}
	return "A " + spelled + " by " + markdown.Code(o.By.Login)
}

// HowToLift tells people how to end the wait for a command.
func (p Policy) HowToLift(o state.Objection) string {
	relabel := "To have it merged as it is, take " + markdown.Code(p.Merge.ReadyLabel) + " off and put it on again."
	switch {
	case !o.Overdue:
		return relabel
	case o.Answered: // A repeat of a refused command would be refused again.
		return "See the reply to it. " + relabel
	}
	return "Give " + markdown.Code(p.Grammar.Spell(o.Verb)) + " again. " + relabel
}

// unreadRepliesWait delays the merge, because one of the replies may be a rejection.
func unreadRepliesWait(replies DiscordReplies) []Cause {
	return Cause{
		Waits: true, Release: ByTime, Reason: "The replies to its Discord notice cannot be read, and one may be a `reject`",
		Remedy: "If Discord stays out of reach, see the sweep's log for why, or turn Discord off by removing `discord.channelId`.",
	}.when(replies.Unread)
}

// labelCoversHead keeps the ready label from counting for commits that were pushed after it.
func (j inquiry) labelCoversHead() []Cause {
	reason := "The head has moved since the ready label was put"
	if len(j.Updates) > 0 && j.Updates[0].State.LabelEvent == j.standing.Label.ID {
		reason += ", other than by an update that the sweep asked for, that GitHub signed and that left the change the same"
	}
	return Cause{
		Waits: true, Reason: reason,
		Remedy: "Look at the new commits, then take " + markdown.Code(j.Merge.ReadyLabel) + " off and put it on again.",
	}.when(!j.countsForHead(j.standing.LabelHead))
}

// forksAreHeld asks for an approval, because whoever owns the fork can push to it.
func forksAreHeld(pull github.Pull) []Cause {
	return Cause{Release: ByApproval, Reason: "It comes from a fork"}.when(pull.Fork)
}

// githubWouldMerge holds a merge that would fail, that would lose the required signatures,
// or that would succeed only because the token may bypass branch protection.
func (j inquiry) githubWouldMerge(ciPassed bool) []Cause {
	pull, branch := j.Pull, j.Branch
	return slices.Concat(
		Cause{
			Kind: NotMergeable, Reason: "It conflicts with its base", Remedy: "Resolve the conflicts.",
		}.when(pull.Conflicts()),
		Cause{
			Kind: NotMergeable, Reason: "It must be up to date with its base", Remedy: "Update the branch, or set `merge.up_to_date`.",
		}.when(pull.MergeableState == "behind" && !j.Merge.UpToDate && !j.UsesQueue(j.Branch)),
		j.whyBlocked().when(pull.MergeableState == "blocked" && ciPassed && !branch.MergeQueue), // Unfinished CI reads as blocked too.
		Cause{
			Reason: "GitHub cannot sign the commits that it rebases", Remedy: "Set `merge.method` to `squash` or `merge`.",
		}.when((j.Commits.Sign || branch.Signatures) && j.Merge.Method == "rebase" && !branch.MergeQueue),
	)
}

// whyBlocked has to guess, since only an administrator can read which checks classic branch protection requires.
func (j inquiry) whyBlocked() Cause {
	blocked := Cause{
		Kind: NotMergeable, Reason: "Branch protection blocks it", Remedy: "Supply what the merge box asks for, such as a review.",
	}
	if ranOnlyByDispatch(j.CI.Runs, j.Merge.CIWorkflows) {
		blocked.Reason += ". GitHub does not count the jobs that `merge.ci_workflows` starts as required checks"
		blocked.Remedy = ApproveTheRun + ". If the merge box asks for more than a check, supply that too."
	}
	return blocked
}

// UsesQueue reports whether the sweep enqueues where it would otherwise merge. It does not with the workflow's token:
// no checks start for what that token enqueues, which stalls the queue.
func (p Policy) UsesQueue(base github.BranchRules) bool {
	return base.MergeQueue && p.Self != github.WorkflowLogin
}

// queueMustTakeIt lets a pull request into the merge queue once for each ready label.
// Otherwise the sweep would overrule a failure in the queue, or a person who took the pull request out.
func (j inquiry) queueMustTakeIt() []Cause {
	left := j.Queue.Left
	return slices.Concat(
		Cause{
			Kind: QueueRequired, Reason: "Its base requires a merge queue, which the workflow's token would stall",
			Remedy: "Add it to the merge queue by hand. For the future, give the sweep a personal or an App's token as `github-token`.",
		}.when(j.Branch.MergeQueue && !j.UsesQueue(j.Branch)),
		Cause{
			Kind: LeftQueue, Reason: "It was taken out of the merge queue", Items: []string{left.By + ": " + left.Reason},
			Remedy: "See why in the timeline. To have it queued again, take " + markdown.Code(j.Merge.ReadyLabel) + " off and put it on again.",
		}.when(!j.Queue.Queued && left.ID != "" && left.ID != j.Hold.State.OwnExit && !left.At.Before(j.standing.Label.At)),
	)
}
