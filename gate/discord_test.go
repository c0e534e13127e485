package gate

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/discord"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const miaOnDiscord = "2"

func chattyWorld(t *testing.T) *world {
	w := newWorld(t)
	w.options.Config.Discord = config.Discord{ChannelID: fakehub.DiscordChannel, ReplyAuthors: []string{miaOnDiscord}}
	w.options.Discord = discord.Open(discord.Options{APIURL: w.DiscordURL(), Token: fakehub.DiscordToken, ChannelID: fakehub.DiscordChannel})
	return w
}

func (w *world) discordNotices() []fakehub.DiscordMessage {
	return where(w.DiscordMessages(), func(m fakehub.DiscordMessage) bool { return m.Author == fakehub.DiscordBot })
}

func (w *world) reply(text string) string {
	return w.DiscordSay(fakehub.DiscordMessage{Author: miaOnDiscord, Text: text, ReplyTo: w.discordNotices()[0].ID})
}

func (w *world) reactedWith(id, want string) {
	w.t.Helper()
	message := where(w.DiscordMessages(), func(m fakehub.DiscordMessage) bool { return m.ID == id })[0]
	if got := strings.Join(message.Reactions, ""); got != want {
		w.t.Errorf("%q got the reaction %q, want %q", message.Text, got, want)
	}
}

func TestOneDiscordNoticeForEachHeldCommit(t *testing.T) {
	w := chattyWorld(t)
	w.ci(w.open(fakehub.Pull{Title: "@everyone [look](https://evil.example)"}, fakehub.Modified(risky)...), "")
	w.expect(held)
	w.ci(1, "failure")
	w.Advance(time.Hour)
	w.expect(held)
	w.expect(held)
	w.wroteNothing()
	w.DeleteComment(w.Comments(1)[0].ID) // As if the sweep had died between Discord and the comment.
	w.expect(held)
	first := w.head(1)
	w.push(1, risky)
	w.expect(held)

	notices := w.discordNotices()
	if len(notices) != 2 || notices[0].Pings {
		t.Fatalf("got %+v", notices)
	}
	contains(t, notices[0].Text, "/acme/pond/pull/1>", first, risky, `\@everyone \[look\]`, "`approve untested`")
	contains(t, notices[1].Text, w.head(1))
}

func TestDiscordReplies(t *testing.T) {
	type message = fakehub.DiscordMessage
	for name, c := range map[string]struct {
		reply    message
		want     rules.Outcome
		reaction string
	}{
		"approve":    {message{Author: miaOnDiscord, Text: " Approve "}, merged, approvedMark},
		"a sentence": {message{Author: miaOnDiscord, Text: "approve if you must"}, held, puzzlingMark},
		"edited":     {message{Author: miaOnDiscord, Text: "approve", Edited: true}, held, puzzlingMark},
		"a stranger": {message{Author: "3", Text: "approve"}, held, ""},
		"his reject": {message{Author: "3", Text: "reject"}, held, ""},
		"a webhook":  {message{Author: miaOnDiscord, Text: "approve", Webhook: true}, held, ""},
		"a forward":  {message{Author: miaOnDiscord, Text: "approve", Forward: true}, held, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := chattyWorld(t)
			w.tested()
			w.expect(held)
			c.reply.ReplyTo = w.discordNotices()[0].ID
			id := w.DiscordSay(c.reply)
			w.expect(c.want)
			w.reactedWith(id, c.reaction)
			if c.want == held {
				w.expect(held)
				w.wroteNothing()
			}
		})
	}
}

func TestDiscordApprovalOfAnUntestedChangeInABusyChannel(t *testing.T) {
	w := chattyWorld(t)
	w.ready(risky)
	w.expect(held)
	w.reply("approve")
	w.expect(held, "Approved by `Discord user 2`")
	w.reply("approve untested")
	for range 150 {
		w.DiscordSay(fakehub.DiscordMessage{Text: "quack"})
	}
	w.expect(merged)
}

func TestDiscordApprovalIsForOneHeadAndBase(t *testing.T) {
	for _, change := range []func(*world){
		func(w *world) { w.push(1, risky); w.relabel(1, "mia") },
		func(w *world) { w.Retarget(1, "max", "develop") },
	} {
		w := chattyWorld(t)
		w.options.Config.Defaults.BaseBranch = "develop"
		w.ready(risky)
		w.expect(held)
		change(w)
		id := w.reply("approve untested")
		w.expect(held)
		w.reactedWith(id, outdatedMark)
	}
}

func TestOnlyOurOwnNoticeCanBeAnswered(t *testing.T) {
	w := chattyWorld(t)
	w.tested()
	w.tested()
	w.expect(held)
	notices, comment := w.discordNotices(), w.Comments(1)[0]
	for _, parent := range []string{notices[1].ID, w.DiscordSay(fakehub.DiscordMessage{Author: "3", Text: notices[0].Text})} {
		w.DiscordSay(fakehub.DiscordMessage{Author: miaOnDiscord, Text: "approve", ReplyTo: parent})
		w.EditComment(comment.ID, "max", strings.Replace(comment.Body, notices[0].ID, parent, 1))
		w.expect(held)
	}
}

func TestRejectTakesTheLabelOffOnce(t *testing.T) {
	for canReact, reaction := range map[bool]string{true: rejectedMark, false: ""} {
		w := chattyWorld(t)
		w.ConfigureDiscord(func(s *fakehub.DiscordSettings) { s.NoReact = !canReact })
		w.tested()
		w.expect(held)
		w.reply("approve")
		id := w.reply("reject")
		w.expect(skipped, "rejected")
		if w.reactedWith(id, reaction); slices.Contains(w.Pull(1).Labels, readyLabel) {
			t.Error("the ready label is still on")
		}
		w.Label(1, "mia", readyLabel)
		w.expect(held)
		w.reply("approve")
		w.expect(merged)
	}
}

func TestADeletedDiscordNoticeIsWarnedOf(t *testing.T) {
	w := chattyWorld(t)
	w.ready(risky)
	for range 2 { // One sweep posts it, and one finds it.
		if w.expect(held); strings.Contains(w.log.String(), "::warning::") {
			t.Errorf("a needless warning: %s", &w.log)
		}
	}
	w.DiscordSay(fakehub.DiscordMessage{Text: "quack"})
	w.DiscordDelete(w.discordNotices()[0].ID)
	w.expect(held)
	contains(t, w.log.String(), "notice of #1 is deleted")
}

func TestANoticeAsksForNoReplyThatWouldNotCount(t *testing.T) {
	w := chattyWorld(t)
	w.options.Config.Discord.ReplyAuthors = nil
	w.ready(risky)
	if w.expect(held); strings.Contains(w.discordNotices()[0].Text, "Reply") {
		t.Error(w.discordNotices()[0].Text)
	}
}

func TestDiscordTroubleNeverStopsTheSweep(t *testing.T) {
	w := chattyWorld(t)
	w.tested()
	w.ready(harmless)
	w.Inject(fakehub.Fault{Match: "/discord/", Status: 503})
	w.expect(held, "merged")
	contains(t, w.log.String(), "without Discord")

	w.ClearFaults()
	w.ConfigureDiscord(func(s *fakehub.DiscordSettings) { s.NoSend = true })
	w.expect(held)
	contains(t, w.log.String(), "Send Messages")

	w.ConfigureDiscord(func(s *fakehub.DiscordSettings) { s.NoSend, s.NoContentIntent = false, true })
	w.expect(held)
	w.reply("approve")
	w.expect(held)
	contains(t, w.log.String(), "Message Content intent")

	w.ConfigureDiscord(func(s *fakehub.DiscordSettings) { s.NoContentIntent = false })
	w.options.Config.Discord.ReplyAuthors = nil
	w.expect(held)
	contains(t, w.log.String(), "discord.replyAuthors")

	w.options.Config.Discord.ReplyAuthors, w.options.DryRun = []string{miaOnDiscord}, true
	report, err := w.sweep()
	testkit.Must(t, err)
	contains(t, report.Summary(), "would merge")
	w.wroteNothing()
}
