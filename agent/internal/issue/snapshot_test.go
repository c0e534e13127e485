package issue

import (
	"context"
	"testing"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// history is a closed issue's revisions, newest first.
type history []github.Revision

func (h history) Issue(context.Context, int) (github.Issue, error) {
	return github.Issue{Body: h[0].Body}, nil
}

func (h history) Revisions(context.Context, int) ([]github.Revision, error) { return h, nil }

func TestOnlyOurOwnEditsAreCaughtUp(t *testing.T) {
	const authorized = "Say quack."
	by := func(login, body string) github.Revision {
		return github.Revision{Editor: github.User{Login: login}, Body: body}
	}
	original, design, tasks := by("olive", authorized), state.Seal("A design."), state.Seal("A plan.")
	for name, c := range map[string]struct {
		history history
		want    string
	}{
		"ours":                           {history{by("bot", tasks), by("bot", design), original}, tasks},
		"a person's":                     {history{by("olive", "Say moo."), original}, authorized},
		"a person's, with a seal":        {history{by("olive", design), original}, authorized},
		"ours, over a person's":          {history{by("bot", tasks), by("olive", design), original}, authorized},
		"by hand, under our login":       {history{by("bot", design), by("bot", "Say moo."), original}, authorized},
		"ours, over a deleted revision":  {history{by("bot", design), {Deleted: true}, original}, authorized},
		"ours, over text that we missed": {history{by("bot", design)}, authorized},
	} {
		snapshot := Snapshot{github.Issue{Body: authorized, Open: true}}
		if err := snapshot.CatchUp(t.Context(), c.history, "bot"); err != nil || snapshot.Body != c.want || snapshot.Open {
			t.Errorf("%s: %+v (%v), want it closed, with the body %q", name, snapshot, err, c.want)
		}
	}
}
