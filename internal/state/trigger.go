package state

import (
	"context"
	"time"

	"github.com/org/autoducks-action/internal/github"
)

// TriggerKind is a way to start the action.
type TriggerKind string

// The kinds. Each has a file in authorize.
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
	// Key is the same when an event is delivered or run twice, and differs between two causes of one kind.
	// It is 0 when the event has nothing to tell them by.
	Key int64
	// At is when the person asked, as the event has it, so that a re-run does not pass for a new command.
	At      time.Time
	ReplyTo Place
}

// TriggerID names a cause in what we store. GitHub counts comments, remarks and reviews apart, so a key alone is not enough.
type TriggerID struct {
	Key  int64       `json:"comment,omitempty"`
	Kind TriggerKind `json:"cause,omitempty"` // empty for a comment, as the first release stored it
}

// ID is zero for a cause without a key.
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
	Issue   int   // the issue or pull request that takes replies
	Comment int64 // the issue comment that takes reactions; 0 if there is none
	Remark  int64 // the inline comment that takes them in its place
	Thread  int64 // the first comment of that one's thread, which takes the answer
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
	case p.Remark != 0:
		return api.ReactToReviewComment(ctx, p.Remark, reaction)
	}
	return nil
}

// The parts that a person can have in a trigger, for which they are judged.
const (
	RoleCommander = "commander"
	RoleRerunner  = "re-ran the workflow"
	RoleAuthor    = "author"
)

// RuleDenyList names the rule that no vouch overcomes.
const RuleDenyList = "deny-list"
