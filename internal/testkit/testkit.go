// Package testkit holds what the tests of many packages share: assertions, a fake GitHub with a client, and the real parts
// that tests run against.
//
// It imports no mode, so the tests inside gate, authorize or ledger can use it. Package steptest runs whole steps.
package testkit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// GitHub starts a fake GitHub that ends with the test.
func GitHub(t testing.TB, options fakehub.Options) *fakehub.Hub {
	t.Helper()
	hub, err := fakehub.Start(options)
	Must(t, err)
	t.Cleanup(func() { hub.Close() })
	return hub
}

// Client opens the real client on a fake GitHub.
func Client(t testing.TB, hub *fakehub.Hub, token string) *github.Repo {
	t.Helper()
	repo, err := github.Open(github.Options{APIURL: hub.URL, Repository: hub.Repo, Token: token, Redactor: redact.New(token)})
	Must(t, err)
	return repo
}

// Slow runs the test beside others, and skips it under -short.
func Slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	t.Parallel()
}

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal compares two values as they print, so a nil slice equals an empty one.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// Says checks that the text has each of the wanted pieces.
func Says(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

// NeverSays checks that the text has none of the unwanted pieces.
func NeverSays(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, bad := range unwanted {
		if strings.Contains(text, bad) {
			t.Errorf("%q must not be in:\n%s", bad, text)
		}
	}
}
