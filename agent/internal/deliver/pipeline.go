// Package deliver takes a brief, or a plan, to a reviewed pull request with the ready label. It stops there.
package deliver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/crew"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/pull"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// Pipeline is develop, push, open, review and release, for one developer.
type Pipeline struct {
	Publisher
	Reviewer   crew.Reviewer
	Commenter  pull.Commenter
	Findings   pull.Findings
	Requester  pull.Requester
	Labels     issue.Labels
	WithholdAt string // review.withhold_at
	Steering   string
	Record     *outcome.Record
	Log        *actions.Log
	// Stopped returns a person's /stop, if there is one.
	Stopped func(context.Context) error
	// Finished, if it is set, hears the developer's account once the work is on the branch.
	Finished func(account crew.Account, pushed bool)
}

// Deliver takes a brief to a pull request, and on through the review if the checks pass. about is what the reviewer is told.
func (p Pipeline) Deliver(ctx context.Context, w *branch.Work, brief prompt.Brief, about []prompt.Passage) (outcome.Outcome, error) {
	if err := p.begin(ctx, w); err != nil {
		return outcome.Outcome{}, err
	}
	session := p.Developer.At(w)
	defer session.Close()
	if reached := p.resumed(w); reached != nil {
		result, err := p.reviewAndRelease(ctx, w, session, *reached, about)
		return result, resumable(w, err)
	}
	result, err := p.deliver(ctx, w, session, brief, about)
	return result, resumable(w, err)
}

func (p Pipeline) deliver(
	ctx context.Context, w *branch.Work, session *crew.Session, brief prompt.Brief, about []prompt.Passage,
) (outcome.Outcome, error) {
	brief, err := p.withWorkSoFar(ctx, w, brief)
	if err != nil {
		return outcome.Outcome{}, err
	}
	p.Record.Reached(nil)
	made, pushed, err := p.developAndPush(ctx, w, session, brief)
	if pushed {
		p.describeChange(ctx, w, made)
	} else if err == nil && w.Begun() { // A push would have looked.
		err = p.Pull.StillWanted(ctx, w)
	}
	if err == nil && made.Finished() && p.Finished != nil {
		p.Finished(made.Account, pushed)
	}
	title := made.TitleOr(p.Issue.Title)
	switch {
	case err != nil:
		return outcome.Outcome{}, err
	case !made.Finished() && !made.WantsPerson() && w.Begun():
		err := p.open(ctx, w, title, markdown.Inert(made.ForPull()), true)
		p.describeChecks(ctx, w, session.Checked(), made.LeftOut)
		return outcome.Outcome{}, cmp.Or(err, p.whyUnfinished(ctx, w, made))
	case !made.Finished():
		return outcome.Outcome{}, p.whyUnfinished(ctx, w, made)
	case !pushed && (!w.Begun() || p.Pull.IsAPersons(w) || p.Pull.WasDecided(ctx, w)):
		return changedNothing(made), nil
	case p.Pull.IsAPersons(w): // It is theirs to call ready.
		detail := markdown.Paragraphs(markdown.Quote(made.Summary), p.Requester.StartCI(ctx, w))
		return outcome.Outcome{Kind: outcome.Done, Headline: fmt.Sprintf("pushed %.12s.", w.Tip), Detail: detail}, nil
	}
	if w.Pull != nil { // Otherwise it becomes the description.
		p.Record.Note(markdown.Quote(made.Summary))
	}
	return p.reviewAndRelease(ctx, w, session, state.Checkpoint{Title: title, Summary: made.ForPull(), Checked: session.Checked()}, about)
}

func (p Pipeline) withWorkSoFar(ctx context.Context, w *branch.Work, brief prompt.Brief) (prompt.Brief, error) {
	if !w.Begun() {
		return brief, nil
	}
	forkPoint, noForkPoint := p.Branches.ForkPoint(ctx, w)
	earlier, noReview := p.Commenter.KeptReview(ctx, w)
	task := fmt.Sprintf("`git diff %.12s HEAD` shows the branch's change so far.", forkPoint)
	return brief.With(task, prompt.Code("EARLIER_REVIEW", earlier)), errors.Join(noForkPoint, noReview)
}

// describeChange keeps the description of our pull request true after a push.
func (p Pipeline) describeChange(ctx context.Context, w *branch.Work, made crew.Attempt) {
	if p.Pull.IsOurs(w) {
		heading := fmt.Sprintf("**Changed in %.12s:** %s", w.Tip, markdown.Line(made.Message(p.Issue.Title).Title))
		p.Log.WarnOf(p.Pull.Describe(ctx, w, func(text string) string {
			return p.Foresight.describe(ctx, w, markdown.Paragraphs(text, heading, markdown.Inert(made.Summary)))
		}))
	}
}

// describeChecks keeps one paragraph of our description for what the dispatcher itself knows, and adds a patch for a person.
func (p Pipeline) describeChecks(ctx context.Context, w *branch.Work, checked string, left *crew.LeftOut) {
	if !p.Pull.IsOurs(w) {
		return
	}
	verdict := fmt.Sprintf("**Checks** that the action ran for %.12s: %s.", w.Tip, cmp.Or(checked, "none"))
	p.Log.WarnOf(p.Pull.Describe(ctx, w, func(text string) string {
		checksParagraph := regexp.MustCompile(`(?m)^` + state.ChecksTag + `\n.*\n*`)
		text = checksParagraph.ReplaceAllString(text, "")
		if left != nil && !strings.Contains(text, left.Patch) {
			text = markdown.Paragraphs(text, left.Patch)
		}
		return p.Foresight.describe(ctx, w, markdown.Paragraphs(text, state.ChecksTag+"\n"+verdict))
	}))
}

// resumed is the checkpoint of an earlier command that this one repeats, or nil.
func (p Pipeline) resumed(w *branch.Work) *state.Checkpoint {
	reached := p.Record.Facts().Checkpoint
	if reached == nil || reached.Reviewed || reached.Head != w.Tip || p.Steering != "" && reached.Steering != p.steeringDigest() {
		return nil
	}
	return reached
}

// reach records a checkpoint at the work's tip.
func (p Pipeline) reach(w *branch.Work, reached state.Checkpoint) {
	reached.Head, reached.Steering = w.Tip, p.steeringDigest()
	p.Record.Reached(&reached)
}

func (p Pipeline) steeringDigest() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(p.Steering)))
}

func changedNothing(made crew.Attempt) outcome.Outcome {
	return outcome.Outcome{Kind: outcome.NoChange, Headline: "the worker changed nothing.", Detail: markdown.Quote(made.Summary)}
}

// Delivered is the outcome for work that is ready already and has not moved since.
func (p Pipeline) Delivered(ctx context.Context, w *branch.Work) (outcome.Outcome, bool) {
	if !p.Pull.IsReady(w) {
		return outcome.Outcome{}, false
	}
	p.Record.OnBranch(w.Branch)
	p.Record.InPull(w.Pull.Number)
	p.Labels.Add(ctx, state.Worked)
	headline := fmt.Sprintf("#%d is marked ready already, at %.12s.", w.Pull.Number, w.Tip)
	return outcome.Outcome{Kind: outcome.Done, Headline: headline, Next: "To change it, say how after {fix}."}, true
}
