package deliver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	workLogHeading = "## Work Log"
	maxGistBytes   = 600
)

// progress is a plan and how far it has come. The branch's commits are the only record of that.
type progress struct {
	waves   []issue.Wave
	tasks   map[int]github.Issue
	history branch.History
}

func (p progress) landed(task int) bool { return p.history.Has(state.TaskTrailer(task)) }

// pending leaves out what has landed, and what a person has closed as not planned.
func (p progress) pending(tasks []int) []int {
	return slices.DeleteFunc(slices.Clone(tasks), func(task int) bool { return p.landed(task) || p.tasks[task].Dropped })
}

func (p progress) allPending() []int { return p.pending(issue.TaskNumbers(p.waves)) }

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
	for _, number := range p.allPending() {
		if !p.tasks[number].Open {
			return report.Refuse(
				"Reopen the tasks that should be done again, and close the others as not planned. If the work is merged, close this issue.",
				"task #%d is closed as completed, but no open branch of ours has it", number)
		}
	}
	return nil
}

func (p progress) assignments(tasks []int, about []prompt.Passage) (all []assignment) {
	for _, number := range tasks {
		task := p.tasks[number]
		goal := fmt.Sprintf("Implement task #%d, which TASK_TITLE and TASK_BODY describe, and only that. The issue is its context.", number)
		brief := prompt.Brief{Task: goal, Passages: about}.
			With(aboutOtherTasks, prompt.Code("TASK_TITLE", task.Title), prompt.Prose("TASK_BODY", task.Body))
		all = append(all, assignment{task, brief})
	}
	return all
}

func (p progress) workLog() string {
	var log strings.Builder
	for _, commit := range p.history {
		for _, task := range issue.TaskNumbers(p.waves) {
			if (branch.History{commit}).Has(state.TaskTrailer(task)) {
				fmt.Fprintf(&log, "- #%d %s (%.12s)%s\n", task, markdown.Line(p.tasks[task].Title), commit.SHA, gist(commit.Message))
			}
		}
	}
	return markdown.Paragraphs(workLogHeading, log.String())
}

// gist is the first paragraph of what a task's developer said of it.
func gist(message string) string {
	paragraphs := strings.Split(strings.TrimSpace(message), "\n\n") // A subject, a body and trailers.
	if len(paragraphs) < 3 {
		return ""
	}
	return ": " + markdown.Line(markdown.Cut(paragraphs[1], maxGistBytes))
}

// withWorkLog replaces the list in a pull request's description. A person may have written above or below it.
func (p progress) withWorkLog(description string) string {
	before, log, _ := strings.Cut(description, workLogHeading)
	_, after, _ := strings.Cut(strings.TrimLeft(log, "\n"), "\n\n")
	return markdown.Paragraphs(before, p.workLog(), after)
}

// HasTasksLeft keeps half of a plan from being delivered as if it were the whole. planned is the issue, or its pull request.
func (p Pipeline) HasTasksLeft(ctx context.Context, w *branch.Work, planned github.Issue) (_ bool, err error) {
	if planned.IsPull { // Only numbers are taken from this text, so it needs no authorization.
		planned, err = p.issueOf(ctx, w)
	}
	if err != nil || planned.IsPull {
		return false, err
	}
	_, waves, err := issue.PlanOf(planned)
	if err != nil || len(waves) == 0 {
		return false, err
	}
	done := progress{waves: waves, tasks: map[int]github.Issue{}}
	if done.history, err = p.Branches.History(ctx, w); err != nil {
		return false, err
	}
	for _, number := range done.allPending() {
		if done.tasks[number], err = p.GitHub.Issue(ctx, number); err != nil {
			return false, err
		}
	}
	return len(done.allPending()) > 0, nil
}
