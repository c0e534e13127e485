package agent

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/org/autoducks-action/agent/plan"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/marker"
)

// catchUp takes in what has happened to the issue since the event: its state and labels, and edits that were ours.
// A person's edit is never taken in, since nobody has authorized it.
func (r *run) catchUp(ctx context.Context) error {
	now, err := r.GitHub.Issue(ctx, r.issue.Number)
	if err != nil {
		return err
	}
	r.issue.Open, r.issue.Labels = now.Open, now.Labels
	if now.Body == r.issue.Body || !sealed(now.Body) {
		return nil
	}
	revisions, err := r.GitHub.Revisions(ctx, r.issue.Number)
	if r.onlyWeEditedSince(r.issue.Body, revisions) {
		r.issue.Body = revisions[0].Body
	}
	return err
}

func (r *run) onlyWeEditedSince(body string, newestFirst []hub.Revision) bool {
	for _, revision := range newestFirst {
		if !revision.Deleted && revision.Body == body {
			return true
		} else if !revision.Editor.Is(string(r.self)) || !sealed(revision.Body) {
			return false
		}
	}
	return false
}

func sealed(body string) bool {
	_, text := marker.Split(body)
	return plan.Sealed(text)
}

func (r *run) readBody(issue hub.Issue) (plan.Body, error) {
	_, text := marker.Split(issue.Body)
	body, err := plan.Parse(text)
	if err != nil {
		return body, refuse("Mend the markers, or comment `"+r.spell(command.Revert)+"`.", "%w", err)
	}
	return body, nil
}

func (r *run) readPlan(issue hub.Issue) (plan.Body, []plan.Wave, error) {
	body, err := r.readBody(issue)
	if err != nil {
		return body, nil, err
	}
	waves, err := body.Waves()
	if err != nil {
		err = refuse("Mend the plan, or comment `"+r.spell(command.Engineer)+"` for a new one.", "%w", err)
	}
	return body, waves, err
}

// fitsInAnIssue leaves room for the marker of an issue that is ours.
func fitsInAnIssue(body plan.Body) error {
	if over := utf8.RuneCountInString(body.String()) + 200 - hub.MaxBodyRunes; over > 0 {
		return fmt.Errorf("with the original request it is %d characters too long for an issue; it must be shorter", over)
	}
	return nil
}

// nobodyEditedMeanwhile guards a person's text. The result that cannot be written goes into the status comment.
func (r *run) nobodyEditedMeanwhile(ctx context.Context, result string) error {
	now, err := r.GitHub.Issue(ctx, r.issue.Number)
	if err == nil && now.Body != r.issue.Body {
		err = errors.New("the issue was edited during the run, so it was left as it is")
	}
	return keeping(result, err)
}

func keeping(result string, err error) error {
	if err == nil {
		return nil
	}
	return &setback{error: err, detail: folded("What would have been written", result)}
}

// writeBody replaces the issue's body. news is the part of it that this run has made.
func (r *run) writeBody(ctx context.Context, body plan.Body, news string) error {
	if err := r.nobodyEditedMeanwhile(ctx, news); err != nil {
		return err
	}
	head, _ := marker.Split(r.issue.Body)
	text := head + body.String()
	if err := r.GitHub.SetBody(ctx, r.issue.Number, text); err != nil {
		return keeping(news, err)
	}
	r.issue.Body = text
	return nil
}

// tick brings the plan's checkboxes up to date in the body as it is now, so that a person's edit stays.
func (r *run) tick(ctx context.Context, done func(task int) bool) error {
	now, err := r.GitHub.Issue(ctx, r.issue.Number)
	if err != nil {
		return err
	}
	head, text := marker.Split(now.Body)
	if ticked := plan.Tick(text, done); ticked != text {
		return r.GitHub.SetBody(ctx, r.issue.Number, head+plan.Seal(ticked))
	}
	return nil
}
