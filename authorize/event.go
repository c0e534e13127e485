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
	"pull_request_review_comment": func() event { return new(reviewCommentEvent) },
	"pull_request_review":         func() event { return new(reviewEvent) },
	"workflow_run":                func() event { return new(runEvent) },
	"schedule":                    func() event { return new(scheduleEvent) },
	"push":                        func() event { return new(pushEvent) },
	"workflow_dispatch":           func() event { return new(dispatchEvent) },
}

// event is one trigger's payload. Its read methods may end the request.
// Whatever the trigger, the same steps then judge the person and the text.
type event interface {
	repository() repository
	// readTrigger makes no request, so that an event that is not for us costs none.
	readTrigger(r *Request) (state.Trigger, error)
	// readCommand comes once the config is read.
	readCommand(ctx context.Context, r *Request) error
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

func (r *Request) readEvent(context.Context) (err error) {
	newEvent, known := triggers[r.job.Event]
	if !known {
		events := strings.Join(slices.Sorted(maps.Keys(triggers)), "`, `")
		return r.conclude(NotACommand, ruleOtherEvent, "Only these events start anything: `"+events+"`.")
	}
	r.event = newEvent()
	if err := decodeEvent(r.job.Payload, r.event); err != nil {
		return fmt.Errorf("could not read the %s event: %w; check GITHUB_EVENT_PATH", r.job.Event, err)
	}
	r.DefaultBranch = r.event.repository().DefaultBranch
	r.Trigger, err = r.event.readTrigger(r)
	r.Actor, r.Issue.Number = r.Trigger.Actor, r.Trigger.ReplyTo.Issue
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

func (r *Request) verbNamed(input string) (command.Verb, error) {
	verb, known := r.Config.Grammar.Lookup(strings.TrimPrefix(input, "/"))
	if !known {
		return "", fmt.Errorf("the agent input is %.40q; use one of %v", input, command.All())
	}
	return verb, nil
}

// readTarget fetches what the event left out. Where the event has the text, that is what is judged and vouched for, not a later edit.
func (r *Request) readTarget(ctx context.Context) (err error) {
	if r.Trigger.Kind == state.ByDispatch && r.Wake == nil {
		err = r.readDispatchedIssue(ctx)
	}
	if err != nil || r.DefaultBranch != "" {
		return err
	}
	settings, err := r.github.Settings(ctx)
	r.DefaultBranch = settings.DefaultBranch
	return err
}

func userNamed(login string) github.User { return github.UserFrom(&rest.User{Login: &login}, "") }
