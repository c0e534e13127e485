package discord

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/org/autoducks-action/internal/clock"
)

const (
	userAgent = "DiscordBot (https://github.com/org/autoducks-action, 1)"
	maxAnswer = 16 << 20
	// maxPause is the longest rate limit that is waited out. The next sweep picks up after a longer one.
	maxPause = 5 * time.Second

	codeUnknownMessage = 10008
)

var errNotDiscord = errors.New("the answer is not what Discord's API sends; if this lasts, check DISCORD_API_URL")

type request struct {
	method, path string
	body         map[string]any
	needs        string // the permissions to name when it is forbidden
}

// refusal is any answer but success.
type refusal struct {
	status     int
	needs      string
	Code       int     `json:"code"`
	Message    string  `json:"message"`
	RetryAfter float64 `json:"retry_after"` // seconds
}

func (r *refusal) Error() string {
	return fmt.Sprintf("HTTP %d %.200q; %s", r.status, r.Message, r.remedy())
}

func (r *refusal) remedy() string {
	switch {
	case r.status == http.StatusUnauthorized:
		return "set discord-token to the bot's current token"
	case r.status == http.StatusForbidden && r.needs != "":
		return "add the bot to the server and give it " + r.needs + " in the channel"
	case r.Code == codeUnknownMessage:
		return "the message was deleted"
	case r.status == http.StatusNotFound:
		return "set discord.channelId to the id of a text channel"
	case r.status == http.StatusTooManyRequests:
		return "the bot is rate limited, so try again later"
	case r.status >= http.StatusInternalServerError:
		return "Discord is in trouble, so try again later"
	}
	return "check discord.channelId and DISCORD_API_URL"
}

// call makes a request, and once more after a short rate limit, which had no effect.
func (c *Channel) call(ctx context.Context, r request, into any) error {
	err := c.attempt(ctx, r, into)
	refused, is := errors.AsType[*refusal](err)
	if !is || refused.status != http.StatusTooManyRequests || refused.RetryAfter > maxPause.Seconds() {
		return err
	}
	if !clock.Sleep(ctx, time.Duration(refused.RetryAfter*float64(time.Second))) {
		return ctx.Err()
	}
	return c.attempt(ctx, r, into)
}

func (c *Channel) attempt(ctx context.Context, r request, into any) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	outgoing, err := c.prepare(ctx, r)
	if err != nil {
		return err
	}
	response, err := c.client.Do(outgoing)
	if err != nil {
		return fmt.Errorf("no answer, so try again later: %w", err)
	}
	defer response.Body.Close()
	answer := json.NewDecoder(io.LimitReader(response.Body, maxAnswer))
	if response.StatusCode >= http.StatusMultipleChoices {
		// A 429 that names no pause comes from Discord's firewall, where asking again prolongs the ban.
		refused := &refusal{
			status: response.StatusCode, needs: r.needs, Message: http.StatusText(response.StatusCode), RetryAfter: time.Hour.Seconds(),
		}
		_ = answer.Decode(refused) // The status is enough.
		refused.Message = c.redactor.String(refused.Message)
		return refused
	}
	if into == nil {
		return nil
	}
	if err := answer.Decode(into); err != nil {
		return fmt.Errorf("%w: %w", errNotDiscord, err)
	}
	return nil
}

func (c *Channel) prepare(ctx context.Context, r request) (*http.Request, error) {
	var body bytes.Buffer
	if r.body != nil {
		if err := json.NewEncoder(&body).Encode(r.body); err != nil {
			return nil, err
		}
	}
	outgoing, err := http.NewRequestWithContext(ctx, r.method, c.api+r.path, &body)
	if err != nil {
		return nil, fmt.Errorf("DISCORD_API_URL is no URL: %w", err)
	}
	outgoing.Header.Set("Authorization", "Bot "+c.token)
	outgoing.Header.Set("User-Agent", userAgent)
	if r.body != nil {
		outgoing.Header.Set("Content-Type", "application/json")
	}
	return outgoing, nil
}
