package authorize

import (
	"context"
	"slices"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// Texts is what MayRead asks of GitHub.
type Texts interface {
	Login(ctx context.Context) (string, error)
	Comments(ctx context.Context, number int) ([]github.Comment, error)
	Pull(ctx context.Context, number int) (github.Pull, error)
}

// Text is an issue or a pull request that a model would be given.
type Text struct {
	github.Issue
	Comments   []github.Comment // MayRead reads them if they are nil and it needs them
	VouchedNow bool             // the command that asks has --vouch
}

// Reading says whether a text may reach a model. Its trace is that of the author.
type Reading struct {
	Trace
	Vouchable bool          // the author is not trusted, and a vouch could make up for that
	Vouches   state.Vouches // the earlier ones, if the answer depended on them
	Pushed    bool          // a fork has new commits since it was vouched for
}

// MayRead answers "may this text reach a model?". It may if the action wrote it, if its author is trusted,
// or if someone who may run the verb has vouched for it as it is now. No vouch outweighs the deny list.
func (t *Trust) MayRead(ctx context.Context, api Texts, text Text, verb command.Verb) Reading {
	if ours, err := isOurs(ctx, api, text.Issue); err != nil {
		return Reading{Trace: Trace{Person: text.Author, Verb: verb, Err: err}}
	} else if ours {
		step := Step{ruleOurIssue, Allow, "the action wrote the text"}
		return Reading{Trace: Trace{Person: text.Author, Verb: verb, Allowed: true, Rule: step.Rule, Steps: []Step{step}}}
	}
	if text.VouchedNow && t.vouchingIsOn() {
		return Reading{Trace: t.judgeVouchedAuthor(ctx, text.Author, verb)}
	}
	r := Reading{Trace: t.judgeAuthor(ctx, text.Author, verb)}
	if r.Vouchable = !r.Allowed && r.Err == nil && r.Rule != ruleDenyList && t.vouchingIsOn(); !r.Vouchable {
		return r
	}
	if r.Vouches, r.Err = t.earlierVouches(ctx, api, text, verb); !r.Vouches.Holds() {
		return r
	}
	head, err := forkHead(ctx, api, text.Issue)
	if r.Err, r.Pushed = err, err == nil && !r.Vouches.HasHead(head); r.Err == nil && !r.Pushed {
		r.Trace = t.judgeVouchedAuthor(ctx, text.Author, verb)
	}
	return r
}

// TrustsAuthor is the part of MayRead that needs no vouch, which is all that is asked of a comment's author.
// They must be trusted globally or for that verb, and denied for neither.
func (t *Trust) TrustsAuthor(ctx context.Context, person github.User, verb command.Verb) (bool, error) {
	return t.judgeAuthor(ctx, person, verb).Result()
}

func (t *Trust) judgeAuthor(ctx context.Context, person github.User, verb command.Verb) Trace {
	return t.policyMustAgree(func(t *Trust) Trace {
		access := t.security.For(verb)
		access.Associations = union(access.Associations, t.security.Global.Associations)
		access.Allow = union(access.Allow, t.security.Global.Allow)
		return t.judge(ctx, person, verb, access)
	})
}

func (t *Trust) vouchingIsOn() bool {
	return t.settings.Security.UntrustedAuthors == config.AuthorsNeedVouch
}

// earlierVouches keeps those that cover the text, and whose voucher may run the verb now.
func (t *Trust) earlierVouches(ctx context.Context, api Texts, text Text, verb command.Verb) (state.Vouches, error) {
	login, err := api.Login(ctx)
	if err == nil && text.Comments == nil {
		text.Comments, err = api.Comments(ctx, text.Number)
	}
	if err != nil {
		return state.Vouches{}, err
	}
	var vouches state.Vouches
	for _, found := range state.VouchMarker.Find(state.Self(login), text.Comments) {
		if !found.State.Covers(text.Issue) {
			vouches.Edited = true
		} else if trace := t.MayRun(ctx, personNow(found.State.Voucher, text.Comments), verb); trace.Err != nil {
			return state.Vouches{}, trace.Err
		} else if trace.Allowed {
			vouches.Valid = append(vouches.Valid, found.State)
		}
	}
	return vouches, nil
}

// personNow takes the association from the person's comments, where GitHub keeps it current. A stored one would outlive their access.
func personNow(login string, comments []github.Comment) github.User {
	for _, comment := range slices.Backward(comments) {
		if comment.Author.Is(login) {
			return comment.Author
		}
	}
	return userNamed(login)
}

// isOurs asks for our login only if the text claims to be ours.
func isOurs(ctx context.Context, api Texts, issue github.Issue) (bool, error) {
	if !state.Marked(issue.Body) {
		return false, nil
	}
	login, err := api.Login(ctx)
	return state.Self(login).Wrote(issue.Author, issue.Body), err
}

// forkHead is empty for anything but a fork's pull request, since a push to any other takes write access.
func forkHead(ctx context.Context, api Texts, issue github.Issue) (string, error) {
	if !issue.IsPull {
		return "", nil
	}
	pull, err := api.Pull(ctx, issue.Number)
	if !pull.Fork {
		return "", err
	}
	return pull.Head.SHA, err
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
