package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
)

const (
	maxQuestions = 5
	maxTaskID    = 100
	// runesPerTask is about what a task takes in the plan's list and checkboxes.
	runesPerTask = 122
)

// engineer turns the design into a plan, or asks what it must know first.
func (v verb) engineer(ctx context.Context, editor issue.Editor, tasks issue.Tasks) (report.Outcome, error) {
	work, err := v.branches.OnIssue(ctx, v.issue.Issue)
	switch {
	case err != nil:
		return report.Outcome{}, err
	case work.Begun():
		return v.notOnceWorkHasBegun()
	case state.ParentOf(v.self, v.issue.Issue) != 0:
		return report.Outcome{}, report.Refuse("Plan its parent issue anew.", "this is a task of a plan already")
	}
	body, err := issue.BodyOf(v.issue.Issue)
	if err != nil {
		return report.Outcome{}, err
	}
	if len(body.Design) == 0 {
		return report.Outcome{First: command.Architect}, nil
	}

	defer v.labels.Show(ctx, state.Planning)()
	earlier, err := tasks.Open(ctx)
	if err != nil {
		return report.Outcome{}, err
	}
	answer, err := v.plan(ctx, work, body, earlier)
	if err != nil {
		return report.Outcome{}, err
	}
	if len(answer.Questions) > 0 {
		return report.Outcome{}, report.Question(answer.questionList())
	}
	headline, err := planWriter{editor, tasks, v.redactor}.write(ctx, body, answer, earlier)
	if err != nil {
		return report.Outcome{}, err
	}
	v.labels.Add(ctx, state.Planned)
	return report.Outcome{Kind: report.Done, Headline: headline, Mention: true, Next: "{execute} carries it out."}, nil
}

func (v verb) plan(ctx context.Context, work *branch.Work, body issue.Body, earlier []issue.Task) (engineerAnswer, error) {
	about, err := v.sources.Command(ctx)
	if err != nil {
		return engineerAnswer{}, err
	}
	brief := prompt.Brief{Role: "engineer", Task: fmt.Sprintf("Plan issue #%d.", work.Issue), Passages: about}
	var listed []string
	for _, task := range earlier {
		listed = append(listed, fmt.Sprintf("id: %s\ntitle: %s\n%s", task.Key, task.Title, markdown.Visible(task.Body)))
	}
	if len(listed) > 0 {
		brief = brief.With("EARLIER_TASKS are from an earlier plan: give a task that you keep the same id. The others will be closed.",
			prompt.Code("EARLIER_TASKS", markdown.Paragraphs(listed...)))
	}
	return role.Ask(ctx, v.advisor, work, brief, func(answer engineerAnswer) error { return answer.check(body) })
}

// planWriter stores a plan in the issue.
type planWriter struct {
	body     issue.Editor
	tasks    issue.Tasks
	redactor *redact.Redactor
}

// write makes the tasks, then the plan that names them, and only then closes the tasks that it has dropped.
func (w planWriter) write(ctx context.Context, body issue.Body, answer engineerAnswer, earlier []issue.Task) (headline string, err error) {
	text := w.redactor.String(answer.text())
	var waves []issue.Wave
	if len(answer.Tasks) == 1 {
		body.Plan, headline = markdown.Paragraphs("## Plan", text), "the plan is one task, in the issue's body."
	} else {
		if waves, body.Plan, err = w.fileTasks(ctx, answer, earlier); err != nil {
			return "", report.Unwritten(text, err)
		}
		headline = fmt.Sprintf("the plan has %s in %s.", markdown.Count(len(answer.Tasks), "task"), markdown.Count(len(waves), "wave"))
	}
	if err := w.body.Write(ctx, body, text); err != nil {
		return "", err
	}
	isKept := func(task issue.Task) bool { return slices.Contains(issue.TaskNumbers(waves), task.Number) }
	return headline, w.tasks.Drop(ctx, slices.DeleteFunc(earlier, isKept))
}

func (w planWriter) fileTasks(ctx context.Context, answer engineerAnswer, earlier []issue.Task) ([]issue.Wave, string, error) {
	if err := w.body.CheckUnedited(ctx); err != nil {
		return nil, "", err
	}
	drafts := make([]issue.Task, len(answer.Tasks))
	for i, task := range answer.Tasks {
		drafts[i].Key, drafts[i].Title, drafts[i].Body = task.ID, markdown.Title(task.Title), task.text()
	}
	numbers, err := w.tasks.File(ctx, drafts, earlier)
	if err != nil {
		return nil, "", err
	}
	titles := map[int]string{}
	for _, draft := range drafts {
		titles[numbers[draft.Key]] = markdown.Line(draft.Title)
	}
	order, err := answer.order()
	waves := make([]issue.Wave, len(order))
	for i, ids := range order {
		waves[i].Name = fmt.Sprint("Wave ", i+1)
		for _, id := range ids {
			waves[i].Tasks = append(waves[i].Tasks, numbers[id])
		}
	}
	return waves, w.redactor.String(issue.PlanText(waves, titles)), err
}

// engineerAnswer has the form of engineer.json.
type engineerAnswer struct {
	Questions []string      `json:"questions"`
	Tasks     []plannedTask `json:"tasks"`
}

type plannedTask struct {
	ID         string   `json:"id"`
	Title      string   `json:"title"`
	Summary    string   `json:"summary"`
	Steps      []string `json:"steps"`
	Acceptance []string `json:"acceptance"`
	DependsOn  []string `json:"depends_on"`
}

func (a engineerAnswer) check(body issue.Body) error {
	switch {
	case len(a.Questions) > maxQuestions:
		return fmt.Errorf("ask at most %d questions", maxQuestions)
	case len(a.Questions) > 0:
		return nil
	}
	if _, err := a.order(); err != nil {
		return err
	}
	body.Plan = strings.Repeat("x", len(a.Tasks)*runesPerTask)
	if len(a.Tasks) == 1 {
		body.Plan = a.Tasks[0].text()
	}
	return issue.Fits(body)
}

// order checks the tasks and sorts their ids into waves.
func (a engineerAnswer) order() ([][]string, error) {
	var steps []issue.Step
	for _, t := range a.Tasks {
		switch {
		case state.HasTag(fmt.Sprint(t)):
			return nil, errors.New("a task holds one of the markers; give only its text")
		case markdown.Title(t.Title) == "" || len(t.Acceptance) == 0 || len(t.ID) > maxTaskID:
			return nil, errors.New("each task needs a short id, a title and an acceptance criterion")
		}
		steps = append(steps, issue.Step{ID: t.ID, After: t.DependsOn})
	}
	return issue.InWaves(steps)
}

func (a engineerAnswer) questionList() (list string) {
	for _, question := range a.Questions {
		list += "1. " + markdown.Line(question) + "\n"
	}
	return list
}

func (a engineerAnswer) text() string {
	var parts []string
	for _, t := range a.Tasks {
		parts = append(parts, "**"+markdown.Line(t.Title)+"**", t.text())
	}
	return markdown.Paragraphs(parts...)
}

func (t plannedTask) text() string {
	checkbox := func(item string) string { return "[ ] " + markdown.Line(item) }
	return markdown.Paragraphs(
		"## Summary", markdown.Inert(t.Summary),
		"## Tasks", markdown.Bullets(t.Steps, checkbox),
		"## Acceptance Criteria", markdown.Bullets(t.Acceptance, checkbox))
}
