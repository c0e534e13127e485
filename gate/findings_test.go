package gate

import (
	"testing"

	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/state"
)

func TestFindingsOfADroppedPullRequestAreClosedOnce(t *testing.T) {
	w := newWorld(t)
	landed, dropped, open := w.ready(harmless), w.ready(harmless), w.SyntheticPull(fakehub.Pull{})
	file := func(author string, pull int) int {
		body := state.FindingMarker.Stamp(state.FiledFinding{Pull: pull}, "Too slow.")
		return w.OpenIssue(fakehub.Issue{Author: author, Title: "A finding", Body: body, Labels: []string{state.FindingLabel}})
	}
	finding, others := file(w.login, dropped), []int{file(w.login, landed), file(w.login, open), file("mia", dropped)}
	w.SetState(dropped, "mia", "closed")
	w.expect(merged)
	if got := w.Issue(finding); got.StateReason != "not_planned" {
		t.Errorf("the finding is %+v", got)
	}

	w.SetState(finding, "mia", "open")
	_, err := w.sweep()
	must(t, err)
	if w.wroteNothing(); w.cost() > 3 { // Two are for the last merge.
		t.Errorf("the sweep asked %v", w.Requests())
	}
	for _, number := range others {
		if w.Issue(number).State != "open" {
			t.Errorf("#%d was closed", number)
		}
	}
}
