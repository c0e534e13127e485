package github_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"io"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func pkcs8(t *testing.T, key any) string {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

func TestAKeyWorksAsPeoplePasteIt(t *testing.T) {
	key := fakehub.AppKey()
	block, _ := pem.Decode([]byte(key))
	parsed, _ := x509.ParsePKCS1PrivateKey(block.Bytes)
	for name, pasted := range map[string]string{
		"as it is": key, "CRLF": strings.ReplaceAll(key, "\n", "\r\n"), "with a byte order mark": "\ufeff" + key,
		"escaped": strings.ReplaceAll(key, "\n", `\n`), "escaped twice": strings.ReplaceAll(key, "\n", `\\r\\n`), "quoted": strconv.Quote(key),
		"on one line": strings.ReplaceAll(key, "\n", " "), "indented": strings.ReplaceAll(key, "\n", "\n    "),
		"base64": base64.StdEncoding.EncodeToString([]byte(key)), "without its armor": base64.StdEncoding.EncodeToString(block.Bytes),
		"PKCS#8": pkcs8(t, parsed), "from a web page": strings.ReplaceAll(key, "\n", "\u200b\n\u00a0\u00a0"),
	} {
		app, err := github.ParseApp("Iv23liAbc", pasted)
		if err != nil || !slices.Equal(app.Secrets(), []string{key, pkcs8(t, parsed)}) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestABadIDOrKeyIsNamedAndNotQuoted(t *testing.T) {
	key := fakehub.AppKey()
	_, otherKind, _ := ed25519.GenerateKey(nil)
	for _, test := range []struct{ id, key, want string }{
		{"", key, "app-id input is empty"},
		{"1", "", "app-private-key input is empty"},
		{"pond-ducks", key, "not its name"},
		{key, "271828", "no App ID"},
		{"1", "pond-ducks.private-key.pem", "a file's name"},
		{"1", key[:900], "cut short"},
		{"1", "-----BEGIN PUBLIC KEY-----\nAAAA\n-----END PUBLIC KEY-----", "a public key"},
		{"1", strings.Replace(key, "-----\n", "-----\nProc-Type: 4,ENCRYPTED\n", 1), "passphrase"},
		{"1", pkcs8(t, otherKind), "another kind"},
	} {
		_, err := github.ParseApp(test.id, test.key)
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), key[40:60]) {
			t.Errorf("want %q, got %v", test.want, err)
		}
	}
}

func signIn(t *testing.T, server http.Handler, key string) (*github.Repo, *github.Installation, error) {
	front := httptest.NewServer(server)
	t.Cleanup(front.Close)
	app, err := github.ParseApp(fakehub.AppID, key)
	if err != nil {
		t.Fatal(err)
	}
	repo, err := github.Open(github.Options{APIURL: front.URL, Repository: "acme/pond", Timeout: 5 * time.Second, Redactor: redact.New()})
	if err != nil {
		t.Fatal(err)
	}
	installation, err := github.SignIn(t.Context(), repo, app, func(string) {})
	if err == nil {
		err = installation.Narrow(t.Context(), github.Permissions{"pull-requests": "read"})
	}
	return repo, installation, err
}

func hubWithApp(t *testing.T, life time.Duration) *fakehub.Hub {
	fake, err := fakehub.Start(fakehub.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { fake.Close() })
	if life > 0 {
		fake.InstallApp(fakehub.Installation{Permissions: map[string]string{"pull-requests": "write", "members": "read"}, TokenLife: life})
	}
	return fake
}

func TestAnAppsCallsAgreeWithGitHubsDescription(t *testing.T) {
	t.Parallel()
	fake := hubWithApp(t, time.Hour)
	repo, installation, err := signIn(t, readDescription(t).watch(t, fake), fakehub.AppKey())
	if err != nil {
		t.Fatal(err)
	}
	login, _ := repo.Login(t.Context())
	if err = installation.Revoke(t.Context()); err != nil || login != fakehub.AppBot || len(fake.Requests()) != 3 {
		t.Errorf("%s, %v, %v", login, err, fake.Requests())
	}
	if _, err = repo.OpenPulls(t.Context()); err == nil || len(fake.AppTokens()) != 1 {
		t.Errorf("a request after the end made a token: %v", err)
	}
}

func TestAnotherAppsKeyIsToldFromAnAppThatIsNotInstalled(t *testing.T) {
	t.Parallel()
	another, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	for want, key := range map[string]string{"is not installed": fakehub.AppKey(), "is not a key of the App": pkcs8(t, another)} {
		if _, _, err := signIn(t, hubWithApp(t, 0), key); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// A 404 means "no" to many requests, such as the one for a deny list's member.
func TestAnAppThatIsRemovedDuringARunGivesNoAnswer(t *testing.T) {
	fake := hubWithApp(t, time.Hour)
	repo, _, err := signIn(t, fake, fakehub.AppKey())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := repo.OpenPulls(t.Context()); err != nil { // A token that has worked once is not waited for.
		t.Fatal(err)
	}
	fake.ExpireAppTokens()
	fake.Inject(fakehub.Fault{Match: "/access_tokens", Status: 404, Times: math.MaxInt})
	_, withoutToken := repo.Permission(t.Context(), "mia")
	_, withoutMembersToken := repo.IsOrgMember(t.Context(), "mia")
	for _, err := range []error{withoutToken, withoutMembersToken} {
		if err == nil || github.IsNotFound(err) || !strings.Contains(err.Error(), "not installed") {
			t.Errorf("got %v", err)
		}
	}
}

func TestATokenIsDueAtHalfItsLifeAndServesOutIfItCannotBeRenewed(t *testing.T) {
	fake := hubWithApp(t, time.Hour)
	repo, installation, err := signIn(t, fake, fakehub.AppKey())
	if err != nil {
		t.Fatal(err)
	}
	fake.Inject(fakehub.Fault{Match: "/access_tokens", Status: 422, Times: math.MaxInt})
	fake.ResetRequests()
	for _, then := range []struct {
		minutes, renewals int
		serves            bool
	}{{20, 0, true}, {11, 1, true}, {5, 1, true}, {25, 2, false}} {
		installation.Age(time.Duration(then.minutes) * time.Minute)
		token, err := repo.Token(t.Context(), "")
		if (err == nil) != then.serves || (token == fake.AppTokens()[0].Secret) != then.serves || len(fake.Requests()) != then.renewals {
			t.Errorf("at %+v: %v, after %v", then, err, fake.Requests())
		}
	}
}

func TestGitGetsATokenThatStillServesDuringAnOutage(t *testing.T) {
	testkit.Slow(t)
	fake := hubWithApp(t, time.Hour)
	repo, installation, err := signIn(t, fake, fakehub.AppKey())
	testkit.Must(t, err)
	repo.OutlastFaults(time.Now().Add(time.Hour), t.Logf)
	installation.Age(31 * time.Minute)
	fake.Inject(fakehub.Fault{Status: 503})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if token, err := repo.Token(ctx, ""); token != fake.AppTokens()[0].Secret || ctx.Err() != nil {
		t.Errorf("got %v, and the wait ended with %v", err, ctx.Err())
	}
}

func TestAnAppReadsAPrivatePolicyWithATokenForThatAlone(t *testing.T) {
	t.Parallel()
	fake, mux := hubWithApp(t, 0), http.NewServeMux()
	fake.InstallApp(fakehub.Installation{Permissions: map[string]string{"contents": "write"}, Others: []string{"policy"}})
	mux.Handle("/", fake)
	mux.HandleFunc("/repos/{owner}/{name}/contents/", func(reply http.ResponseWriter, request *http.Request) {
		if !slices.ContainsFunc(fake.AppTokens(), func(token fakehub.AppToken) bool {
			return request.Header.Get("Authorization") == "Bearer "+token.Secret &&
				strings.EqualFold(token.Repositories[0], request.PathValue("name"))
		}) {
			reply.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(reply, "{}")
	})
	repo, installation, err := signIn(t, mux, fakehub.AppKey())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := repo.FileOf(t.Context(), "rival/policy", "a.json"); !github.IsNotFound(err) || len(fake.AppTokens()) != 1 {
		t.Errorf("another owner's: %v", err)
	}
	if _, err := repo.FileOf(t.Context(), "acme/secrets", "a.json"); !github.IsNotFound(err) {
		t.Errorf("where it is not installed: %v", err)
	}
	fake.Inject(fakehub.Fault{Match: "/access_tokens", Status: 500, Times: math.MaxInt})
	if _, err := repo.FileOf(t.Context(), "acme/policy", "a.json"); !github.IsTemporary(err) {
		t.Errorf("a failure to make the token passed for a missing file: %v", err)
	}
	fake.ClearFaults()
	for _, name := range []string{"acme/policy", "Acme/Policy"} {
		if content, err := repo.FileOf(t.Context(), name, "a.json"); err != nil || string(content) != "{}" {
			t.Errorf("%q, %v", content, err)
		}
	}
	err, tokens := installation.Revoke(t.Context()), fake.AppTokens()
	if err != nil || len(tokens) != 2 || !tokens[1].Revoked || !maps.Equal(tokens[1].Permissions, map[string]string{"contents": "read"}) {
		t.Errorf("%v, %+v", err, tokens)
	}
}
