package state

import (
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
)

// Wait is in the comment that keeps a command's place in the backlog. It names who spends, so it is void once anyone edits it.
type Wait struct {
	Command
	Verb    command.Verb `json:"verb"`
	Text    string       `json:"text"` // a digest of the text that gave the command
	WasOpen bool         `json:"was_open,omitempty"`
}

// WaitFor is the record of a command. said is zero for one that nobody typed.
func WaitFor(trigger Trigger, verb command.Verb, said github.Comment, on github.Issue) Wait {
	return Wait{CommandOf(trigger), verb, digest(said.Body), on.Open}
}

// Starts is the test for a status with which a job has taken up the command that waited.
func Starts(wait Found[Wait]) func(Found[Status]) bool {
	return func(status Found[Status]) bool {
		return status.State.TriggerID == wait.State.ID() && BeganAfter(status, wait.Comment)
	}
}
