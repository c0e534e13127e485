// Package engine describes the agent CLIs, Claude Code and Codex: how each is installed and started, and how its output is read.
package engine

import (
	"bytes"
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
	NewStream(progress func(text string), observer Observer) Stream
}

// Launch is what the sandbox provides for one job.
type Launch struct {
	Program      string // the installed CLI, with the rest of its package beside it
	FilesDir     string // where Command.Files are put
	ModelURL     string // the model proxy
	ThrowawayKey string // is valid only at that proxy
	TempDir      string
}

// Command is run as the worker, in its clone.
type Command struct {
	Args, Env []string
	Stdin     string
	Files     map[string]string // contents by name; the worker cannot change them
}

// Stream receives the CLI's output and then gives its result. The worker controls that output, so none of it is trusted.
type Stream interface {
	io.Writer
	Answer() (Answer, error)
}

// Job is one launch of the CLI, with a fresh context.
type Job struct {
	Name         string // for the log, such as "developer"
	Instructions string // from the action and the default branch; added to the system prompt
	Prompt       string // starts with our own words, since a leading "/" would run as a CLI command
	Schema       json.RawMessage
	// Files are handed over beside the clone, in the folder that $AUTODUCKS_FILES names.
	Files    map[string]string
	Engine   string // Claude Code when empty
	Model    string
	Effort   string
	MaxTurns int
	KeptUSD  float64 // the part of the command's budget that this launch must leave
	ReadOnly bool
	// Protected are the branches that the deny list names.
	Protected []string
	Observer  Observer // may be nil
}

// Answer is how a launch ended.
type Answer struct {
	Output json.RawMessage // should match the job's schema, but has not been validated
	Turns  int
}

// A launch that ends with one of these errors has no answer, but its edits are still worth keeping.
var (
	ErrOutOfTurns = errors.New("the worker ran out of turns")
	ErrNoAnswer   = errors.New("the worker ended without giving its result")
)

const noSuchModel = "the model was retired, is misspelt, or is closed to this key"

// Observer is told what one launch does. Its methods are called from several goroutines.
type Observer interface {
	// Printed and Ran report the CLI's output, which the worker can forge. The line is valid only during the call.
	Printed(line []byte)
	Ran(command string)
	// The rest report what the proxies saw, which the worker cannot forge.
	Spent(inputTokens, outputTokens int, usd float64)
	Answered(model string)
	Guessed(model, price string)
	Waiting(cause, said string) (over func())
	Refused(hosts []string)
}

// Discard ignores all that it is told.
var Discard Observer = discard{}

type discard struct{}

func (discard) Printed([]byte)             {}
func (discard) Ran(string)                 {}
func (discard) Spent(int, int, float64)    {}
func (discard) Answered(string)            {}
func (discard) Guessed(_, _ string)        {}
func (discard) Waiting(_, _ string) func() { return func() {} }
func (discard) Refused([]string)           {}

// A longer line of output is dropped, so that a worker cannot fill the dispatcher's memory.
const maxLineBytes = 4 << 20

// lineWriter splits a CLI's output into lines. It reports every line, and passes to onEvent those that look like a JSON event.
type lineWriter struct {
	observer Observer
	onEvent  func(line []byte)

	line    []byte
	tooLong bool
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if w.tooLong = w.tooLong || len(w.line)+len(piece) > maxLineBytes; !w.tooLong {
			w.line = append(w.line, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			w.endLine()
		}
	}
	return len(p), nil
}

func (w *lineWriter) endLine() {
	if w.tooLong {
		w.observer.Printed(fmt.Appendf(nil, "(a line of over %d MB)", maxLineBytes>>20))
	} else if len(w.line) > 0 {
		w.observer.Printed(w.line)
		if bytes.HasPrefix(w.line, []byte("{")) && bytes.Contains(w.line, []byte(`"type"`)) {
			w.onEvent(w.line)
		}
	}
	w.line, w.tooLong = w.line[:0], false
}

// truncate cuts a CLI's message to the length that an error may quote.
func truncate(message string) string { return fmt.Sprintf("%.4000s", message) }
