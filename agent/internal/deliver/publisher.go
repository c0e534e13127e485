package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/crew"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/pull"
	"github.com/org/autoducks-action/internal/markdown"
)

// Publisher gets a developer's work onto its branch.
type Publisher struct {
	Developer crew.Developer
	Branches  branch.Reader
	Pusher    branch.Pusher
	Pull      pull.Editor
	Title     string // the issue's, for a commit whose developer gave none
}

// developAndPush publishes whatever the developer has made, finished or not.
func (p Publisher) developAndPush(ctx context.Context, w *branch.Work, session *crew.Session, brief prompt.Brief) (crew.Attempt, error) {
	made, err := session.Develop(ctx, brief)
	if err != nil {
		return made, err
	}
	tree, err := p.Pusher.Store.Apply(ctx, session.Start.Tip, made.Patch)
	if err != nil {
		return made, err
	}
	current, err := p.Pusher.Store.TreeOf(ctx, w.Tip)
	message := made.Message(p.Title)
	nothingNew := current == tree && (len(message.Trailers) == 0 || !w.Begun())
	if err != nil || nothingNew {
		return made, cmp.Or(err, made.CutShort)
	}
	if err := p.push(ctx, w, tree, message); err != nil {
		return made, errors.Join(p.Pusher.Keep(ctx, w.Tip, tree, err), made.CutShort)
	}
	return made, made.CutShort
}

func (p Publisher) push(ctx context.Context, w *branch.Work, tree string, message branch.Message) error {
	if err := p.Pull.WithdrawReady(ctx, w); err != nil {
		return err
	}
	return p.Pusher.Push(ctx, w, tree, message)
}

// whyUnfinished is nil for an attempt that the work can go on from. A change whose checks fail is left as a draft.
func (p Publisher) whyUnfinished(ctx context.Context, w *branch.Work, made crew.Attempt) error {
	switch {
	case made.CutShort != nil:
		return made.CutShort
	case made.WantsPerson() && w.Begun():
		return outcome.Question(markdown.Paragraphs(markdown.Quote(made.Summary), "The work so far is on "+w.Link()+"."))
	case made.WantsPerson():
		return outcome.Question(markdown.Quote(made.Summary))
	case len(made.Failing) > 0:
		if p.Pull.IsOurs(w) {
			p.Pusher.Log.WarnOf(p.Pull.SetDraft(ctx, w, true))
		}
		return checksStillFail(w, made.Failing)
	}
	return nil
}

func checksStillFail(w *branch.Work, failing []crew.FailedCheck) error {
	var names, outputs []string
	for _, check := range failing {
		names = append(names, check.Name)
		outputs = append(outputs, markdown.Code(check.Name), markdown.Block("text", check.Output))
	}
	return &outcome.Error{
		Cause:  fmt.Errorf("the checks still fail: %s", strings.Join(names, ", ")),
		Detail: markdown.Paragraphs("The work is on "+w.Link()+", and is not marked ready.", markdown.Folded("Their output", outputs...)),
		Next:   "{fix} tries again.",
	}
}

// resumable tells people that the work survived the error.
func resumable(w *branch.Work, err error) error {
	if _, explained := errors.AsType[*outcome.Error](err); err == nil || explained || !w.Begun() {
		return err
	}
	return &outcome.Error{Cause: err, Detail: "The work so far is on " + w.Link() + ".", Next: "{fix} resumes it."}
}
