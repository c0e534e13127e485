// Package outcome says how a command ended, and what it did on the way.
package outcome

import (
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/state"
)

// Kind is the step's `outcome` output. The names are also stored in status comments.
type Kind string

// The ways in which a command ends.
const (
	Done        Kind = state.Done
	NeedsPerson Kind = "needs-person"
	NoChange    Kind = state.NoChange
	HandedOff   Kind = "spread"  // other jobs of the run go on
	Stopped     Kind = "stopped" // by a limit
	Cancelled   Kind = "cancelled"
	Refused     Kind = "refused" // the command does not fit the state of the issue
	Failed      Kind = "failed"
	Ignored     Kind = "ignored" // a follow-up whose round another job has
)

// Succeeded reports whether the step should pass.
func (k Kind) Succeeded() bool {
	return k == Done || k == NeedsPerson || k == NoChange || k == HandedOff || k == Ignored
}

// Outcome is what a verb returns. Its texts are Markdown that is safe to post.
type Outcome struct {
	Kind     Kind
	Headline string
	Detail   string
	Next     Hint
	Mention  bool  // it is done, and the commander should read it
	Tasks    []int // those that were handed off
	// SharesUSD is what the jobs of those tasks may spend together.
	SharesUSD float64
	HaltedBy  string // who gave the /stop that ended it

	// No verb calls another. It names one here, in place of all the above, and the dispatcher runs it.
	First   command.Verb // and then this verb again
	Instead command.Verb
}

// ConcernsCommander reports whether whoever gave the command must read the outcome, or act on it.
func (o Outcome) ConcernsCommander() bool { return o.Mention || o.Kind != Done && o.Kind != HandedOff }

// Hint says what to do next, in our own words. It names a command as {fix}, or as {retry} for the one
// that is running, since only the status comment knows how this repository spells them.
type Hint string
