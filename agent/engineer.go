package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/crew"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/plan"
	"github.com/org/autoducks-action/agent/internal/prompt"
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

// engineerVerb turns the design into a plan, or asks what it must know first.
type engineerVerb struct {
	issue         *issue.Snapshot
	sources       prompt.Sources
	branches      branch.Reader
	advisor       crew.Advisor
	body          issue.Editor
	labels        issue.Labels
	tasks         issue.Tasks
	redactor      *redact.Redactor
	chainExecutes bool
}

func (v engineerVerb) run(ctx context.Context) (outcome.Outcome, error) {
	work, err := v.branches.OnIssue(ctx, v.issue.Issue)
	switch {
	case err != nil:
		return outcome.Outcome{}, err
	case work.Begun():
		return notOnceWorkHasBegun(v.chainExecutes)
	case v.tasks.ParentOf(v.issue.Issue) != 0:
		return outcome.Outcome{}, outcome.Refuse("Plan its parent issue anew.", "this is a task of a plan already")
	}
	body, err := issue.BodyOf(v.issue.Issue)
	if err != nil {
		return outcome.Outcome{}, err
	}
	if len(body.Design) == 0 {
		return outcome.Outcome{First: command.Architect}, nil
	}

	defer v.labels.Show(ctx, state.Planning)()
	earlier, err := v.tasks.Open(ctx)
	if err != nil {
		return outcome.Outcome{}, err
	}
	answer, err := v.plan(ctx, work, body, earlier)
	if err != nil {
		return outcome.Outcome{}, err
	}
	if len(answer.Questions) > 0 {
		return outcome.Outcome{}, outcome.Question(answer.questionList())
	}
	headline, err := v.write(ctx, body, answer, earlier)
	if err != nil {
		return outcome.Outcome{}, err
	}
	v.labels.Add(ctx, state.Planned)
	return outcome.Outcome{Kind: outcome.Done, Headline: headline, Mention: true, Next: "{execute} carries it out."}, nil
}

func (v engineerVerb) plan(ctx context.Context, work *branch.Work, body plan.Body, earlier []issue.Task) (engineerAnswer, error) {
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
	return crew.Consult(ctx, v.advisor, work, brief, func(answer engineerAnswer) error { return answer.check(body) })
}

// write makes the tasks, then the plan that names them, and only then closes the tasks that it has dropped.
func (v engineerVerb) write(ctx context.Context, body plan.Body, answer engineerAnswer, earlier []issue.Task) (headline string, err error) {
	text := v.redactor.String(answer.text())
	var waves []plan.Wave
	if len(answer.Tasks) == 1 {
		body.Tactical, headline = markdown.Paragraphs("## Plan", text), "the plan is one task, in the issue's body."
	} else {
		if waves, body.Tactical, err = v.fileTasks(ctx, answer, earlier); err != nil {
			return "", outcome.Unwritten(text, err)
		}
		headline = fmt.Sprintf("the plan has %s in %s.", markdown.Count(len(answer.Tasks), "task"), markdown.Count(len(waves), "wave"))
	}
	if err := v.body.Write(ctx, body, text); err != nil {
		return "", err
	}
	isKept := func(task issue.Task) bool { return slices.Contains(plan.Tasks(waves), task.Number) }
	return headline, v.tasks.Drop(ctx, slices.DeleteFunc(earlier, isKept))
}

func (v engineerVerb) fileTasks(ctx context.Context, answer engineerAnswer, earlier []issue.Task) ([]plan.Wave, string, error) {
	if err := v.body.NobodyEditedMeanwhile(ctx); err != nil {
		return nil, "", err
	}
	drafts := make([]issue.Task, len(answer.Tasks))
	for i, task := range answer.Tasks {
		drafts[i].Key, drafts[i].Title, drafts[i].Body = task.ID, markdown.Title(task.Title), task.text()
	}
	numbers, err := v.tasks.File(ctx, drafts, earlier)
	if err != nil {
		return nil, "", err
	}
	titles := map[int]string{}
	for _, draft := range drafts {
		titles[numbers[draft.Key]] = markdown.Line(draft.Title)
	}
	order, err := answer.order()
	waves := make([]plan.Wave, len(order))
	for i, ids := range order {
		waves[i].Name = fmt.Sprint("Wave ", i+1)
		for _, id := range ids {
			waves[i].Tasks = append(waves[i].Tasks, numbers[id])
		}
	}
	return waves, v.redactor.String(plan.Tactical(waves, titles)), err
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

func (a engineerAnswer) check(body plan.Body) error {
	switch {
	case len(a.Questions) > maxQuestions:
		return fmt.Errorf("ask at most %d questions", maxQuestions)
	case len(a.Questions) > 0:
		return nil
	}
	if _, err := a.order(); err != nil {
		return err
	}
	body.Tactical = strings.Repeat("x", len(a.Tasks)*runesPerTask)
	if len(a.Tasks) == 1 {
		body.Tactical = a.Tasks[0].text()
	}
	return issue.Fits(body)
}

// order checks the tasks and sorts their ids into waves.
func (a engineerAnswer) order() ([][]string, error) {
	var steps []plan.Step
	for _, t := range a.Tasks {
		switch {
		case state.HasTag(fmt.Sprint(t)):
			return nil, errors.New("a task holds one of the markers; give only its text")
		case markdown.Title(t.Title) == "" || len(t.Acceptance) == 0 || len(t.ID) > maxTaskID:
			return nil, errors.New("each task needs a short id, a title and an acceptance criterion")
		}
		steps = append(steps, plan.Step{ID: t.ID, After: t.DependsOn})
	}
	return plan.Order(steps)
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
