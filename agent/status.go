package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/marker"
)

// statusState is stored in a command's status comment.
type statusState struct {
	Verb    command.Verb `json:"verb"`
	Comment int64        `json:"comment,omitempty"` // the command
	Outcome kind         `json:"outcome,omitempty"` // empty while it runs
	Spread  *spread      `json:"spread,omitempty"`
}

// errAnotherLogin stops a run that could not know its own comments and pull requests again.
var errAnotherLogin = errors.New("github-token belongs to an App")

// begin shows that the command has started, and returns its status comment, or 0 if it has none yet.
func (r *run) begin(ctx context.Context) (status int64, err error) {
	login, err := r.GitHub.Login(ctx)
	if err != nil {
		return 0, err
	}
	r.self = marker.Self(login)
	if err := r.joinSpread(ctx); err != nil || r.Task.isOne() {
		return 0, err
	}
	r.react(ctx, hub.Started)
	status, err = r.setStatus(ctx, 0, "", r.runningText())
	if errors.Is(err, errAnotherLogin) {
		return status, err
	}
	r.warn(err)
	return status, nil
}

func (r *run) runningText() string {
	return fmt.Sprintf("⏳ **`%s` is running.** [Follow the run](%s).", r.report.command, r.runURL())
}

func (r *run) finish(ctx context.Context, status int64) {
	if r.Task.isOne() { // The job that comes after the wave speaks for it.
		return
	}
	ended, reaction := r.report.kind, hub.Failed
	if ended == handedOut {
		ended, reaction = "", ""
	} else if r.report.Succeeded() {
		reaction = hub.Done
	}
	if r.self != "" {
		_, err := r.setStatus(ctx, status, ended, r.report.statusText(r.runURL()))
		r.warn(err)
	}
	r.react(ctx, reaction)
}

// setStatus takes over the comment of a re-run, or of a run that died, so that none says "running" for ever.
func (r *run) setStatus(ctx context.Context, status int64, outcome kind, text string) (int64, error) {
	state := statusState{Verb: r.decision.Command.Verb, Comment: r.decision.Comment.ID, Outcome: outcome}
	if outcome == "" {
		state.Spread = r.spread
	}
	return keepOneComment(ctx, r, r.issue.Number, status, marker.Status, state, text, func(earlier statusState) bool {
		betweenJobs := earlier.Spread != nil && earlier.Spread.Run != r.RunID && time.Now().Before(earlier.Spread.Deadline)
		return earlier.Outcome == "" && !betweenJobs || earlier.Comment == state.Comment && state.Comment != 0
	})
}

// keepOneComment edits the comment with that id. Without one it edits our newest comment that fits, or else posts.
func keepOneComment[State any](
	ctx context.Context, r *run, number int, id int64, kind marker.Kind, state State, text string, fits func(State) bool,
) (int64, error) {
	body := marker.Stamp(kind, state, text)
	if id != 0 {
		if err := r.GitHub.EditComment(ctx, id, body); !hub.IsNotFound(err) {
			return id, err
		}
	}
	comments, err := r.GitHub.Comments(ctx, number)
	if err != nil {
		return 0, err
	}
	for _, earlier := range slices.Backward(marker.Find[State](r.self, kind, comments)) {
		if fits(earlier.State) {
			return earlier.ID, r.GitHub.EditComment(ctx, earlier.ID, body)
		}
	}
	posted, err := r.GitHub.CreateComment(ctx, number, body)
	if err == nil && posted.Author.Bot && !posted.Author.Is(string(r.self)) {
		err = fmt.Errorf("%w: set the bot-login input to %s", errAnotherLogin, posted.Author.Login)
	}
	return posted.ID, err
}

func (r *run) react(ctx context.Context, reaction hub.Reaction) {
	if id := r.decision.Comment.ID; id != 0 && reaction != "" {
		r.warn(r.GitHub.React(ctx, id, reaction))
	}
}
