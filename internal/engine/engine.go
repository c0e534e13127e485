// Package engine says what an agent CLI must provide. Each CLI is a package below this one, and a row in agent/worker.
package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Engine is one agent CLI. It only describes a launch: the sandbox, the proxies and the budget are the same for all.
type Engine interface {
	// Package is the pinned CLI. The program to start is installed under the engine's name.
	Package() Package
	// Command says how to start the job.
	Command(job Job, launch Launch) (Command, error)
	// NewStream makes the reader of one launch's output. It tells progress of each thing that the model says or does.
	NewStream(progress func(text string), witness Witness) Stream
}

// Launch is what the sandbox has made ready for one job.
type Launch struct {
	Program      string // the installed CLI, with the rest of its package beside it
	FilesDir     string // where Command.Files are put
	ModelURL     string // the model proxy
	ThrowawayKey string // opens that proxy, and nothing else
	TempDir      string
}

// Command is run as the worker, in its clone.
type Command struct {
	Args, Env []string
	Stdin     string
	Files     map[string]string // by name; the worker cannot change them
}

// Stream is written all that the CLI prints, and then gives its result.
type Stream interface {
	io.Writer
	Answer() (Answer, error)
}

// Job is one launch of the CLI, with a fresh context.
type Job struct {
	Name         string // for the log, such as "developer"
	Instructions string // ours and the default branch's; added to the system prompt
	Prompt       string // starts with our own words, since a leading "/" would run as a CLI command
	Schema       json.RawMessage
	// Files are handed over beside the clone, in the folder that $AUTODUCKS_FILES names.
	Files    map[string]string
	Engine   string // Claude Code when empty
	Model    string
	Effort   string
	MaxTurns int
	ReadOnly bool
	// Protected are the branches that the deny list names.
	Protected []string
	Witness   Witness // may be nil
}

// Answer is how a launch ended.
type Answer struct {
	Output json.RawMessage // as the job's schema asks, if the worker is honest
	Turns  int
}

// Complaint cuts what a CLI says of a failure to the length that an error may quote.
func Complaint(said string) string { return fmt.Sprintf("%.4000s", said) }

// The ways in which a launch ends without an answer and with its work worth keeping.
var (
	ErrOutOfTurns = errors.New("the worker ran out of turns")
	ErrNoAnswer   = errors.New("the worker ended without giving its result")
)
