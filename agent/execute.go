package agent

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/markdown"
)

// execute takes an issue to a reviewed pull request with the ready label, and stops there.
func (r *run) execute(ctx context.Context) (outcome, error) {
	switch {
	case r.issue.IsPull:
		return outcome{}, refuse("Comment `"+r.spell(command.Fix)+"` to go on with this pull request.", "this is a pull request, not an issue")
	case !r.issue.Open:
		return outcome{}, refuse("Reopen it first.", "this issue is closed")
	}
	w, err := r.findWork(ctx, r.issue)
	if err != nil {
		return outcome{}, err
	}
	if r.isReady(w) && r.decision.Command.Steering == "" {
		r.report.branch, r.report.pull = w.branch, w.pull.Number
		r.label(ctx, labelWorked)
		return r.ready(w, ""), nil
	}
	defer r.showing(ctx, r.issue.Number, labelCoding)()
	r.unlabel(ctx, labelWorked)
	result, err := r.implement(ctx, w)
	return result, r.resumable(w, err)
}

func (r *run) implement(ctx context.Context, w *work) (outcome, error) {
	issue, err := r.issuePassages(ctx)
	if err != nil {
		return outcome{}, err
	}
	task := fmt.Sprintf("Implement issue #%d.", w.issue)
	if w.begun() {
		task += fmt.Sprintf(" An earlier run began it on this branch: see `git diff %.12s HEAD`, keep what is right, and finish it.", w.base)
	}
	d, err := r.newDeveloper(w)
	if err != nil {
		return outcome{}, err
	}
	defer d.bench.Close()
	made, _, err := r.developAndPush(ctx, w, d, brief{role: developerRole(), task: task, passages: issue})
	switch {
	case err != nil:
		return outcome{}, err
	case made.wantsPerson():
		return r.askForPerson(w, made.developerAnswer), nil
	case !w.begun():
		return outcome{kind: noChange, headline: "the worker changed nothing.", detail: made.callForHelp()}, nil
	}
	if err := r.openPull(ctx, w, cmp.Or(strings.TrimSpace(made.Title), r.issue.Title), markdown.Inert(made.Summary), false); err != nil {
		return outcome{}, err
	}
	if err := r.flagOtherRepository(ctx, w, made.developerAnswer); err != nil {
		return outcome{}, err
	}
	return r.reviewAndRelease(ctx, w, d, issue)
}

// flagOtherRepository must succeed before the ready label goes on, since the label that it sets is what holds the merge.
func (r *run) flagOtherRepository(ctx context.Context, w *work, answer developerAnswer) error {
	if strings.TrimSpace(answer.OtherRepository) == "" {
		return nil
	}
	return r.GitHub.AddLabels(ctx, w.pull.Number, config.CrossRepoLabel)
}

func (r *run) askForPerson(w *work, answer developerAnswer) outcome {
	result := outcome{
		kind: needsPerson, headline: "the worker asks for a person.", detail: answer.callForHelp(),
		next: "Answer in a comment, and then comment `" + r.report.command + "` again.",
	}
	if w.begun() {
		result.detail = paragraphs(result.detail, "The work so far is on "+r.branchLink(w)+".")
	}
	return result
}

func (r *run) ready(w *work, detail string) outcome {
	return outcome{
		kind: done, headline: fmt.Sprintf("#%d is reviewed and ready.", w.pull.Number), detail: detail,
		next: "Merge it, or leave it to the merge gates if their workflow is installed.",
	}
}
