package actions

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/redact"
)

func TestADraftIsReplacedRedactedAndDiscarded(t *testing.T) {
	const secret, earlier = "a-secret-" + "of-this-job", "Earlier.\n"
	path := t.TempDir() + "/summary"
	unwritten := os.WriteFile(path, []byte(earlier), 0o600)
	draft := NewDraft(path, redact.New(secret))
	err := errors.Join(unwritten,
		draft.Keep(1, "outdated"), draft.Keep(2, strings.Repeat("long ", maxSummaryBytes)), draft.Keep(1, "newest "+secret))
	kept, _ := os.ReadFile(path)
	text := string(kept)
	unwanted := strings.Contains(text, "outdated") || strings.Contains(text, secret)
	if err != nil || len(text) > 1<<20 || !strings.Contains(text, "newest") || unwanted {
		t.Errorf("got %v, and %d bytes: %.300s", err, len(text), text)
	}
	err = draft.Discard()
	if kept, _ = os.ReadFile(path); err != nil || string(kept) != earlier {
		t.Errorf("got %v, and afterwards %.300q", err, kept)
	}
	if NewDraft("", nil) != nil || NewDraft(os.DevNull, nil) != nil {
		t.Error("there is a draft without a file to rewrite")
	}
}
