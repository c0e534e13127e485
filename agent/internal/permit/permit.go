// Package permit carries a command's authorization through its run: to the verbs that it turns out to need,
// and to the text that earlier commands have vouched for.
package permit

import (
	"context"
	"fmt"

	"github.com/org/autoducks-action/agent/internal/comment"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// GitHub is what a Permit asks of the repository.
type GitHub interface {
	comment.GitHub
	state.Conversations
	Pull(ctx context.Context, number int) (github.Pull, error)
}

// Permit is an authorized command.
type Permit struct {
	authorize.Decision
	GitHub GitHub
	Self   state.Self
	Log    *actions.Log
}

// Check refuses a verb that the commander or a re-runner may not run, or that may not be given the author's text.
func (p Permit) Check(ctx context.Context, verb command.Verb) error {
	for _, judged := range p.Traces {
		if judged.Role == state.RoleAuthor {
			continue
		}
		switch trace := p.Trust.Explain(ctx, judged.Person, verb); {
		case trace.Err != nil:
			return trace.Err
		case !trace.Allowed:
			next := fmt.Sprintf("Someone who may run {%s} can comment it, or a maintainer can allow that under `security` in the config.", verb)
			return outcome.Refuse(outcome.Hint(next), "this takes %s, which %s may not run here", p.Config.Grammar.Spell(verb), judged.Person.Login)
		}
	}
	if !verb.CallsModel() || p.Self.Wrote(p.Issue.Author, p.Issue.Body) {
		return nil
	}
	return p.checkAuthor(ctx, verb)
}

func (p Permit) checkAuthor(ctx context.Context, verb command.Verb) error {
	if trusted, err := p.Trust.Trusts(ctx, p.Issue.Author, verb); trusted || err != nil {
		return err
	}
	comments, err := p.GitHub.Comments(ctx, p.Issue.Number)
	if err != nil {
		return err
	}
	standing, possible, err := p.Vouched(ctx, verb, p.Issue, comments)
	if err != nil {
		return err
	}
	head, err := p.forkHead(ctx)
	spelled := p.Config.Grammar.Spell(verb)
	vouchAgain := outcome.Hint(fmt.Sprintf("Read it, and if it is safe to hand over, comment `%s --vouch`.", spelled))
	switch {
	case err != nil:
		return err
	case !possible:
		return outcome.Refuse("Open an issue of your own for the work.", "this takes %s, which cannot be given this author's text", spelled)
	case !standing.Holds():
		return outcome.Refuse(vouchAgain, "this takes %s, and nobody who may run that has vouched for this text", spelled)
	case !standing.HasHead(head):
		return outcome.Refuse(vouchAgain, "this pull request has new commits since it was vouched for")
	}
	return nil
}

// Vouched is what has been handed over of a stranger's issue, for the verb. The config can make that impossible.
func (p Permit) Vouched(
	ctx context.Context, verb command.Verb, issue github.Issue, comments []github.Comment,
) (standing state.Vouches, possible bool, err error) {
	author := p.Trust.Explain(ctx, issue.Author, verb)
	if author.Err != nil || author.Rule == state.RuleDenyList || !p.vouchingIsOn() {
		return standing, false, author.Err
	}
	standing, err = state.JudgeVouches(ctx, p.Self, issue, comments, func(ctx context.Context, voucher github.User) (bool, error) {
		trace := p.Trust.Explain(ctx, voucher, verb)
		return trace.Allowed, trace.Err
	})
	return standing, true, err
}

func (p Permit) vouchingIsOn() bool {
	return p.Config.Security.UntrustedAuthors == config.AuthorsNeedVouch
}

// forkHead is empty for anything but a fork's pull request. To push to any other takes write access.
func (p Permit) forkHead(ctx context.Context) (string, error) {
	if !p.Issue.IsPull {
		return "", nil
	}
	pull, err := p.GitHub.Pull(ctx, p.Issue.Number)
	if !pull.Fork {
		return "", err
	}
	return pull.Head.SHA, err
}
