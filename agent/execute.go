package agent

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/markdown"
)

// execute takes an issue to a reviewed pull request with the ready label, and stops there.
func (r *run) execute(ctx context.Context) (outcome, error) {
	w, err := r.openIssueWork(ctx)
	if err != nil {
		return outcome{}, err
	}
	if task, isTask := r.taskStateOf(r.issue); isTask {
		return r.executeOneTask(ctx, task.Parent)
	}
	if r.isReady(w) && r.decision.Command.Steering == "" {
		r.report.branch, r.report.pull = w.branch, w.pull.Number
		r.label(ctx, labelWorked)
		return ready(w, ""), nil
	}
	body, waves, err := r.readPlan(r.issue)
	if r.spread != nil && len(waves) == 0 { // Without its plan, each job of the run would do the whole issue.
		return outcome{}, refuse("Comment `"+r.spell(command.Execute)+"`; it resumes the work.", "the issue was edited while its tasks were handed out")
	}
	if err == nil && body.Tactical == "" && r.config.Orchestrator.PlanFirst && !w.begun() {
		if _, err := r.engineer(ctx); err != nil {
			return outcome{}, err
		}
		_, waves, err = r.readPlan(r.issue)
	}
	if err != nil {
		return outcome{}, err
	}
	r.unlabel(ctx, labelWorked)
	var result outcome
	if len(waves) > 0 {
		result, err = r.orchestrate(ctx, w, waves)
	} else {
		result, err = r.implement(ctx, w)
	}
	return result, r.resumable(w, err)
}

// openIssueWork is how the verbs that need an open issue begin.
func (r *run) openIssueWork(ctx context.Context) (*work, error) {
	if r.issue.IsPull {
		return nil, refuse("Comment on its issue, or use `"+r.spell(command.Fix)+"` or `"+r.spell(command.Review)+"` here.", "this is a pull request, not an issue")
	}
	if err := r.catchUp(ctx); err != nil {
		return nil, err
	} else if !r.issue.Open {
		return nil, refuse("Reopen it first.", "this issue is closed")
	}
	if r.spread == nil { // A run that died may have left one.
		r.unlabel(ctx, labelDesigning, labelPlanning, labelCoding, labelOrchestrating, labelReviewing)
	}
	return r.findWork(ctx, r.issue)
}

// implement has one developer do the whole issue.
func (r *run) implement(ctx context.Context, w *work) (outcome, error) {
	defer r.showing(ctx, labelCoding)()
	issue, err := r.issuePassages(ctx)
	if err != nil {
		return outcome{}, err
	}
	b := brief{role: developerRole(), task: fmt.Sprintf("Implement issue #%d.", w.issue), passages: issue}
	if w.begun() {
		b = b.adding(" An earlier run began it on this branch. Keep what is right, and finish it.")
	}
	return r.developAndDeliver(ctx, w, b, issue)
}

// developAndDeliver takes a brief to a pull request, and on through the review if the checks pass.
func (r *run) developAndDeliver(ctx context.Context, w *work, b brief, issue []passage) (outcome, error) {
	if w.begun() {
		forkPoint, err := r.clone.ForkPoint(ctx, w.base, w.tip)
		if err != nil {
			return outcome{}, err
		}
		b = b.adding(fmt.Sprintf(" `git diff %.12s HEAD` shows the branch's change so far.", forkPoint))
	}
	d := &developer{start: *w}
	defer d.leave()
	made, err := r.developAndPush(ctx, w, d, b)
	switch {
	case err != nil:
		return outcome{}, err
	case made.wantsPerson():
		return outcome{}, r.whyUnfinished(ctx, w, made)
	case !w.begun():
		return changedNothing(made), nil
	}
	title := cmp.Or(strings.TrimSpace(made.Title), r.issue.Title)
	if err := r.openPull(ctx, w, title, markdown.Inert(made.Summary), !made.finished()); err != nil {
		return outcome{}, err
	}
	if err := r.whyUnfinished(ctx, w, made); err != nil {
		return outcome{}, err
	}
	if _, ours := r.stateOf(*w.pull); ours {
		return r.reviewAndRelease(ctx, w, d, issue)
	}
	// A person's pull request is theirs to call ready.
	if w.tip == d.start.tip {
		return changedNothing(made), nil
	}
	return outcome{kind: done, headline: fmt.Sprintf("pushed %.12s.", w.tip), detail: paragraphs(quoted(made.Summary), r.startCI(ctx, w))}, nil
}

func changedNothing(made attempt) outcome {
	return outcome{kind: noChange, headline: "the worker changed nothing.", detail: quoted(made.Summary)}
}
