package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// Editor is how one command may change pull requests.
type Editor struct {
	state.Rules
	GitHub  GitHub
	People  state.People
	Command *state.Command // the running one, if a person gave it to change the branch
	Record  *report.Record
}

// A Pull opens and edits the pull request of one piece of work, and adds what it does to its Changes.
type Pull struct {
	Editor
	Changes report.Changes
	work    branch.Work
	// issueWasClosed says that the issue was closed before the command, which was given on its pull request.
	issueWasClosed bool
	wasReady       bool            // the ready label counted for the tip when a command that may mend the title began
	evidence       *state.Evidence // the latest that this command has made; every edit stores it
	leftOut        atomic.Bool     // some of this command's work could not be published; every edit stores it
}

// On returns a Pull for a copy of the work, which starts from the changes that the command has made before.
func (e Editor) On(w branch.Work, before report.Changes) *Pull {
	if w.Pull != nil {
		before.Pull, w.Pull = w.Pull.Number, new(*w.Pull)
	}
	return &Pull{Editor: e, Changes: before, work: w}
}

// isOurs reports whether the work has a pull request that we opened.
func (p *Pull) isOurs() bool {
	if p.work.Pull == nil {
		return false
	}
	_, ours := state.PullOf(p.Self, *p.work.Pull)
	return ours
}

// record is what our pull request said when it was last read.
func (p *Pull) record() (record state.Pull) {
	if p.work.Pull != nil {
		record, _ = state.PullOf(p.Self, *p.work.Pull)
	}
	return record
}

// create opens the pull request. Its body says "Closes" only once the work is finished.
func (p *Pull) create(ctx context.Context, title, text string, draft bool) error {
	record := state.Pull{Issue: p.work.Issue, Own: &state.OwnActs{OpenedAsDraft: draft}, Command: p.Command, LeftOut: p.leftOut.Load()}
	body := state.PullMarker.Stamp(record, markdown.Paragraphs(fmt.Sprintf("Refs #%d", p.work.Issue), text))
	wanted := github.NewPull{Title: markdown.Title(title), Body: body, Head: p.work.Branch, Base: p.work.Target, Draft: draft}
	pull, err := p.GitHub.CreatePull(ctx, wanted)
	if err != nil && draft && strings.Contains(err.Error(), "Draft pull requests are not supported") {
		wanted.Draft = false // Without the ready label it is as safe.
		pull, err = p.GitHub.CreatePull(ctx, wanted)
	}
	if err != nil {
		pull, err = p.openedDespite(ctx, err)
	}
	if err == nil {
		p.work.Pull = &pull
	}
	return err
}

// openedDespite finds a pull request whose creation lost its reply, or else explains the error.
func (p *Pull) openedDespite(ctx context.Context, cause error) (github.Pull, error) {
	if strings.Contains(cause.Error(), "not permitted to create") {
		return github.Pull{}, &report.Error{
			Cause:  errors.New("this repository does not let workflows open pull requests"),
			Detail: "The work is on " + p.work.Link() + ".",
			Next: "Turn on *Settings → Actions → General → Allow GitHub Actions to create and approve pull requests*, " +
				"and comment {retry} again. It will use the same branch.",
		}
	}
	pulls, _ := p.GitHub.PullsFrom(ctx, p.work.Branch) // If this fails too, the first error says more.
	for _, pull := range pulls {
		if _, ours := state.PullOf(p.Self, pull); ours && pull.Open {
			return pull, nil
		}
	}
	return github.Pull{}, cause
}

// edit changes the record and the description, starting from the body as it is now, which a person may have edited.
func (p *Pull) edit(ctx context.Context, change func(record *state.Pull, text string) string) error {
	pull, err := p.GitHub.Pull(ctx, p.work.Pull.Number)
	if err != nil {
		return err
	}
	record, text, ours := state.PullMarker.Read(p.Self, pull.Author, pull.Body)
	if !ours {
		return fmt.Errorf("the body of #%d has lost the marker in its first two lines; restore them from its edit history", pull.Number)
	}
	p.work.Pull = &pull
	record.Evidence = cmp.Or(p.evidence, record.Evidence)
	text = change(&record, text)
	record.LeftOut = record.LeftOut || p.leftOut.Load()
	body := state.PullMarker.Stamp(record, text)
	if body == pull.Body {
		return nil
	}
	pull.Body = body
	return p.GitHub.EditPull(ctx, pull.Number, body)
}

// retitle replaces the issue's title where that stands in for the pull request's own, unless anyone has ever renamed it.
// standIn is the title of what the command was given on, which may be the pull request itself.
func (p *Pull) retitle(ctx context.Context, standIn, title string) error {
	if title = markdown.Title(title); title == "" || title == p.work.Pull.Title || p.work.Pull.Title != markdown.Title(standIn) {
		return nil
	}
	issue, err := p.GitHub.Issue(ctx, p.work.Issue)
	if err != nil || p.work.Pull.Title != markdown.Title(issue.Title) {
		return err
	}
	events, err := p.GitHub.Events(ctx, p.work.Pull.Number)
	if err != nil || len(p.EventsOf(events, github.Renamed)) > 0 {
		return err
	}
	return p.GitHub.RetitlePull(ctx, p.work.Pull.Number, title)
}

// titleIsAPersons reports whether a person has ever set the title. The owner of a personal token renames under our login.
func (p *Pull) titleIsAPersons(ctx context.Context) (bool, error) {
	events, err := p.GitHub.Events(ctx, p.work.Pull.Number)
	byAPerson := func(rename github.Event) bool { return !rename.Actor.Bot || !rename.Actor.Is(string(p.Self)) }
	return !p.isOurs() || slices.ContainsFunc(p.EventsOf(events, github.Renamed), byAPerson), err
}
