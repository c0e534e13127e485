package authorize

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// dispatchEvent is a run that someone started by hand, or through the API. Without an issue it is a pass.
type dispatchEvent struct {
	inRepository
	Sender *rest.User
	Inputs struct {
		Agent       string
		IssueNumber json.RawMessage `json:"issue_number"` // text or a number
	}
}

func (e *dispatchEvent) readTrigger(r *Request) (state.Trigger, error) {
	trigger := state.Trigger{Kind: state.ByDispatch, Actor: github.UserFrom(e.Sender, ""), Key: r.job.RunID}
	if trigger.Actor.Login == "" {
		return trigger, errors.New("the workflow_dispatch event has no sender; check GITHUB_EVENT_PATH")
	}
	typed := strings.Trim(string(e.Inputs.IssueNumber), `" #`)
	if typed == "" || typed == "null" {
		return new(scheduleEvent).readTrigger(r)
	}
	number, err := strconv.Atoi(typed)
	if err != nil || number < 1 {
		return trigger, fmt.Errorf("the issue_number input is %.40q; give the number of an issue or pull request, such as 7", typed)
	}
	trigger.ReplyTo.Issue = number
	return trigger, nil
}

// readCommand takes a verb, or "agent NAME". The backlog could not keep anything more.
func (e *dispatchEvent) readCommand(_ context.Context, r *Request) (err error) {
	if r.Wake != nil {
		return nil
	}
	typed := cmp.Or(strings.ToLower(strings.Join(strings.Fields(e.Inputs.Agent), " ")), r.job.Agent)
	word, name, _ := strings.Cut(typed, " ")
	if r.Command.Verb, err = r.verbNamed(word); err == nil && name != "" && (r.Command.Verb != command.Agent || !command.IsAgentName(name)) {
		return fmt.Errorf("the agent input is %.40q; give one verb, or `agent NAME` for one of the repository's agents", typed)
	}
	r.Command.Agent = name
	return err
}

// readDispatchedIssue fetches the issue, since this event has only its number.
func (r *Request) readDispatchedIssue(ctx context.Context) error {
	issue, err := r.github.Issue(ctx, r.Issue.Number)
	if err == nil {
		r.Issue, r.Trigger.At = issue, r.dispatchedAt(ctx)
	}
	return err
}

// dispatchedAt asks GitHub, since the event has no time, and a stop may have come while the job waited.
func (r *Request) dispatchedAt(ctx context.Context) time.Time {
	at, err := r.github.RunCreatedAt(ctx, r.job.RunID)
	if err == nil {
		return at
	}
	r.log.WarnOf(fmt.Errorf("a stop that was given before this job started goes unnoticed: %w", err))
	if r.job.Rerun && r.Command.Verb != command.Stop { // A re-run must not lift a later stop.
		return time.Time{}
	}
	return time.Now()
}
