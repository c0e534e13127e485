package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/markdown"
)

const maxHeadlineBytes = 1000

// Error is an error that knows where the work is and what to do next.
type Error struct {
	Cause  error
	Kind   Kind   // by the cause when empty
	Detail string // Markdown
	Next   Hint
}

func (e *Error) Error() string { return e.Cause.Error() }

func (e *Error) Unwrap() error { return e.Cause }

// Refuse declines a command before it has changed anything.
func Refuse(next Hint, format string, args ...any) error {
	return &Error{Cause: fmt.Errorf(format, args...), Kind: Refused, Next: next}
}

var errQuestion = errors.New("the worker asks for a person")

// Question passes on what a worker wants to know.
func Question(text string) error {
	return &Error{
		Cause: errQuestion, Kind: NeedsPerson, Detail: text,
		Next: "Answer in a comment, and then comment {retry} again.",
	}
}

// Unwritten keeps a worker's text with the error that kept it from its place. It is nil for nil.
func Unwritten(text string, err error) error {
	if err == nil {
		return nil
	}
	return &Error{Cause: err, Detail: markdown.Folded("What would have been written", text)}
}

// WithDetail adds to what an error tells people.
func WithDetail(err error, detail string) error {
	more := &Error{Cause: err, Detail: detail}
	if known, ok := errors.AsType[*Error](err); ok {
		more.Kind, more.Next, more.Detail = known.Kind, known.Next, markdown.Paragraphs(known.Detail, detail)
	}
	return more
}

// Overtaken ends a command because of what a person did while it ran.
func Overtaken(next Hint, format string, args ...any) error {
	return &Error{Cause: fmt.Errorf(format, args...), Kind: Cancelled, Next: next}
}

type limitError struct{ error }

func (e limitError) Unwrap() error { return e.error }

// AtLimit marks the error of a limit on money, time or turns.
func AtLimit(err error) error { return limitError{err} }

type haltError struct{ by string }

func (e haltError) Error() string { return e.by + " stopped it" }

// HaltedBy is the error of a person's /stop.
func HaltedBy(login string) error { return haltError{login} }

// Interrupted keeps what an error says about the work, and names the signal as its cause.
func Interrupted(err error) error {
	known := Error{}
	if inner, ok := errors.AsType[*Error](err); ok {
		known = *inner
	}
	known.Cause, known.Kind = errors.New("the job was cancelled"), Cancelled
	return &known
}

// Gravest joins errors into one that ends as the worst of them does, and has the details of all.
func Gravest(errs ...error) error {
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	if len(errs) < 2 {
		return errors.Join(errs...)
	}
	mildness := func(err error) int { return slices.Index([]Kind{Stopped, NeedsPerson}, Of(err).Kind) }
	slices.SortStableFunc(errs, func(a, b error) int { return mildness(a) - mildness(b) })
	all := &Error{Cause: errors.Join(errs...), Kind: Of(errs[0]).Kind}
	for _, err := range errs {
		if known, ok := errors.AsType[*Error](err); ok {
			all.Detail = markdown.Paragraphs(all.Detail, known.Detail)
		}
	}
	return all
}

// Of is the outcome of a verb that ended with the error.
func Of(err error) Outcome {
	cause, more, _ := strings.Cut(err.Error(), "\n")
	result := Outcome{
		Kind: Failed, Headline: markdown.Line(markdown.Cut(cause, maxHeadlineBytes)),
		Next: "When the cause is gone, comment {retry} again.",
	}
	if more != "" {
		result.Detail = markdown.Block("text", more)
	}
	if errors.As(err, new(limitError)) {
		result.Kind, result.Next = Stopped, "Raise that limit or narrow the task, and comment {retry} again."
	}
	if halt, ok := errors.AsType[haltError](err); ok {
		result.Kind, result.Next, result.HaltedBy = Cancelled, "To go on, comment {retry} again.", halt.by
	}
	if known, ok := errors.AsType[*Error](err); ok {
		result.Detail = markdown.Paragraphs(result.Detail, known.Detail)
		if known.Kind != "" {
			result.Kind = known.Kind
		}
		if known.Next != "" {
			result.Next = known.Next
		}
	}
	result.Asks = result.Kind == NeedsPerson && errors.Is(err, errQuestion)
	return result
}
