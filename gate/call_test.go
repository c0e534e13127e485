package gate

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func (w *world) ourComments() (bodies []string) {
	for _, comment := range w.Comments(1) {
		if comment.Author == w.login {
			bodies = append(bodies, comment.Body)
		}
	}
	return bodies
}

func TestAShortApprovalIsAnsweredOnceWithTheLineToPaste(t *testing.T) {
	for _, digits := range []int{0, 7} {
		w := newWorld(t)
		w.tested()
		for _, login := range []string{"eve", "tri", "mia"} {
			w.say(login, "/approve "+w.head(1)[:digits])
			w.expect(rules.Held)
		}
		w.expect(rules.Held)
		said := w.ourComments()
		testkit.Equal(t, "comments", len(said), 2)
		contains(t, said[1], "@mia", "\n/approve "+w.head(1)+"\n")
	}
}

// commanded is a ready pull request as an earlier release left it, with its review in a comment of its own.
func (w *world) commanded() {
	w.options.Config.FollowUp, w.options.Config.Merge.BlockingLabels = config.Default().FollowUp, []string{"wip"}
	w.ready("a.txt")
	record := state.Pull{Issue: 1, ReadyHead: w.head(1), Command: &state.Command{By: "mia"}}
	w.EditBody(1, w.login, state.PullMarker.Stamp(record, "Text"))
	w.Comment(1, w.login, state.ReviewMarker.Stamp(state.Review{Head: w.head(1)}, "THE-REVIEW"))
}

func TestTheCommanderIsCalledOnceForWhatNobodyElseSeesTo(t *testing.T) {
	for name, c := range map[string]struct {
		act   func(*world)
		calls int
	}{
		"branch protection": {func(w *world) { w.SetMergeability(1, fakehub.Blocked) }, 1},
		"failed CI":         {func(w *world) { w.ci(1, "failure") }, 0},
		"failed CI, and no follow-ups": {func(w *world) {
			w.options.Config.FollowUp.CI = false
			w.ci(1, "failure")
		}, 1},
		"a conflict":       {func(w *world) { w.SetMergeability(1, fakehub.Dirty) }, 0},
		"a blocking label": {func(w *world) { w.Label(1, "mia", "wip") }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.commanded()
			c.act(w)
			w.expect(rules.Held)
			w.expect(rules.Held)
			said := w.ourComments()
			contains(t, said[0], "**Held.**", "THE-REVIEW")
			testkit.Equal(t, "calls", []int{len(said) - 1, strings.Count(strings.Join(said, ""), "@mia")}, []int{c.calls, c.calls})
		})
	}
}

func TestTheCommentsOfAnEarlierReleaseBecomeOneOverview(t *testing.T) {
	w := newWorld(t)
	w.commanded()
	pinned := state.Hold{Head: w.head(1), LabelHead: w.head(1)}
	w.Comment(1, w.login, state.HoldMarker.Stamp(pinned, "**Waiting.**"))
	w.expect(merged)
	contains(t, w.notice(), "autoducks:overview", "**Merged.**", "THE-REVIEW", `"label_head":"`+w.head(1))
}

func TestASweepKeepsWhatACommandWroteSinceItRead(t *testing.T) {
	w := newWorld(t)
	w.commanded()
	w.ci(1, "failure")
	w.onNth(1, "/issues/1/labels", func() {
		w.EditComment(w.Comments(1)[0].ID, w.login, state.OverviewMarker.Stamp(state.Overview{Statuses: []state.Status{{Verb: "fix"}}}, ""))
	})
	w.expect(rules.Held)
	contains(t, w.notice(), `"verb":"fix"`, "**Held.**")
}
