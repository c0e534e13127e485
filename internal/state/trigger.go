package state

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/github"
)

// TriggerKind is a way to start the action.
type TriggerKind string

// The kinds. Their values are stored.
const (
	ByComment       TriggerKind = "comment"
	ByDispatch      TriggerKind = "dispatch"
	ByReviewComment TriggerKind = "remark"    // a command in an inline review comment
	ByReview        TriggerKind = "review"    // a command in a review's body
	ByLabel         TriggerKind = "label"     // the start label on an issue
	ByOpening       TriggerKind = "opened"    // a pull request that opened or left draft
	ByFollowUp      TriggerKind = "follow-up" // nobody typed it: CI failed, changes were requested, or the base conflicts
)

// Trigger is who asked, and where they look for the answer.
type Trigger struct {
	Kind  TriggerKind
	Actor github.User
	// Key is the same when an event is delivered or run twice, and differs between two triggers of one kind.
	// It is 0 when the event has nothing to tell them by.
	Key int64
	// At is when the person asked, as the event has it, so that a re-run does not pass for a new command.
	At      time.Time
	ReplyTo Place
}

// TriggerID names a trigger in what we store. GitHub counts comments, review comments and reviews apart, so a key alone is not enough.
type TriggerID struct {
	Key  int64       `json:"comment,omitempty"`
	Kind TriggerKind `json:"cause,omitempty"` // empty for a comment, as the first release stored it
}

// ID is zero for a trigger without a key.
func (c Trigger) ID() TriggerID {
	if c.Kind == ByComment || c.Key == 0 {
		return TriggerID{Key: c.Key}
	}
	return TriggerID{c.Key, c.Kind}
}

// Follows reports whether the comment was there first. Times are whole seconds, so ids decide where they can.
func (c Trigger) Follows(comment github.Comment) bool {
	if c.Kind == ByComment {
		return comment.ID < c.Key
	}
	return comment.CreatedAt.Before(c.At)
}

// Place is where replies and reactions go.
type Place struct {
	Issue         int   // the issue or pull request that takes replies
	Comment       int64 // the issue comment that takes reactions; 0 if there is none
	ReviewComment int64 // the inline comment that takes them in its place
	Thread        int64 // the first comment of that one's thread, which takes the answer
}

// Reactions answers a command at a glance.
type Reactions interface {
	React(ctx context.Context, commentID int64, reaction github.Reaction) error
	ReactToReviewComment(ctx context.Context, remarkID int64, reaction github.Reaction) error
}

// React does nothing where there is no comment.
func (p Place) React(ctx context.Context, api Reactions, reaction github.Reaction) error {
	switch {
	case p.Comment != 0:
		return api.React(ctx, p.Comment, reaction)
	case p.ReviewComment != 0:
		return api.ReactToReviewComment(ctx, p.ReviewComment, reaction)
	}
	return nil
}

// Command is who gave a command, and when. It holds no association, which would outlive their access.
type Command struct {
	By   string      `json:"by"`
	Kind TriggerKind `json:"kind"`
	Key  int64       `json:"key,omitempty"`
	At   int64       `json:"at"` // in Unix seconds
}

// CommandOf is the same for every delivery and re-run of one command.
func CommandOf(trigger Trigger) Command {
	return Command{By: trigger.Actor.Login, Kind: trigger.Kind, Key: trigger.Key, At: max(trigger.At.Unix(), 0)}
}

// ID is that of the command's trigger.
func (c Command) ID() TriggerID { return Trigger{Kind: c.Kind, Key: c.Key}.ID() }

// Person has no association, so the ladder asks GitHub what access they have now.
func (c Command) Person() github.User {
	return github.User{Login: c.By, Bot: strings.HasSuffix(c.By, "[bot]")}
}

// After orders commands by when they were given, and not by when they ran. None comes after itself.
func (c Command) After(other Command) bool {
	same := c.Key != 0 && c.Key == other.Key && c.Kind == other.Kind
	return !same && cmp.Or(cmp.Compare(c.At, other.At), cmp.Compare(c.Key, other.Key)) > 0
}
