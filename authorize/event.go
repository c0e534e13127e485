package authorize

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1" // As encoding/json, but it prepares only the types that a payload uses.
	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// triggers has a row for each event that can start the action. A new trigger is a file with its event, and a row here.
var triggers = map[string]func() event{
	"issue_comment":               func() event { return new(commentEvent) },
	"issues":                      func() event { return new(labelEvent) },
	"pull_request":                func() event { return new(openedEvent) },
	"pull_request_review_comment": func() event { return new(remarkEvent) },
	"pull_request_review":         func() event { return new(reviewEvent) },
	"workflow_run":                func() event { return new(runEvent) },
	"schedule":                    func() event { return new(scheduleEvent) },
	"push":                        func() event { return new(pushEvent) },
	"workflow_dispatch":           func() event { return new(dispatchEvent) },
}

// event is one trigger's payload. Run calls the read methods in this order, and like any step they may conclude.
// Everyone is judged by the same steps in between, whatever the trigger.
type event interface {
	repository() repository
	// readCause makes no request, so that an event that is not for us costs none.
	readCause(c *inquiry) (state.Trigger, error)
	// readCommand comes once the config is read.
	readCommand(c *inquiry) error
	// readIssue comes once the actor is trusted, and fetches what the event left out.
	readIssue(ctx context.Context, c *inquiry) error
}

// inRepository is the part that all payloads share.
type inRepository struct{ Repository repository }

type repository struct {
	DefaultBranch string `json:"default_branch"`
	FullName      string `json:"full_name"`
	Private       bool
}

func (e inRepository) repository() repository { return e.Repository }

// maxEventBytes is the most that GitHub puts in an event.
const maxEventBytes = 25 << 20

func (c *inquiry) readEvent(context.Context) (err error) {
	newEvent, known := triggers[c.trigger.Event]
	if !known {
		events := strings.Join(slices.Sorted(maps.Keys(triggers)), "`, `")
		return c.conclude(NotACommand, ruleOtherEvent, "Only these events start anything: `"+events+"`.")
	}
	c.event = newEvent()
	if err := decodeEvent(c.trigger.Payload, c.event); err != nil {
		return fmt.Errorf("could not read the %s event: %w; check GITHUB_EVENT_PATH", c.trigger.Event, err)
	}
	c.DefaultBranch = c.event.repository().DefaultBranch
	c.Cause, err = c.event.readCause(c)
	c.Actor, c.Issue.Number = c.Cause.Actor, c.Cause.ReplyTo.Issue
	return err
}

func decodeEvent(payload io.Reader, into event) error {
	if payload == nil {
		return errors.New("there is no payload")
	}
	content, err := io.ReadAll(io.LimitReader(payload, maxEventBytes+1))
	if err != nil {
		return err
	}
	if len(content) > maxEventBytes {
		return fmt.Errorf("it is over the limit of %d MiB", maxEventBytes>>20)
	}
	return json.Unmarshal(github.WithoutCustomProperties(content), into)
}

func (c *inquiry) verbNamed(input string) (command.Verb, error) {
	verb, known := c.Config.Grammar.Lookup(strings.TrimPrefix(input, "/"))
	if !known {
		return "", fmt.Errorf("the agent input is %.40q; use one of %v", input, command.All())
	}
	return verb, nil
}

// readTarget fetches what the event left out.
func (c *inquiry) readTarget(ctx context.Context) error {
	if err := c.event.readIssue(ctx, c); err != nil || c.DefaultBranch != "" {
		return err
	}
	settings, err := c.github.Settings(ctx)
	c.DefaultBranch = settings.DefaultBranch
	return err
}

func userNamed(login string) github.User { return github.UserFrom(&rest.User{Login: &login}, "") }
