package budget

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/org/autoducks-action/internal/state"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestAHandoffNeverWidensAGrant(t *testing.T) {
	grant := Grant{USD: 10, Deadline: noon}
	generous := state.Handoff{ShareUSD: 500, LeftUSD: 900, Deadline: noon.Add(time.Hour)}
	modest := state.Handoff{ShareUSD: 2, LeftUSD: 4, Deadline: noon.Add(-time.Hour)}
	for _, c := range []struct {
		handoff state.Handoff
		oneTask bool
		want    Grant
	}{
		{generous, true, grant},
		{generous, false, grant},
		{modest, true, Grant{USD: 2, Deadline: modest.Deadline}},
		{modest, false, Grant{USD: 4, Deadline: modest.Deadline}},
		{state.Handoff{}, false, Grant{}},
	} {
		if got := grant.Within(c.handoff, c.oneTask); got != c.want {
			t.Errorf("within %+v, for one task %t: %+v, want %+v", c.handoff, c.oneTask, got, c.want)
		}
	}
}

func TestASplitKeepsAShareForEachLaterTaskAndTheReview(t *testing.T) {
	for spent, want := range map[float64][2]float64{0: {2, 6}, 5: {1, 3}, 11: {0, 0}} {
		handoff := Grant{USD: 10, Deadline: noon}.Split(spent, []int{2, 3}, 4)
		if got := [2]float64{handoff.ShareUSD, handoff.LeftUSD}; got != want || handoff.Deadline != noon {
			t.Errorf("after $%v: %+v, want the share and the rest to be %v", spent, handoff, want)
		}
	}
}

func TestGraceIsCountedFromTheCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parent, cancel := context.WithCancel(t.Context())
		later, stop := WithGrace(parent, time.Second)
		defer stop()
		start := time.Now()
		time.AfterFunc(time.Hour, cancel)
		<-later.Done()
		if got := time.Since(start); got != time.Hour+time.Second {
			t.Errorf("it ended after %s", got)
		}
	})
}
