package deliver

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/crew"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/review"
)

// reviewAndRelease has a fresh worker attack the change and the developer answer once.
// What is left is filed, and the label goes on whatever was found: a model's review is advice, never a gate.
func (p Pipeline) reviewAndRelease(ctx context.Context, w *branch.Work, s *crew.Session, about []prompt.Passage) (outcome.Outcome, error) {
	found, err := p.Reviewer.Review(ctx, w, about)
	if err != nil {
		return outcome.Outcome{}, err
	}
	note, unsettled := "", p.fixFindings(ctx, w, s, found, about)
	if unsettled == nil { // Once the label is on, no repeat would come back to file them.
		unsettled = p.Findings.File(ctx, w.Pull.Number, found)
	}
	if unsettled == nil {
		note = p.Requester.StartCI(ctx, w)
	}
	if err := cmp.Or(unsettled, p.Commenter.KeepReview(ctx, w, found, note)); err != nil {
		return outcome.Outcome{}, err
	}
	return ready(w, found.Tally()), p.release(ctx, w)
}

// fixFindings marks as fixed what the developer says it fixed, provided that it changed something.
func (p Pipeline) fixFindings(ctx context.Context, w *branch.Work, s *crew.Session, found *review.Review, about []prompt.Passage) error {
	if len(found.Findings) == 0 {
		return nil
	}
	brief := prompt.Brief{Passages: about}.With(
		"This branch implements the issue below, and a reviewer has made findings. Check each against the code. "+
			"Fix those that are real and belong to this change, leave the others, and list the numbers of those that you fixed in `fixed`.",
		prompt.Code("FINDINGS", found.Numbered()))
	reviewed := w.Tip
	made, err := p.developAndPush(ctx, w, s, brief)
	if err != nil {
		return err
	}
	for i := range found.Findings {
		found.Findings[i].Fixed = w.Tip != reviewed && slices.Contains(made.Fixed, i+1)
	}
	return p.whyUnfinished(ctx, w, made)
}

// release puts the ready label last, after everything that must hold the merge is in place.
func (p Pipeline) release(ctx context.Context, w *branch.Work) error {
	history, err := p.Branches.History(ctx, w)
	if err == nil && history.Has(branch.OtherRepositoryTrailer) {
		err = p.Pull.FlagOtherRepository(ctx, w)
	}
	if err := cmp.Or(err, p.Pull.SetDraft(ctx, w, false)); err != nil {
		return err
	}
	paths, err := p.Branches.Paths(ctx, w)
	p.Log.WarnOf(cmp.Or(err, p.Requester.AskOwners(ctx, w.Pull, paths)))
	if err := p.Pull.MarkReady(ctx, w); err != nil {
		return err
	}
	p.Labels.AddTo(ctx, w.Issue, issue.Worked)
	return nil
}

func ready(w *branch.Work, detail string) outcome.Outcome {
	return outcome.Outcome{
		Kind: outcome.Done, Headline: fmt.Sprintf("#%d is reviewed and ready.", w.Pull.Number), Detail: detail,
		Next: "Merge it, or leave it to the merge gates if their workflow is installed.",
	}
}
