package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/crew"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/pull"
	"github.com/org/autoducks-action/agent/internal/review"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

var pushedMeanwhile = pull.Veto{
	Act: "someone pushed to it during the run", Lift: "Put the ready label on it yourself, or {fix} checks and reviews it.",
}

// reviewAndRelease has a fresh worker attack the change and the developer answer once. What is left is filed.
// It passes over each worker that the checkpoint has heard already.
func (p Pipeline) reviewAndRelease(
	ctx context.Context, w *branch.Work, session *crew.Session, at state.Checkpoint, about []prompt.Passage,
) (_ outcome.Outcome, err error) {
	p.reach(w, at)
	open := func() error { return p.open(ctx, w, at.Title, markdown.Inert(at.Summary), false) }
	// If GitHub fails here, the workers still go on, so that a repeat has only publishing left.
	if err := open(); err != nil && outcome.Of(err).Kind == outcome.Cancelled {
		return outcome.Outcome{}, err
	}
	found := (*review.Review)(at.Review)
	if found == nil {
		if found, err = p.review(ctx, w, about); err != nil {
			return outcome.Outcome{}, err
		}
		at.Review = (*state.Verdict)(found)
		p.reach(w, at)
	}
	var unsettled error
	if !at.Answered {
		reviewed := w.Tip
		if found, unsettled = p.answerReview(ctx, w, session, found, about); w.Tip != reviewed {
			at.Checked = session.Checked()
		}
	}
	if at.Answered = unsettled == nil; at.Answered {
		at.Review = (*state.Verdict)(found)
		p.reach(w, at)
	}
	if err := open(); err != nil {
		return outcome.Outcome{}, cmp.Or(unsettled, err)
	}
	p.describeChecks(ctx, w, at.Checked, nil)
	if err := p.publishReview(ctx, w, found, unsettled); err != nil {
		return outcome.Outcome{}, err
	}
	result, err := p.release(ctx, w, found)
	if err == nil {
		p.Record.Reached(nil)
	}
	return result, err
}

func (p Pipeline) review(ctx context.Context, w *branch.Work, about []prompt.Passage) (*review.Review, error) {
	earlier, err := p.Commenter.KeptReview(ctx, w)
	if err != nil {
		return nil, err
	}
	return p.Reviewer.Review(ctx, w, append(slices.Clone(about), prompt.Code("EARLIER_REVIEW", earlier)))
}

// answerReview marks as fixed what the developer says it fixed, provided that it changed something.
// Its word does not lift a finding that withholds the label: then the new commit is reviewed.
func (p Pipeline) answerReview(
	ctx context.Context, w *branch.Work, session *crew.Session, found *review.Review, about []prompt.Passage,
) (*review.Review, error) {
	if len(found.Findings) == 0 {
		return found, nil
	}
	brief := prompt.Brief{Passages: about}.With(
		"This branch implements the issue below, and a reviewer has made findings. Check each against the code. "+
			"Fix those that are real and belong to this change, leave the others, and list the numbers of those that you fixed in `fixed`. "+
			"Start your summary with your reason for each one that you left.",
		prompt.Code("FINDINGS", found.Numbered()))
	made, pushed, err := p.developAndPush(ctx, w, session, brief)
	if pushed {
		p.describeChange(ctx, w, made)
	}
	if err := cmp.Or(err, p.whyUnfinished(ctx, w, made)); err != nil {
		return found, err
	}
	if !pushed {
		made.Fixed = nil
	}
	answered := found.Answered(made.Fixed, made.Summary)
	if len(found.Open(p.WithholdAt)) == 0 || len(answered.Open(p.WithholdAt)) > 0 {
		return answered, nil
	}
	again, err := p.Reviewer.Review(ctx, w, append(slices.Clone(about), prompt.Code("EARLIER_REVIEW", answered.Text())))
	if err != nil {
		return found, err
	}
	if len(answered.Open("low")) > 0 { // The new review may well repeat what the developer has declined.
		again.Answer = answered.Answer
	}
	return again, nil
}

// publishReview posts the review even if the work is unsettled, and returns that first.
func (p Pipeline) publishReview(ctx context.Context, w *branch.Work, found *review.Review, unsettled error) error {
	note := ""
	if unsettled == nil {
		unsettled = p.Pull.StillWanted(ctx, w)
	}
	if unsettled == nil { // Once the label is on, no repeat would come back to file them.
		unsettled = p.Findings.Update(ctx, w.Pull.Number, found)
	}
	if unsettled == nil {
		note = p.Requester.StartCI(ctx, w)
	}
	return cmp.Or(unsettled, p.Commenter.KeepReview(ctx, w, found, note))
}

// release puts the ready label last, after everything that must hold the merge is in place.
// A review can keep the label off. Nothing that it says puts it on against a person's word, or passes a gate.
func (p Pipeline) release(ctx context.Context, w *branch.Work, found *review.Review) (outcome.Outcome, error) {
	history, err := p.Branches.History(ctx, w)
	if err == nil && history.Has(state.OtherRepositoryTrailer) {
		err = p.Pull.FlagOtherRepository(ctx, w)
	}
	if err != nil {
		return outcome.Outcome{}, err
	}
	p.Log.WarnOf(p.Pull.Retitle(ctx, w, p.Issue.Title, found.Title))
	paths, err := p.Branches.Paths(ctx, w)
	instructions, unread := p.Developer.Launcher.Guidance.ImportedAmong(ctx, paths)
	if err := errors.Join(err, unread); err != nil {
		return outcome.Outcome{}, err
	}
	p.Log.WarnOf(p.Requester.AskOwners(ctx, w.Pull, paths))

	if err := p.Stopped(ctx); err != nil {
		return outcome.Outcome{}, err
	}
	withheld := len(found.Open(p.WithholdAt)) > 0
	if err := p.Pull.Finish(ctx, w, withheld || len(instructions) > 0, history.IsOnlyOurs(w.Issue)); err != nil {
		return outcome.Outcome{}, err
	}
	tip, err := p.Tips.BranchTip(ctx, w.Branch)
	if err := cmp.Or(err, p.Pull.StillWanted(ctx, w)); err != nil {
		return outcome.Outcome{}, err
	}
	switch {
	case tip != w.Tip:
		return notReady(w, found, pushedMeanwhile.Act, pushedMeanwhile.Lift), nil
	case withheld:
		return notReady(w, found, "its review has an open finding that is "+p.WithholdAt+" or worse (`review.withhold_at`)",
			"{fix} works on the findings. If the change is right as it is, put the ready label on it yourself."), nil
	case len(instructions) > 0:
		return notReady(w, found, "it changes "+crew.ListPaths(instructions)+", which the instructions for workers import",
			"If that change is right, put the ready label on it yourself."), nil
	}
	veto, err := p.Pull.MarkReady(ctx, w)
	if err != nil {
		return outcome.Outcome{}, err
	} else if veto != nil {
		return notReady(w, found, veto.Act, veto.Lift), nil
	}
	p.Labels.AddTo(ctx, w.Issue, state.Worked)
	return p.Foresight.callForApproval(ctx, w, readyAfter(w, found)), nil
}

func notReady(w *branch.Work, found *review.Review, why string, next outcome.Hint) outcome.Outcome {
	headline := fmt.Sprintf("#%d is not marked ready: %s.", w.Pull.Number, why)
	return outcome.Outcome{Kind: outcome.NeedsPerson, Headline: headline, Detail: found.Brief(w.Tip), Next: next}
}

// MergeIt is the next step of work that nothing stands against.
const MergeIt outcome.Hint = "Merge it, or leave it to the merge gates if their workflow is installed."

func readyAfter(w *branch.Work, found *review.Review) outcome.Outcome {
	open := len(found.Open("low"))
	if open == 0 {
		return outcome.Outcome{
			Kind: outcome.Done, Headline: fmt.Sprintf("#%d is reviewed and ready.", w.Pull.Number), Detail: found.Brief(w.Tip),
			Next: MergeIt,
		}
	}
	return outcome.Outcome{
		Kind: outcome.Done, Mention: len(found.Open("high")) > 0, Detail: found.Brief(w.Tip),
		Headline: fmt.Sprintf("#%d is marked ready, but its review left %s open.", w.Pull.Number, markdown.Count(open, "finding")),
		Next:     "Read the review before it is merged. {fix} works on the findings, and taking the ready label off stops the merge gates.",
	}
}
