package deliver

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/markdown"
)

const (
	maxPatchInPull = 30_000
	maxListBytes   = 50_000
)

// binaryContent is the part of a patch that no redactor can read.
var binaryContent = lazy.Regexp(`(?ms)^GIT binary patch\n.*?(?:^(diff --git )|\z)`)

// develop gives the developer one try at mending what could not be published.
func (d *delivery) develop(ctx context.Context, session *role.Session, brief prompt.Brief) (role.Attempt, error) {
	made, err := session.Develop(ctx, brief)
	if err != nil || !made.Finished() {
		return made, err
	}
	_, forbidden, err := d.screen(ctx, session, made.Patch)
	if err != nil || len(forbidden.Files())+len(session.Omissions()) == 0 {
		return made, err
	}
	brief = brief.With("The work is in your clone already. In your summary, say only what you changed this time.")
	if len(forbidden.Files()) > 0 {
		brief = role.WithUnpublishable(brief, forbidden.Files())
	}
	return session.Continue(ctx, session.WithOmissions(brief), made.Answer)
}

// screen keeps a patch in the step summary if no tree can be made of it, as on a full disk.
func (d *delivery) screen(ctx context.Context, session *role.Session, patch []byte) (string, store.Forbidden, error) {
	tree, forbidden, err := session.Screen(ctx, patch)
	if err != nil && len(patch) > 0 {
		err = report.WithDetail(err, d.keepDiff(session.Start.Tip, binaryContent().ReplaceAllString(string(patch), "$1")))
	}
	return tree, forbidden, err
}

// publishable is the attempt's tree, less what may never be pushed. The push would refuse the whole tree otherwise.
func (d *delivery) publishable(ctx context.Context, session *role.Session, made *role.Attempt) (string, error) {
	for _, omission := range session.Omissions() {
		d.noteLeftOut(made, omission.Why, d.keepOmission(session.Start.Tip, omission))
	}
	tree, forbidden, err := d.screen(ctx, session, made.Patch)
	if err == nil && len(forbidden.Tokens) > 0 {
		tree, err = d.leaveOut(ctx, tree, made, forbidden.Tokens, "there is a string in the shape of a token in %s")
	}
	if err != nil || len(forbidden.Workflows) == 0 {
		return tree, err
	}
	rest, err := d.leaveOut(ctx, tree, made, forbidden.Workflows, "only a person may change %s")
	if err != nil {
		return "", err
	}
	diff, err := d.diff(ctx, rest, tree)
	made.LeftOut.Patch = markdown.Paragraphs("This edit is for a person to apply:", markdown.Cut(d.showDiff(diff), maxPatchInPull))
	return rest, err
}

// leaveOut takes files out of a tree, and keeps their change in the step summary. why has a %s for their names.
func (d *delivery) leaveOut(ctx context.Context, tree string, made *role.Attempt, files []store.File, why string) (string, error) {
	rest, err := d.Clone.Without(ctx, tree, files)
	if err != nil {
		return "", err
	}
	d.noteLeftOut(made, fmt.Sprintf(why, report.List(store.Paths(files))), report.Of(d.keepPatch(ctx, rest, tree, errLeftOut)).Detail)
	return rest, nil
}

// keepOmission puts its diff in the step summary, or else the names of its files, and says where they are.
func (d *delivery) keepOmission(start string, omission role.Omission) string {
	switch {
	case omission.Diff != "":
		return d.keepDiff(start, omission.Diff)
	case len(omission.Files) < 2:
		return ""
	}
	list := markdown.Cut(markdown.Reveal(d.Redactor.String(strings.Join(omission.Files, "\n"))), maxListBytes)
	d.Record.KeepPatch(markdown.Folded("The files that were left out", markdown.Block("text", list)))
	return fmt.Sprintf("[The run's summary](%s) lists the files.", d.RunURL)
}

// noteLeftOut keeps the attempt from becoming ready. The note reaches the status comment however the command ends.
func (d *delivery) noteLeftOut(made *role.Attempt, why, kept string) {
	if made.LeftOut == nil {
		made.LeftOut = &role.LeftOut{}
	}
	note := strings.TrimSpace("**Left out**, since " + why + ". " + kept)
	made.LeftOut.Why = markdown.Paragraphs(made.LeftOut.Why, note)
	d.Record.Note(note)
	d.pull.leftOut.Store(true)
}

// stillIncomplete keeps a follow-up, which knows nothing of what was left out, from making the rest ready.
func (d *delivery) stillIncomplete() *Veto {
	if !d.pull.record().LeftOut {
		return nil
	}
	return &Veto{"part of an earlier change was left out",
		"If nothing is missing, put the ready label on it yourself. Otherwise push what is, and comment {fix}."}
}

var errLeftOut = errors.New("part of the change could not be published")

func partWasLeftOut(w *branch.Work, left *role.LeftOut) error {
	switch {
	case left == nil:
		return nil
	case !w.Begun():
		return &report.Error{
			Cause: errors.New("none of the change could be published"), Detail: left.Patch,
			Next: "Make the change by hand, or comment {retry} with steering.",
		}
	}
	return &report.Error{
		Cause: errLeftOut, Kind: report.NeedsPerson,
		Detail: markdown.Paragraphs("The rest is on "+w.Link()+", and is not marked ready.", left.Patch),
		Next:   "If the change needs what is missing, push that to the branch yourself. Then {fix} checks and reviews it.",
	}
}
