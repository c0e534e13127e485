package authorize

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// answerDenial reacts and explains. The denial stands whether or not that works.
func (c *inquiry) answerDenial(ctx context.Context) {
	if !c.deservesAnswer() {
		return
	}
	c.log.WarnOf(c.Cause.ReplyTo.React(ctx, c.github, github.Denied))
	due, text := c.noteDue(ctx), "Nothing was started. "+c.reason
	if c.Cause.Kind == state.ByLabel { // Labelling an issue subscribes nobody to it.
		text = c.mention() + text
	}
	c.log.WarnOf(c.explainOnce(ctx, due, text))
}

func (c *inquiry) mention() string {
	if c.Actor.Bot {
		return ""
	}
	return "@" + c.Actor.Login + " "
}

// deservesAnswer is false where whoever was refused is looking at the run and not at the
// issue, where nobody asked, and for a comment that may be meant for another tool.
func (c *inquiry) deservesAnswer() bool {
	label, isLabel := c.event.(*labelEvent)
	switch {
	case isLabel && !label.wasMeant(c):
		return false
	case isLabel && c.Rule == ruleBadConfig:
		return label.puts(config.Default().StartLabel)
	case !slices.Contains([]state.TriggerKind{state.ByComment, state.ByReviewComment, state.ByReview, state.ByLabel}, c.Cause.Kind):
		return false
	case c.Rule == ruleBadConfig:
		return namesBuiltInVerb(c.Comment.Body)
	}
	return c.Rule == ruleBadOption || c.Traces[len(c.Traces)-1].Role != roleRerunner
}

// namesBuiltInVerb stands in for the grammar when the config that holds it is broken.
func namesBuiltInVerb(comment string) bool {
	_, afterSlash, _ := strings.Cut(comment, "/")
	namespace, _, _ := strings.Cut(afterSlash, " ")
	_, plain := command.Grammar{}.Parse(comment)
	_, namespaced := command.Grammar{Namespace: namespace}.Parse(comment)
	return !errors.Is(plain, command.ErrNotACommand) || !errors.Is(namespaced, command.ErrNotACommand)
}

// explainOnce answers where the command was given.
func (c *inquiry) explainOnce(ctx context.Context, due state.Denial, text string) error {
	place := c.Cause.ReplyTo
	login, err := c.github.Login(ctx)
	if err != nil {
		return err
	}
	where := &state.Conversation{GitHub: c.github, Self: state.Self(login), Number: place.Issue}
	if place.Thread != 0 {
		where.GitHub = state.InThread(c.github, place.Thread)
	}
	_, err = state.DenialMarker.Once(ctx, where, due, text, state.Equal(due))
	return err
}

func (c *inquiry) noteDue(ctx context.Context) state.Denial {
	due := state.Denial{Actor: strings.ToLower(c.Actor.Login)}
	switch c.Rule {
	case ruleBadOption, ruleUntrustedAuthor, ruleDeniedAuthor, ruleBadConfig, ruleUnreadableDeny:
		due.Topic = c.Rule
	}
	if c.actorIsKnown(ctx) {
		due.TriggerID = c.Cause.ID()
	}
	return due
}

// actorIsKnown holds for anyone who may run some verb. Where the config cannot say, the association does.
func (c *inquiry) actorIsKnown(ctx context.Context) bool {
	if c.Rule == ruleBadConfig || c.Rule == ruleUnreadableDeny {
		return isInsider(c.Actor) || c.Cause.Kind == state.ByLabel
	}
	return slices.ContainsFunc(command.All(), func(verb command.Verb) bool { return c.Trust.Explain(ctx, c.Actor, verb).Allowed })
}

func isInsider(person github.User) bool {
	return slices.Contains([]string{config.Owner, config.Member, config.Collaborator}, person.Association)
}
