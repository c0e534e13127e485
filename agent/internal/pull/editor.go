// Package pull writes to the work's pull request. Only an Editor opens one or puts the ready label.
package pull

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// Editing is what an Editor asks of the repository.
type Editing interface {
	branch.Pulls
	state.Issues
	state.Threads
	OpenPulls(ctx context.Context) ([]github.Pull, error)
	Reviews(ctx context.Context, number int) ([]github.Review, error)
	QueuePlace(ctx context.Context, pull github.Pull) (github.QueuePlace, error)
	Dequeue(ctx context.Context, pull github.Pull) error
	Events(ctx context.Context, number int) ([]github.Event, error)
	RetitlePull(ctx context.Context, number int, title string) error
	CreatePull(ctx context.Context, pull github.NewPull) (github.Pull, error)
	EditPull(ctx context.Context, number int, body string) error
	SetDraft(ctx context.Context, pull github.Pull, draft bool) error
	AddLabels(ctx context.Context, number int, labels ...string) error
	RemovePresentLabel(ctx context.Context, number int, label string) error
}

// Editor opens our pull request, keeps its description, and says whether it is ready.
type Editor struct {
	state.Rules
	GitHub  Editing
	People  state.People
	Command *state.Command // the running one, if a person gave it to change the branch
	Record  *outcome.Record
}

// IsOurs reports whether the work has a pull request that we opened.
func (e Editor) IsOurs(w *branch.Work) bool {
	if w.Pull == nil {
		return false
	}
	_, ours := state.PullOf(e.Self, *w.Pull)
	return ours
}

// IsAPersons reports whether the work has a pull request that we did not open.
func (e Editor) IsAPersons(w *branch.Work) bool { return w.Pull != nil && !e.IsOurs(w) }

// Open opens the work's pull request, unless it has one. It says "Closes" only once the work is finished.
func (e Editor) Open(ctx context.Context, w *branch.Work, title, text string, draft bool) error {
	if w.Pull == nil {
		record := state.Pull{Issue: w.Issue, Own: &state.OwnActs{OpenedAsDraft: draft}, Command: e.Command}
		body := state.PullMarker.Stamp(record, markdown.Paragraphs(fmt.Sprintf("Refs #%d", w.Issue), text))
		wanted := github.NewPull{Title: markdown.Title(title), Body: body, Head: w.Branch, Base: w.Target, Draft: draft}
		pull, err := e.GitHub.CreatePull(ctx, wanted)
		if err != nil && draft && strings.Contains(err.Error(), "Draft pull requests are not supported") {
			wanted.Draft = false // Without the ready label it is as safe.
			pull, err = e.GitHub.CreatePull(ctx, wanted)
		}
		if err != nil {
			if pull, err = e.openedDespite(ctx, w, err); err != nil {
				return err
			}
		}
		w.Pull = &pull
	}
	e.Record.OnBranch(w.Branch)
	e.Record.InPull(w.Pull.Number)
	return nil
}

// openedDespite finds a pull request whose creation lost its reply, or else explains the error.
func (e Editor) openedDespite(ctx context.Context, w *branch.Work, cause error) (github.Pull, error) {
	if strings.Contains(cause.Error(), "not permitted to create") {
		return github.Pull{}, &outcome.Error{
			Cause:  errors.New("this repository does not let workflows open pull requests"),
			Detail: "The work is on " + w.Link() + ".",
			Next: "Turn on *Settings → Actions → General → Allow GitHub Actions to create and approve pull requests*, " +
				"and comment {retry} again. It will use the same branch.",
		}
	}
	pulls, _ := e.GitHub.PullsFrom(ctx, w.Branch) // If this fails too, the first error says more.
	for _, pull := range pulls {
		if _, ours := state.PullOf(e.Self, pull); ours && pull.Open {
			return pull, nil
		}
	}
	return github.Pull{}, cause
}

// Describe changes the description, starting from the text as it is now, which a person may have edited.
func (e Editor) Describe(ctx context.Context, w *branch.Work, edit func(text string) string) error {
	return e.edit(ctx, w, func(_ *state.Pull, text string) string { return edit(text) })
}

func (e Editor) edit(ctx context.Context, w *branch.Work, change func(record *state.Pull, text string) string) error {
	pull, err := e.GitHub.Pull(ctx, w.Pull.Number)
	if err != nil {
		return err
	}
	record, text, ours := state.PullMarker.Read(e.Self, pull.Author, pull.Body)
	if !ours {
		return fmt.Errorf("the body of #%d has lost the marker in its first two lines; restore them from its edit history", pull.Number)
	}
	w.Pull = &pull
	text = change(&record, text)
	body := state.PullMarker.Stamp(record, text)
	if body == pull.Body {
		return nil
	}
	pull.Body = body
	return e.GitHub.EditPull(ctx, pull.Number, body)
}

// Retitle replaces a stand-in title, unless a person has ever set one. The owner of a personal token renames under our login.
func (e Editor) Retitle(ctx context.Context, w *branch.Work, standIn, title string) error {
	if title = markdown.Title(title); title == "" || title == w.Pull.Title || w.Pull.Title != markdown.Title(standIn) {
		return nil
	}
	events, err := e.GitHub.Events(ctx, w.Pull.Number)
	byAPerson := func(rename github.Event) bool { return !rename.Actor.Bot || !rename.Actor.Is(string(e.Self)) }
	if err != nil || slices.ContainsFunc(e.EventsOf(events, github.Renamed), byAPerson) {
		return err
	}
	return e.GitHub.RetitlePull(ctx, w.Pull.Number, title)
}

// FlagOtherRepository puts the label that holds the merge until another repository has changed.
func (e Editor) FlagOtherRepository(ctx context.Context, w *branch.Work) error {
	return e.GitHub.AddLabels(ctx, w.Pull.Number, state.CrossRepoLabel)
}
