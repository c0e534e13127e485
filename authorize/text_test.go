package authorize_test

import (
	"context"
	"testing"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
)

// pond answers from memory. Nobody has any access but what their association says.
type pond struct {
	authorize.Facts
	comments []github.Comment
}

func (pond) Login(context.Context) (string, error) { return "duck", nil }

func (pond) Permission(context.Context, string) (github.Permission, error) {
	return github.NoAccess, nil
}

func (pond) IsOrgMember(context.Context, string) (bool, error) { return false, nil }

func (p pond) Comments(context.Context, int) ([]github.Comment, error) { return p.comments, nil }

func (pond) Pull(context.Context, int) (github.Pull, error) {
	return github.Pull{Fork: true, Head: github.Ref{SHA: "head"}}, nil
}

func TestWhichTextMayReachAModel(t *testing.T) {
	mia, sam := github.User{Login: "mia", Association: "MEMBER"}, github.User{Login: "sam", Association: "NONE"}
	duck, ourText := github.User{Login: "duck", Bot: true}, state.TaskMarker.Stamp(state.Task{}, "Quack")
	strangers, fork := github.Issue{Author: sam, Body: "Quack"}, github.Issue{Author: sam, Body: "Quack", IsPull: true}
	vouch := func(author, voucher github.User, body, head string) []github.Comment {
		given := state.VouchFor(github.Issue{Body: body}, voucher)
		given.Head = head
		return []github.Comment{{Author: voucher}, {Author: author, Body: state.VouchMarker.Stamp(given, "")}}
	}
	for name, c := range map[string]struct {
		text     authorize.Text
		comments []github.Comment
		settings func(*config.Security)
		want     bool
	}{
		"a member's":                {text: authorize.Text{Issue: github.Issue{Author: mia}}, want: true},
		"our own":                   {text: authorize.Text{Issue: github.Issue{Author: duck, Body: ourText}}, want: true},
		"a copy of our marker":      {text: authorize.Text{Issue: github.Issue{Author: sam, Body: ourText}}},
		"a stranger's":              {text: authorize.Text{Issue: strangers}},
		"vouched for now":           {text: authorize.Text{Issue: strangers, VouchedNow: true}, want: true},
		"vouched for earlier":       {text: authorize.Text{Issue: strangers}, comments: vouch(duck, mia, "Quack", ""), want: true},
		"edited since":              {text: authorize.Text{Issue: strangers}, comments: vouch(duck, mia, "Moo", "")},
		"a forged vouch":            {text: authorize.Text{Issue: strangers}, comments: vouch(sam, mia, "Quack", "")},
		"a voucher who may not run": {text: authorize.Text{Issue: strangers}, comments: vouch(duck, sam, "Quack", "")},
		"a fork, as it was read":    {text: authorize.Text{Issue: fork}, comments: vouch(duck, mia, "Quack", "head"), want: true},
		"a fork that was pushed to": {text: authorize.Text{Issue: fork}, comments: vouch(duck, mia, "Quack", "old")},
		"an author on the deny list": {
			text: authorize.Text{Issue: strangers, VouchedNow: true}, settings: func(s *config.Security) { s.Global.Deny = []string{"sam"} },
		},
		"vouching is off": {
			text: authorize.Text{Issue: strangers, VouchedNow: true}, comments: vouch(duck, mia, "Quack", ""),
			settings: func(s *config.Security) { s.UntrustedAuthors = config.AuthorsDenied },
		},
	} {
		api, settings := pond{comments: c.comments}, config.Default()
		if c.settings != nil {
			c.settings(&settings.Security)
		}
		allowed, err := authorize.NewTrust(api, settings, nil).MayRead(t.Context(), api, c.text, command.Review).Result()
		testkit.Must(t, err)
		testkit.Equal(t, name, allowed, c.want)
	}
}
