package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

func (p *Pull) standing(facts state.Facts) state.Standing {
	return state.Of(facts, p.Rules, time.Now())
}

// hasReadyLabel goes by the last reading of the pull request.
func (p *Pull) hasReadyLabel() bool {
	return p.work.Pull != nil && p.work.Pull.Labels.Has(p.ReadyLabel)
}

// isReady reports whether the work was finished and labelled, and has not moved since.
func (p *Pull) isReady() bool {
	return p.work.Pull != nil && p.standing(state.Facts{Pull: *p.work.Pull}).ReadyAt(p.work.Tip)
}

// labelIsOffOnPurpose reports whether the work's tip was reviewed and lacks the label for a reason. If GitHub cannot say, it was.
func (p *Pull) labelIsOffOnPurpose(ctx context.Context) bool {
	if p.work.Pull == nil {
		return false
	}
	facts, err := state.Facts{Pull: *p.work.Pull}, error(nil)
	if p.standing(facts).Record.ReadyHead == p.work.Tip {
		facts.Events, err = p.GitHub.Events(ctx, p.work.Pull.Number)
	}
	return err != nil || p.standing(facts).DecidedAt(p.work.Tip)
}

// awaitsLabel reports whether a run recorded the work's tip as ready, and then failed to put the label.
func (p *Pull) awaitsLabel(ctx context.Context) bool {
	return p.work.Pull != nil && p.standing(state.Facts{Pull: *p.work.Pull}).Record.ReadyHead == p.work.Tip && !p.labelIsOffOnPurpose(ctx)
}

// recordTip records the tip as ready or as withheld. A ready label of ours counts for no other commit.
// Once it is ready, the description makes a merge by hand close the issue.
func (p *Pull) recordTip(ctx context.Context, withheld, onlyOurs bool) error {
	return p.edit(ctx, func(record *state.Pull, text string) string {
		p.addCommand(record)
		if withheld {
			record.WithheldHead = p.work.Tip
			return text
		}
		record.ReadyHead, record.WithheldHead, record.WithdrawnHead, record.OnlyOurs = p.work.Tip, "", "", onlyOurs
		refs, closes := fmt.Sprintf("Refs #%d\n", p.work.Issue), fmt.Sprintf("Closes #%d\n", p.work.Issue)
		if p.issueWasClosed || strings.Contains(text+"\n", closes) {
			return text
		}
		return strings.TrimSpace(strings.Replace(text+"\n", refs, refs+closes, 1))
	})
}

// PutReadyLabel offers the pull request to the merge gates, unless a person has said no. Then it says who did what.
// An error of lastLook, which gets the facts that were read for that, also keeps the label off.
func (p *Pull) PutReadyLabel(ctx context.Context, lastLook func(state.Facts) error) (*Veto, error) {
	if err := p.withdrawReady(ctx); err != nil { // The gates look at who put the label on last.
		return nil, err
	}
	facts, err := p.readFacts(ctx)
	if err != nil {
		return nil, err
	}
	if vetoed, err := p.vetoIn(ctx, facts); vetoed != nil || err != nil {
		return vetoed, err
	}
	if err := lastLook(facts); err != nil {
		return nil, err
	}
	if p.work.Pull.Draft {
		if err := p.GitHub.SetDraft(ctx, *p.work.Pull, false); err != nil {
			return nil, err
		}
	}
	if !p.work.Pull.Author.Bot { // The owner of a personal token labels under our login.
		if err := p.recordOwn(ctx, github.Labeled); err != nil || !p.work.Pull.Open {
			return nil, cmp.Or(err, p.stillWanted(ctx))
		}
	}
	if err := p.GitHub.AddLabels(ctx, p.work.Pull.Number, p.ReadyLabel); err != nil {
		return nil, err
	}
	p.Changes.Withdrawn = 0
	return nil, nil
}

// takeOver comes after the last reason to refuse a command, and before it changes anything.
// The gates hold the merge only until the command is recorded, so the label must come off first.
func (p *Pull) takeOver(ctx context.Context) error {
	if p.work.Pull != nil {
		if err := p.withdraw(ctx); err != nil {
			return err
		}
	}
	return p.recordCommand(ctx)
}

// TakeOver records a command that ended before it had the work. Only one that corrects the work takes the label off.
func (e Editor) TakeOver(ctx context.Context, on github.Issue, before report.Changes, corrects bool) (report.Changes, error) {
	if corrects {
		return e.forEachPull(ctx, on, before, (*Pull).takeOver)
	}
	return e.forEachPull(ctx, on, before, (*Pull).recordCommand)
}

func (p *Pull) recordCommand(ctx context.Context) (err error) {
	if p.Command != nil && p.isOurs() {
		err = p.edit(ctx, func(record *state.Pull, text string) string {
			p.addCommand(record)
			return text
		})
	}
	if err == nil {
		p.Changes.TookOver = true
	}
	return err
}

// addCommand makes the running command the one that the gates and follow-ups go by, unless a later one is on record.
func (p *Pull) addCommand(record *state.Pull) {
	if p.Command != nil && (record.Command == nil || p.Command.After(*record.Command)) {
		record.Command, record.LeftOut = p.Command, false
	}
}

// StopMerge keeps the issue's pull request from being merged. A re-run of a stop leaves alone what a later command has made ready.
func (e Editor) StopMerge(ctx context.Context, on github.Issue, before report.Changes, stop state.Command) (report.Changes, error) {
	return e.forEachPull(ctx, on, before, func(p *Pull, ctx context.Context) error {
		if last := p.record().Command; last != nil && last.After(stop) {
			return nil
		}
		return p.withdraw(ctx)
	})
}

// forEachPull acts on the open pull request that a command is on, or on ours for its issue.
func (e Editor) forEachPull(
	ctx context.Context, on github.Issue, changes report.Changes, act func(*Pull, context.Context) error,
) (_ report.Changes, err error) {
	pulls := make([]github.Pull, 1)
	if on.IsPull {
		pulls[0], err = e.GitHub.Pull(ctx, on.Number)
	} else {
		pulls, err = e.GitHub.OpenPulls(ctx)
	}
	for _, pull := range pulls {
		if record, _ := state.PullOf(e.Self, pull); pull.Open && !pull.Fork && (on.IsPull || record.Issue == on.Number) {
			p := &Pull{Editor: e, Changes: changes, work: branch.Work{Pull: &pull}}
			err = errors.Join(err, act(p, ctx))
			changes = p.Changes
		}
	}
	return changes, err
}

// withdraw also sees to the merge queue, which does not look at labels.
func (p *Pull) withdraw(ctx context.Context) error {
	unlabelled := p.withdrawReady(ctx)
	place, err := p.GitHub.QueuePlace(ctx, *p.work.Pull)
	if place.Queued {
		err = p.GitHub.Dequeue(ctx, *p.work.Pull)
	}
	if err != nil && (place.Queued || p.work.Pull.Labels.Has(state.QueuedLabel)) {
		p.Record.Note(fmt.Sprintf("**The merge queue may still merge #%d.** Take it out yourself: %s", p.work.Pull.Number,
			markdown.Line(err.Error())))
	}
	return unlabelled
}

// withdrawReady takes the label off, so that it never covers a commit that is being corrected, or a worker's next.
func (p *Pull) withdrawReady(ctx context.Context) error {
	if !p.hasReadyLabel() {
		return nil
	}
	unrecorded := p.recordOwn(ctx, github.Unlabeled)
	err := p.GitHub.RemovePresentLabel(ctx, p.work.Pull.Number, p.ReadyLabel)
	if err != nil && !github.IsNotFound(err) {
		return errors.Join(err, unrecorded)
	}
	p.work.Pull.Labels = p.work.Pull.Labels.Without(p.ReadyLabel)
	if err != nil && !p.work.Pull.Author.Bot { // Someone was quicker. With a personal token, only our record tells their event from ours.
		return p.disownUnlabel(ctx)
	}
	p.Changes.Withdrawn = p.work.Pull.Number
	return unrecorded
}

// makeDraft turns our pull request into a draft.
func (p *Pull) makeDraft(ctx context.Context) error {
	if p.work.Pull.Draft {
		return nil
	}
	if err := p.recordOwn(ctx, github.Drafted); err != nil || p.work.Pull.Draft {
		return err
	}
	p.work.Pull.Draft = true
	return p.GitHub.SetDraft(ctx, *p.work.Pull, true)
}
