package github

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	rest "github.com/google/go-github/v62/github"
)

// Error is a request that failed.
type Error struct {
	Doing       string // what was asked, such as "read #7"
	Needs       string // the workflow permission that it takes, such as "issues: read"
	Status      int    // 0 when no usable answer came
	Message     string // GitHub's words, or what went wrong on the way
	RateLimited bool
	remedy      string // in place of the usual advice
	cause       error
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return fmt.Sprintf("could not %s: %s", e.Doing, e.Message)
	}
	return fmt.Sprintf("could not %s: GitHub answered %d (%s)%s", e.Doing, e.Status, e.Message, e.advice())
}

func (e *Error) Unwrap() error { return e.cause }

func (e *Error) advice() string {
	switch {
	case e.remedy != "":
		return "; " + e.remedy
	case e.RateLimited:
		return "; that is a rate limit, so try again later"
	case e.Status == http.StatusUnauthorized:
		return "; the token is wrong or has expired"
	case e.Status == http.StatusForbidden && e.Needs != "":
		return "; add `" + e.Needs + "` to the job's `permissions:`"
	case e.Status == http.StatusForbidden:
		return "; check what the token may access"
	}
	return ""
}

// Status is the HTTP status of a failed request, or 0 for any other error.
func Status(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Status
	}
	return 0
}

// IsTemporary reports whether the same request may well work later: GitHub did not refuse it for good.
func IsTemporary(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && (failure.RateLimited || failure.Status == 0 || failure.Status >= http.StatusInternalServerError)
}

// IsRateLimited reports whether GitHub turned the request away because the token had made too many.
func IsRateLimited(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.RateLimited
}

// IsNotFound reports whether GitHub answered 404.
func IsNotFound(err error) bool { return Status(err) == http.StatusNotFound }

// An unresolvedError is GraphQL's NOT_FOUND. It differs from a 404, which would mean that the server has no GraphQL.
type unresolvedError string

func (e unresolvedError) Error() string { return strings.TrimSuffix(string(e), ".") }

// IsGone reports whether GitHub has no such issue here, as after its deletion or a move.
func IsGone(err error) bool {
	return IsNotFound(err) || Status(err) == http.StatusGone || errors.As(err, new(unresolvedError))
}

// explain turns go-github's error into ours. It returns nil for nil.
func explain(err error, needs, doing string, args ...any) error {
	if err == nil {
		return nil
	}
	failure := &Error{Doing: fmt.Sprintf(doing, args...), Needs: needs, Message: err.Error(), cause: err}
	if refused, ok := errors.AsType[*rest.ErrorResponse](err); ok {
		failure.Status, failure.Message = refused.Response.StatusCode, reasons(refused)
		failure.RateLimited = failure.Status == http.StatusTooManyRequests || strings.Contains(refused.Message, "rate limit")
	} else if spent, ok := errors.AsType[*rest.RateLimitError](err); ok {
		failure.Status, failure.Message, failure.RateLimited = spent.Response.StatusCode, spent.Message, true
	} else if tooFast, ok := errors.AsType[*rest.AbuseRateLimitError](err); ok {
		failure.Status, failure.Message, failure.RateLimited = tooFast.Response.StatusCode, tooFast.Message, true
	} else if lost, ok := errors.AsType[*url.Error](err); ok {
		failure.Message = lost.Err.Error()
	} else if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		failure.Message = fmt.Sprintf("%v: %v", errMalformed, err)
	}
	return failure
}

// requireField fails a reply that lacks the field that was asked for, since its zero value would pass for an answer.
func requireField(fact string, present bool, err error) error {
	if err == nil && !present {
		return fmt.Errorf("%w: it has no %s", errMalformed, fact)
	}
	return err
}

func reasons(refused *rest.ErrorResponse) string {
	all := []string{refused.Message}
	for _, detail := range refused.Errors {
		if detail.Message != "" {
			all = append(all, detail.Message)
		}
	}
	return strings.Join(all, ": ")
}

// ignoreGone turns "there is no such thing" into success, which makes a removal repeatable.
func ignoreGone(err error) error {
	if IsGone(err) {
		return nil
	}
	return err
}
