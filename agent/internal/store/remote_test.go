package store

import (
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/fakehub"
)

func TestOnlyTheServersWordsExplainA403(t *testing.T) {
	const status = "The requested URL returned error: 403"
	if !isPassing("git ls-remote: "+status, true) || isPassing("git push: remote: Permission denied.\n"+status, true) {
		t.Error("a 403 is repeated exactly when it comes without a reason")
	}
}

func TestAPassingFaultIsOutlastedAndARefusalIsNot(t *testing.T) {
	for status, repeats := range map[int]int{502: 5, 429: 5, 403: 1, 404: 0, 422: 0} {
		hub, store := open(t)
		store.retries.Limit = 5 * time.Second
		repeated := 0
		store.retries.Logf = func(string, ...any) { repeated++ }
		hub.Inject(fakehub.Fault{Status: status, Times: 5})
		if _, err := store.Fetch(t.Context(), "main"); (err == nil) != (repeats == 5) || repeated != repeats {
			t.Errorf("%d: got %v after %d repeats", status, err, repeated)
		}
	}
}
