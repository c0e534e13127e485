package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/discord"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// Discord is the channel where holds are announced and answered.
type Discord interface {
	Self(ctx context.Context) (id string, err error)
	Recent(ctx context.Context) ([]discord.Message, error)
	After(ctx context.Context, id string) ([]discord.Message, error)
	Post(ctx context.Context, draft discord.Draft) (discord.Message, error)
	React(ctx context.Context, id, emoji string) error
}

// chat is one sweep's use of Discord. It returns no errors: what fails is warned of, and not tried again in this sweep.
type chat struct {
	channel    Discord // nil when off
	settings   config.Discord
	repository string
	log        *actions.Log

	cannotPost, cannotReact bool

	reading    sync.Mutex
	cannotRead bool
	self       string
	messages   []discord.Message
	since      string // messages reach back this far; empty until read
	warnBlank  func()
}

func newChat(options Options, log *actions.Log) *chat {
	c := &chat{channel: options.Discord, settings: options.Config.Discord, repository: options.RepositoryURL, log: log}
	c.warnBlank = sync.OnceFunc(func() {
		log.Warnf("A Discord reply came without its text. Turn on the bot's Message Content intent in Discord's Developer Portal.")
	})
	if c.channel != nil && len(c.settings.ReplyAuthors) == 0 {
		log.Warnf("No Discord reply counts, because discord.replyAuthors is missing, empty or unreadable. List the ids of those who may approve.")
	}
	return c
}

func (c *chat) topicOf(pull github.Pull) topic {
	link := fmt.Sprintf("**Held:** <%s/pull/%d> ", c.repository, pull.Number)
	return topic{pull: link, line: link + "at " + pull.Head.SHA + " into " + discord.Escape(pull.Base.Branch)}
}

func (c *chat) about(pull github.Pull) string {
	return digest(c.settings.ChannelID, c.topicOf(pull).line)
}

// recorded is the id of the notice that our comment names for this head and base, or "".
func (c *chat) recorded(f facts) string {
	if record := f.Hold.State.Discord; record.About == c.about(f.Pull) {
		return record.Notice
	}
	return ""
}

// firstNotice is the oldest notice whose replies count for this head, or "".
func (c *chat) firstNotice(f facts) string { return cmp.Or(f.Carried.State.Discord, c.recorded(f)) }

// repliesTo finds no approval when Discord is off or out of reach.
func (c *chat) repliesTo(ctx context.Context, f facts) replies {
	c.reading.Lock()
	defer c.reading.Unlock()
	if c.channel == nil {
		return replies{}
	}
	if !c.cannotRead {
		if err := c.readBackTo(ctx, c.firstNotice(f)); err != nil {
			c.cannotRead = true
			c.log.Warnf("This sweep goes on without Discord, and pull requests with a notice there wait: %v", err)
		}
	}
	if c.cannotRead {
		return replies{DiscordReplies: rules.DiscordReplies{Unread: c.firstNotice(f) != ""}}
	}
	about := c.topicOf(f.Pull)
	for _, commit := range f.CarriedFrom() {
		about.earlier = append(about.earlier, strings.Replace(about.line, f.Pull.Head.SHA, commit, 1))
	}
	heard := readReplies(c.messages, c.self, about, c.settings.ReplyAuthors, f.Hold.State.Discord.Rejected)
	if heard.blank {
		c.warnBlank()
	}
	if notice := c.recorded(f); notice != "" && heard.notice == "" {
		c.log.Warnf("The Discord notice of #%d is deleted or too far back for replies to count. Approve on GitHub.", f.Pull.Number)
	}
	return heard
}

// readBackTo reads the channel from that notice on. One reading serves many pull requests.
func (c *chat) readBackTo(ctx context.Context, notice string) (err error) {
	if c.self == "" {
		if c.self, err = c.channel.Self(ctx); err != nil {
			return err
		}
		if c.messages, err = c.channel.Recent(ctx); err != nil {
			return err
		}
		if len(c.messages) > 0 {
			c.since = c.messages[0].ID
		}
	}
	if id, _ := strconv.ParseUint(notice, 10, 64); id > 0 && (c.since == "" || discord.Less(notice, c.since)) {
		c.since = notice
		c.messages, err = c.channel.After(ctx, strconv.FormatUint(id-1, 10))
	}
	return err
}

// owesNotice reports whether this head and base have no notice on record, and could get one.
func (c *chat) owesNotice(f facts) bool {
	c.reading.Lock()
	defer c.reading.Unlock()
	return c.channel != nil && !c.cannotRead && !c.cannotPost && c.recorded(f) == ""
}

// announce posts the notice of a hold, unless a sweep that died before recording it has. It returns what to record.
func (c *chat) announce(ctx context.Context, d decision) state.HoldDiscord {
	record := d.Hold.State.Discord
	record.Rejected = cmp.Or(d.discord.rejection, record.Rejected)
	id := d.discord.notice
	if id == "" && d.outcome() == rules.Held && c.owesNotice(d.facts) {
		posted, err := c.channel.Post(ctx, discord.Draft{Text: c.noticeText(d), Nonce: c.about(d.Pull)})
		if id, c.cannotPost = posted.ID, err != nil; err != nil {
			c.log.Warnf("The next sweep tries again to announce holds: %v", err)
		}
	}
	if id != "" && c.recorded(d.facts) == "" {
		record.Notice, record.About = id, c.about(d.Pull)
	}
	return record
}

func (c *chat) acknowledge(ctx context.Context, heard replies) {
	for _, answer := range heard.answers {
		if c.cannotReact {
			return
		}
		if err := c.channel.React(ctx, answer.message, answer.emoji); err != nil {
			c.cannotReact = true
			c.log.Warnf("Discord replies count, but go unacknowledged: %v", err)
		}
	}
}

// noticeText puts what must survive a cut first.
func (c *chat) noticeText(d decision) string {
	lines := []string{c.topicOf(d.Pull).line, "Title: " + discord.Escape(rules.Shorten(d.Pull.Title))}
	if len(c.settings.ReplyAuthors) > 0 {
		lines = append(lines, map[rules.Release]string{
			rules.ByApproval:         "Reply `approve` to approve this commit, or `reject` to take the ready label off.",
			rules.ByUntestedApproval: "Reply `approve untested` to approve this commit without tests, or `reject` to take the ready label off.",
			rules.ByRemedy:           "No approval lifts this hold. Reply `reject` to take the ready label off.",
		}[d.verdict.Needs()])
	}
	for _, cause := range where(d.verdict.Causes, rules.Cause.Holds) {
		lines = append(lines, "- "+string(cause.Gate)+": "+cause.Sentence(rules.FewItems, discord.Escape))
	}
	return strings.Join(lines, "\n")
}

// The reactions that answer a reply.
const (
	approvedMark = "✅"
	rejectedMark = "🛑"
	outdatedMark = "⌛"
	puzzlingMark = "❓"
)

// replies are what Discord says of one pull request at one head and base.
type replies struct {
	rules.DiscordReplies
	notice    string   // the id of the bot's first message about it, if that was read
	rejection string   // the id of a rejection that has not been acted on
	answers   []answer // the reactions that are owed
	blank     bool     // a reply came without its text
}

type answer struct{ message, emoji string }

// A topic is how the bot's notices begin. A notice's first line alone says which commit a reply to it is about.
type topic struct {
	pull, line string
	earlier    []string // the first lines for the commits that the head was carried over from
}

// readReplies goes through a channel, oldest first. A rejection ends the approvals before it.
func readReplies(channel []discord.Message, self string, about topic, authors []string, lastRejection string) replies {
	var r replies
	isCurrent := map[string]bool{} // by id, for every notice about this pull request
	for _, message := range channel {
		if message.AuthorID == self && !message.Edited && strings.HasPrefix(message.Text, about.pull) {
			line, _, _ := strings.Cut(message.Text, "\n")
			isCurrent[message.ID] = line == about.line || slices.Contains(about.earlier, line)
			if line == about.line && r.notice == "" {
				r.notice = message.ID
			}
		}
		current, answersUs := isCurrent[message.ReplyTo]
		if !answersUs || !mayReply(message, authors) {
			continue
		}
		emoji := outdatedMark
		if current {
			emoji = r.hear(message, lastRejection)
		}
		if emoji != "" && !message.Acknowledged {
			r.answers = append(r.answers, answer{message.ID, emoji})
		}
	}
	return r
}

// mayReply is checked before a reply's text is read. Only the author's id counts, since anyone can take a name.
func mayReply(message discord.Message, authors []string) bool {
	return !message.Bot && slices.Contains(authors, message.AuthorID)
}

// hear takes in a reply from someone who may give one, and returns the reaction to it.
func (r *replies) hear(reply discord.Message, lastRejection string) (emoji string) {
	switch said := rules.Keywords(reply.Text); {
	case said == "":
		r.blank = true
		return ""
	case said == "reject":
		r.Approval = rules.Approval{}
		if !reply.Acknowledged && discord.Less(lastRejection, reply.ID) { // A rejection counts once, or the label could never be put back.
			r.rejection, r.RejectedBy = reply.ID, discordUser(reply)
		}
		return rejectedMark
	case !reply.Edited && (said == "approve" || said == "approve untested"):
		r.Approval = r.Approval.Or(rules.Approval{By: discordUser(reply), Untested: said == "approve untested", At: reply.At})
		return approvedMark
	}
	return puzzlingMark
}

func discordUser(message discord.Message) string { return "Discord user " + message.AuthorID }
