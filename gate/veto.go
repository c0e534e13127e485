package gate

import (
	"context"
	"errors"
	"fmt"

	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// objectionsStand turns what people have said against a merge into causes. A draft, or one without the label, is no candidate at all.
func objectionsStand(f facts, rules policy) (causes []cause) {
	now := f.standing(rules)
	var labels, objectors, threads []string
	thread := cause{
		release: byApproval, watch: fromThreads, reason: "A review thread is not resolved",
		remedy: "Resolve the review threads, or approve the commit after reading them.",
	}
	for _, o := range now.Objections {
		switch o.Act {
		case state.GaveCommand:
			causes = append(causes, cause{
				waits: true, release: byTime, dequeues: true, reason: rules.describe(o) + " stands against the merge", remedy: rules.howToLift(o),
			})
		case state.DroppedIssue:
			causes = append(causes, cause{
				watch: fromIssue, reason: fmt.Sprintf("Its issue #%d was closed as not planned, or was not found", now.Record.Issue),
				remedy: "Close this pull request. If the work is still wanted, reopen the issue or merge by hand.",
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
	causes = append(causes, cause{
		watch: fromComments, reason: "It has a blocking label", remedy: "Take the blocking label off when it may be merged.",
	}.about(labels)...)
	causes = append(causes, cause{
		watch: fromReviews, reason: "Changes are requested by", remedy: "Ask whoever requested changes to approve, or dismiss their review.",
	}.about(objectors)...)
	return append(causes, thread.about(threads)...)
}

func (p policy) describe(o state.Objection) string {
	spelled := markdown.Code(p.Grammar.Spell(o.Verb))
	if o.By.Login == "" {
		return "A " + spelled + " from *Run workflow*"
	}
	return "A " + spelled + " by " + markdown.Code(o.By.Login)
}

func (p policy) howToLift(o state.Objection) string {
	relabel := "To have it merged as it is, take " + markdown.Code(p.Merge.ReadyLabel) + " off and put it on again."
	switch {
	case !o.Overdue:
		return relabel
	case o.Answered: // A repeat of a refused command would be refused again.
		return "See the reply to it. " + relabel
	}
	return "Give " + markdown.Code(p.Grammar.Spell(o.Verb)) + " again. " + relabel
}

// tellCommanders mentions, once, whoever gave a command that the sweep waits for and that no job is seeing to.
func (s *sweep) tellCommanders(ctx context.Context, d decision) (failures error) {
	if !d.hadLastLook || d.outcome() != waiting && d.outcome() != held { // A job that it waits behind may show only on the issue.
		return nil
	}
	conversation := &state.Conversation{GitHub: s.github, Self: s.self, Number: d.Pull.Number, Comments: d.Comments}
	for _, o := range d.standing(s.policy).ObjectionsOf(state.GaveCommand) {
		if !o.Overdue {
			continue
		}
		text := "🙋 **This needs a person.** " + s.describe(o) + " was not carried out, so the merge gates leave this pull request alone."
		if o.By.Login != "" && !o.By.Bot {
			text = "@" + o.By.Login + " " + text
		}
		notice := state.Notice{Topic: "command", Since: o.Command}
		_, err := state.NoticeMarker.Once(ctx, conversation, notice, markdown.Paragraphs(text, "**Next:** "+s.howToLift(o)), state.Equal(notice))
		failures = errors.Join(failures, err)
	}
	return failures
}
