package discord

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
)

const (
	typeReply        = 19
	referenceDefault = 0 // a forward has another
)

// Draft is a message to send.
type Draft struct {
	Text  string
	Nonce string // at most 25 characters; for a few minutes, Discord makes one message of all that share it
}

// Message is a message in the channel.
type Message struct {
	ID, AuthorID string
	Text         string // of others' messages, empty when the bot lacks the message-content intent
	ReplyTo      string // set for a reply, never for a forward
	Bot          bool   // a bot or a webhook wrote it
	At           time.Time
	Edited       bool
	Acknowledged bool // it carries a reaction of ours
}

// Less reports whether the id a is older than b.
func Less(a, b string) bool { return compare(a, b) < 0 }

func compare(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b)) }

type user struct {
	ID  string `json:"id"`
	Bot bool   `json:"bot"`
}

type reaction struct {
	Me bool `json:"me"`
}

type wireMessage struct {
	ID        string     `json:"id"`
	Type      int        `json:"type"`
	Author    user       `json:"author"`
	WebhookID string     `json:"webhook_id"`
	Content   string     `json:"content"`
	At        time.Time  `json:"timestamp"`
	EditedAt  string     `json:"edited_timestamp"`
	Reactions []reaction `json:"reactions"`
	Reference struct {
		Type      int    `json:"type"`
		MessageID string `json:"message_id"`
	} `json:"message_reference"`
}

func (w wireMessage) plain() Message {
	message := Message{
		ID: w.ID, AuthorID: w.Author.ID, Text: w.Content, At: w.At,
		Bot:          w.Author.Bot || w.WebhookID != "",
		Edited:       w.EditedAt != "",
		Acknowledged: slices.Contains(w.Reactions, reaction{Me: true}),
	}
	// Forwards, pins and new threads refer to a message too.
	if w.Type == typeReply && w.Reference.Type == referenceDefault {
		message.ReplyTo = w.Reference.MessageID
	}
	return message
}

func (d Draft) wire() map[string]any {
	body := map[string]any{
		"content":          d.Text,
		"allowed_mentions": map[string]any{"parse": []string{}, "replied_user": false},
	}
	if d.Nonce != "" {
		body["nonce"], body["enforce_nonce"] = d.Nonce, true
	}
	return body
}

const maxText = 2000

// Escape returns text as one line that Discord shows as it is: no formatting, link, mention or emoji.
// Keep the result out of a masked link, whose text shows the backslashes.
func Escape(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control):
			r = ' '
		case strings.ContainsRune("\\*_~`|<>[]()#-:@", r):
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// fit cuts text to Discord's limit. It counts UTF-16 units, the strictest reading of "character".
func fit(text string) string {
	units, cut := 0, 0
	for i, r := range text {
		if units < maxText {
			cut = i
		}
		if units += utf16.RuneLen(r); units > maxText {
			return text[:cut] + "…"
		}
	}
	return text
}
