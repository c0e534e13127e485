package authorize

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/marker"
)

// note is the state of a denial comment. No two on an issue are equal, which is what
// keeps a stranger from filling it with our replies.
type note struct {
	Actor   string `json:"actor"`
	Topic   string `json:"topic,omitempty"`   // empty when it is the actor who is refused
	Comment int64  `json:"comment,omitempty"` // only a trusted person gets a note for each comment
}

// answerDenial reacts and explains. The denial stands whether or not that works.
func (c *inquiry) answerDenial(ctx context.Context) {
	if !c.deservesAnswer() {
		return
	}
	if err := c.github.React(ctx, c.Cause.ReplyTo.Comment, hub.Denied); err != nil {
		c.log.Warnf("%v", err)
	}
	if err := c.explainOnce(ctx); err != nil {
		c.log.Warnf("%v", err)
	}
}

// deservesAnswer is false where whoever was refused is looking at the run and not at the
// issue, and for a comment that may be meant for another tool.
func (c *inquiry) deservesAnswer() bool {
	switch {
	case c.Cause.ReplyTo.Comment == 0:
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

func (c *inquiry) explainOnce(ctx context.Context) error {
	login, err := c.github.Login(ctx)
	if err != nil {
		return err
	}
	comments, err := c.github.Comments(ctx, c.Cause.ReplyTo.Issue)
	if err != nil {
		return err
	}
	due := c.noteDue(ctx)
	for _, posted := range marker.Find[note](marker.Self(login), marker.Denial, comments) {
		if posted.State == due {
			return nil
		}
	}
	_, err = c.github.CreateComment(ctx, c.Cause.ReplyTo.Issue, marker.Stamp(marker.Denial, due, "Nothing was started. "+c.reason))
	return err
}

func (c *inquiry) noteDue(ctx context.Context) note {
	due := note{Actor: strings.ToLower(c.Actor.Login)}
	switch c.Rule {
	case ruleBadOption, ruleUntrustedAuthor, ruleDeniedAuthor, ruleBadConfig, ruleUnreadableDeny:
		due.Topic = c.Rule
	}
	if c.actorIsKnown(ctx) {
		due.Comment = c.Cause.Key
	}
	return due
}

// actorIsKnown holds for anyone who may run some verb. Where the config cannot say, the association does.
func (c *inquiry) actorIsKnown(ctx context.Context) bool {
	isInsider := slices.Contains([]string{config.Owner, config.Member, config.Collaborator}, c.Actor.Association)
	if c.Rule == ruleBadConfig || c.Rule == ruleUnreadableDeny {
		return isInsider
	}
	return slices.ContainsFunc(command.All(), func(verb command.Verb) bool { return c.Trust.Explain(ctx, c.Actor, verb).Allowed })
}
