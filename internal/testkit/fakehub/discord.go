package fakehub

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// The fake Discord has one channel and one bot. Its requests are logged, and matched by faults, as "METHOD /discord/…".
const (
	DiscordToken   = "fake-discord-" + "bot-token"
	DiscordChannel = "700"
	DiscordBot     = "900"

	discordPrefix = "discord/"
	// firstSnowflake is just short of a nineteenth digit, so that ids compared as text fall out of order.
	firstSnowflake = 999_999_999_999_999_998
)

// DiscordMessage is a message in the channel.
type DiscordMessage struct {
	ID, Author, Text string
	ReplyTo          string // a message's id
	Forward          bool   // it forwards ReplyTo instead of answering it
	Bot, Webhook     bool
	Edited           bool
	Reactions        []string // the bot's
	OthersReacted    bool
	Nonce            string // set when the bot asked for it to be enforced
	Pings            bool   // the bot sent it with some kind of mention allowed
	Sent             time.Time
}

// DiscordSettings are the switches that ConfigureDiscord changes.
type DiscordSettings struct {
	NoContentIntent bool    // the text of others' messages is empty
	NoHistory       bool    // the channel looks empty
	NoSend, NoReact bool    // the bot lacks the permission
	RateLimited     int     // how many more requests get a 429
	RetryAfter      float64 // the seconds that it names
}

type discordState struct {
	DiscordSettings
	messages []DiscordMessage
	posted   int64
}

// DiscordURL is the address of the fake's Discord API.
func (h *Hub) DiscordURL() string { return h.URL + "/discord" }

// ConfigureDiscord changes the settings. change must not call the hub.
func (h *Hub) ConfigureDiscord(change func(*DiscordSettings)) {
	defer h.lock()()
	change(&h.discord.DiscordSettings)
}

// DiscordSay posts a message as anyone and returns its id.
func (h *Hub) DiscordSay(m DiscordMessage) string {
	defer h.lock()()
	return h.addDiscordMessage(m).ID
}

// DiscordEdit changes a message's text.
func (h *Hub) DiscordEdit(id, text string) {
	defer h.lock()()
	m := h.discord.find(id)
	m.Text, m.Edited = text, true
}

// DiscordDelete removes a message.
func (h *Hub) DiscordDelete(id string) {
	defer h.lock()()
	h.discord.messages = slices.DeleteFunc(h.discord.messages, func(m DiscordMessage) bool { return m.ID == id })
}

// DiscordMessages returns the channel, oldest first.
func (h *Hub) DiscordMessages() []DiscordMessage {
	defer h.lock()()
	return slices.Clone(h.discord.messages)
}

func (h *Hub) addDiscordMessage(m DiscordMessage) DiscordMessage {
	m.ID, m.Sent = strconv.FormatInt(firstSnowflake+h.discord.posted, 10), h.tick()
	h.discord.posted++
	h.discord.messages = append(h.discord.messages, m)
	return m
}

func (d *discordState) find(id string) *DiscordMessage {
	if i := slices.IndexFunc(d.messages, func(m DiscordMessage) bool { return m.ID == id }); i >= 0 {
		return &d.messages[i]
	}
	return nil
}

func discordFailure(status, code int, message string) reply {
	return reply{status: status, body: object{"code": code, "message": message}}
}

// routeDiscord answers a request to Discord; served is false when no route matches.
func (h *Hub) routeDiscord(c *call, path string) (r reply, served bool) {
	switch d := &h.discord; {
	case c.Header.Get("Authorization") != "Bot "+DiscordToken:
		return discordFailure(http.StatusUnauthorized, 0, "401: Unauthorized"), true
	case !strings.HasPrefix(c.UserAgent(), "DiscordBot ("):
		return discordFailure(http.StatusForbidden, 40333, "internal network error"), true
	case d.RateLimited > 0:
		d.RateLimited--
		body := object{"message": "You are being rate limited.", "retry_after": d.RetryAfter}
		return reply{status: http.StatusTooManyRequests, body: body}, true
	}
	for _, candidate := range []route{
		{pattern: "GET users/@me", serve: func(*call) reply { return ok(object{"id": DiscordBot, "bot": true}) }},
		{pattern: "GET channels/*/messages", serve: h.discord.list},
		{pattern: "POST channels/*/messages", serve: h.postDiscordMessage},
		{pattern: "PUT channels/*/messages/*/reactions/*/@me", serve: h.discord.react},
	} {
		if c.args, served = candidate.match(c.Method, strings.TrimPrefix(path, discordPrefix)); !served {
			continue
		}
		if len(c.args) > 0 && c.args[0] != DiscordChannel {
			return discordFailure(http.StatusNotFound, 10003, "Unknown Channel"), true
		}
		return candidate.serve(c), true
	}
	return discordFailure(http.StatusNotFound, 0, "404: Not Found"), false
}

// list gives the newest page that fits the query, newest first.
func (d *discordState) list(c *call) reply {
	limit, after, before := positive(c.query("limit"), 50), positive(c.query("after"), 0), positive(c.query("before"), 0)
	if limit > 100 {
		return discordFailure(http.StatusBadRequest, 50035, "Invalid Form Body")
	}
	found := filter(d.messages, func(m DiscordMessage) bool {
		id := positive(m.ID, 0)
		return !d.NoHistory && id > after && (before == 0 || id < before)
	})
	slices.Reverse(found)
	return ok(each(found[:min(limit, len(found))], d.render))
}

func (h *Hub) postDiscordMessage(c *call) reply {
	var draft struct {
		Content, Nonce string
		Enforce        bool `json:"enforce_nonce"`
		Reference      struct {
			ID string `json:"message_id"`
		} `json:"message_reference"`
		Mentions *struct {
			Parse, Users, Roles []string
			RepliedUser         bool `json:"replied_user"`
		} `json:"allowed_mentions"`
	}
	d := &h.discord
	switch {
	case d.NoSend:
		return discordFailure(http.StatusForbidden, 50013, "Missing Permissions")
	case !c.decode(&draft), draft.Content == "", utf8.RuneCountInString(draft.Content) > 2000, len(draft.Nonce) > 25:
		return discordFailure(http.StatusBadRequest, 50035, "Invalid Form Body")
	}
	m := DiscordMessage{Author: DiscordBot, Bot: true, Text: draft.Content, ReplyTo: draft.Reference.ID}
	allowed := draft.Mentions
	m.Pings = allowed == nil || allowed.RepliedUser || len(allowed.Parse)+len(allowed.Users)+len(allowed.Roles) > 0
	if draft.Enforce {
		m.Nonce = draft.Nonce
	}
	for _, earlier := range d.messages {
		if m.Nonce != "" && earlier.Nonce == m.Nonce && h.now.Sub(earlier.Sent) < 5*time.Minute {
			return ok(d.render(earlier))
		}
	}
	return ok(d.render(h.addDiscordMessage(m)))
}

func (d *discordState) react(c *call) reply {
	switch m := d.find(c.args[1]); {
	case d.NoReact:
		return discordFailure(http.StatusForbidden, 50013, "Missing Permissions")
	case m == nil:
		return discordFailure(http.StatusNotFound, 10008, "Unknown Message")
	case !slices.Contains(m.Reactions, c.args[2]):
		m.Reactions = append(slices.Clip(m.Reactions), c.args[2])
	}
	return noContent()
}

func (d *discordState) render(m DiscordMessage) object {
	reactions := each(m.Reactions, func(emoji string) object { return object{"me": true, "count": 1, "emoji": object{"name": emoji}} })
	if m.OthersReacted {
		reactions = append(reactions, object{"me": false, "count": 1, "emoji": object{"name": "👍"}})
	}
	o := object{
		"id": m.ID, "channel_id": DiscordChannel, "type": 0, "content": m.Text, "timestamp": m.Sent, "edited_timestamp": nil,
		"author": object{"id": cmp.Or(m.Author, "1"), "bot": m.Bot}, "reactions": reactions,
	}
	if d.NoContentIntent && m.Author != DiscordBot {
		o["content"] = ""
	}
	if m.Edited {
		o["edited_timestamp"] = m.Sent.Add(time.Second)
	}
	if m.Webhook {
		o["webhook_id"] = "800"
	}
	switch {
	case m.Forward:
		o["message_reference"] = object{"type": 1, "message_id": m.ReplyTo, "channel_id": DiscordChannel}
	case m.ReplyTo != "":
		o["type"], o["message_reference"] = 19, object{"type": 0, "message_id": m.ReplyTo, "channel_id": DiscordChannel}
	}
	return o
}
