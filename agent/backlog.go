package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/backlog"
	"github.com/org/autoducks-action/internal/ledger"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

func (d *dispatcher) line() backlog.Line {
	return backlog.Line{GitHub: d.GitHub, Self: d.self, Config: d.decision.Config}
}

// waitIfShort puts a command that found no money or no requests in the backlog. It returns any other error as it is.
func (d *dispatcher) waitIfShort(ctx context.Context, cause error) (waits bool, _ error) {
	when := "at the first pass after GitHub renews them"
	if spent, isSpent := errors.AsType[*ledger.SpentError](cause); isSpent {
		when = "when a running command frees enough, or at the first pass after " + spent.RenewsAt()
	} else if !errors.Is(cause, backlog.ErrFewRequests) {
		return false, cause
	}
	asked, takeBack := d.decision, "comment {stop}"
	if asked.Trigger.Kind == state.ByLabel {
		takeBack += " or take the start label off"
	}
	d.report.Outcome = report.Outcome{
		Kind: report.Waiting, Headline: "it is waiting, because " + markdown.Line(cause.Error()) + ".",
		Next: report.Hint(fmt.Sprintf("It starts by itself in its turn, %s. To withdraw it, %s.", when, takeBack)),
	}
	if d.Waited != nil { // It keeps its place, unless another job has started it since.
		return true, nil
	}
	ctx, stop := d.patiently(ctx)
	defer stop()
	if d.received != nil { // An earlier job of the run has shown it as running.
		d.labels().Hide(ctx, state.Orchestrating)
		d.status.Finish(ctx, d.report)
	}
	wait := state.WaitFor(asked.Trigger, asked.Command.Verbs()[0], asked.Comment, asked.Issue)
	oneLine := strings.ReplaceAll(d.report.CommentText(), "\n\n", " ") // It is a record, which must stay unedited.
	if err := d.line().Join(ctx, asked.Issue.Number, wait, oneLine); err != nil {
		return false, report.Refuse("Comment {retry} again later.", "%w, and it could not be put in the backlog: %w", cause, err)
	}
	d.status.Acknowledge(ctx, report.Waiting)
	return true, nil
}

func (d *dispatcher) leaveBacklog(ctx context.Context) {
	if d.Waited != nil && !d.takenUp {
		err := d.line().Leave(ctx, d.issue.Number, *d.Waited)
		d.Log.WarnOf(err)
		d.takenUp = err == nil
	}
}

// withdrawWaiting is for a command that ends the work. If it fails, the rest of that command still happens.
func (d *dispatcher) withdrawWaiting(ctx context.Context) {
	if err := d.line().Withdraw(ctx, d.stop.Queue, state.CommandOf(d.decision.Trigger)); err != nil {
		d.record.Note("**A command may still be waiting.** Delete the comment that says so: " + markdown.Line(err.Error()))
	}
}

// callsForAPass comes after the job has settled, and after it has joined the backlog. So of two jobs that race, the later one sees both.
// Unasked work that is still due calls for none, or two runs could start each other for ever.
func (d *dispatcher) callsForAPass(ctx context.Context) bool {
	person := ""
	switch unasked := d.Round != nil || d.Waited != nil; {
	case d.Task.isOne() || d.report.Kind == report.HandedOff || d.self == "":
		return false
	case d.report.Kind == report.Waiting || d.postponed:
		person = d.decision.Actor.Login
	case unasked && !d.takenUp:
		return false
	case unasked && d.ByAScan: // A scan starts one job, and may have found more that is due.
		return true
	}
	canMove, err := d.line().CanMove(ctx, person)
	d.Log.WarnOf(err)
	return canMove
}
