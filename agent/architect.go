package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/plan"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/markdown"
)

// architectAnswer has the form of prompts/architect.json.
type architectAnswer struct {
	Kind     string            `json:"kind"`
	Design   map[string]string `json:"design"`
	Escalate string            `json:"escalate"`
}

func (a architectAnswer) label() string {
	if a.Kind == "bug" {
		return labelBug
	}
	return labelFeature
}

// architect rewrites the issue as a design, above the text that people wrote.
func (r *run) architect(ctx context.Context) (outcome, error) {
	w, err := r.openIssueWork(ctx)
	if err != nil || w.begun() {
		return r.notOnceWorkHasBegun(err)
	}
	body, err := r.readBody(r.issue)
	if err != nil {
		return outcome{}, err
	}
	issue, err := r.issuePassages(ctx)
	if err != nil {
		return outcome{}, err
	}
	defer r.showing(ctx, labelDesigning)()
	b := brief{role: role{name: "architect", readOnly: true, customs: []string{"architect"}}, task: fmt.Sprintf("Design issue #%d.", w.issue), passages: issue}
	if len(body.Design) > 0 {
		b = b.adding(" Its body has a design already: revise that, and keep what still holds.")
	}
	stalePlan := body.Tactical != ""
	body.Tactical = ""
	answer, err := consult(ctx, r, w, b, func(answer architectAnswer) (err error) {
		if body.Design, err = r.designOf(answer); err != nil || answer.Escalate != "" {
			return err
		}
		return fitsInAnIssue(body)
	})
	if err != nil {
		return outcome{}, err
	} else if answer.Escalate != "" {
		return outcome{}, r.askForPerson(w, quoted(answer.Escalate))
	}
	if err := r.writeBody(ctx, body, body.DesignText()); err != nil {
		return outcome{}, err
	}
	if !r.issue.Labels.Has(labelFeature) && !r.issue.Labels.Has(labelBug) {
		r.label(ctx, answer.label())
	}
	r.unlabel(ctx, labelPlanned)
	r.label(ctx, labelDesigned)
	result := outcome{kind: done, headline: "the design is in the issue's body.", next: "Edit it if need be. Then `" + r.spell(command.Engineer) + "` plans it, or `" + r.spell(command.Execute) + "` builds it in one go."}
	if stalePlan {
		result.detail = "The old plan was dropped. Its tasks stay open until the next plan keeps or closes them."
	}
	return result, nil
}

func (r *run) designOf(answer architectAnswer) (map[string]string, error) {
	design := map[string]string{}
	for _, id := range plan.Sections() {
		text := strings.TrimSpace(answer.Design[id])
		if plan.HasMarker(text) {
			return nil, fmt.Errorf("%s holds one of the markers; give only the section's text", id)
		} else if text == "" && answer.Escalate == "" {
			return nil, fmt.Errorf(`%s is empty; write "None." if there is nothing to say`, id)
		}
		heading := strings.ReplaceAll(id, "_", " ")
		design[id] = "## " + strings.ToUpper(heading[:1]) + heading[1:] + "\n\n" + r.postable(text)
	}
	return design, nil
}

// postable is for model text that goes into a person's issue, which is sent as it is and so is redacted here.
func (r *run) postable(modelText string) string { return r.Redactor.String(markdown.Inert(modelText)) }

// notOnceWorkHasBegun refuses to change the design or the plan under a branch. A chain that goes on to
// execute passes over them instead, so that repeating it resumes the work.
func (r *run) notOnceWorkHasBegun(err error) (outcome, error) {
	if err != nil {
		return outcome{}, err
	} else if slices.Contains(r.decision.Command.Verbs(), command.Execute) {
		return outcome{kind: done}, nil
	}
	return outcome{}, &setback{
		error: errors.New("work on this issue has begun"), kind: refused,
		next: "`" + r.spell(command.Fix) + "` goes on with it. To start again, close its pull request and delete its branch.",
	}
}
