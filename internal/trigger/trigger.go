// Package trigger says what caused a run, in the same terms for every kind of event.
package trigger

import (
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

// Place is where replies and reactions go.
type Place struct {
	Issue   int   // the issue or pull request that takes replies
	Comment int64 // the issue comment that takes reactions; 0 if there is none
}

// The parts that a person can have in a trigger, for which they are judged.
const (
	RoleCommander = "commander"
	RoleRerunner  = "re-ran the workflow"
	RoleAuthor    = "author"
)

// RuleDenyList names the rule that no vouch overcomes.
const RuleDenyList = "deny-list"
