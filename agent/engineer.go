package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/plan"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/markdown"
)

const maxQuestions = 5

// engineerAnswer has the form of prompts/engineer.json.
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

func (t plannedTask) text() string {
	checkbox := func(item string) string { return "[ ] " + markdown.Line(item) }
	return paragraphs("## Summary", markdown.Inert(t.Summary), "## Tasks", bullets(t.Steps, checkbox), "## Acceptance Criteria", bullets(t.Acceptance, checkbox))
}

// engineer turns the design into a plan, or asks what it must know first.
func (r *run) engineer(ctx context.Context) (outcome, error) {
	w, err := r.openIssueWork(ctx)
	if err != nil || w.begun() {
		return r.notOnceWorkHasBegun(err)
	}
	if _, isTask := r.taskStateOf(r.issue); isTask {
		return outcome{}, refuse("Plan its parent issue anew.", "this is a task of a plan already")
	}
	body, err := r.readBody(r.issue)
	if err == nil && len(body.Design) == 0 {
		if _, err = r.architect(ctx); err == nil {
			body, err = r.readBody(r.issue)
		}
	}
	if err != nil {
		return outcome{}, err
	}
	defer r.showing(ctx, labelPlanning)()
	existing, err := r.openTasksOf(ctx, w.issue)
	if err != nil {
		return outcome{}, err
	}
	answer, err := r.askEngineer(ctx, w, body, existing)
	if err != nil {
		return outcome{}, err
	} else if len(answer.Questions) > 0 {
		return outcome{}, r.askForPerson(w, strings.ReplaceAll("\n"+bullets(answer.Questions, markdown.Line), "\n- ", "\n1. "))
	}
	headline, err := r.writePlan(ctx, body, answer, existing)
	if err != nil {
		return outcome{}, err
	}
	r.label(ctx, labelPlanned)
	return outcome{kind: done, headline: headline, next: "`" + r.spell(command.Execute) + "` carries it out."}, nil
}

func (r *run) askEngineer(ctx context.Context, w *work, body plan.Body, existing []task) (engineerAnswer, error) {
	issue, err := r.issuePassages(ctx)
	if err != nil {
		return engineerAnswer{}, err
	}
	b := brief{role: role{name: "engineer", readOnly: true, customs: []string{"engineer"}}, task: fmt.Sprintf("Plan issue #%d.", w.issue), passages: issue}
	var earlier []string
	for _, t := range existing {
		earlier = append(earlier, fmt.Sprintf("id: %s\ntitle: %s\n%s", t.key, t.Title, markdown.Visible(t.Body)))
	}
	if len(earlier) > 0 {
		b = b.adding(" EARLIER_TASKS are from an earlier plan: give a task that you keep the same id. The others will be closed.", code("EARLIER_TASKS", paragraphs(earlier...)))
	}
	return consult(ctx, r, w, b, func(answer engineerAnswer) error {
		if len(answer.Questions) > maxQuestions {
			return fmt.Errorf("ask at most %d questions", maxQuestions)
		} else if len(answer.Questions) > 0 {
			return nil
		}
		if _, err := answer.order(); err != nil {
			return err
		}
		if body.Tactical = strings.Repeat("x", len(answer.Tasks)*(maxTitleRunes+50)); len(answer.Tasks) == 1 { // about what the plan will take
			body.Tactical = answer.Tasks[0].text()
		}
		return fitsInAnIssue(body)
	})
}

// order checks the tasks and sorts their ids into waves.
func (a engineerAnswer) order() ([][]string, error) {
	var steps []plan.Step
	for _, t := range a.Tasks {
		switch {
		case plan.HasMarker(fmt.Sprint(t)):
			return nil, errors.New("a task holds one of the markers; give only its text")
		case titleOf(t.Title) == "" || len(t.Acceptance) == 0 || len(t.ID) > 100:
			return nil, errors.New("each task needs a short id, a title and an acceptance criterion")
		}
		steps = append(steps, plan.Step{ID: t.ID, After: t.DependsOn})
	}
	return plan.Order(steps)
}

// writePlan makes the tasks, then the plan that names them, and only then closes the tasks that it has dropped.
func (r *run) writePlan(ctx context.Context, body plan.Body, answer engineerAnswer, existing []task) (headline string, err error) {
	var texts []string
	for _, t := range answer.Tasks {
		texts = append(texts, "**"+markdown.Line(t.Title)+"**", t.text())
	}
	news := r.Redactor.String(paragraphs(texts...))
	var waves []plan.Wave
	if body.Tactical, headline = paragraphs("## Plan", news), "the plan is one task, in the issue's body."; len(answer.Tasks) > 1 {
		if err := r.nobodyEditedMeanwhile(ctx, news); err != nil {
			return "", err
		}
		var titles map[int]string
		if waves, titles, err = r.fileTasks(ctx, answer, existing); err != nil {
			return "", keeping(news, err)
		}
		body.Tactical = r.Redactor.String(plan.Tactical(waves, titles))
		headline = fmt.Sprintf("the plan has %s in %s.", count(len(titles), "task"), count(len(waves), "wave"))
	}
	if err := r.writeBody(ctx, body, news); err != nil {
		return "", err
	}
	for _, old := range existing {
		if !slices.Contains(plan.Tasks(waves), old.Number) {
			err = errors.Join(err, r.GitHub.CloseIssue(ctx, old.Number, hub.NotPlanned))
		}
	}
	return headline, err
}
