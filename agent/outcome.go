package agent

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/claude"
	"github.com/org/autoducks-action/agent/worker"
	"github.com/org/autoducks-action/internal/markdown"
)

// kind is the step's `outcome` output.
type kind string

const (
	done        kind = "done"
	needsPerson kind = "needs-person"
	noChange    kind = "no-change"
	handedOut   kind = "spread"  // other jobs of the run go on
	stopped     kind = "stopped" // by a limit
	cancelled   kind = "cancelled"
	refused     kind = "refused" // the command does not fit the state of the issue
	failed      kind = "failed"
)

func (k kind) succeeded() bool {
	return k == done || k == needsPerson || k == noChange || k == handedOut
}

func (k kind) icon() string {
	return map[kind]string{done: "✅", needsPerson: "🙋", noChange: "🤷", handedOut: "⏳", stopped: "⏸️", cancelled: "⏹️", refused: "🚫", failed: "❌"}[k]
}

// outcome is how a command ended. Its texts are Markdown that is safe to post.
type outcome struct {
	kind     kind
	headline string
	detail   string
	next     string
}

var errOutOfTime = errors.New("the time (limits.minutes_per_run) is up")

// setback is an error that knows where the work is and what to do next.
type setback struct {
	error
	kind   kind   // by the error when empty
	detail string // Markdown
	next   string // Markdown
}

func (s *setback) Unwrap() error { return s.error }

// refuse declines a command before it has changed anything.
func refuse(next, format string, args ...any) error {
	return &setback{error: fmt.Errorf(format, args...), kind: refused, next: next}
}

// interrupted keeps what an error says about the work, and names the signal as its cause.
func interrupted(err error) error {
	known := setback{}
	if inner, ok := errors.AsType[*setback](err); ok {
		known = *inner
	}
	known.error, known.kind = errors.New("the job was cancelled"), cancelled
	return &known
}

// gravestOf joins errors into one that ends as the worst of them does, and has the details of all.
func gravestOf(errs []error) error {
	if errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil }); len(errs) < 2 {
		return errors.Join(errs...)
	}
	mildness := func(err error) int { return slices.Index([]kind{stopped, needsPerson}, outcomeOf(err, "").kind) }
	slices.SortStableFunc(errs, func(a, b error) int { return mildness(a) - mildness(b) })
	all := &setback{error: errors.Join(errs...), kind: outcomeOf(errs[0], "").kind}
	for _, err := range errs {
		if known, ok := errors.AsType[*setback](err); ok {
			all.detail = paragraphs(all.detail, known.detail)
		}
	}
	return all
}

func outcomeOf(err error, retry string) outcome {
	cause, more, _ := strings.Cut(err.Error(), "\n")
	result := outcome{kind: failed, headline: markdown.Line(markdown.Cut(cause, 1000)), next: "When the cause is gone, comment `" + retry + "` again."}
	if more != "" {
		result.detail = markdown.Block("text", more) + "\n\n"
	}
	if errors.Is(err, errOutOfTime) || errors.Is(err, worker.ErrOverBudget) || errors.Is(err, claude.ErrOutOfTurns) {
		result.kind, result.next = stopped, "Raise that limit or narrow the task, and comment `"+retry+"` again."
	}
	if known, ok := errors.AsType[*setback](err); ok {
		result.detail += known.detail
		if known.kind != "" {
			result.kind = known.kind
		}
		if known.next != "" {
			result.next = known.next
		}
	}
	return result
}
