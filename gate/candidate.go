package gate

import (
	"cmp"
	"slices"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
)

// whyNotOffered is "" for a pull request that asks to be merged. It needs no request.
func whyNotOffered(pull github.Pull, rules policy) string {
	switch {
	case pull.Merged:
		return "It is merged already"
	case !pull.Open:
		return "It is not open"
	case !pull.Labels.Has(rules.Merge.ReadyLabel):
		return "It lacks the label " + markdown.Code(rules.Merge.ReadyLabel)
	case pull.Draft:
		return "It is a draft"
	case !slices.Contains(rules.bases.All(), pull.Base.Branch):
		return "It goes into " + markdown.Code(pull.Base.Branch) + ", which is neither the default branch nor a configured base"
	}
	return ""
}

// whyNoCandidate also asks who put the ready label: triage access is enough to put one.
func whyNoCandidate(f facts, rules policy) string {
	reason := whyNotOffered(f.Pull, rules)
	switch {
	case reason != "":
		return reason
	case f.replies.rejection.ID != "":
		return "It was rejected by " + markdown.Code(discordUser(f.replies.rejection)) + ", which takes the ready label off"
	case !f.standing(rules).LabelTrusted:
		return "The ready label was put by " + markdown.Code(cmp.Or(f.label.Actor.Login, "someone unknown")) + ", who is no approver"
	}
	return ""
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
	}.when(!f.headIs(f.standing(rules).LabelHead))
}
