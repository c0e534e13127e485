package pull

import (
	"context"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/internal/hub"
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
		return outcome.Overtaken("To go on with it, reopen it and comment {retry} again.", "#%d was closed during the run", w.Issue)
	}
	return err
}

// A Veto is a person's "not yet". It lasts until a person lifts it.
type Veto struct {
	Act  string // Markdown
	Lift outcome.Hint
}

// vetoOf is nil unless a person took the ready label off or made the pull request a draft, and nobody has undone that.
func (e Editor) vetoOf(ctx context.Context, w *branch.Work) (*Veto, error) {
	events, err := e.GitHub.Events(ctx, w.Pull.Number)
	if err != nil {
		return nil, err
	}
	own := e.stateOf(w).Own
	drafts := e.ofKind(events, hub.Drafted)
	undraft := outcome.Hint("When it may be merged, mark it ready for review and put " + markdown.Code(e.ReadyLabel) + " on it.")
	switch {
	case !w.Pull.Draft:
	case e.lastIsAPersons(drafts, own):
		return &Veto{markdown.Code(drafts[len(drafts)-1].Actor.Login) + " made it a draft", undraft}, nil
	case own != nil && !own.OpenedAsDraft && own.Draft == 0: // It was not us, though GitHub lists no event yet.
		return &Veto{"someone made it a draft", undraft}, nil
	}
	if own != nil && own.Unlabel > len(e.ofKind(events, hub.Unlabeled)) { // We found the label on after all that is listed.
		return nil, nil
	}
	changes := e.ofKind(events, hub.Labeled, hub.Unlabeled)
	isOff := len(changes) > 0 && changes[len(changes)-1].Kind == hub.Unlabeled
	if isOff && e.lastIsAPersons(e.ofKind(events, hub.Unlabeled), own) {
		act := markdown.Code(changes[len(changes)-1].Actor.Login) + " took the ready label off"
		return &Veto{act, outcome.Hint("When it may be merged, put " + markdown.Code(e.ReadyLabel) + " back on it.")}, nil
	}
	return nil, nil
}

// lastIsAPersons goes by our record, since our login also acts for the owner of a personal token, and for a rejection on Discord.
func (e Editor) lastIsAPersons(ofOneKind []hub.Event, own *state.OwnActs) bool {
	if len(ofOneKind) == 0 {
		return false
	}
	last := ofOneKind[len(ofOneKind)-1]
	switch {
	case !last.Actor.Is(string(e.Self)):
		return true
	case own == nil:
		return !last.Actor.Bot
	case last.Kind == hub.Drafted:
		return own.Draft != len(ofOneKind)
	}
	return own.Unlabel != len(ofOneKind)
}

// recordOwn notes in our pull request that its next event of this kind will be our own doing.
func (e Editor) recordOwn(ctx context.Context, w *branch.Work, kind hub.EventKind) error {
	if !e.IsOurs(w) {
		return nil
	}
	events, err := e.GitHub.Events(ctx, w.Pull.Number)
	if err != nil {
		return err
	}
	return e.edit(ctx, w, func(record *state.Pull, text string) string {
		if record.Own == nil { // All that our login has done so far counts as ours.
			record.Own = &state.OwnActs{Unlabel: len(e.ofKind(events, hub.Unlabeled)), Draft: len(e.ofKind(events, hub.Drafted))}
			record.Own.OpenedAsDraft = w.Pull.Draft && record.Own.Draft == 0
		}
		// A person may just have done the same, and then the event is theirs.
		switch next := len(e.ofKind(events, kind)) + 1; {
		case kind == hub.Drafted && !w.Pull.Draft:
			record.Own.Draft = next
		case kind == hub.Unlabeled && w.Pull.Labels.Has(e.ReadyLabel):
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

// ofKind leaves out the events of other kinds, and those about other labels than the ready label.
func (e Editor) ofKind(events []hub.Event, kinds ...hub.EventKind) []hub.Event {
	return slices.DeleteFunc(slices.Clone(events), func(event hub.Event) bool {
		return !slices.Contains(kinds, event.Kind) || event.Label != "" && !strings.EqualFold(event.Label, e.ReadyLabel)
	})
}
