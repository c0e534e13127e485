package gate

import (
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/discord"
)

// The reactions that answer a reply.
const (
	approvedMark = "✅"
	rejectedMark = "🛑"
	outdatedMark = "⌛"
	puzzlingMark = "❓"
)

// replies are what Discord says of one pull request at one head and base.
type replies struct {
	notice    string // the id of our first message about it, if that is in sight
	approval  approval
	rejection discord.Message // one that has not been acted on
	answers   []answer        // the reactions that are owed
	blank     bool            // a reply came without its text
	unread    bool            // it has a notice, and Discord is out of reach
}

// unreadRepliesWait because one of them may be a rejection.
func unreadRepliesWait(heard replies) []cause {
	return cause{
		waits: true, release: byTime, reason: "The replies to its Discord notice cannot be read, and one may be a `reject`",
		remedy: "If Discord stays out of reach, see the sweep's log for why, or turn Discord off by removing `discord.channelId`.",
	}.when(heard.unread)
}

type answer struct{ message, emoji string }

// topic is how our notices begin. The first line alone says what a reply to one is about.
type topic struct {
	pull, line string
	earlier    []string // the first lines for the commits that the head was carried over from
}

// readReplies goes through a channel, oldest first. The last word counts.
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

// mayReply comes before any word of a reply is read. Only the id counts: anyone can take a name.
func mayReply(message discord.Message, authors []string) bool {
	return !message.Bot && slices.Contains(authors, message.AuthorID)
}

// hear takes in a reply from someone who may give one, and returns the reaction to it.
func (r *replies) hear(reply discord.Message, lastRejection string) (emoji string) {
	switch said := keywords(reply.Text); {
	case said == "":
		r.blank = true
		return ""
	case said == "reject":
		r.approval = approval{}
		if !reply.Acknowledged && discord.Less(lastRejection, reply.ID) { // Once only, or the label could never come back.
			r.rejection = reply
		}
		return rejectedMark
	case !reply.Edited && (said == "approve" || said == "approve untested"):
		r.approval = r.approval.or(approval{discordUser(reply), said == "approve untested", reply.At})
		return approvedMark
	}
	return puzzlingMark
}

func discordUser(message discord.Message) string { return "Discord user " + message.AuthorID }
