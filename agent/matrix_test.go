package agent

import (
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestAHandoffNeverWidensAGrant(t *testing.T) {
	whole := grant{usd: 10, deadline: noon}
	generous := state.Handoff{ShareUSD: 500, LeftUSD: 900, Deadline: noon.Add(time.Hour)}
	modest := state.Handoff{ShareUSD: 2, LeftUSD: 4, Deadline: noon.Add(-time.Hour)}
	for _, c := range []struct {
		handoff state.Handoff
		oneTask bool
		want    grant
	}{
		{generous, true, whole},
		{generous, false, whole},
		{modest, true, grant{usd: 2, deadline: modest.Deadline}},
		{modest, false, grant{usd: 4, deadline: modest.Deadline}},
		{state.Handoff{}, false, grant{}},
	} {
		if got := whole.within(c.handoff, c.oneTask); got != c.want {
			t.Errorf("within %+v, for one task %t: %+v, want %+v", c.handoff, c.oneTask, got, c.want)
		}
	}
}

func TestASplitKeepsAShareForEachLaterTaskAndTheReview(t *testing.T) {
	for spent, want := range map[float64][2]float64{0: {2, 6}, 5: {1, 3}, 11: {0, 0}} {
		handoff := grant{usd: 10, deadline: noon}.split(spent, []int{2, 3}, 4)
		if got := [2]float64{handoff.ShareUSD, handoff.LeftUSD}; got != want || handoff.Deadline != noon {
			t.Errorf("after $%v: %+v, want the share and the rest to be %v", spent, handoff, want)
		}
	}
}

func TestManyTasksStillLeaveAFifthForTheReview(t *testing.T) {
	handoff := grant{usd: 10}.split(0, []int{1, 2, 3, 4, 5, 6, 7, 8}, 8)
	testkit.Equal(t, "the share and the rest", [2]float64{handoff.ShareUSD, handoff.LeftUSD}, [2]float64{1, 2})
}

func TestEachJobOfARunDoesItsPartOfAChain(t *testing.T) {
	chain := []command.Verb{command.Engineer, command.Execute, command.Review}
	for task, want := range map[Task][]command.Verb{"": chain, FirstWave: chain, NextWave: chain[1:], Rest: chain[1:], "7": chain[1:2]} {
		testkit.Equal(t, "task "+string(task), task.partOf(chain), want)
	}
}
