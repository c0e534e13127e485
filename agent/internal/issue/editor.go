package issue

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// markerRunes is room for the marker of an issue that is ours.
const markerRunes = 200

// Editor writes the body of the command's issue, and never over a person's edit.
type Editor struct {
	github   GitHub
	issue    *Snapshot
	vouching authorize.Vouching
}

// NewEditor keeps the snapshot up to date with what it writes.
func NewEditor(api GitHub, issue *Snapshot, vouching authorize.Vouching) Editor {
	return Editor{api, issue, vouching}
}

// Fits reports a body that GitHub would refuse.
func Fits(body Body) error {
	if over := utf8.RuneCountInString(body.String()) + markerRunes - github.MaxBodyRunes; over > 0 {
		return fmt.Errorf("with the original request it is %d characters too long for an issue; it must be shorter", over)
	}
	return nil
}

// CheckUnedited fails if someone has edited the body since it was authorized.
func (e Editor) CheckUnedited(ctx context.Context) error {
	now, err := e.github.Issue(ctx, e.issue.Number)
	if err == nil && now.Body != e.issue.Body {
		return errors.New("the issue was edited during the run, so it was left as it is")
	}
	return err
}

// Write replaces the body. news is the part of it that this run has made, which an error keeps for the status comment.
func (e Editor) Write(ctx context.Context, body Body, news string) error {
	if err := e.CheckUnedited(ctx); err != nil {
		return report.Unwritten(news, err)
	}
	head, _ := state.Split(e.issue.Body)
	text := head + body.String()
	e.vouching.Extend(ctx, e.issue.Issue, text)
	if err := e.github.SetBody(ctx, e.issue.Number, text); err != nil {
		return report.Unwritten(news, err)
	}
	e.issue.Body = text
	return nil
}

// Tick brings the plan's checkboxes up to date in the body as it is now, so that a person's edit stays.
func (e Editor) Tick(ctx context.Context, done func(task int) bool) error {
	now, err := e.github.Issue(ctx, e.issue.Number)
	if err != nil {
		return err
	}
	head, text := state.Split(now.Body)
	ticked := Tick(text, done)
	if ticked == text {
		return nil
	}
	body := head + state.Seal(ticked)
	e.vouching.Extend(ctx, now, body)
	return e.github.SetBody(ctx, e.issue.Number, body)
}
