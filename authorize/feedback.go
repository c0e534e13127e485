package authorize

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// answerDenial reacts and explains. The denial stands whether or not that works.
func (r *Request) answerDenial(ctx context.Context) {
	if !r.deservesAnswer() {
		return
	}
	r.log.WarnOf(r.Trigger.ReplyTo.React(ctx, r.github, github.Denied))
	due, text := r.denialRecord(ctx), "Nothing was started. "+r.reason
	if r.quotable > 0 {
		text = markdown.Paragraphs(text, markdown.Block("text", (&config.InvalidError{Problems: r.problems[:r.quotable]}).Error()))
	}
	if r.Trigger.Kind == state.ByLabel { // Labelling an issue subscribes nobody to it.
		text = r.mention() + text
	}
	r.log.WarnOf(r.explainOnce(ctx, due, text))
}

func (r *Request) mention() string {
	if r.Actor.Bot {
		return ""
	}
	return "@" + r.Actor.Login + " "
}

// deservesAnswer is false where whoever was refused is looking at the run and not at the
// issue, where nobody asked, and for a comment that may be meant for another tool.
func (r *Request) deservesAnswer() bool {
	label, isLabel := r.event.(*labelEvent)
	switch {
	case isLabel && !label.wasMeant(r):
		return false
	case isLabel && r.Rule == ruleBadConfig:
		return label.puts(config.Default().StartLabel)
	case !slices.Contains([]state.TriggerKind{state.ByComment, state.ByReviewComment, state.ByReview, state.ByLabel}, r.Trigger.Kind):
		return false
	case r.Rule == ruleBadConfig:
		return namesBuiltInVerb(r.Comment.Body, config.IsInsider(r.Actor))
	}
	return r.Rule == ruleBadOption || r.Traces[len(r.Traces)-1].Role != roleRerunner
}

// namesBuiltInVerb stands in for the grammar when the config that holds it is broken.
func namesBuiltInVerb(comment string, mentionsCount bool) bool {
	_, afterSlash, _ := strings.Cut(comment, "/")
	namespace, _, _ := strings.Cut(afterSlash, " ")
	given, plain := command.Grammar{}.Parse(comment)
	if given.ByMention {
		return mentionsCount
	}
	_, namespaced := command.Grammar{Namespace: namespace}.Parse(comment)
	return !errors.Is(plain, command.ErrNotACommand) || !errors.Is(namespaced, command.ErrNotACommand)
}

// explainOnce answers where the command was given.
func (r *Request) explainOnce(ctx context.Context, due state.Denial, text string) error {
	place := r.Trigger.ReplyTo
	login, err := r.github.Login(ctx)
	if err != nil {
		return err
	}
	where := &state.Conversation{GitHub: r.github, Self: state.Self(login), Number: place.Issue}
	if place.Thread != 0 {
		where.GitHub = state.InThread(r.github, place.Thread)
	}
	_, err = state.DenialMarker.Once(ctx, where, due, text, state.Equal(due))
	return err
}

func (r *Request) denialRecord(ctx context.Context) state.Denial {
	due := state.Denial{Actor: strings.ToLower(r.Actor.Login)}
	switch r.Rule {
	case ruleBadOption, ruleUntrustedAuthor, ruleDeniedAuthor, ruleBadConfig, ruleUnreadableDeny:
		due.Topic = r.Rule
	}
	if r.actorIsKnown(ctx) {
		due.TriggerID = r.Trigger.ID()
	}
	return due
}

// actorIsKnown holds for anyone who may run some verb. Where the config cannot say, the association does.
func (r *Request) actorIsKnown(ctx context.Context) bool {
	if r.Rule == ruleBadConfig || r.Rule == ruleUnreadableDeny {
		return config.IsInsider(r.Actor) || r.Trigger.Kind == state.ByLabel
	}
	return slices.ContainsFunc(command.All(), func(verb command.Verb) bool { return r.Trust.MayRun(ctx, r.Actor, verb).Allowed })
}
