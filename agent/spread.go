package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/marker"
)

// Task is the `task` input: the part that one job plays in a command that spans several.
// It is empty, one of the constants, or the number of a task.
type Task string

// The parts that are not a single task.
const (
	FirstWave Task = "first" // begin the command, and hand its first wave out to other jobs
	NextWave  Task = "next"  // hand another wave out, or finish if there is none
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

// spread is what one job leaves for the next in the status comment, so that all of them keep to one budget.
// No job takes a task or a sum from its workflow's word.
type spread struct {
	Run      int64     `json:"run"`
	Tasks    []int     `json:"tasks"`
	ShareUSD float64   `json:"share_usd"` // for each of the tasks
	LeftUSD  float64   `json:"left_usd"`  // for the job after them
	Deadline time.Time `json:"deadline"`
}

// joinSpread narrows this job's limits to what an earlier job of the same run has left for it.
func (r *run) joinSpread(ctx context.Context) error {
	if r.Task == "" || r.Task == FirstWave {
		return nil
	}
	comments, err := r.GitHub.Comments(ctx, r.issue.Number)
	if err != nil {
		return err
	}
	for _, status := range marker.Find[statusState](r.self, marker.Status, comments) {
		if found := status.State.Spread; found != nil && found.Run == r.RunID && status.State.Comment == r.decision.Comment.ID {
			r.spread = found
		}
	}
	if r.spread == nil || r.Task.isOne() && !slices.Contains(r.spread.Tasks, r.Task.number()) {
		return refuse("Comment `"+r.retry+"` again; it resumes the work.", "no earlier job of this run has handed out the task %q", r.Task)
	}
	// Anyone with write access can edit the record, so it can only lower the limits.
	left := r.spread.LeftUSD
	if r.Task.isOne() {
		left = r.spread.ShareUSD
	}
	r.config.Limits.USDPerRun = min(r.config.Limits.USDPerRun, left)
	if r.spread.Deadline.Before(r.deadline) {
		r.deadline = r.spread.Deadline
	}
	r.report.laterJob = true
	return nil
}

// handsOut is false for a task whose own job did not finish it. This job tries it, and can say why on the issue.
func (r *run) handsOut(wave []int) bool {
	again := r.spread != nil && slices.ContainsFunc(wave, func(task int) bool { return slices.Contains(r.spread.Tasks, task) })
	return (r.Task == FirstWave || r.Task == NextWave) && r.parallelism() > 1 && !again
}

// verbsOfThisJob leaves out what other jobs of the run have done, or will do.
func (r *run) verbsOfThisJob() []command.Verb {
	all := r.decision.Command.Verbs()
	from := slices.IndexFunc(all, func(verb command.Verb) bool { return verb == command.Execute || verb == command.Fix })
	switch {
	case r.spread == nil || from < 0:
		return all
	case r.Task.isOne():
		return all[from : from+1]
	}
	return all[from:]
}

// handOut shares the money that is left evenly between the pending tasks and the final review.
func (r *run) handOut(ctx context.Context, wave []int, pending int) (outcome, error) {
	left := max(r.config.Limits.USDPerRun-r.workshop.Tally().CostUSD, 0)
	share := left / float64(pending+1)
	r.spread = &spread{Run: r.RunID, Tasks: wave, ShareUSD: share, LeftUSD: left - share*float64(len(wave)), Deadline: r.deadline}
	// The other jobs go by this record, and without it the next would start again with a whole budget.
	if _, err := r.setStatus(ctx, 0, "", r.runningText()); err != nil {
		return outcome{}, err
	}
	r.report.tasks = wave
	return outcome{kind: handedOut, headline: fmt.Sprintf("%s at work, one for each task of the wave, with $%.2f each.", count(len(wave), "job"), share)}, nil
}

func (r *run) runShareOfWave(ctx context.Context, w *work, p *progress, issue []passage) (outcome, error) {
	number := r.Task.number()
	if _, planned := p.tasks[number]; !planned {
		return outcome{}, errors.New("the task is no longer in the plan")
	}
	if err := r.runWave(ctx, w, r.issue, p.assignments([]int{number}, issue)); err != nil {
		return outcome{}, err
	}
	return outcome{kind: done, headline: fmt.Sprintf("task #%d is on %s.", number, r.branchLink(w))}, nil
}
