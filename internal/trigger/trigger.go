// Package trigger says what caused a run, in the same terms for every kind of event.
package trigger

import (
	"context"
	"time"

	"github.com/org/autoducks-action/internal/hub"
)

// Kind is a way to start the action.
type Kind string

// The kinds. Each has a file in authorize.
const (
	Comment  Kind = "comment"
	Dispatch Kind = "dispatch"
	Remark   Kind = "remark"    // a command in an inline review comment
	Review   Kind = "review"    // a command in a review's body
	Label    Kind = "label"     // the start label on an issue
	Opened   Kind = "opened"    // a pull request that opened or left draft
	FollowUp Kind = "follow-up" // nobody typed it: CI failed, changes were requested, or the base conflicts
)

// Cause is who asked, and where they look for the answer.
type Cause struct {
	Kind  Kind
	Actor hub.User
	// Key is the same when an event is delivered or run twice, and differs between two causes of one kind.
	// It is 0 when the event has nothing to tell them by.
	Key int64
	// At is when the person asked, as the event has it, so that a re-run does not pass for a new command.
	At      time.Time
	ReplyTo Place
}

// ID names a cause in what we store. GitHub counts comments, remarks and reviews apart, so a key alone is not enough.
type ID struct {
	Key  int64 `json:"comment,omitempty"`
	Kind Kind  `json:"cause,omitempty"` // empty for a comment, as the first release stored it
}

// ID is zero for a cause without a key.
func (c Cause) ID() ID {
	if c.Kind == Comment || c.Key == 0 {
		return ID{Key: c.Key}
	}
	return ID{c.Key, c.Kind}
}

// Follows reports whether the comment was there first. Times are whole seconds, so ids decide where they can.
func (c Cause) Follows(comment hub.Comment) bool {
	if c.Kind == Comment {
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
	React(ctx context.Context, commentID int64, reaction hub.Reaction) error
	ReactToRemark(ctx context.Context, remarkID int64, reaction hub.Reaction) error
}

// React does nothing where there is no comment.
func (p Place) React(ctx context.Context, github Reactions, reaction hub.Reaction) error {
	switch {
	case p.Comment != 0:
		return github.React(ctx, p.Comment, reaction)
	case p.Remark != 0:
		return github.ReactToRemark(ctx, p.Remark, reaction)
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
