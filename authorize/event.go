package authorize

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/hub"
)

const (
	commentEvent  = "issue_comment"
	dispatchEvent = "workflow_dispatch"
	// maxEventBytes is the most that GitHub puts in an event.
	maxEventBytes = 25 << 20
)

// event is what is read of either payload.
type event struct {
	Action     string
	Issue      *github.Issue
	Comment    *github.IssueComment
	Sender     *github.User
	Repository struct {
		DefaultBranch string `json:"default_branch"`
		Private       bool
	}
	Inputs struct {
		Agent       string
		IssueNumber json.RawMessage `json:"issue_number"` // text or a number
	}
}

func (c *inquiry) readEvent(context.Context) error {
	if c.trigger.Event != commentEvent && c.trigger.Event != dispatchEvent {
		return c.conclude(NotACommand, ruleOtherEvent, "Only `issue_comment` and `workflow_dispatch` events carry commands.")
	}
	payload, err := decodeEvent(c.trigger.Payload)
	if err != nil {
		return fmt.Errorf("could not read the %s event: %w; check GITHUB_EVENT_PATH", c.trigger.Event, err)
	}
	c.DefaultBranch, c.private = payload.Repository.DefaultBranch, payload.Repository.Private
	if c.trigger.Event == dispatchEvent {
		return c.readDispatch(payload)
	}
	return c.readComment(payload)
}

func decodeEvent(payload io.Reader) (decoded event, err error) {
	if payload == nil {
		return event{}, errors.New("there is no payload")
	}
	content, err := io.ReadAll(io.LimitReader(payload, maxEventBytes+1))
	if err != nil {
		return event{}, err
	}
	if len(content) > maxEventBytes {
		return event{}, fmt.Errorf("it is over the limit of %d MiB", maxEventBytes>>20)
	}
	err = json.Unmarshal(content, &decoded)
	return decoded, err
}

func (c *inquiry) readComment(payload event) error {
	if payload.Action == "" || payload.Comment.GetID() == 0 || payload.Issue.GetNumber() < 1 {
		return errors.New("the issue_comment event lacks its action, comment or issue; check GITHUB_EVENT_PATH")
	}
	c.Comment, c.Issue = hub.CommentFrom(payload.Comment), hub.IssueFrom(payload.Issue)
	c.Actor = c.Comment.Author
	if payload.Action != "created" { // Others can edit a comment, and it keeps its author.
		return c.conclude(NotACommand, ruleNotCreated, "Only a new comment can be a command.")
	}
	if !command.Possible(c.Comment.Body) { // Our own comments start with the marker, so they end here.
		return c.ignoreComment()
	}
	return nil
}

func (c *inquiry) ignoreComment() error {
	return c.conclude(NotACommand, ruleNoCommand, "The comment does not start with a command. Quotes and code, also indented code, do not count.")
}

func (c *inquiry) readDispatch(payload event) error {
	c.Actor, c.inputVerb = hub.UserFrom(payload.Sender, ""), payload.Inputs.Agent
	if c.Actor.Login == "" {
		return errors.New("the workflow_dispatch event has no sender; check GITHUB_EVENT_PATH")
	}
	typed := strings.Trim(string(payload.Inputs.IssueNumber), `" #`)
	number, err := strconv.Atoi(typed)
	if err != nil || number < 1 {
		return fmt.Errorf("the issue_number input is %.40q; give the number of an issue or pull request, such as 7", typed)
	}
	c.Issue.Number = number
	return nil
}

func (c *inquiry) dispatchedVerb() (command.Verb, error) {
	return c.verbNamed(cmp.Or(strings.TrimSpace(c.inputVerb), c.trigger.Agent))
}

func (c *inquiry) verbNamed(input string) (command.Verb, error) {
	verb, known := c.Config.Grammar.Lookup(strings.TrimPrefix(input, "/"))
	if !known {
		return "", fmt.Errorf("the agent input is %.40q; use one of %v", input, command.All())
	}
	return verb, nil
}

// readTarget fetches what the event left out. A comment's issue is never fetched: what
// was judged and vouched for is the text in the event, not a later edit.
func (c *inquiry) readTarget(ctx context.Context) error {
	if c.trigger.Event == dispatchEvent {
		issue, err := c.github.Issue(ctx, c.Issue.Number)
		if err != nil {
			return err
		}
		c.Issue = issue
	}
	if c.DefaultBranch != "" {
		return nil
	}
	settings, err := c.github.Settings(ctx)
	c.DefaultBranch = settings.DefaultBranch
	return err
}

func userNamed(login string) hub.User { return hub.UserFrom(&github.User{Login: &login}, "") }
