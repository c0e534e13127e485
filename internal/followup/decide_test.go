package followup

import (
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

func TestARoundIsAnsweredByTheRecordOfAMentionAndNotByItsWords(t *testing.T) {
	round := state.Found[state.Round]{Comment: github.Comment{ID: 1}, State: state.Round{For: "mia"}}
	for to, unanswered := range map[string]bool{"Mia": false, "max": true, "": false} { // The first releases stored no name.
		f := Facts{Self: "duck", Now: time.Unix(1, 0)}
		f.Comments = []github.Comment{{ID: 2, Author: github.User{Login: "duck"},
			Body: state.MentionMarker.Stamp(state.Mention{To: to}, "@mia Hi.")}}
		if got := f.wentUnanswered(round); got != unanswered {
			t.Errorf("after a mention of %q, unanswered = %t", to, got)
		}
	}
}
