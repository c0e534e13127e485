package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/plan"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// Orchestrator runs a plan wave after wave on one branch, and then delivers that branch like any other.
type Orchestrator struct {
	Pipeline
	Sources prompt.Sources
	Tasks   issue.Tasks
	Body    issue.Editor
	AtOnce  int // tasks
	Matrix  Matrix
}

// Run carries out the plan of the command's issue, or this job's part of it.
func (o Orchestrator) Run(ctx context.Context, w *branch.Work, waves []plan.Wave) (result outcome.Outcome, err error) {
	tasks, err := o.Tasks.Named(ctx, plan.Tasks(waves), o.Sources.Trusts)
	if err != nil {
		return result, resumable(w, err)
	}
	about, err := o.Sources.Command(ctx)
	if err != nil {
		return result, resumable(w, err)
	}
	p := &progress{waves: waves, tasks: tasks}
	if p.history, err = o.Branches.History(ctx, w); err == nil && o.Matrix.Task == 0 {
		err = p.noClosedTaskIsMissing()
	}
	if err == nil {
		err = o.begin(ctx, w)
	}
	if err != nil {
		return result, resumable(w, err)
	}
	if o.Matrix.Task != 0 {
		result, err = o.runShareOfWave(ctx, w, p, about)
		return result, resumable(w, err)
	}
	takeOffLabel := o.Labels.Show(ctx, state.Orchestrating)
	if result, err = o.runWaves(ctx, w, p, about); result.Kind != outcome.HandedOff {
		takeOffLabel()
	}
	return result, resumable(w, err)
}

// RunTask adds the command's issue, which is one task of the parent's plan, to the parent's branch.
func (o Orchestrator) RunTask(ctx context.Context, w *branch.Work, parent github.Issue, brief prompt.Brief) (outcome.Outcome, error) {
	task := o.Sources.Issue.Issue
	history, err := o.Branches.History(ctx, w)
	landed := history.Has(state.TaskTrailer(task.Number))
	result := outcome.Outcome{
		Kind: outcome.Done, Headline: "the task is on " + w.Link() + ".",
		Next: outcome.Hint(fmt.Sprintf("{execute} on #%d does any other tasks and delivers the pull request.", parent.Number)),
	}
	switch {
	case err != nil:
		return result, err
	case landed && o.Steering == "":
		return outcome.Outcome{
			Kind: outcome.NoChange, Headline: "the task is on " + w.Link() + " already.", Next: "To change it, say how after {fix}.",
		}, nil
	case !landed && !task.Open:
		return result, outcome.Refuse("Reopen it first.", "this issue is closed")
	}
	o.Issue = parent
	if err := o.begin(ctx, w); err != nil {
		return result, err
	}
	if !landed {
		return result, o.runWave(ctx, w, []assignment{{task, brief.With(aboutOtherTasks)}})
	}
	session := o.Developer.At(w)
	defer session.Close()
	made, pushed, err := o.developAndPush(ctx, w, session, brief.With("It is on this branch already. Change it as STEERING asks."))
	if result.Detail = markdown.Quote(made.Summary); !pushed {
		result = changedNothing(made)
	}
	return result, cmp.Or(err, o.whyUnfinished(ctx, w, made))
}

func (o Orchestrator) runWave(ctx context.Context, w *branch.Work, assignments []assignment) error {
	return (&wave{Publisher: o.Publisher, work: w}).run(ctx, assignments, o.AtOnce)
}

func (o Orchestrator) runShareOfWave(ctx context.Context, w *branch.Work, p *progress, about []prompt.Passage) (outcome.Outcome, error) {
	number := o.Matrix.Task
	if _, planned := p.tasks[number]; !planned {
		return outcome.Outcome{}, errors.New("the task is no longer in the plan")
	}
	err := o.runWave(ctx, w, p.assignments([]int{number}, about))
	return outcome.Outcome{Kind: outcome.Done, Headline: fmt.Sprintf("task #%d is on %s.", number, w.Link())}, err
}

func (o Orchestrator) runWaves(ctx context.Context, w *branch.Work, p *progress, about []prompt.Passage) (outcome.Outcome, error) {
	// Steering reaches each task, and needs a developer of its own only where no task was left.
	steered := o.Steering != "" && o.Matrix.Received == nil
	var waveErr error
	for {
		if err := cmp.Or(waveErr, o.recordProgress(ctx, w, p), p.noClosedTaskIsMissing()); err != nil {
			return outcome.Outcome{}, err
		}
		next := p.nextWave()
		switch {
		case len(next) == 0:
			return o.deliverPlan(ctx, w, p, about, steered)
		case o.AtOnce > 1 && o.Matrix.handsOff(next):
			return o.Matrix.handOff(ctx, next, len(p.allPending()))
		}
		waveErr, steered = o.runWave(ctx, w, p.assignments(next, about)), false
	}
}

// recordProgress makes GitHub say what the branch says: a draft pull request, closed tasks and ticked boxes.
func (o Orchestrator) recordProgress(ctx context.Context, w *branch.Work, p *progress) (err error) {
	if p.history, err = o.Branches.History(ctx, w); err != nil || !w.Begun() {
		return err
	}
	body, _ := issue.BodyOf(o.Sources.Issue.Issue) // The plan was read from it.
	_, solution, _ := strings.Cut(body.Design["proposed_solution"], "\n")
	o.describeHolds(ctx, w)
	if err := o.open(ctx, w, o.Issue.Title, markdown.Paragraphs(markdown.Inert(solution), p.workLog()), true); err != nil {
		return err
	}
	for _, number := range plan.Tasks(p.waves) {
		if task := p.tasks[number]; task.Open && p.landed(number) {
			if err := o.Tasks.Complete(ctx, number); err != nil { // Once the work is ready, no repeat would come back to close it.
				return err
			}
			task.Open = false
			p.tasks[number] = task
		}
	}
	o.Log.WarnOf(o.Body.Tick(ctx, p.landed))
	return nil
}

// deliverPlan checks the tasks' work as a whole, since each was checked without the rest of its wave.
func (o Orchestrator) deliverPlan(
	ctx context.Context, w *branch.Work, p *progress, about []prompt.Passage, steered bool,
) (outcome.Outcome, error) {
	if !w.Begun() {
		return outcome.Outcome{Kind: outcome.NoChange, Headline: "every task of the plan is closed as not planned."}, nil
	}
	if err := o.Pull.Describe(ctx, w, p.withWorkLog); err != nil {
		return outcome.Outcome{}, err
	}
	session := o.Developer.At(w)
	defer session.Close()
	if reached := o.resumed(w); reached != nil {
		return o.reviewAndRelease(ctx, w, session, *reached, about)
	}
	var edits []byte // of a check that formats or generates; they are published as a developer's
	failing, err := session.CheckAndKeepEdits(ctx, &edits)
	if err != nil {
		return outcome.Outcome{}, err
	}
	brief := prompt.Brief{Task: "Every task of this issue's plan is on this branch. Do what STEERING asks, if there is any.", Passages: about}
	if len(failing) > 0 {
		brief = session.WithFailures(brief, failing)
	}
	if len(failing) > 0 || len(edits) > 0 || steered || o.Pull.WasDecided(ctx, w) {
		return o.deliver(ctx, w, session, brief, about)
	}
	return o.reviewAndRelease(ctx, w, session, state.Checkpoint{Checked: session.Checked()}, about)
}
