package gate

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/discord"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// maxNoticeItems keeps a notice within Discord's 2,000 characters for all but the oddest names.
const maxNoticeItems = 3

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
	if record := f.notice.State.Discord; record.About == c.about(f.Pull) {
		return record.Notice
	}
	return ""
}

// firstNotice is the oldest notice whose replies count for this head, or "".
func (c *chat) firstNotice(f facts) string { return cmp.Or(f.carried.State.Discord, c.recorded(f)) }

// repliesTo releases nothing when Discord is off or out of reach.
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
		return replies{unread: c.firstNotice(f) != ""}
	}
	about := c.topicOf(f.Pull)
	for _, commit := range f.carriedFrom() {
		about.earlier = append(about.earlier, strings.Replace(about.line, f.Pull.Head.SHA, commit, 1))
	}
	heard := readReplies(c.messages, c.self, about, c.settings.ReplyAuthors, f.notice.State.Discord.Rejected)
	if heard.blank {
		c.warnBlank()
	}
	if notice := c.recorded(f); notice != "" && heard.notice == "" {
		c.log.Warnf("The Discord notice of #%d is deleted or too far back for replies to count. Approve on GitHub.", f.Pull.Number)
	}
	return heard
}

// readBackTo brings a notice into sight with all that follows it. One reading serves many pull requests.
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
	record := d.notice.State.Discord
	record.Rejected = cmp.Or(d.replies.rejection.ID, record.Rejected)
	id := d.replies.notice
	if id == "" && d.outcome() == held && c.owesNotice(d.facts) {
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
	lines := []string{c.topicOf(d.Pull).line, "Title: " + discord.Escape(shortened(d.Pull.Title))}
	if len(c.settings.ReplyAuthors) > 0 {
		lines = append(lines, map[release]string{
			byApproval:         "Reply `approve` to approve this commit, or `reject` to take the ready label off.",
			byUntestedApproval: "Reply `approve untested` to approve this commit without tests, or `reject` to take the ready label off.",
			byRemedy:           "No approval lifts this hold. Reply `reject` to take the ready label off.",
		}[d.verdict.needs()])
	}
	for _, held := range where(d.verdict.causes, cause.holds) {
		lines = append(lines, "- "+string(held.gate)+": "+held.sentence(maxNoticeItems, discord.Escape))
	}
	return strings.Join(lines, "\n")
}
