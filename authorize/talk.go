package authorize

import (
	"context"
	"errors"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// People also speak to the action without an exact command: they answer its question, mention it, or mistype.
// Whatever such words are taken for is judged like a typed command, and a stranger gets no reply to them.

// mayBeForUs makes no request. Our own comments start with the marker, so they end here.
func (r *Request) mayBeForUs() bool { return command.MayBeForUs(r.Comment.Body) || r.mayAnswer() }

// startsWithAName looks past a quote, which markdown.Spoken has emptied.
var startsWithAName = lazy.Regexp(`(?i)^[\s>\x00]*(?:cc:?\s+)?@`)

// mayAnswer is false for a comment that is meant for somebody else, or for another tool.
func (r *Request) mayAnswer() bool {
	said := r.Comment
	return r.Issue.Labels.Has(state.QuestionLabel) && r.Issue.Open && !said.Author.Bot && !state.Marked(said.Body) &&
		strings.TrimSpace(said.Body) != "" && !command.IsSlashed(said.Body) &&
		(r.Command.ByMention || !startsWithAName().MatchString(markdown.Spoken(said.Body)))
}

// parseComment asks for our login only if the comment may mention it.
func (r *Request) parseComment(ctx context.Context) (isCommand bool, _ error) {
	if command.Mentions(r.Comment.Body) {
		login, err := r.github.Login(ctx)
		if err != nil {
			return false, err
		}
		r.Config.Grammar = r.Config.Grammar.As(login)
	}
	r.Command, r.badOption = r.Config.Grammar.Parse(r.Comment.Body)
	return !errors.Is(r.badOption, command.ErrNotACommand), nil
}

// readComment takes the comment for a command, or else for an answer, or else for a slip.
func (r *Request) readComment(ctx context.Context) error {
	isCommand, err := r.parseComment(ctx)
	if err != nil || isCommand && !r.Command.MayBeARequest() {
		return err
	}
	slip, slipped := r.Config.Grammar.SlipIn(r.Comment.Body)
	resumed, err := r.commandThatAsked(ctx)
	switch {
	case err != nil:
		return err
	case resumed.Verb != "" && (isCommand || !slipped || slip.Late && slip.Meant == resumed.Verb): // "No.\n/stop" is no answer.
		resumed.Steering = strings.TrimSpace(r.Comment.Body)
		r.Command, r.badOption, r.answers = resumed, nil, true
		return nil
	case isCommand:
		return nil
	case slipped:
		r.slip = &slip
	}
	return r.ignoreComment()
}

// commandThatAsked is zero unless a question is open. Anyone with write access can edit its record, so that can only give a worker work.
func (r *Request) commandThatAsked(ctx context.Context) (none command.Command, _ error) {
	if !r.mayAnswer() {
		return none, nil
	}
	login, err := r.github.Login(ctx)
	if err != nil {
		return none, err
	}
	comments, err := r.github.Comments(ctx, r.Issue.Number)
	question := state.OpenQuestion(state.Self(login), comments, r.Trigger)
	if question == nil {
		return none, err
	}
	if asked, mistake := r.Config.Grammar.Parse(question.Command); mistake == nil && asked.Verb.CallsModel() && !asked.Vouch {
		return asked, nil
	}
	return none, nil
}

// ignoreDeniedTalk keeps a stranger's mention from drawing a reply. So it does for a plain comment by anyone who may not run the command.
func (r *Request) ignoreDeniedTalk(ctx context.Context) {
	if r.Verdict != Denied || !r.answers && !r.Command.ByMention {
		return
	}
	if mayNotRun := r.Traces[len(r.Traces)-1].Role == roleCommander; r.answers && mayNotRun || r.Actor.Bot || !r.actorIsKnown(ctx) {
		r.Verdict = NotACommand
	}
}

// answerSlip tells a trusted person what to type. Of a workflow's jobs that see the same comment, only the first replies.
func (r *Request) answerSlip(ctx context.Context) {
	if r.slip == nil || r.Actor.Bot || !r.actorIsKnown(ctx) {
		return
	}
	record := state.Denial{Actor: strings.ToLower(r.Actor.Login), Topic: "slip", TriggerID: r.Trigger.ID()}
	r.log.WarnOf(r.explainOnce(ctx, record, r.Config.Grammar.Advice(*r.slip, r.Issue.IsPull)))
}
