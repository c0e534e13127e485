package gate

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/state"
)

// withEvidence makes #1 ready, with a record for its head and base that change can alter.
func withEvidence(w *world, change func(*state.Pull)) *world {
	w.options.Config.Merge.Evidence = true
	w.ready(harmless)
	record := state.Pull{Issue: 1, ReadyHead: w.head(1), Evidence: &state.Evidence{Head: w.head(1), Target: "main"}}
	change(&record)
	w.EditBody(1, w.login, state.PullMarker.Stamp(record, ""))
	return w
}

func breaksATest(record *state.Pull) {
	record.Evidence.Gaps = []state.Gap{{Kind: state.Broken, About: []string{"TestTotal"}}}
}

func TestEvidenceHoldsUntilItIsApprovedOrTurnedOff(t *testing.T) {
	for reason, change := range map[string]func(*state.Pull){
		"`TestTotal`":    breaksATest,
		"another commit": func(record *state.Pull) { record.Evidence.Head = strings.Repeat("b", 40) },
		"another base":   func(record *state.Pull) { record.Evidence.Target = "next" },
	} {
		for _, release := range []func(*world){
			func(w *world) { w.say("mia", "/approve HEAD") },
			func(w *world) { w.options.Config.Merge.Evidence = false },
		} {
			w := withEvidence(newWorld(t), change)
			w.options.PullRequest = 1
			if code := w.expect(held, "[Evidence]", reason).ExitCode(); code != 17 {
				t.Errorf("%s: exit code %d", reason, code)
			}
			contains(t, w.notice(), "| Evidence | 🛑 hold |", reason, "/approve "+w.head(1)+"\n")
			w.options.PullRequest = 0
			w.expect(held, "[Evidence] Unchanged")
			release(w)
			w.expect(merged)
		}
	}
}

func TestNoGapOrNoRecordMerges(t *testing.T) {
	withEvidence(newWorld(t), func(*state.Pull) {}).expect(merged)
	withEvidence(newWorld(t), func(record *state.Pull) { record.Evidence = nil }).expect(merged)
}

func TestEvidenceCarriesOverTheSweepsUpdatesAndNoPush(t *testing.T) {
	for _, pushed := range []bool{false, true} {
		w := withEvidence(newFreshWorld(t), func(*state.Pull) {})
		for range 2 {
			w.PushToBase("main", "a.go")
			w.updates("1")
			w.ci(1, "success")
		}
		if !pushed {
			w.expect(merged)
			continue
		}
		w.push(1, harmless)
		w.relabel(1, "mia")
		w.expect(held, "[Evidence] The tests were run for another commit")
	}
}

func TestRewritingTheDescriptionReleasesNothing(t *testing.T) {
	w := withEvidence(newWorld(t), breaksATest)
	w.Comment(1, w.login, state.ReviewMarker.Stamp(state.Review{Head: w.head(1), Tested: true}, "No findings."))
	w.EditBody(1, "mia", "In my own words.")
	w.expect(held, "[Evidence] The description has lost its record")
}
