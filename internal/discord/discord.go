// Package discord posts to one Discord channel and reads it, over REST. It decides nothing.
package discord

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/redact"
)

const (
	defaultAPIURL  = "https://discord.com/api/v10"
	defaultTimeout = 10 * time.Second
	pageSize       = 100
	maxPages       = 10
)

// Options say which channel to talk to, and as which bot.
type Options struct {
	APIURL           string // Discord's v10 API when empty
	Token, ChannelID string
	Timeout          time.Duration // for one attempt at one request
	Redactor         *redact.Redactor
}

// Channel is one channel on Discord. It is safe for concurrent use.
type Channel struct {
	api, token string
	messages   string // the path of the channel's messages
	timeout    time.Duration
	redactor   *redact.Redactor
	client     *http.Client
}

// Open returns a client for the channel. It makes no request.
func Open(options Options) *Channel {
	token := strings.TrimPrefix(strings.TrimSpace(options.Token), "Bot ")
	return &Channel{
		api:      strings.TrimRight(cmp.Or(options.APIURL, defaultAPIURL), "/"),
		token:    token,
		messages: "/channels/" + url.PathEscape(options.ChannelID) + "/messages",
		timeout:  cmp.Or(options.Timeout, defaultTimeout),
		redactor: cmp.Or(options.Redactor, redact.New(token)),
		// The token goes to the configured address and to no other.
		client: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}
}

// Self returns the bot's own user id.
func (c *Channel) Self(ctx context.Context) (id string, err error) {
	var self user
	if err := c.call(ctx, request{method: http.MethodGet, path: "/users/@me"}, &self); err != nil {
		return "", fmt.Errorf("ask Discord whose token this is: %w", err)
	}
	if self.ID == "" {
		return "", fmt.Errorf("ask Discord whose token this is: %w", errNotDiscord)
	}
	return self.ID, nil
}

// Post sends a message that notifies nobody. Its text is redacted, then cut to fit.
func (c *Channel) Post(ctx context.Context, draft Draft) (Message, error) {
	draft.Text = fit(c.redactor.String(draft.Text))
	var posted wireMessage
	err := c.call(ctx, request{http.MethodPost, c.messages, draft.wire(), "View Channel, Send Messages and Read Message History"}, &posted)
	if err == nil && posted.ID == "" {
		err = errNotDiscord
	}
	if err != nil {
		return Message{}, fmt.Errorf("post to Discord: %w", err)
	}
	return posted.plain(), nil
}

// React puts the bot's reaction on a message. Doing so twice changes nothing.
func (c *Channel) React(ctx context.Context, id, emoji string) error {
	path := c.messages + "/" + url.PathEscape(id) + "/reactions/" + url.PathEscape(emoji) + "/@me"
	if err := c.call(ctx, request{method: http.MethodPut, path: path, needs: "Add Reactions and Read Message History"}, nil); err != nil {
		return fmt.Errorf("react to Discord message %s: %w", id, err)
	}
	return nil
}

// Recent returns the newest 100 messages, oldest first.
func (c *Channel) Recent(ctx context.Context) ([]Message, error) { return c.pageBefore(ctx, "") }

// After returns the messages that follow id, oldest first; of more than 1,000, the newest 1,000.
// It walks back from the newest, because Discord does not say which page its own "after" picks.
func (c *Channel) After(ctx context.Context, id string) ([]Message, error) {
	var all []Message
	before := ""
	for range maxPages {
		page, err := c.pageBefore(ctx, before)
		if err != nil {
			return nil, err
		}
		all = append(page, all...)
		if len(page) < pageSize || !Less(id, page[0].ID) {
			break
		}
		before = page[0].ID
	}
	if len(all) == 0 && Less("0", id) {
		return nil, fmt.Errorf("read Discord: the channel shows no messages, not even %s; "+
			"unless that was deleted, give the bot Read Message History", id)
	}
	return slices.DeleteFunc(all, func(m Message) bool { return !Less(id, m.ID) }), nil
}

func (c *Channel) pageBefore(ctx context.Context, id string) ([]Message, error) {
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	if id != "" {
		query.Set("before", id)
	}
	var found []wireMessage
	read := request{method: http.MethodGet, path: c.messages + "?" + query.Encode(), needs: "View Channel and Read Message History"}
	if err := c.call(ctx, read, &found); err != nil {
		return nil, fmt.Errorf("read Discord: %w", err)
	}
	page := make([]Message, len(found))
	for i, message := range found {
		page[i] = message.plain()
	}
	slices.SortFunc(page, func(a, b Message) int { return compare(a.ID, b.ID) })
	return page, nil
}
