package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

const secret = `correct horse/battery+"staple"?>~é&0123456789`

var (
	githubToken = "ghp" + "_" + strings.Repeat("aB3", 12)
	keyHeader   = "-----BEGIN RSA " + "PRIVATE KEY-----"
	keyLine     = strings.Repeat("MIIEow1+", 8)
	pemKey      = keyHeader + "\n" + keyLine + "\n" + keyLine + "\nAbc=\n-----END RSA PRIVATE KEY-----"
)

func scan(t testing.TB, r *Redactor, text string) (found []Finding) {
	if err := r.Scan(strings.NewReader(text), func(f Finding) { found = append(found, f) }); err != nil {
		t.Fatal(err)
	}
	return found
}

func stream(t testing.TB, r *Redactor, text string, size int) string {
	var out strings.Builder
	w := r.Writer(&out)
	for part := range slices.Chunk([]byte(text), size) {
		if n, err := w.Write(part); n != len(part) || err != nil {
			t.Fatalf("Write = %d, %v", n, err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wrap(text string, width int, lineBreak string) string {
	return string(bytes.Join(slices.Collect(slices.Chunk([]byte(text), width)), []byte(lineBreak)))
}

// encoded returns forms of value with at most 8 characters that belong to something else.
func encoded(value string) []string {
	hexed := hex.EncodeToString([]byte(value))
	percents := "%" + wrap(hexed, 2, "%")
	forms := []string{value, hexed, strings.ToUpper(hexed), wrap(hexed, 60, "\n"), percents, strings.ToUpper(percents)}
	for _, before := range []string{"", "=", "a="} {
		std := base64.StdEncoding.EncodeToString([]byte(before + value + " "))
		forms = append(forms, std, wrap(std, 76, "\n"), wrap(std, 20, "\r\n"), base64.URLEncoding.EncodeToString([]byte(before+value)))
	}
	return forms
}

func assertCaught(t *testing.T, r *Redactor, form, kind string) {
	t.Helper()
	text := "see: " + form + " end\n"
	got := r.String(text)
	if !strings.HasPrefix(got, "see: ") || !strings.HasSuffix(got, " end\n") || len(got) > len("see: *** end\n")+10 {
		t.Errorf("String(%q) = %q", text, got)
	}
	if streamed := stream(t, r, text, 1); streamed != got {
		t.Errorf("%q streamed as %q, want %q", text, streamed, got)
	}
	if found := scan(t, r, text); len(found) == 0 || found[0].Kind != kind || found[0].Known != (kind == "known secret") {
		t.Errorf("Scan(%q) = %v, want a %s", text, found, kind)
	}
}

func TestKnownSecretIsCaughtInEveryForm(t *testing.T) {
	for _, value := range []string{secret, "8 bytes!", strings.Repeat("long-", 60) + secret} {
		quoted, _ := json.Marshal(value)
		query := url.QueryEscape(value)
		forms := append(encoded(value), query, strings.ToLower(query), url.PathEscape(value), string(quoted), fmt.Sprintf("%+q", value))
		for _, form := range forms {
			assertCaught(t, New(value), form, "known secret")
		}
	}
}

func TestShapeIsCaughtInEveryForm(t *testing.T) {
	body := func(n int) string { return strings.Repeat("aB3", n)[:n] }
	r := New()
	for kind, tokens := range map[string][]string{
		"GitHub token":  {githubToken, "ghs" + "_" + body(36), "github" + "_pat_" + body(22) + "_" + body(59)},
		"Anthropic key": {"sk-" + "ant-api03-" + body(95)},
		"OpenAI key":    {"sk-" + "proj-" + body(150)},
		"AWS key id":    {"AK" + "IA" + strings.ToUpper(body(16))},
		"Google key":    {"AI" + "za" + body(35)},
		"Slack token":   {"xox" + "b-1234567890-" + body(24)},
		"npm token":     {"npm" + "_" + body(36)},
		"Stripe key":    {"sk_" + "live_" + body(24)},
		"JWT":           {"eyJ" + "hbGciOiJIUzI1NiJ9.eyJ" + body(300) + "." + body(43)},
		"private key":   {keyHeader + "\n" + keyLine + "\n" + keyLine},
	} {
		for _, token := range tokens {
			for _, form := range encoded(token) {
				assertCaught(t, r, form, kind)
			}
		}
	}
}

func TestString(t *testing.T) {
	const end = "-----END RSA PRIVATE KEY-----"
	r := New("short", "abcdefgh", "efghijkl", keyHeader+"\nthe-first-line-of-it\nthe-second-line-of-it\nsixteen-bytes-ok\na short line")
	for text, want := range map[string]string{
		"short":                                "short",
		"-abcdefghijkl-abcdefgh":               "-***-***",
		"> the-second-line-of-it\n":            "> ***\n",
		keyHeader:                              keyHeader,
		pemKey:                                 "***\n" + end,
		strings.ReplaceAll(pemKey, "\n", `\n`): "***" + end,
		"a short line":                         "a short line",
		"ab\r\ncdefgh":                         "***",
		"sixteen-bytes-ok":                     "***",
		keyHeader + "\n" + end:                 keyHeader + "\n" + end,
		"https://x:" + githubToken + "@host":   "https://x:***@host",
	} {
		if got := r.String(text); got != want {
			t.Errorf("String(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestWhereATokenStartsAndEnds(t *testing.T) {
	awsID, hexed := "AK"+"IA"+strings.Repeat("AB3D", 4), func(text string) string { return hex.EncodeToString([]byte(text)) }
	shifted := base64.StdEncoding.EncodeToString([]byte("=" + githubToken + " and so on"))
	logPrefix := "\n" + strings.Repeat(". ", 60)
	for text, want := range map[string]string{
		`\n` + awsID:  `\n***`,
		"%20" + awsID: "%20***",
		"0" + awsID:   "0" + awsID,
		"eyJ" + "hbGc.eyJzdWI." + strings.Repeat("s", 16):     "***",
		keyHeader + "\n" + strings.Repeat("MIIE", 12):         "***",
		keyHeader + logPrefix + keyLine + logPrefix + keyLine: "***",
		shifted:                     shifted[:2] + "***" + shifted[55:],
		hexed(githubToken + " end"): "***" + hexed(" end"),
		githubToken + githubToken:   "***", // The first takes the second's "ghp" for its own.
	} {
		if got := New().String(text); got != want {
			t.Errorf("String(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestATokenIsCaughtWhereverALineBreakFalls(t *testing.T) {
	r, token := New(), []byte("npm"+"_"+strings.Repeat("aB3", 12))
	for _, form := range []string{hex.EncodeToString(token), base64.RawStdEncoding.EncodeToString(token)} {
		for at := anchorLen; at < len(form); at++ {
			if got := stream(t, r, form[:at]+"\n"+form[at:], 1); got != mask {
				t.Errorf("%q with a break at %d came out as %q", form, at, got)
			}
		}
	}
}

func TestOneSecretDoesNotHideAnother(t *testing.T) {
	filler := strings.Repeat("x", 80)
	anthropicKey := "sk-" + "ant-" + filler
	inKey := scan(t, New("our-own-secret"), anthropicKey+"our-own-secret"+filler)
	if len(inKey) != 2 || !inKey[1].Known {
		t.Errorf("a known secret inside a token: found %v", inKey)
	}
	if got := New("id:" + anthropicKey).String("id:" + anthropicKey + "-more"); got != mask {
		t.Errorf("a token that starts inside a known secret came out as %q", got)
	}
}

func TestOrdinaryCodeRaisesNoAlarm(t *testing.T) {
	noise := make([]byte, 64<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, text := range []string{
		"npm_config_registry npm_package_devDependencies_typescript_eslint_parser",
		"ghp_short sk-ant-... xoxb-" + "your-own-bot-token-goes-right-here",
		"task-admin-" + strings.Repeat("settings-", 6), "AKIA" + "IOSFODNN7EXAMPLE", "EURASIA" + "NCONTINENTALZONE",
		`const header = "` + keyHeader + "\"\n" + strings.Repeat("/", 80),
		"-----BEGIN CERTIFICATE-----\n" + keyLine,
		"sha512-" + base64.StdEncoding.EncodeToString(noise), hex.EncodeToString(noise),
	} {
		if found := scan(t, New(secret), text); found != nil {
			t.Errorf("false alarm: %v", found)
		}
	}
}

func TestFinishedLinesArePassedOnAtOnce(t *testing.T) {
	var out strings.Builder
	w := New(secret).Writer(&out)
	for _, line := range []string{"building\n", "cor\n", "50%\r", secret + "\n", githubToken + "\n", strings.Repeat("ab12", 16) + "\n"} {
		out.Reset()
		_, _ = io.WriteString(w, line)
		if want := New(secret).String(line); out.String() != want {
			t.Errorf("after %q the log has %q, want %q", line, out.String(), want)
		}
	}
}

func TestSecretAcrossChunksIsCaughtOnce(t *testing.T) {
	r := New(secret)
	for _, at := range []int{chunk - reach - 1, chunk - reach, chunk - 5, 2*chunk - reach - 5} {
		before, after := strings.Repeat(".", at), strings.Repeat(".", chunk)
		text := before + secret + " " + githubToken + after
		if stream(t, r, text, chunk+1) != before+"*** ***"+after {
			t.Errorf("at %d: not masked", at)
		}
		want := []Finding{{"known secret", true, secret}, {"GitHub token", false, githubToken}}
		if got := scan(t, r, text); !slices.Equal(got, want) {
			t.Errorf("at %d: found %v", at, got)
		}
	}
}

func TestWriterHoldsABoundedAmount(t *testing.T) {
	for _, filler := range []string{"x", "\n"} {
		w := New(secret).Writer(io.Discard)
		_, _ = io.WriteString(w, secret[:9]+strings.Repeat(filler, 5*chunk))
		if len(w.held) > 2*chunk {
			t.Errorf("holds %d bytes of %q", len(w.held), filler)
		}
	}
}

func TestErrorsAreReturned(t *testing.T) {
	broken := errors.New("broken")
	if err := New().Scan(iotest.ErrReader(broken), func(Finding) {}); !errors.Is(err, broken) {
		t.Errorf("Scan = %v", err)
	}
	in, out := io.Pipe()
	_ = in.CloseWithError(broken)
	w := New().Writer(out)
	if _, err := w.Write([]byte("a\n")); !errors.Is(err, broken) || !errors.Is(w.Close(), broken) {
		t.Errorf("Write = %v", err)
	}
}

func TestSecretsIn(t *testing.T) {
	got := SecretsIn([]string{
		"GH_TOKEN= one\n", "INPUT_GITHUB-TOKEN=one", "INPUT_ANTHROPIC-API-KEY=two", "PGPASSWORD=three", "AWS_SECRET_ACCESS_KEY=a=b",
		"DATABASE_URL=postgres://app:p%40ss@db/app", "SLACK_WEBHOOK_URL=https://example.test/x",
		"ACTIONS_ID_TOKEN_REQUEST_URL=https://example.test:8443/a@b", "TOKEN_FILE=/a", "SECRET_PATH=/a", "GITHUB_SECRET_SOURCE=Actions",
		"MAX_TOKENS=100000000", "USE_TOKEN=True", "EMPTY_TOKEN=", "GOOGLE_APPLICATION_CREDENTIALS=/a.json", "PATH=/bin", "PWD=/src",
		"TOKENIZER=sentencepiece", "CACHE_KEY=linux-build", "MODULE=file:///cache/a:b@v1", "LIMIT_TOKENS=999999999999999",
		"DB_CREDENTIALS=four", "API_TOKEN=/five",
	})
	if want := []string{"one", "two", "three", "a=b", "p%40ss", "p@ss", "https://example.test/x", "four", "/five"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// assertNoLeak allows for the characters that a Writer lets through at the end of a line.
func assertNoLeak(t *testing.T, value, before, after string, size int) {
	r := New(value)
	for _, form := range encoded(value) {
		out := stream(t, r, before+form+after, size)
		if !strings.Contains(out, mask) || strings.Count(out, form) > strings.Count(before+after, form) {
			t.Fatalf("%q between %q and %q in writes of %d came out as %q", form, before, after, size, out)
		}
	}
}

func TestRandomSecretsDoNotLeak(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	text := func(n int) string {
		b := make([]byte, n)
		_, _ = source.Read(b)
		return string(b)
	}
	for range 50 {
		assertNoLeak(t, "s"+text(8+random.IntN(300))+"e", text(random.IntN(40)), text(random.IntN(40)), 1+random.IntN(90))
	}
}

func FuzzWriter(f *testing.F) {
	f.Add("", "\n", uint8(0))
	f.Add(pemKey, githubToken, uint8(6))
	f.Add("Z2hw\r\nX2", "%67%68%70%5f%", uint8(2))
	f.Fuzz(func(t *testing.T, before, after string, size uint8) {
		assertNoLeak(t, secret, before, after, int(size)+1)
	})
}

func randomSecrets(n int) (secrets []string) {
	source := rand.NewChaCha8([32]byte{2})
	for range n {
		b := make([]byte, 36)
		_, _ = source.Read(b)
		secrets = append(secrets, base64.StdEncoding.EncodeToString(b))
	}
	return secrets
}

func BenchmarkNew(b *testing.B) {
	secrets := randomSecrets(5)
	b.ReportAllocs()
	for b.Loop() {
		New(secrets...)
	}
}

func BenchmarkWriter(b *testing.B) {
	r := New(append(randomSecrets(49), strings.Repeat("a", 999)+"b")...)
	for name, unit := range map[string]string{
		"log":             "2026-01-02T03:04:05Z ok  example.test/pkg/server 0.412s coverage: 81.5% of statements\n",
		"base64":          strings.Join(randomSecrets(5000)[50:], "\n"),
		"hostile/repeats": "a", "hostile/prefixes": "sk-" + "ant-", "hostile/encoded": "6768705f",
		"hostile/headers": keyHeader, "hostile/jwt": "-eyJh.eyJ",
	} {
		text := bytes.Repeat([]byte(unit), 1<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			w := r.Writer(io.Discard)
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				_, _ = w.Write(text)
			}
		})
	}
}
