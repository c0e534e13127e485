package agent

import (
	"context"

	"github.com/org/autoducks-action/internal/state"
)

// markQuestion puts the label that lets a plain comment start a job. It comes before the question, so that no answer is too quick for it.
func (d *dispatcher) markQuestion(ctx context.Context) {
	if !d.report.Asks {
		d.closeQuestion(ctx)
		return
	}
	err := d.GitHub.AddLabels(ctx, d.issue.Number, state.QuestionLabel)
	if d.Log.WarnOf(err); err == nil && d.hearsAnswers(ctx) {
		d.report.Next = "Answer in a comment, and the work goes on."
	}
}

func (d *dispatcher) closeQuestion(ctx context.Context) {
	if d.issue.Labels.Has(state.QuestionLabel) && !d.decision.Command.OnlyTalks() {
		d.Log.WarnOf(d.GitHub.RemoveLabel(ctx, d.issue.Number, state.QuestionLabel))
		d.issue.Labels = d.issue.Labels.Without(state.QuestionLabel)
	}
}
