package deliver

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/internal/state"
)

// saveCheckpoint records a checkpoint at the branch's tip, so that a repeat of the command does not pay the same workers again.
func (d *delivery) saveCheckpoint(at state.Checkpoint) {
	at.Head, at.Steering = d.work.Tip, digest(d.steering())
	if at.Evidence, at.Shown = nil, ""; d.hasEvidence() {
		at.Evidence, at.Shown = d.pull.evidence, d.shown
	}
	d.pull.Changes.Checkpoint = &at
}

// resumes reports whether an earlier run of this command has left a checkpoint that awaits its review.
func (d *delivery) resumes() bool {
	at := d.pull.Changes.Checkpoint
	return at != nil && !at.Reviewed && at.Head == d.work.Tip && (d.steering() == "" || at.Steering == digest(d.steering()))
}

// steering has the agent's name in it, so that an agent never takes another command's finished work for its own.
func (d *delivery) steering() string {
	if d.job.AgentName != "" {
		return d.job.AgentName + "\n" + d.Sources.Steering
	}
	return d.Sources.Steering
}

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// finishedTrailer says that the developer of a command has finished, with these requests for changes and this steering.
// It travels with the push, so it outlasts a job that can store no checkpoint.
func (d *delivery) finishedTrailer(of state.TriggerID, steering string) string {
	asked := []any{of}
	for _, request := range d.job.Awaited.Requests {
		asked = append(asked, request.ID)
	}
	return state.FinishedTrailer(digest(fmt.Sprint(asked...)) + " " + steering)
}

// finishedEarlier returns the answer of an earlier run's developer, if that run pushed the tip and then could not deliver it.
// Anyone who can push can write a trailer, so it spares only the developer: the checks and the review still run.
func (d *delivery) finishedEarlier(ctx context.Context) (role.Answer, bool) {
	at := d.pull.Changes.Checkpoint
	needsDeveloper := d.job.Awaited.CI || len(d.job.Awaited.Threads) > 0 || d.pull.record().WithheldHead == d.work.Tip
	if at == nil || len(at.Unfinished) == 0 || needsDeveloper {
		return role.Answer{}, false
	}
	history, err := d.Branches.History(ctx, d.work)
	if d.Log.WarnOf(err); len(history) == 0 {
		return role.Answer{}, false
	}
	steering, message := "", history[len(history)-1].Message
	if d.steering() != "" { // A plain repeat takes any.
		steering = digest(d.steering())
	}
	title, rest, _ := strings.Cut(message, "\n")
	summary, _, _ := strings.Cut(rest, "\n"+state.IssueTrailer(d.work.Issue))
	finished := slices.ContainsFunc(at.Unfinished, func(earlier state.TriggerID) bool {
		return strings.Contains(message, "\n"+d.finishedTrailer(earlier, steering))
	})
	return role.Answer{Outcome: "done", Title: title, Summary: strings.TrimSpace(summary)}, finished
}
