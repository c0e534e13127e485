package deliver

import (
	"context"
	"errors"
	"fmt"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/markdown"
)

const maxPatchInPull = 30_000

// develop gives the developer one try at mending what could not be published.
func (d *delivery) develop(ctx context.Context, session *role.Session, brief prompt.Brief) (role.Attempt, error) {
	made, err := session.Develop(ctx, brief)
	if err != nil || !made.Finished() {
		return made, err
	}
	_, forbidden, err := session.Screen(ctx, made.Patch)
	if err != nil || len(forbidden.Files()) == 0 {
		return made, err
	}
	brief = brief.With("The work is in your clone already. In your summary, say only what you changed this time.")
	return session.Continue(ctx, role.WithUnpublishable(brief, forbidden.Files()), made.Answer)
}

// publishable is the attempt's tree, less what may never be pushed. The push would refuse the whole tree otherwise.
func (d *delivery) publishable(ctx context.Context, session *role.Session, made *role.Attempt) (string, error) {
	tree, forbidden, err := session.Screen(ctx, made.Patch)
	if err == nil && len(forbidden.Tokens) > 0 {
		tree, err = d.leaveOut(ctx, tree, made, forbidden.Tokens, "there is a string in the shape of a token in %s")
	}
	if err != nil || len(forbidden.Workflows) == 0 {
		return tree, err
	}
	rest, err := d.leaveOut(ctx, tree, made, forbidden.Workflows, "only a person may change %s")
	if err == nil {
		made.LeftOut.Patch, err = d.showPatch(ctx, rest, tree)
		made.LeftOut.Patch = markdown.Paragraphs("This edit is for a person to apply:", markdown.Cut(made.LeftOut.Patch, maxPatchInPull))
	}
	return rest, err
}

// leaveOut takes files out of a tree, and keeps their change in the step summary. why has a %s for their names.
func (d *delivery) leaveOut(ctx context.Context, tree string, made *role.Attempt, files []store.File, why string) (string, error) {
	rest, err := d.Clone.Without(ctx, tree, files)
	if err != nil {
		return "", err
	}
	if made.LeftOut == nil {
		made.LeftOut = &role.LeftOut{}
	}
	why = fmt.Sprintf(why, report.List(store.Paths(files)))
	kept := report.Of(d.keepPatch(ctx, rest, tree, errLeftOut)).Detail
	made.LeftOut.Why = markdown.Paragraphs(made.LeftOut.Why, "Left out, since "+why+". "+kept)
	return rest, nil
}

var errLeftOut = errors.New("part of the change could not be published")

func partWasLeftOut(w *branch.Work, left *role.LeftOut) error {
	switch {
	case left == nil:
		return nil
	case !w.Begun():
		return &report.Error{
			Cause: errors.New("none of the change could be published"), Detail: markdown.Paragraphs(left.Why, left.Patch),
			Next: "Make the change by hand, or comment {retry} with steering.",
		}
	}
	return &report.Error{
		Cause: errLeftOut, Kind: report.NeedsPerson,
		Detail: markdown.Paragraphs("The rest is on "+w.Link()+", and is not marked ready.", left.Why, left.Patch),
		Next:   "Push what is missing to the branch yourself. Then {fix} checks and reviews it.",
	}
}
