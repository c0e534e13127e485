package deliver

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// stillWanted reads the issue and the pull request again, and ends the command if a person has ended either.
func (p *Pull) stillWanted(ctx context.Context) error {
	if p.work.Pull != nil {
		now, err := p.GitHub.Pull(ctx, p.work.Pull.Number)
		switch {
		case err != nil:
			return err
		case now.Merged:
			p.Changes.Withdrawn = 0
			return report.Overtaken("If more must change, open a new issue for it.", "#%d was merged during the run", now.Number)
		case !now.Open:
			p.Changes.Withdrawn = 0
			return report.Overtaken("To go on with it, reopen it and comment {fix}.", "#%d was closed during the run", now.Number)
		}
		p.work.Pull = &now
	}
	if p.issueWasClosed || p.work.Pull != nil && p.work.Pull.Number == p.work.Issue {
		return nil
	}
	on, err := p.GitHub.Issue(ctx, p.work.Issue)
	if err == nil && !on.Open {
		return p.closedMeanwhile()
	}
	return err
}

func (p *Pull) closedMeanwhile() error {
	return report.Overtaken("To go on with it, reopen it and comment {retry} again.", "#%d was closed during the run", p.work.Issue)
}

// peoplesVeto is nil unless a person has said that the ready label must stay off. Their other objections are for the gates.
func (p *Pull) peoplesVeto(ctx context.Context) (*Veto, error) {
	facts, err := p.readFacts(ctx)
	if err != nil {
		return nil, err
	}
	return p.vetoIn(ctx, facts)
}

func (p *Pull) vetoIn(ctx context.Context, facts state.Facts) (*Veto, error) {
	if !facts.Issue.Open && !p.issueWasClosed {
		return nil, p.closedMeanwhile()
	}
	label := markdown.Code(p.ReadyLabel)
	for _, o := range p.standing(facts).Objections {
		switch who := cmp.Or(o.By.Login, "someone"); {
		case o.Act == state.MadeDraft:
			return &Veto{markdown.Code(who) + " made it a draft",
				report.Hint("When it may be merged, mark it ready for review and put " + label + " on it.")}, nil
		case o.Act == state.TookLabelOff:
			return &Veto{markdown.Code(who) + " took the ready label off", report.Hint("When it may be merged, put " + label + " back on it.")}, nil
		case o.Act == state.GaveCommand && o.Corrects && !o.Edited:
			spelled := markdown.Code(p.Grammar.Spell(o.Verb))
			given := &Veto{markdown.Code(who) + " has given " + spelled,
				report.Hint("If " + spelled + " does not run next, give it again. To have this merged as it is, put " + label + " on it.")}
			return given, p.recordWithdrawn(ctx) // That command would have done so, had it come a moment later.
		}
	}
	return nil, nil
}

// recordWithdrawn keeps a later command from taking the commit for one that only lacks its label.
func (p *Pull) recordWithdrawn(ctx context.Context) error {
	return p.edit(ctx, func(record *state.Pull, text string) string {
		record.WithdrawnHead = record.ReadyHead
		return text
	})
}

func (p *Pull) readFacts(ctx context.Context) (state.Facts, error) {
	pull := *p.work.Pull
	f := state.Facts{Pull: pull}
	var reads errgroup.Group
	reads.Go(func() (err error) { f.Comments, err = p.GitHub.Comments(ctx, pull.Number); return err })
	reads.Go(func() (err error) { f.Reviews, err = p.GitHub.Reviews(ctx, pull.Number); return err })
	reads.Go(func() error { return f.ReadIssue(ctx, p.GitHub, p.Self) })
	if pull.ReviewComments > 0 {
		reads.Go(func() error { return f.ReadThreads(ctx, p.GitHub, p.Self) })
	}
	err := reads.Wait()
	if err == nil { // These come last, since no gate would notice that we had put a label back.
		f.Events, err = p.GitHub.Events(ctx, pull.Number)
	}
	if err == nil {
		err = f.Ask(ctx, p.People, p.Rules)
	}
	return f, err
}

// recordOwn notes in our pull request that its next event of this kind will be our own doing.
func (p *Pull) recordOwn(ctx context.Context, kind github.EventKind) error {
	if !p.isOurs() {
		return nil
	}
	events, err := p.GitHub.Events(ctx, p.work.Pull.Number)
	if err != nil {
		return err
	}
	return p.edit(ctx, func(record *state.Pull, text string) string {
		if record.Own == nil { // All that our login has done so far counts as ours.
			record.Own = &state.OwnActs{Unlabel: len(p.EventsOf(events, github.Unlabeled)), Draft: len(p.EventsOf(events, github.Drafted))}
			record.Own.OpenedAsDraft = p.work.Pull.Draft && record.Own.Draft == 0
		}
		// A person may just have done the same, and then the event is theirs.
		switch next := len(p.EventsOf(events, kind)) + 1; {
		case kind == github.Labeled && !p.hasReadyLabel():
			record.Own.Label = next
		case kind == github.Drafted && !p.work.Pull.Draft:
			record.Own.Draft = next
		case kind == github.Unlabeled && p.hasReadyLabel():
			record.Own.Unlabel, record.WithdrawnHead = next, record.ReadyHead
		}
		return text
	})
}

// disownUnlabel takes back the record that the next removal of the label is ours.
func (p *Pull) disownUnlabel(ctx context.Context) error {
	if !p.isOurs() {
		return nil
	}
	return p.edit(ctx, func(record *state.Pull, text string) string {
		if record.Own != nil {
			record.Own.Unlabel = 0
		}
		return text
	})
}
