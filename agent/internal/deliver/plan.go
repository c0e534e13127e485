package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// Plan is the waves of tasks in the command's issue, and this job's part in them.
type Plan struct {
	Waves  []issue.Wave
	AtOnce int // tasks

	// The rest is for a workflow that gives each task a job of its own.
	Only       int   // the one task that this job does, or 0
	MayHandOff bool  // the workflow has jobs for the next wave
	LaterJob   bool  // an earlier job of the run has handed off a wave
	HandedOff  []int // that wave
}

// handsOff is false for a wave with a task whose own job did not finish it. This job tries it, and can say why on the issue.
func (p Plan) handsOff(wave []int) bool {
	return p.AtOnce > 1 && p.MayHandOff && !slices.ContainsFunc(wave, func(task int) bool { return slices.Contains(p.HandedOff, task) })
}

// runPlan lands the plan wave after wave on one branch, or does this job's part of that.
func (d *delivery) runPlan(ctx context.Context) (_ *report.Outcome, err error) {
	plan := d.job.Plan
	p := &progress{waves: plan.Waves}
	if p.tasks, err = d.Tasks.Named(ctx, issue.TaskNumbers(plan.Waves), d.Sources.Trusts); err != nil {
		return nil, err
	}
	if d.job.About, err = d.Sources.Command(ctx); err != nil {
		return nil, err
	}
	if p.history, err = d.Branches.History(ctx, d.work); err == nil && plan.Only == 0 {
		err = p.noClosedTaskIsMissing()
	}
	if err == nil {
		err = d.begin(ctx)
	}
	if err != nil {
		return nil, err
	}
	if plan.Only != 0 {
		if _, planned := p.tasks[plan.Only]; !planned {
			return nil, errors.New("the task is no longer in the plan")
		}
		err := d.runWave(ctx, p.assignments([]int{plan.Only}, d.job.About), 1)
		return &report.Outcome{Kind: report.Done, Headline: fmt.Sprintf("task #%d is on %s.", plan.Only, d.work.Link())}, err
	}
	d.Labels.Show(ctx, state.Orchestrating)
	d.orchestrating = true
	return d.runWaves(ctx, p)
}

func (d *delivery) runWaves(ctx context.Context, p *progress) (*report.Outcome, error) {
	// Steering reaches each task, and needs a developer of its own only where no task was left.
	steered := d.steering() != "" && !d.job.Plan.LaterJob
	var waveErr error
	for {
		if err := cmp.Or(waveErr, d.recordProgress(ctx, p), p.noClosedTaskIsMissing()); err != nil {
			return nil, err
		}
		next := p.nextWave()
		switch {
		case len(next) == 0:
			return d.checkWholePlan(ctx, p, steered)
		case d.job.Plan.handsOff(next):
			return &report.Outcome{Kind: report.HandedOff, Tasks: next, TasksLeft: len(p.allPending())}, nil
		}
		waveErr, steered = d.runWave(ctx, p.assignments(next, d.job.About), d.job.Plan.AtOnce), false
	}
}

// recordProgress makes GitHub say what the branch says: a draft pull request, closed tasks and ticked boxes.
func (d *delivery) recordProgress(ctx context.Context, p *progress) (err error) {
	if p.history, err = d.Branches.History(ctx, d.work); err != nil || !d.work.Begun() {
		return err
	}
	body, _ := issue.BodyOf(d.issue) // The plan was read from it.
	_, solution, _ := strings.Cut(body.Design["proposed_solution"], "\n")
	d.describeHolds(ctx)
	if err := d.open(ctx, d.issue.Title, markdown.Paragraphs(markdown.Inert(solution), p.workLog()), true); err != nil {
		return err
	}
	for _, number := range issue.TaskNumbers(p.waves) {
		if task := p.tasks[number]; task.Open && p.landed(number) {
			if err := d.Tasks.Complete(ctx, number); err != nil { // Once the work is ready, no repeat would come back to close it.
				return err
			}
			task.Open = false
			p.tasks[number] = task
		}
	}
	d.Log.WarnOf(d.Body.Tick(ctx, p.landed))
	return nil
}

// checkWholePlan runs the checks on all the tasks' work together, since each was checked without the rest of its wave.
func (d *delivery) checkWholePlan(ctx context.Context, p *progress, steered bool) (*report.Outcome, error) {
	if !d.work.Begun() {
		return &report.Outcome{Kind: report.NoChange, Headline: "every task of the plan is closed as not planned."}, nil
	}
	if err := d.pull.edit(ctx, func(_ *state.Pull, text string) string { return p.withWorkLog(text) }); err != nil || d.resumes() {
		return nil, err
	}
	var edits []byte // A check that formats or generates makes these. They are published as a developer's.
	failing, err := d.developer().CheckAndKeepEdits(ctx, &edits)
	if err != nil {
		return nil, err
	}
	const task = "Every task of this issue's plan is on this branch. Do what STEERING asks, if there is any."
	brief := prompt.Brief{Task: task, Passages: d.job.About}
	if len(failing) > 0 {
		brief = d.session.WithFailures(brief, failing)
	}
	if len(failing) > 0 || len(edits) > 0 || steered || d.pull.labelIsOffOnPurpose(ctx) {
		return d.finishWork(ctx, brief)
	}
	d.saveCheckpoint(state.Checkpoint{Checked: d.session.Checked()})
	return nil, nil
}

// runOneTask adds the command's issue, which is one task of a plan, to its parent's branch.
func (d *delivery) runOneTask(ctx context.Context) (*report.Outcome, error) {
	task := d.Sources.Issue.Issue
	history, err := d.Branches.History(ctx, d.work)
	landed := history.Has(state.TaskTrailer(task.Number))
	switch {
	case err != nil:
		return nil, err
	case landed && d.steering() == "":
		headline := "the task is on " + d.work.Link() + " already."
		return &report.Outcome{Kind: report.NoChange, Headline: headline, Next: "To change it, say how after {fix}."}, nil
	case !landed && !task.Open:
		return nil, report.Refuse("Reopen it first.", "this issue is closed")
	}
	if err := d.begin(ctx); err != nil {
		return nil, err
	}
	result := &report.Outcome{
		Kind: report.Done, Headline: "the task is on " + d.work.Link() + ".",
		Next: report.Hint(fmt.Sprintf("{execute} on #%d does any other tasks and delivers the pull request.", d.issue.Number)),
	}
	if !landed {
		return result, d.runWave(ctx, []assignment{{task, d.job.Brief.With(aboutOtherTasks)}}, 1)
	}
	made, pushed, err := d.developAndPush(ctx, d.job.Brief.With("It is on this branch already. Change it as STEERING asks."))
	if result.Detail = markdown.Quote(made.Summary); !pushed {
		result = changedNothing(made)
	}
	return result, cmp.Or(err, d.whyUnfinished(ctx, made))
}
