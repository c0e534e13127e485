package pull

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// StillWanted reads the issue and the pull request again, and ends the command if a person has ended either.
func (e Editor) StillWanted(ctx context.Context, w *branch.Work) error {
	if w.Pull != nil {
		now, err := e.GitHub.Pull(ctx, w.Pull.Number)
		switch {
		case err != nil:
			return err
		case now.Merged:
			e.Record.Withdrew(0)
			return outcome.Overtaken("If more must change, open a new issue for it.", "#%d was merged during the run", now.Number)
		case !now.Open:
			e.Record.Withdrew(0)
			return outcome.Overtaken("To go on with it, reopen it and comment {fix}.", "#%d was closed during the run", now.Number)
		}
		w.Pull = &now
	}
	if w.IssueClosed || w.Pull != nil && w.Pull.Number == w.Issue {
		return nil
	}
	issue, err := e.GitHub.Issue(ctx, w.Issue)
	if err == nil && !issue.Open {
		return issueWasClosed(w)
	}
	return err
}

func issueWasClosed(w *branch.Work) error {
	return outcome.Overtaken("To go on with it, reopen it and comment {retry} again.", "#%d was closed during the run", w.Issue)
}

// A Veto is a person's "not yet". It lasts until a person lifts it.
type Veto struct {
	Act  string // Markdown
	Lift outcome.Hint
}

// vetoOf is nil unless a person has said that the ready label must stay off. Their other objections are for the gates.
func (e Editor) vetoOf(ctx context.Context, w *branch.Work) (*Veto, error) {
	facts, err := e.readPeoplesWord(ctx, *w.Pull)
	if err != nil {
		return nil, err
	} else if !facts.Issue.Open && !w.IssueClosed {
		return nil, issueWasClosed(w)
	}
	label := markdown.Code(e.ReadyLabel)
	for _, o := range e.standing(facts).Objections {
		switch who := cmp.Or(o.By.Login, "someone"); {
		case o.Act == state.MadeDraft:
			return &Veto{markdown.Code(who) + " made it a draft",
				outcome.Hint("When it may be merged, mark it ready for review and put " + label + " on it.")}, nil
		case o.Act == state.TookLabelOff:
			return &Veto{markdown.Code(who) + " took the ready label off", outcome.Hint("When it may be merged, put " + label + " back on it.")}, nil
		case o.Act == state.GaveCommand && o.Corrects && !o.Edited:
			spelled := markdown.Code(e.Grammar.Spell(o.Verb))
			veto := &Veto{markdown.Code(who) + " has given " + spelled,
				outcome.Hint("If " + spelled + " does not run next, give it again. To have this merged as it is, put " + label + " on it.")}
			// That command must find what it would have found had it come a moment later, and taken the label off itself.
			return veto, e.edit(ctx, w, func(record *state.Pull, text string) string {
				record.WithdrawnHead = record.ReadyHead
				return text
			})
		}
	}
	return nil, nil
}

func (e Editor) readPeoplesWord(ctx context.Context, pull github.Pull) (state.Facts, error) {
	f := state.Facts{Pull: pull}
	var reads errgroup.Group
	reads.Go(func() (err error) { f.Comments, err = e.GitHub.Comments(ctx, pull.Number); return err })
	reads.Go(func() (err error) { f.Reviews, err = e.GitHub.Reviews(ctx, pull.Number); return err })
	reads.Go(func() error { return f.ReadIssue(ctx, e.GitHub, e.Self) })
	if pull.ReviewComments > 0 {
		reads.Go(func() error { return f.ReadThreads(ctx, e.GitHub, e.Self) })
	}
	err := reads.Wait()
	if err == nil { // These come last, since no gate would notice that we had put a label back.
		f.Events, err = e.GitHub.Events(ctx, pull.Number)
	}
	if err == nil {
		err = f.Ask(ctx, e.People, e.Rules)
	}
	return f, err
}

// recordOwn notes in our pull request that its next event of this kind will be our own doing.
func (e Editor) recordOwn(ctx context.Context, w *branch.Work, kind github.EventKind) error {
	if !e.IsOurs(w) {
		return nil
	}
	events, err := e.GitHub.Events(ctx, w.Pull.Number)
	if err != nil {
		return err
	}
	return e.edit(ctx, w, func(record *state.Pull, text string) string {
		if record.Own == nil { // All that our login has done so far counts as ours.
			record.Own = &state.OwnActs{Unlabel: len(e.EventsOf(events, github.Unlabeled)), Draft: len(e.EventsOf(events, github.Drafted))}
			record.Own.OpenedAsDraft = w.Pull.Draft && record.Own.Draft == 0
		}
		// A person may just have done the same, and then the event is theirs.
		switch next := len(e.EventsOf(events, kind)) + 1; {
		case kind == github.Labeled && !w.Pull.Labels.Has(e.ReadyLabel):
			record.Own.Label = next
		case kind == github.Drafted && !w.Pull.Draft:
			record.Own.Draft = next
		case kind == github.Unlabeled && w.Pull.Labels.Has(e.ReadyLabel):
			record.Own.Unlabel, record.WithdrawnHead = next, record.ReadyHead
		}
		return text
	})
}

func (e Editor) disownUnlabel(ctx context.Context, w *branch.Work) error {
	if !e.IsOurs(w) {
		return nil
	}
	return e.edit(ctx, w, func(record *state.Pull, text string) string {
		if record.Own != nil {
			record.Own.Unlabel = 0
		}
		return text
	})
}
