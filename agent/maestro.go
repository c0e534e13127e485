package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/agent/plan"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/marker"
)

const workLogHeading = "## Work Log"

// progress is a plan and how far it has come. The branch's commits are the only record of that.
type progress struct {
	waves   []plan.Wave
	tasks   map[int]hub.Issue
	commits []store.Commit
}

func (p progress) landed(task int) bool { return anyHasTrailer(p.commits, taskTrailer(task)) }

// pending leaves out what has landed, and what a person has closed as not planned.
func (p progress) pending(tasks []int) []int {
	return slices.DeleteFunc(slices.Clone(tasks), func(task int) bool { return p.landed(task) || p.tasks[task].Dropped })
}

func (p progress) nextWave() []int {
	for _, wave := range p.waves {
		if pending := p.pending(wave.Tasks); len(pending) > 0 {
			return pending
		}
	}
	return nil
}

// noClosedTaskIsMissing will not guess whether such a task was merged by hand or thrown away with its branch.
func (p progress) noClosedTaskIsMissing() error {
	for _, number := range p.pending(plan.Tasks(p.waves)) {
		if !p.tasks[number].Open {
			return refuse("Reopen the tasks that should be done again, and close the others as not planned. If the work is merged, close this issue.",
				"task #%d is closed as completed, but no open branch of ours has it", number)
		}
	}
	return nil
}

func (p progress) workLog() string {
	var log strings.Builder
	for _, commit := range p.commits {
		for _, task := range plan.Tasks(p.waves) {
			if hasTrailer(commit, taskTrailer(task)) {
				fmt.Fprintf(&log, "- #%d %s (%.12s)\n", task, markdown.Line(p.tasks[task].Title), commit.SHA)
			}
		}
	}
	return paragraphs(workLogHeading, log.String())
}

// orchestrate runs a plan wave after wave on one branch, and then delivers that branch like any other.
func (r *run) orchestrate(ctx context.Context, w *work, waves []plan.Wave) (outcome, error) {
	tasks, err := r.plannedTasks(ctx, waves)
	if err != nil {
		return outcome{}, err
	}
	issue, err := r.issuePassages(ctx)
	if err != nil {
		return outcome{}, err
	}
	p := &progress{waves: waves, tasks: tasks}
	if r.Task.isOne() {
		return r.runShareOfWave(ctx, w, p, issue)
	}
	takeOffLabel := r.showing(ctx, labelOrchestrating)
	defer func() {
		if len(r.report.tasks) == 0 {
			takeOffLabel()
		}
	}()
	var waveErr error
	for first := true; ; first = false {
		if err := r.recordProgress(ctx, w, p); err != nil || waveErr != nil {
			return outcome{}, cmp.Or(waveErr, err)
		}
		if err := p.noClosedTaskIsMissing(); err != nil {
			return outcome{}, err
		}
		wave := p.nextWave()
		if len(wave) == 0 {
			// Steering reaches each task, and needs a developer of its own only where no task was left.
			return r.deliverPlan(ctx, w, p, issue, first && r.spread == nil && r.decision.Command.Steering != "")
		}
		if r.handsOut(wave) {
			return r.handOut(ctx, wave, len(p.pending(plan.Tasks(p.waves))))
		}
		waveErr = r.runWave(ctx, w, r.issue, p.assignments(wave, issue))
	}
}

func (p progress) assignments(tasks []int, issue []passage) []assignment {
	var all []assignment
	for _, number := range tasks {
		t := p.tasks[number]
		b := brief{role: developerRole(), passages: issue}.adding(
			fmt.Sprintf("Implement task #%d, which TASK_TITLE and TASK_BODY describe, and only that. The issue is its context. ", number)+aboutOtherTasks,
			code("TASK_TITLE", t.Title), prose("TASK_BODY", t.Body))
		all = append(all, assignment{t, b})
	}
	return all
}

const aboutOtherTasks = "The tasks that it depends on are in your clone already, and so is anything that an earlier try at it left. " +
	"Other tasks are being done at the same time by others, so change no file that yours does not need."

func (r *run) parallelism() int {
	if cmp.Or(r.decision.Command.Mode, r.config.Orchestrator.Mode) == "sequential" {
		return 1
	}
	return r.config.Orchestrator.MaxParallel
}

// recordProgress makes GitHub say what the branch says: a draft pull request, closed tasks and ticked boxes.
func (r *run) recordProgress(ctx context.Context, w *work, p *progress) (err error) {
	if p.commits, err = r.history(ctx, w); err != nil || !w.begun() {
		return err
	}
	if err := r.openPull(ctx, w, r.issue.Title, p.workLog(), true); err != nil {
		return err
	}
	for _, number := range plan.Tasks(p.waves) {
		if t := p.tasks[number]; t.Open && p.landed(number) {
			r.warn(r.GitHub.CloseIssue(ctx, number, hub.Completed))
			t.Open = false
			p.tasks[number] = t
		}
	}
	r.warn(r.tick(ctx, p.landed))
	return nil
}

// deliverPlan checks the tasks' work as a whole, since each was checked without the rest of its wave.
func (r *run) deliverPlan(ctx context.Context, w *work, p *progress, issue []passage, steered bool) (outcome, error) {
	if !w.begun() {
		return outcome{kind: noChange, headline: "every task of the plan is closed as not planned."}, nil
	}
	err := r.editPull(ctx, w, func(_ *marker.Pull, text string) string {
		before, log, _ := strings.Cut(text, workLogHeading)
		_, after, _ := strings.Cut(strings.TrimLeft(log, "\n"), "\n\n") // A person may have written below the list.
		return paragraphs(before, p.workLog(), after)
	})
	if err != nil {
		return outcome{}, err
	}
	d := &developer{start: *w}
	defer d.leave()
	failing, err := r.runChecks(d)
	if err != nil {
		return outcome{}, err
	}
	b := brief{role: developerRole(), task: "Every task of this issue's plan is on this branch. Do what STEERING asks, if there is any.", passages: issue}
	if len(failing) > 0 {
		b = withFailures(b, failing)
	}
	if len(failing) > 0 || steered {
		made, err := r.developAndPush(ctx, w, d, b)
		if err := cmp.Or(err, r.whyUnfinished(ctx, w, made)); err != nil {
			return outcome{}, err
		}
	}
	return r.reviewAndRelease(ctx, w, d, issue)
}

// executeOneTask is /execute on a task's own issue: it adds that task to its parent's branch.
func (r *run) executeOneTask(ctx context.Context, parentNumber int) (outcome, error) {
	parent, err := r.GitHub.Issue(ctx, parentNumber)
	if err != nil {
		return outcome{}, err
	} else if !parent.Open {
		return outcome{}, refuse("Reopen it first.", "this is a task of #%d, which is closed", parentNumber)
	}
	w, err := r.findWork(ctx, parent)
	if err != nil {
		return outcome{}, err
	}
	passages, err := r.issuePassages(ctx)
	trusted, unknown := r.isOursOrTrusted(ctx, parent.Author, parent.Body)
	if err := errors.Join(err, unknown); err != nil {
		return outcome{}, err
	}
	b := brief{role: developerRole(), task: fmt.Sprintf("Implement issue #%d, which is one task of a plan. ", r.issue.Number) + aboutOtherTasks, passages: passages}
	if trusted { // A stranger's text was vouched for in another command, and may have changed since.
		b = b.adding(" PARENT_BODY is its context.", prose("PARENT_BODY", parent.Body))
	}
	defer r.showing(ctx, labelCoding)()
	if err := r.runWave(ctx, w, parent, []assignment{{r.issue, b}}); err != nil {
		return outcome{}, err
	}
	r.label(ctx, labelWorked)
	return outcome{
		kind: done, headline: "the task is on " + r.branchLink(w) + ".",
		next: fmt.Sprintf("`%s` on #%d does the other tasks and delivers the pull request.", r.spell(command.Execute), parentNumber),
	}, nil
}
