package gate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// runDelay is how long after a push GitHub may take to create its workflow runs.
const runDelay = 2 * time.Minute

// whyNotOffered is "" for a pull request that asks to be merged. It needs no request.
func whyNotOffered(pull hub.Pull, rules policy) string {
	switch {
	case pull.Merged:
		return "It is merged already"
	case !pull.Open:
		return "It is not open"
	case !pull.Labels.Has(rules.Merge.ReadyLabel):
		return "It lacks the label " + markdown.Code(rules.Merge.ReadyLabel)
	case pull.Draft:
		return "It is a draft"
	case !slices.Contains(rules.bases, pull.Base.Branch):
		return "It goes into " + markdown.Code(pull.Base.Branch) + ", which is neither the default branch nor a configured base"
	}
	return ""
}

// whyNoCandidate also asks who put the ready label: triage access is enough to put one.
func whyNoCandidate(f facts, rules policy) string {
	reason := whyNotOffered(f.pull, rules)
	switch {
	case reason != "":
		return reason
	case f.replies.rejection.ID != "":
		return "It was rejected by " + markdown.Code(discordUser(f.replies.rejection)) + ", which takes the ready label off"
	case !f.labelTrusted:
		return "The ready label was put by " + markdown.Code(cmp.Or(f.label.Actor.Login, "someone unknown")) + ", who is no approver"
	}
	return ""
}

// newestLabel is the event that last put the label on, or the zero event.
func newestLabel(events []hub.Event, label string) hub.Event {
	for _, event := range slices.Backward(events) {
		if event.Kind == hub.Labeled && strings.EqualFold(event.Label, label) {
			return event
		}
	}
	return hub.Event{}
}

// labelCoversHead keeps a label from vouching for commits that came after it.
func labelCoversHead(f facts, rules policy) []cause {
	reason := "The head has moved since the ready label was put"
	if len(f.updates) > 0 && f.updates[0].State.LabelEvent == f.label.ID {
		reason += ", other than by an update that the sweep asked for, that GitHub signed and that left the change the same"
	}
	return cause{
		waits: true, reason: reason,
		remedy: "Look at the new commits, then take " + markdown.Code(rules.Merge.ReadyLabel) + " off and put it on again.",
	}.when(!f.headIs(labelledHead(f, rules.self)))
}

// labelledHead is the commit that the ready label counts for, or "" for an unknown earlier one.
// GitHub does not say, so it comes from the action's record or from the first sweep to see the label.
func labelledHead(f facts, self state.Self) string {
	updated := first(f.updates, func(u recordedUpdate) bool { return u.State.LabelEvent == f.label.ID })
	switch {
	case f.notice.ID != 0 && f.notice.State.LabelEvent == f.label.ID:
		return f.notice.State.LabelHead
	case updated.ID != 0:
		return updated.State.From
	case labelIsTheActions(f, self):
		return f.ours.ReadyHead
	case pushedAfterLabel(f):
		return ""
	}
	return f.pull.Head.SHA
}

// labelIsTheActions tells the action from the person whose token it uses. The label is the person's
// when a sweep saw this unrecorded head under an earlier label, and the action has recorded no other head since.
func labelIsTheActions(f facts, self state.Self) bool {
	seen, head := f.notice.State, f.pull.Head.SHA
	byHand := !f.label.Actor.Bot && head != f.ours.ReadyHead && seen.Head == head && seen.ReadyHead == f.ours.ReadyHead
	return f.ours.ReadyHead != "" && f.label.Actor.Is(string(self)) && !byHand
}

// pushedAfterLabel goes by GitHub's clock. A commit's own dates are whatever its author says.
func pushedAfterLabel(f facts) bool {
	forced := slices.ContainsFunc(f.events, func(event hub.Event) bool {
		return event.Kind == hub.ForcePushed && event.At.After(f.label.At)
	})
	pushes := where(f.ci.Runs, func(run hub.WorkflowRun) bool { return oneOf("push pull_request", run.Event) })
	inTime := func(run hub.WorkflowRun) bool { return !run.CreatedAt.After(f.label.At.Add(runDelay)) }
	return forced || len(pushes) > 0 && !slices.ContainsFunc(pushes, inTime)
}
