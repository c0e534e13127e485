package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// announce makes the labels, the comment and Discord say what was decided. It writes only what differs.
// The hold label goes on first and comes off last, so that it brings the next sweep back if this one dies.
func (s *sweep) announce(ctx context.Context, d decision) error {
	number, isHeld, labelled := d.Pull.Number, d.outcome() == rules.Held, d.Pull.Labels.Has(s.Merge.HoldLabel)
	if d.discord.rejection != "" {
		if err := s.github.RemoveLabel(ctx, number, s.Merge.ReadyLabel); err != nil {
			return err
		}
	}
	if isHeld && !labelled {
		if err := s.github.AddLabels(ctx, number, s.Merge.HoldLabel); err != nil {
			return err
		}
	}
	if err := s.markPlaceInLine(ctx, d); err != nil {
		return err
	}
	if err := s.updateHoldComment(ctx, d, s.chat.announce(ctx, d)); err != nil {
		return err
	}
	s.chat.acknowledge(ctx, d.discord)
	if !isHeld && labelled {
		return s.github.RemoveLabel(ctx, number, s.Merge.HoldLabel)
	}
	return nil
}

// markPlaceInLine keeps the label on a pull request for as long as it waits for its base.
func (s *sweep) markPlaceInLine(ctx context.Context, d decision) error {
	isInLine := d.awaitsTurn || d.outcome() == rules.Held && d.Halt.Pull != 0
	switch labelled := d.Pull.Labels.Has(state.InLineLabel); {
	case isInLine && !labelled:
		return s.github.AddLabels(ctx, d.Pull.Number, state.InLineLabel)
	case !isInLine && labelled:
		return s.github.RemoveLabel(ctx, d.Pull.Number, state.InLineLabel)
	}
	return nil
}

// editOverview spares the second reading where no command can be writing the overview too.
func (s *sweep) editOverview(ctx context.Context, f facts, change func(*state.OverviewComment)) (err error) {
	if o := f.overview; o.Review == nil && len(o.Statuses) == 0 {
		change(&o)
		_, err = o.Write(ctx, s.github, s.Self, f.Pull.Number)
	} else {
		_, err = state.EditOverview(ctx, s.github, s.Self, f.Pull.Number, change)
	}
	return err
}

// deleteExtraOverviews keeps what only they have. Any edit of the overview does that too.
func (s *sweep) deleteExtraOverviews(ctx context.Context, f facts) error {
	if len(f.overview.Extra) == 0 {
		return nil
	}
	return s.editOverview(ctx, f, func(*state.OverviewComment) {})
}

func (s *sweep) updateHoldComment(ctx context.Context, d decision, discord state.HoldDiscord) error {
	text := holdText(d)
	record := d.Hold.State
	if d.outcome() == rules.Held || d.outcome() == rules.Waiting { // Otherwise the record stays, so that being a draft does not renew a label.
		record = state.Hold{
			Head: d.Pull.Head.SHA, ReadyHead: d.ours.ReadyHead, LabelEvent: d.verdict.Standing.Label.ID, LabelHead: d.verdict.Standing.LabelHead,
		}
	}
	record.Digest, record.Cache, record.Discord = digest(text), s.holdCacheOf(d), discord
	record.Refused = d.refused
	record.OwnExit = cmp.Or(d.ownExit, d.Hold.State.OwnExit)
	isNews := d.Hold.ID != 0 && record != d.Hold.State || d.Hold.ID == 0 && (deservesComment(d) || d.merged && d.overview.ID != 0)
	if !isNews {
		return s.deleteExtraOverviews(ctx, d.facts)
	}
	return s.editOverview(ctx, d.facts, func(o *state.OverviewComment) {
		// A command that took the label off has said who is waited for.
		toldByACommand := d.outcome() == rules.Skipped && d.ours.WithdrawnHead != "" && o.Running == "" && o.Hold != nil && o.Hold.Digest == ""
		if o.Hold = &record; !toldByACommand {
			o.Standing = text
		}
	})
}

// deservesComment is false for a mere wait, unless the comment is the only place to record which commit the label counts for.
func deservesComment(d decision) bool {
	if d.outcome() == rules.Waiting {
		return slices.ContainsFunc(d.verdict.Causes, rules.Cause.NeedsPerson) || !d.verdict.Standing.LabelIsOurs || d.Queue.Queued
	}
	return d.outcome() == rules.Held || d.discord.rejection != "" || d.ownExit != ""
}

// These keep a comment readable, and within GitHub's limit, whatever a pull request holds.
const (
	maxItems         = 10
	maxVoidApprovals = 3
)

func holdText(d decision) string {
	commit := markdown.Code(fmt.Sprintf("%.12s", d.Pull.Head.SHA))
	switch d.outcome() {
	case rules.Skipped:
		return "**The merge gates are not judging this pull request.** " + d.verdict.Skip + "."
	case merged:
		return "**Merged.** Commit " + commit + " passed the merge gates." + approvedBy(d.verdict)
	case rules.Held:
		return "**Held.** The merge gates do not let commit " + commit + " through.\n\n" + explanation(d.verdict) + howToApprove(d)
	}
	return "**Waiting.** The merge gates cannot pass commit " + commit + " yet.\n\n" + explanation(d.verdict)
}

// explanation is a table of the gates, and what to do next.
func explanation(v rules.Verdict) string {
	marks := map[rules.Outcome]string{rules.Passed: "✅ ", rules.Waiting: "⏳ ", rules.Held: "🛑 "}
	var rows [][]string
	for _, gate := range rules.Gates() {
		part := v.At(gate)
		causes := slices.Concat(part.Causes, part.Released)
		if len(causes) == 0 && (gate == rules.PullGate || !slices.Contains(v.Asked, gate)) {
			continue
		}
		rows = append(rows, []string{string(gate), marks[part.Outcome()] + part.Word(), sentences(causes) + approvedBy(part)})
	}
	var steps string
	for _, c := range v.Causes {
		if c.Remedy != "" {
			steps += "- " + c.Remedy + "\n"
		}
	}
	if steps != "" {
		steps = "\nWhat to do:\n\n" + steps
	}
	return markdown.Table([]string{"Gate", "Result", "Why"}, rows) + steps
}

// howToApprove also says why the latest attempts to approve do not count.
func howToApprove(d decision) string {
	if d.verdict.Needs() == rules.ByRemedy {
		return ""
	}
	line, review := d.verdict.Needs().Comment(d.Pull.Head.SHA), "An approving review of this commit does the same."
	if d.verdict.Needs() == rules.ByUntestedApproval {
		review = "An approving review of this commit with the line `approve untested` does the same."
	}
	text := "\nIf the change is right as it is, an approver can say so in a new comment:\n\n" + markdown.Block("", line) + "\n\n" + review
	if !d.verdict.ApprovalSuffices() {
		text += " It lifts no hold or wait other than those for cross-repo changes, sensitive paths, tests, content, evidence, " +
			"review threads, forks and a broken base."
	}
	void := where(d.Attempts(), func(a rules.Attempt) bool { return d.WhyVoid(a) != "" && !a.IsShort })
	for _, a := range void[max(0, len(void)-maxVoidApprovals):] {
		text += "\n\nAn approval by " + markdown.Code(a.Author.Login) + " does not count: " + d.WhyVoid(a) + "."
	}
	return text
}

func approvedBy(v rules.Verdict) string {
	if len(v.Released) == 0 {
		return ""
	}
	return " Approved by " + markdown.Code(v.Approval.By) + "."
}

func sentences(causes []rules.Cause) string {
	var all []string
	for _, c := range causes {
		all = append(all, c.Sentence(maxItems, markdown.Code))
	}
	return strings.Join(all, " ")
}
