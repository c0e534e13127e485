package agent

import (
	"context"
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

// architectAnswer has the form of architect.json.
type architectAnswer struct {
	Kind     string            `json:"kind"`
	Design   map[string]string `json:"design"`
	Escalate string            `json:"escalate"`
}

// architect rewrites the issue as a design, above the text that people wrote.
func (v verb) architect(ctx context.Context, editor issue.Editor) (report.Outcome, error) {
	work, err := v.branches.OnIssue(ctx, v.issue.Issue)
	if err != nil {
		return report.Outcome{}, err
	}
	if work.Begun() {
		return v.notOnceWorkHasBegun()
	}
	body, err := issue.BodyOf(v.issue.Issue)
	if err != nil {
		return report.Outcome{}, err
	}
	result := report.Outcome{
		Kind: report.Done, Headline: "the design is in the issue's body.", Mention: true,
		Next: "Edit it if need be. Then {engineer} plans it, or {execute} builds it in one go.",
	}
	if body.Plan != "" {
		body.Plan, result.Detail = "", "The old plan was dropped. Its tasks stay open until the next plan keeps or closes them."
	}

	defer v.labels.Show(ctx, state.Designing)()
	answer, err := v.design(ctx, work, &body)
	if err != nil {
		return report.Outcome{}, err
	}
	if answer.Escalate != "" {
		return report.Outcome{}, report.Question(markdown.Quote(answer.Escalate))
	}
	if err := editor.Write(ctx, body, body.DesignText()); err != nil {
		return report.Outcome{}, err
	}
	if !v.labels.Has(state.Feature) && !v.labels.Has(state.Bug) {
		v.labels.Add(ctx, answer.label())
	}
	v.labels.Remove(ctx, state.Planned)
	v.labels.Add(ctx, state.Designed)
	return result, nil
}

// design asks for a design, and puts it in the body.
func (v verb) design(ctx context.Context, work *branch.Work, body *issue.Body) (architectAnswer, error) {
	about, err := v.sources.Command(ctx)
	if err != nil {
		return architectAnswer{}, err
	}
	brief := prompt.Brief{Role: "architect", Task: fmt.Sprintf("Design issue #%d.", work.Issue), Passages: about}
	if len(body.Design) > 0 {
		brief = brief.With("Its body has a design already: revise that, and keep what still holds.")
	}
	return role.Ask(ctx, v.advisor, work, brief, func(answer architectAnswer) (err error) {
		if body.Design, err = answer.sections(v.redactor); err != nil || answer.Escalate != "" {
			return err
		}
		return issue.Fits(*body)
	})
}

// sections are redacted here, since they go into a person's issue, which is sent as it is.
func (a architectAnswer) sections(redactor *redact.Redactor) (map[string]string, error) {
	design := map[string]string{}
	for _, id := range issue.DesignSections() {
		text := strings.TrimSpace(a.Design[id])
		if state.HasTag(text) {
			return nil, fmt.Errorf("%s holds one of the markers; give only the section's text", id)
		}
		if text == "" && a.Escalate == "" {
			return nil, fmt.Errorf(`%s is empty; write "None." if there is nothing to say`, id)
		}
		heading := strings.ReplaceAll(id, "_", " ")
		design[id] = "## " + strings.ToUpper(heading[:1]) + heading[1:] + "\n\n" + redactor.String(markdown.Inert(text))
	}
	return design, nil
}

func (a architectAnswer) label() state.Progress {
	if a.Kind == "bug" {
		return state.Bug
	}
	return state.Feature
}

// notOnceWorkHasBegun refuses to change the design or the plan under a branch. A chain that goes on to
// execute passes over them instead, so that repeating it resumes the work.
func (v verb) notOnceWorkHasBegun() (report.Outcome, error) {
	if slices.Contains(v.command.Verbs(), command.Execute) {
		return report.Outcome{Kind: report.Done}, nil
	}
	return report.Outcome{}, report.Refuse("{fix} goes on with it. To start again, close its pull request and delete its branch.",
		"work on this issue has begun")
}
