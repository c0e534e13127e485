package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// Task is the `task` input: the part that one job plays in a command that spans several.
// It is empty, one of the constants, or the number of a task.
type Task string

// The parts that are not a single task.
const (
	FirstWave Task = "first" // begin the command, and hand its first wave off to other jobs
	NextWave  Task = "next"  // hand another wave off, or finish if there is none
	Rest      Task = "rest"  // do all that is left
)

// Valid reports whether the input has one of its forms.
func (t Task) Valid() bool {
	return t == "" || t == FirstWave || t == NextWave || t == Rest || t.isOne()
}

func (t Task) isOne() bool { return t.number() > 0 }

func (t Task) number() int {
	number, _ := strconv.Atoi(string(t))
	return number
}

func (t Task) followsAnotherJob() bool { return t != "" && t != FirstWave }

// partOf leaves out of a chain what other jobs of the run have done, or will do.
func (t Task) partOf(chain []command.Verb) []command.Verb {
	from := slices.IndexFunc(chain, func(verb command.Verb) bool { return verb == command.Execute || verb == command.Fix })
	switch {
	case !t.followsAnotherJob() || from < 0:
		return chain
	case t.isOne():
		return chain[from : from+1]
	}
	return chain[from:]
}

// A grant is the money and the time that this job has. The jobs of one run share a command's limits.
type grant struct {
	usd      float64
	deadline time.Time
	cutBy    string // the key of a limit on a period that left the run less than it may have
}

// reviewsPart is what developers must leave of the money and the time, so that finished work can be reviewed.
const reviewsPart = 0.2

// forReview has no money in the job of one task, since split has set that aside.
func (d *dispatcher) forReview() role.Share {
	share := role.Share{Time: time.Duration(reviewsPart * d.decision.Config.Limits.MinutesPerRun * float64(time.Minute))}
	if !d.Task.isOne() {
		share.USD = reviewsPart * d.grant.usd
	}
	return share
}

// split shares the money that is left evenly between the pending tasks and the final review, which gets at least its part.
func (g grant) split(spentUSD float64, wave []int, pendingTasks int) state.Handoff {
	left := max(g.usd-spentUSD, 0)
	share := min(left/float64(pendingTasks+1), left*(1-reviewsPart)/float64(max(pendingTasks, 1)))
	return state.Handoff{Tasks: wave, ShareUSD: share, LeftUSD: left - share*float64(len(wave)), Deadline: g.deadline, CutBy: g.cutBy}
}

// within narrows the grant to what an earlier job has left. It never widens it, since anyone with write access can edit a handoff.
func (g grant) within(handoff state.Handoff, oneTask bool) grant {
	left := handoff.LeftUSD
	if oneTask {
		left = handoff.ShareUSD
	}
	g.usd, g.cutBy = min(g.usd, left), handoff.CutBy
	if handoff.Deadline.Before(g.deadline) {
		g.deadline = handoff.Deadline
	}
	return g
}

// joinEarlierJob takes this job's tasks and limits from the status comment, and not from the workflow's inputs.
func (d *dispatcher) joinEarlierJob(ctx context.Context) (err error) {
	if d.received, err = d.status.Join(ctx); err != nil {
		return err
	}
	if d.received == nil || d.Task.isOne() && !slices.Contains(d.received.Tasks, d.Task.number()) {
		return report.Refuse("Comment {retry} again; it resumes the work.", "no earlier job of this run has handed out the task %q", d.Task)
	}
	d.grant, d.report.LaterJob = d.grant.within(*d.received, d.Task.isOne()), true
	return nil
}

// partInPlan is how this job runs a plan, if the issue has one.
func (d *dispatcher) partInPlan() deliver.Plan {
	settings := d.decision.Config.Orchestrator
	part := deliver.Plan{AtOnce: settings.MaxParallel, Only: d.Task.number(), MayHandOff: d.Task == FirstWave || d.Task == NextWave}
	if cmp.Or(d.decision.Command.Mode, settings.Mode) == "sequential" {
		part.AtOnce = 1
	}
	if d.received != nil {
		part.LaterJob, part.HandedOff = true, d.received.Tasks
	}
	return part
}

// handOff leaves the outcome's wave to other jobs, with a share of the money for each.
func (d *dispatcher) handOff(ctx context.Context, result *report.Outcome) error {
	handoff := d.grant.split(d.workers.Summary().CostUSD, result.Tasks, result.TasksLeft)
	if err := d.status.HandOff(ctx, handoff); err != nil {
		d.labels().Hide(ctx, state.Orchestrating)
		return &report.Error{Cause: err, Next: "When the cause is gone, comment {retry} again; it resumes the work."}
	}
	jobs := len(result.Tasks)
	result.Headline = fmt.Sprintf("%s at work, one for each task of the wave, with $%.2f each.", markdown.Count(jobs, "job"), handoff.ShareUSD)
	result.SharesUSD = handoff.ShareUSD * float64(jobs)
	return nil
}
