package issue

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// A Task is an issue that is part of a plan.
type Task struct {
	github.Issue
	Key string // the engineer's id for it
}

// Tasks reads, files and closes the tasks of one issue's plan.
type Tasks struct {
	github GitHub
	self   state.Self
	parent int
	log    *actions.Log
}

// NewTasks is for the plan of the issue with that number.
func NewTasks(api GitHub, self state.Self, parent int, log *actions.Log) Tasks {
	return Tasks{api, self, parent, log}
}

// Open finds the open tasks that we made, even those that no plan got to name.
func (t Tasks) Open(ctx context.Context) ([]Task, error) {
	issues, err := t.github.Issues(ctx, github.IssueFilter{Label: state.TaskLabel, Author: string(t.self)})
	var tasks []Task
	for _, issue := range issues {
		if record, _, _ := state.TaskMarker.Read(t.self, issue.Author, issue.Body); record.Parent == t.parent {
			tasks = append(tasks, Task{issue, record.Key})
		}
	}
	return tasks, err
}

// File updates the existing tasks that the drafts keep, opens the others, and returns their numbers by key.
func (t Tasks) File(ctx context.Context, drafts, existing []Task) (map[string]int, error) {
	linked, err := t.github.SubIssueIDs(ctx, t.parent)
	if err != nil {
		return nil, err
	}
	filed := map[string]int{}
	for _, draft := range drafts {
		text := markdown.Paragraphs(fmt.Sprintf("Part of #%d.", t.parent), draft.Body)
		body := state.TaskMarker.Stamp(state.Task{Parent: t.parent, Key: draft.Key}, text)
		var issue github.Issue
		if kept := slices.IndexFunc(existing, func(old Task) bool { return old.Key == draft.Key }); kept >= 0 {
			issue = existing[kept].Issue
			err = t.rewrite(ctx, issue, draft.Title, body)
		} else {
			issue, err = t.github.CreateIssue(ctx, draft.Title, body, state.TaskLabel)
		}
		if err != nil {
			return nil, err
		}
		if !slices.Contains(linked, issue.ID) { // Our marker ties it to its parent; the link is for people.
			t.log.WarnOf(t.github.AddSubIssue(ctx, t.parent, issue.ID))
		}
		filed[draft.Key] = issue.Number
	}
	return filed, nil
}

func (t Tasks) rewrite(ctx context.Context, asRead github.Issue, title, body string) error {
	if asRead.Title == title && asRead.Body == body {
		return nil
	}
	now, err := t.github.Issue(ctx, asRead.Number)
	if err != nil {
		return err
	}
	if now.Title != asRead.Title || now.Body != asRead.Body {
		return fmt.Errorf("task #%d was edited during the run, so it was left as it is", asRead.Number)
	}
	return t.github.EditIssue(ctx, asRead.Number, title, body)
}

// Drop closes tasks as not planned.
func (t Tasks) Drop(ctx context.Context, tasks []Task) (err error) {
	for _, task := range tasks {
		err = errors.Join(err, t.github.CloseIssue(ctx, task.Number, github.NotPlanned))
	}
	return err
}

// DropAll closes every open task as not planned, and counts them.
func (t Tasks) DropAll(ctx context.Context) (int, error) {
	tasks, err := t.Open(ctx)
	return len(tasks), errors.Join(err, t.Drop(ctx, tasks))
}

// Complete closes a task that has landed.
func (t Tasks) Complete(ctx context.Context, number int) error {
	return t.github.CloseIssue(ctx, number, github.Completed)
}

// Named reads the issues that a plan names. The plan is in a body that its author can edit, so each is checked.
func (t Tasks) Named(
	ctx context.Context, numbers []int, trusts func(context.Context, github.User) (bool, error),
) (map[int]github.Issue, error) {
	subIssues, err := t.github.SubIssueIDs(ctx, t.parent)
	if err != nil {
		return nil, err
	}
	tasks := map[int]github.Issue{}
	for _, number := range numbers {
		issue, err := t.github.Issue(ctx, number)
		if err != nil {
			return nil, err
		}
		belongs := state.ParentOf(t.self, issue) == t.parent
		if state.ParentOf(t.self, issue) == 0 && !issue.IsPull && slices.Contains(subIssues, issue.ID) {
			if belongs, err = trusts(ctx, issue.Author); err != nil {
				return nil, err
			}
		}
		if !belongs {
			return nil, report.Refuse("Take it out of the plan, or comment {engineer} for a new one.",
				"the plan names #%d, which is neither our task for this issue nor a trusted person's sub-issue of it", number)
		}
		tasks[number] = issue
	}
	return tasks, nil
}
