package discord

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const secret = "a-secret-" + "of-the-workflow"

func start(t *testing.T) (*fakehub.Hub, Options) {
	t.Helper()
	fake := testkit.GitHub(t, fakehub.Options{})
	return fake, Options{
		APIURL: fake.DiscordURL(), Token: fakehub.DiscordToken, ChannelID: fakehub.DiscordChannel, Redactor: redact.New(secret),
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("want an error with %q, got %v", part, err)
	}
}

func TestPostIsRedactedThenCutAndNotifiesNobody(t *testing.T) {
	fake, options := start(t)
	for text, want := range map[string]string{
		"@everyone " + secret:              "@everyone ***",
		strings.Repeat("x", 1990) + secret: strings.Repeat("x", 1990) + "***",
		strings.Repeat("é", 2000):          strings.Repeat("é", 2000),
		strings.Repeat("é", 2001):          strings.Repeat("é", 1999) + "…",
		strings.Repeat("🦆", 1001):          strings.Repeat("🦆", 999) + "…",
	} {
		posted, err := Open(options).Post(t.Context(), Draft{Text: text})
		testkit.Must(t, err)
		channel := fake.DiscordMessages()
		last := channel[len(channel)-1]
		whole := Message{ID: last.ID, AuthorID: fakehub.DiscordBot, Text: want, Bot: true, At: last.Sent}
		if diff := cmp.Diff(whole, posted); diff != "" {
			t.Error(diff)
		}
		if last.Pings {
			t.Errorf("%.20q may notify someone", text)
		}
	}
}

func TestNonceMakesOneMessageOfARepeat(t *testing.T) {
	fake, options := start(t)
	fake.Inject(fakehub.Fault{Kind: fakehub.LostReply, Times: 1})
	_, err := Open(options).Post(t.Context(), Draft{Text: "held", Nonce: "a"})
	wantError(t, err, "no answer")
	for _, nonce := range []string{"a", "b", "b", "c"} {
		_, err := Open(options).Post(t.Context(), Draft{Text: "held", Nonce: nonce})
		testkit.Must(t, err)
	}
	if got := fake.DiscordMessages(); len(got) != 3 {
		t.Errorf("want one message for each of three nonces, got %+v", got)
	}
}

func TestMessagesSayWhoWroteThemAndHow(t *testing.T) {
	fake, options := start(t)
	channel := Open(options)
	notice, err := channel.Post(t.Context(), Draft{Text: "held"})
	testkit.Must(t, err)
	say := func(m fakehub.DiscordMessage) string {
		m.Author, m.Text, m.ReplyTo = "2", "approve", notice.ID
		return fake.DiscordSay(m)
	}
	want := []Message{
		notice,
		{ID: say(fakehub.DiscordMessage{OthersReacted: true}), AuthorID: "2", Text: "approve", ReplyTo: notice.ID},
		{ID: say(fakehub.DiscordMessage{}), AuthorID: "2", Text: "approve", ReplyTo: notice.ID, Acknowledged: true},
		{ID: say(fakehub.DiscordMessage{}), AuthorID: "2", Text: "reject", ReplyTo: notice.ID, Edited: true},
		{ID: say(fakehub.DiscordMessage{Forward: true}), AuthorID: "2", Text: "approve"},
		{ID: say(fakehub.DiscordMessage{Webhook: true}), AuthorID: "2", Text: "approve", ReplyTo: notice.ID, Bot: true},
	}
	for i, message := range fake.DiscordMessages() {
		want[i].At = message.Sent
	}
	testkit.Must(t, channel.React(t.Context(), want[2].ID, "✅"))
	fake.DiscordEdit(want[3].ID, "reject")
	got, err := channel.Recent(t.Context())
	testkit.Must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	fake.ConfigureDiscord(func(s *fakehub.DiscordSettings) { s.NoContentIntent = true })
	if got, err = channel.Recent(t.Context()); err != nil || got[0].Text != "held" || got[1].Text != "" {
		t.Errorf("without the intent only our own text shows; got %+v, %v", got, err)
	}
	if self, err := channel.Self(t.Context()); err != nil || self != notice.AuthorID {
		t.Errorf("Self = %q, %v", self, err)
	}
}

func TestAfterPagesBackToTheIDAndNoFurther(t *testing.T) {
	fake, options := start(t)
	var ids []string
	for range 1100 {
		ids = append(ids, fake.DiscordSay(fakehub.DiscordMessage{Text: "hello"}))
	}
	for _, c := range []struct{ later, found, requests int }{{0, 0, 1}, {99, 99, 1}, {100, 100, 2}, {250, 250, 3}, {1099, 1000, 10}} {
		fake.ResetRequests()
		messages, err := Open(options).After(t.Context(), ids[len(ids)-1-c.later])
		testkit.Must(t, err)
		got := []string{}
		for _, message := range messages {
			got = append(got, message.ID)
		}
		if diff := cmp.Diff(ids[len(ids)-c.found:], got); diff != "" || len(fake.Requests()) != c.requests {
			t.Errorf("%+v took %d requests\n%s", c, len(fake.Requests()), diff)
		}
	}
}

func TestOnlyAShortRateLimitIsWaitedOutAndOnlyOnce(t *testing.T) {
	for _, c := range []struct {
		limited  int
		pause    float64
		requests int
		passes   bool
	}{{1, 0.001, 2, true}, {2, 0.001, 2, false}, {1, 600, 1, false}} {
		fake, options := start(t)
		fake.ConfigureDiscord(func(s *fakehub.DiscordSettings) { s.RateLimited, s.RetryAfter = c.limited, c.pause })
		_, err := Open(options).Post(t.Context(), Draft{Text: "held"})
		if (err == nil) != c.passes || len(fake.Requests()) != c.requests {
			t.Errorf("%+v: %v after %d requests", c, err, len(fake.Requests()))
		}
	}
}

func TestErrorsSayWhatToFix(t *testing.T) {
	fake, options := start(t)
	id := fake.DiscordSay(fakehub.DiscordMessage{Text: "hello"})
	read := func(o Options) error {
		_, err := Open(o).After(t.Context(), id)
		return err
	}
	wantError(t, read(Options{APIURL: options.APIURL, Token: "stale", ChannelID: options.ChannelID}), "discord-token")
	wantError(t, read(Options{APIURL: options.APIURL, Token: options.Token, ChannelID: "5"}), "set discord.channelId")
	testkit.Must(t, read(Options{APIURL: options.APIURL + "/", Token: "Bot " + options.Token + "\n", ChannelID: options.ChannelID}))
	wantError(t, Open(options).React(t.Context(), "5", "✅"), "deleted")

	for part, fault := range map[string]fakehub.Fault{
		`"***"; Discord is in trouble`: {Status: http.StatusBadGateway, Message: secret},
		"rate limited":                 {Status: http.StatusTooManyRequests},
		"DISCORD_API_URL":              {Kind: fakehub.MalformedBody},
		"unexpected EOF":               {Kind: fakehub.CutBody},
	} {
		fake.Inject(fault)
		wantError(t, read(options), part)
		fake.ClearFaults()
	}

	fake.ConfigureDiscord(func(s *fakehub.DiscordSettings) { s.NoSend, s.NoReact, s.NoHistory = true, true, true })
	_, err := Open(options).Post(t.Context(), Draft{Text: "held"})
	wantError(t, err, "Send Messages")
	wantError(t, Open(options).React(t.Context(), id, "✅"), "Add Reactions")
	wantError(t, read(options), "Read Message History")
}

func TestARequestHasADeadline(t *testing.T) {
	fake, options := start(t)
	fake.Inject(fakehub.Fault{Kind: fakehub.Hang})
	options.Timeout = 10 * time.Millisecond
	if _, err := Open(options).Recent(t.Context()); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	fake, options := start(t)
	redirector := httptest.NewServer(http.RedirectHandler(fake.DiscordURL()+"/users/@me", http.StatusFound))
	defer redirector.Close()
	options.APIURL = redirector.URL
	_, err := Open(options).Self(t.Context())
	wantError(t, err, "HTTP 302")
}

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"Fix the café's total":      "Fix the café's total",
		`\*a* __b__ ~~c~~ ||d|| `:   `\\\*a\* \_\_b\_\_ \~\~c\~\~ \|\|d\|\| `,
		"[a](https://b.test) `c`":   "\\[a\\]\\(https\\://b.test\\) \\`c\\`",
		"<@2> @everyone":            `\<\@2\> \@everyone`,
		"a\n# b\r-# c\u202e> quote": `a \# b \-\# c \> quote`,
	} {
		if got := Escape(text); got != want {
			t.Errorf("Escape(%q) = %q, want %q", text, got, want)
		}
	}
}

func ExampleLess() {
	fmt.Println(Less("99", "100"), Less("101", "100"), Less("100", "100"))
	// Output: true false false
}
