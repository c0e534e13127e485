// Package report says how a command ended, and shows that to people: in reactions, a status comment, and the step's summary and outputs.
package report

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
	Refused     Kind = state.Refused // the command does not fit the state of the issue
	Waiting     Kind = "waiting"     // in the backlog
	Failed      Kind = state.Failed
	Ignored     Kind = "ignored" // unasked work that another job has
)

// Succeeded reports whether the step should pass.
func (k Kind) Succeeded() bool {
	return k == Done || k == NeedsPerson || k == NoChange || k == HandedOff || k == Waiting || k == Ignored
}

// Outcome is what a verb returns. Its texts are Markdown that is safe to post.
type Outcome struct {
	Kind     Kind
	Headline string
	Detail   string
	Next     Hint
	Mention  bool   // it is done, and the commander should read it
	Asks     bool   // it is a question, and an answer goes on with the command
	WaitsFor string // who or what the pull request waits for now, unless that is the commander
	HaltedBy string // who gave the /stop that ended it
	// Changes is nil if the verb made none. A verb returns it with an error too.
	Changes *Changes

	// These come with HandedOff.
	Tasks     []int   // the wave that other jobs do
	TasksLeft int     // in the whole plan
	SharesUSD float64 // what those jobs may spend together

	// No verb calls another. It names one here, in place of all the above, and the dispatcher runs it.
	First   command.Verb // and then this verb again
	Instead command.Verb
}

// Changes are what a command has done to the branch and the pull request so far.
type Changes struct {
	Branch    string
	Pull      int
	Files     []string // those that were pushed
	Withdrawn int      // the pull request whose ready label was taken off, and not put back
	TookOver  bool     // the pull request, if there is one, records this command as its last
	// Checkpoint is where a repeat of the command can go on from, or nil.
	Checkpoint *state.Checkpoint
}

// ConcernsCommander reports whether whoever gave the command must read the outcome, or act on it.
func (o Outcome) ConcernsCommander() bool {
	return o.Mention || o.Kind != Done && o.Kind != HandedOff && o.Kind != Waiting
}

// Hint says what to do next, in our own words. It names a command as {fix}, or as {retry} for the one
// that is running, since only the status comment knows how this repository spells them.
type Hint string
