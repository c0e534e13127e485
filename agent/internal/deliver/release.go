package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// A Veto is why the ready label stays off, and what a person can do about that.
type Veto struct {
	why  string // Markdown
	next report.Hint
}

// release puts the ready label last, after everything that must hold the merge is in place.
// A review can keep the label off, but nothing that it says can put it on against a person's word or pass a gate.
func (d *delivery) release(ctx context.Context, found *role.Review) (report.Outcome, error) {
	history, err := d.Branches.History(ctx, d.work)
	if err == nil && history.Has(state.OtherRepositoryTrailer) {
		err = d.GitHub.AddLabels(ctx, d.work.Pull.Number, state.CrossRepoLabel)
	}
	if err != nil {
		return report.Outcome{}, err
	}
	d.Log.WarnOf(d.pull.retitle(ctx, d.issue.Title, found.Title))
	paths, err := d.Branches.Paths(ctx, d.work)
	imported, unread := d.Developer.Launcher.Instructions.ImportedAmong(ctx, paths)
	if err := errors.Join(err, unread); err != nil {
		return report.Outcome{}, err
	}
	d.Log.WarnOf(d.askOwners(ctx, paths))
	vetoed, err := d.markReady(ctx, history, cmp.Or(whyWithheld(found, d.Config.Review.WithholdAt, imported), d.stillIncomplete()))
	if err != nil {
		return report.Outcome{}, err
	}
	d.pull.Changes.Checkpoint = nil
	if vetoed != nil {
		headline := fmt.Sprintf("#%d is not marked ready: %s.", d.work.Pull.Number, vetoed.why)
		return report.Outcome{Kind: report.NeedsPerson, Headline: headline, Detail: sinceReview(d.work, found), Next: vetoed.next}, nil
	}
	d.Labels.AddTo(ctx, d.work.Issue, state.Worked)
	return d.sayWhoMerges(ctx, readyAfter(d.work, found)), nil
}

// whyWithheld is nil unless the action itself has a reason to keep the label off.
func whyWithheld(found *role.Review, withholdAt string, imported []string) *Veto {
	switch {
	case len(found.Open(withholdAt)) > 0:
		return &Veto{"its review has an open finding that is " + withholdAt + " or worse (`review.withhold_at`)",
			"{fix} works on the findings. If the change is right as it is, put the ready label on it yourself."}
	case len(imported) > 0:
		return &Veto{"it changes " + report.List(imported) + ", which the instructions for workers import",
			"If that change is right, put the ready label on it yourself."}
	}
	return nil
}

// markReady records the branch's tip as ready and labels it, unless it is withheld or a person has acted. Then it says why not.
func (d *delivery) markReady(ctx context.Context, history branch.History, withheld *Veto) (*Veto, error) {
	if err := d.Stop.Check(ctx); err != nil {
		return nil, err
	}
	if err := d.pull.recordTip(ctx, withheld != nil, history.IsOnlyOurs(d.work.Issue)); err != nil {
		return nil, err
	}
	tip, err := d.GitHub.BranchTip(ctx, d.work.Branch)
	switch err := cmp.Or(err, d.pull.stillWanted(ctx)); {
	case err != nil:
		return nil, err
	case tip != d.work.Tip:
		return &Veto{"someone pushed to it during the run", "Put the ready label on it yourself, or {fix} checks and reviews it."}, nil
	case withheld != nil:
		return withheld, nil
	}
	return d.labelOnceAllIsRead(ctx, history)
}

func readyAfter(w *branch.Work, found *role.Review) report.Outcome {
	ready := report.Outcome{Kind: report.Done, Detail: sinceReview(w, found), Mention: len(found.Open("high")) > 0}
	ready.Headline = fmt.Sprintf("#%d is reviewed and ready.", w.Pull.Number)
	if open := len(found.Open("low")); open > 0 {
		ready.Headline = fmt.Sprintf("#%d is marked ready, but its review left %s open.", w.Pull.Number, markdown.Count(open, "finding"))
		ready.Next = "Read the review before it is merged. {fix} works on the findings, and {stop} keeps it from being merged."
	}
	return ready
}

// sinceReview is empty unless the branch has moved on. The review itself is in the overview.
func sinceReview(w *branch.Work, found *role.Review) string {
	if found.Head == w.Tip {
		return ""
	}
	return fmt.Sprintf("The review is of %.12s. The branch is now at %.12s, which was not reviewed again.", found.Head, w.Tip)
}

// sayWhoMerges completes the outcome of work that is marked ready. The commander is called for if it will not merge unattended.
func (d *delivery) sayWhoMerges(ctx context.Context, ready report.Outcome) report.Outcome {
	callFor := func(news, next string) report.Outcome {
		ready.Headline, ready.Mention = ready.Headline+" "+news, true
		ready.Next = report.Hint(strings.TrimSpace(string(ready.Next) + " " + next))
		return ready
	}
	const needsApproval, read = "It needs a person's approval.", "Read what the description lists under **Approval**"
	reasons, approval := d.holds(ctx)
	switch hasSweep := d.HasSweep(ctx); {
	case len(reasons) > 0 && hasSweep && approval != "":
		return callFor(needsApproval, read+". Then comment "+markdown.Code(approval)+" here, or merge it yourself.")
	case len(reasons) > 0:
		return callFor(needsApproval, read+", and then merge it yourself.")
	case !hasSweep:
		return callFor("A person must merge it.", "Merge it once its CI has passed. No workflow here runs the merge gates.")
	case d.ciNotStarted:
		return callFor("A person must start its CI.", "Once its CI has passed, the merge gates do the rest.")
	}
	ready.WaitsFor = "CI and the merge gates"
	return ready
}
