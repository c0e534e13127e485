package agent

import (
	"context"

	"github.com/org/autoducks-action/internal/state"
)

// markQuestion leaves the label that lets a plain comment start a job on for as long as a question is open.
// It is put before the question is posted, so that no answer is too quick for it.
func (d *dispatcher) markQuestion(ctx context.Context) {
	if !d.report.Asks && (!d.closedQuestion || !d.leavesQuestionsOpen()) {
		d.closeQuestion(ctx)
		return
	}
	err := d.GitHub.AddLabels(ctx, d.issue.Number, state.QuestionLabel)
	if d.Log.WarnOf(err); err == nil && d.report.Asks && d.hearsAnswers(ctx) {
		d.report.Next = "Answer in a comment, and the work goes on."
	}
}

func (d *dispatcher) closeQuestion(ctx context.Context) {
	if d.issue.Labels.Has(state.QuestionLabel) && !d.leavesQuestionsOpen() {
		d.Log.WarnOf(d.GitHub.RemoveLabel(ctx, d.issue.Number, state.QuestionLabel))
		d.issue.Labels, d.closedQuestion = d.issue.Labels.Without(state.QuestionLabel), true
	}
}

func (d *dispatcher) leavesQuestionsOpen() bool {
	return d.decision.Command.OnlyTalks() || state.LeavesQuestionsOpen(d.decision.Command.Verb, string(d.report.Kind))
}
