package deliver

import (
	"cmp"
	"context"
	"slices"

	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// review runs the tests for evidence, has a fresh worker look for faults, and lets the developer answer once. What is left open is filed.
// It starts from the checkpoint, and skips the reviewer or the developer if that has their answer already.
func (d *delivery) review(ctx context.Context) (found *role.Review, err error) {
	at := *d.pull.Changes.Checkpoint
	d.pull.evidence, d.shown = at.Evidence, at.Shown
	d.saveCheckpoint(at)
	d.developer() // Its patches start from the commit that is reviewed.
	// If GitHub fails here, the workers still go on, so that a repeat has only publishing left.
	if err := d.open(ctx, at.Title, markdown.Inert(at.Summary), false); err != nil && report.Of(err).Kind == report.Cancelled {
		return nil, err
	}
	written := d.work.Tip
	if err := d.prove(ctx); err != nil {
		return nil, err
	}
	if d.work.Tip != written {
		at.Checked, at.Review, at.Answered = d.session.Checked(), nil, false
	}
	d.saveCheckpoint(at)
	if found = (*role.Review)(at.Review); found == nil {
		earlier, err := d.commenter().keptReview(ctx, d.work)
		if err == nil {
			found, err = d.askReviewer(ctx, earlier)
		}
		if err != nil {
			return nil, err
		}
		at.Review = (*state.Verdict)(found)
		d.saveCheckpoint(at)
	}
	var unsettled error
	if !at.Answered {
		reviewed := d.work.Tip
		if found, unsettled = d.answerReview(ctx, found); d.work.Tip != reviewed {
			at.Checked = d.session.Checked()
		}
	}
	if at.Answered = unsettled == nil; at.Answered {
		at.Review = (*state.Verdict)(found)
		d.saveCheckpoint(at)
	}
	if err := d.open(ctx, at.Title, markdown.Inert(at.Summary), false); err != nil {
		return nil, cmp.Or(unsettled, err)
	}
	d.describeChecks(ctx, at.Checked, nil)
	return found, d.publishReview(ctx, found, unsettled)
}

func (d *delivery) askReviewer(ctx context.Context, earlier string) (*role.Review, error) {
	checked := cmp.Or(d.session.Checked(), d.pull.Changes.Checkpoint.Checked)
	return d.Reviewer.Review(ctx, d.work, append(slices.Clone(d.job.About),
		prompt.Code("EARLIER_REVIEW", earlier), prompt.Code("CHECK_RESULTS", checked), prompt.Code("EVIDENCE", d.shown)))
}

// answerReview takes the developer's word that a finding is fixed, except that a reviewer checks the new commit
// if the fixes would lift review.withhold_at.
func (d *delivery) answerReview(ctx context.Context, found *role.Review) (*role.Review, error) {
	if len(found.Findings) == 0 {
		return found, nil
	}
	d.Developer.Launcher.ForReview = role.Share{} // The answer is part of the review.
	brief := prompt.Brief{Passages: d.job.About}.With(
		"This branch implements the issue below, and a reviewer has made findings. Check each against the code. "+
			"Fix those that are real and belong to this change, leave the others, and list the numbers of those that you fixed in `fixed`. "+
			"Start your summary with your reason for each one that you left.",
		prompt.Code("FINDINGS", found.Numbered()))
	made, pushed, err := d.developAndPush(ctx, brief)
	if pushed {
		d.describeChange(ctx, made)
	} else {
		made.Fixed = nil
	}
	if err := cmp.Or(err, d.whyUnfinished(ctx, made)); err != nil {
		return found, err
	}
	if err := d.prove(ctx); err != nil {
		return found, err
	}
	answered, grave := found.Answered(made.Fixed, made.Summary), d.Config.Review.WithholdAt
	if len(found.Open(grave)) == 0 || len(answered.Open(grave)) > 0 {
		return answered, nil
	}
	again, err := d.askReviewer(ctx, answered.Text())
	if err != nil {
		return found, err
	}
	if len(answered.Open("low")) > 0 { // The new review may well repeat what the developer has declined.
		again.Answer = answered.Answer
	}
	return again, nil
}

// publishReview posts the review even if the work is unsettled, and returns that error first.
func (d *delivery) publishReview(ctx context.Context, found *role.Review, unsettled error) error {
	note := ""
	if unsettled == nil {
		unsettled = d.pull.stillWanted(ctx)
	}
	if unsettled == nil { // Once the label is on, no repeat would come back to file them.
		unsettled = Findings{d.GitHub, d.Self}.update(ctx, d.work.Pull.Number, found, d.Config.Review.FileFindings)
	}
	if unsettled == nil {
		note = d.startCI(ctx)
	}
	record := state.Review{Head: d.work.Tip, Tested: d.pull.evidence != nil, Open: found.ToStore(), At: d.Sources.Heard.Began().Unix()}
	return cmp.Or(unsettled, d.commenter().keepReview(ctx, d.work, record, markdown.Paragraphs(found.Text(), note)))
}

func (d *delivery) commenter() Commenter { return Commenter{d.GitHub, d.Self} }
