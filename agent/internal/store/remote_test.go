package store

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestOnlyTheServersWordsExplainA403(t *testing.T) {
	const status = "The requested URL returned error: 403"
	if !isPassing("git ls-remote: "+status, true) || isPassing("git push: remote: Permission denied.\n"+status, true) {
		t.Error("a 403 is repeated exactly when it comes without a reason")
	}
}

func TestAPassingFaultIsOutlastedAndARefusalIsNot(t *testing.T) {
	testkit.Slow(t)
	for status, repeats := range map[int]int{502: 5, 429: 5, 401: 5, 403: 5, 404: 5, 422: 0} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			t.Parallel()
			hub, store := open(t)
			store.retries.Limit = 5 * time.Second
			repeated := 0
			store.retries.Logf = func(string, ...any) { repeated++ }
			hub.Inject(fakehub.Fault{Status: status, Times: 5})
			if _, err := store.Fetch(t.Context(), "main"); (err == nil) != (repeats == 5) || repeated != repeats {
				t.Errorf("got %v after %d repeats", err, repeated)
			}
		})
	}
}

func TestAPushThatGitHubWasTooSlowToJudgeIsRepeated(t *testing.T) {
	const rejected = "git push: ! [remote rejected] work -> work "
	const timeout = "(Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required.)"
	if !isPassing(rejected+timeout, false) || isPassing(rejected+"(refusing to allow a GitHub App to create or update workflow)", true) {
		t.Error("only the timeout passes")
	}
}

func TestARefusedTokenIsReplacedOnceAndThenGivenTime(t *testing.T) {
	t.Parallel()
	hub, store := open(t)
	store.retries.Limit = 5 * time.Second
	current, replaced := fakehub.WorkflowToken, 0
	store.options.Token = func(_ context.Context, refused string) (string, error) {
		if refused == current {
			current, replaced = hub.AddToken(fakehub.Token{}), replaced+1
		}
		return current, nil
	}
	hub.Inject(fakehub.Fault{Status: 401, Times: 4})
	if _, err := store.Fetch(t.Context(), "main"); err != nil || replaced != 1 {
		t.Errorf("got %v after %d new tokens", err, replaced)
	}
}

func TestARefusalThatIsToBeExpectedIsNotWaitedOut(t *testing.T) {
	t.Parallel()
	hub, store := open(t)
	token := hub.AddToken(fakehub.Token{Permissions: map[string]string{"contents": "read"}})
	store.options.Token = func(context.Context, string) (string, error) { return token, nil }
	tip := fetchMain(t, store)
	store.retries.Logf = func(string, ...any) { t.Fatal("it waited") }
	if store.CouldPush(t.Context(), "work", tip) == nil {
		t.Error("a token that only reads could push")
	}
	submodule := store.gitDir
	hub.Inject(fakehub.Fault{Status: 404})
	if NewAlternateFetcher(store.Clone).fetchFrom(t.Context(), &submodule, hub.CloneURL(), strings.Repeat("a", 40)) == nil {
		t.Error("a hidden submodule was fetched")
	}
}
