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

// dispatchEvent is a run that someone started by hand, or through the API.
type dispatchEvent struct {
	inRepository
	Sender *rest.User
	Inputs struct {
		Agent       string
		IssueNumber json.RawMessage `json:"issue_number"` // text or a number
	}
}

func (e *dispatchEvent) readCause(c *inquiry) (state.Trigger, error) {
	cause := state.Trigger{Kind: state.ByDispatch, Actor: github.UserFrom(e.Sender, ""), Key: c.trigger.RunID}
	if cause.Actor.Login == "" {
		return cause, errors.New("the workflow_dispatch event has no sender; check GITHUB_EVENT_PATH")
	}
	typed := strings.Trim(string(e.Inputs.IssueNumber), `" #`)
	number, err := strconv.Atoi(typed)
	if err != nil || number < 1 {
		return cause, fmt.Errorf("the issue_number input is %.40q; give the number of an issue or pull request, such as 7", typed)
	}
	cause.ReplyTo.Issue = number
	return cause, nil
}

func (e *dispatchEvent) readCommand(c *inquiry) (err error) {
	c.Command.Verb, err = c.verbNamed(cmp.Or(strings.TrimSpace(e.Inputs.Agent), c.trigger.Agent))
	return err
}

func (*dispatchEvent) readIssue(ctx context.Context, c *inquiry) error {
	issue, err := c.github.Issue(ctx, c.Issue.Number)
	if err == nil {
		c.Issue, c.Cause.At = issue, c.dispatchedAt(ctx)
	}
	return err
}

// dispatchedAt asks GitHub, since the event has no time, and a stop may have come while the job waited.
func (c *inquiry) dispatchedAt(ctx context.Context) time.Time {
	at, err := c.github.RunCreatedAt(ctx, c.trigger.RunID)
	if err == nil {
		return at
	}
	c.log.WarnOf(fmt.Errorf("a stop that was given before this job started goes unnoticed: %w", err))
	if c.trigger.Rerun && c.Command.Verb != command.Stop { // A re-run must not lift a later stop.
		return time.Time{}
	}
	return time.Now()
}
