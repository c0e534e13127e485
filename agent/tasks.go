package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/plan"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/marker"
)

// taskState is stored in the body of a task.
type taskState struct {
	Parent int    `json:"parent"`
	Key    string `json:"key"` // the engineer's id for it
}

// A task is an issue that is part of a plan.
type task struct {
	hub.Issue
	key string
}

func (r *run) taskStateOf(issue hub.Issue) (state taskState, isTask bool) {
	state, _, isTask = marker.Read[taskState](r.self, marker.Task, issue.Author, issue.Body)
	return state, isTask
}

// openTasksOf finds the tasks that we made for an issue, even those that no plan got to name.
func (r *run) openTasksOf(ctx context.Context, parent int) ([]task, error) {
	issues, err := r.GitHub.Issues(ctx, hub.IssueFilter{Label: labelTask, Author: string(r.self)})
	var tasks []task
	for _, issue := range issues {
		if state, isTask := r.taskStateOf(issue); isTask && state.Parent == parent {
			tasks = append(tasks, task{issue, state.Key})
		}
	}
	return tasks, err
}

// fileTasks updates the tasks that the answer keeps, opens the others, and makes each a sub-issue.
func (r *run) fileTasks(ctx context.Context, answer engineerAnswer, existing []task) (waves []plan.Wave, titles map[int]string, err error) {
	linked, err := r.GitHub.SubIssueIDs(ctx, r.issue.Number)
	if err != nil {
		return nil, nil, err
	}
	numbers, titles := map[string]int{}, map[int]string{}
	for _, planned := range answer.Tasks {
		title := titleOf(planned.Title)
		body := marker.Stamp(marker.Task, taskState{r.issue.Number, planned.ID}, paragraphs(fmt.Sprintf("Part of #%d.", r.issue.Number), planned.text()))
		var issue hub.Issue
		if kept := slices.IndexFunc(existing, func(t task) bool { return t.key == planned.ID }); kept < 0 {
			issue, err = r.GitHub.CreateIssue(ctx, title, body, labelTask)
		} else if issue = existing[kept].Issue; issue.Title != title || issue.Body != body {
			err = r.rewriteTask(ctx, issue, title, body)
		}
		if err != nil {
			return nil, nil, err
		}
		if !slices.Contains(linked, issue.ID) { // Our marker ties it to its parent; the link is for people.
			r.warn(r.GitHub.AddSubIssue(ctx, r.issue.Number, issue.ID))
		}
		numbers[planned.ID], titles[issue.Number] = issue.Number, markdown.Line(title)
	}
	order, err := answer.order()
	for i, ids := range order {
		waves = append(waves, plan.Wave{Name: fmt.Sprint("Wave ", i+1)})
		for _, id := range ids {
			waves[i].Tasks = append(waves[i].Tasks, numbers[id])
		}
	}
	return waves, titles, err
}

func (r *run) rewriteTask(ctx context.Context, asRead hub.Issue, title, body string) error {
	now, err := r.GitHub.Issue(ctx, asRead.Number)
	if err != nil {
		return err
	} else if now.Title != asRead.Title || now.Body != asRead.Body {
		return fmt.Errorf("task #%d was edited during the run, so it was left as it is", asRead.Number)
	}
	return r.GitHub.EditIssue(ctx, asRead.Number, title, body)
}

// plannedTasks reads the issues that a plan names. The plan is in a body that its author can edit, so each is checked.
func (r *run) plannedTasks(ctx context.Context, waves []plan.Wave) (map[int]hub.Issue, error) {
	subIssues, err := r.GitHub.SubIssueIDs(ctx, r.issue.Number)
	if err != nil {
		return nil, err
	}
	tasks := map[int]hub.Issue{}
	for _, number := range plan.Tasks(waves) {
		issue, err := r.GitHub.Issue(ctx, number)
		belongs := false
		if err == nil {
			belongs, err = r.isTaskOfThisIssue(ctx, issue, subIssues)
		}
		if err != nil {
			return nil, err
		} else if !belongs {
			return nil, refuse("Take it out of the plan, or comment `"+r.spell(command.Engineer)+"` for a new one.",
				"the plan names #%d, which is neither our task for this issue nor a trusted person's sub-issue of it", number)
		}
		tasks[number] = issue
	}
	return tasks, nil
}

func (r *run) isTaskOfThisIssue(ctx context.Context, issue hub.Issue, subIssues []int64) (bool, error) {
	if state, ours := r.taskStateOf(issue); ours {
		return state.Parent == r.issue.Number, nil
	} else if issue.IsPull || !slices.Contains(subIssues, issue.ID) {
		return false, nil
	}
	return r.trusts(ctx, issue.Author)
}
