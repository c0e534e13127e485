package gate

import (
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestOnlyCandidatesAreJudged(t *testing.T) {
	for name, spoil := range map[string]func(*world){
		"no label":        func(w *world) { w.Unlabel(1, "mia", readyLabel) },
		"a triager's":     func(w *world) { w.relabel(1, "tri") },
		"a draft":         func(w *world) { w.SetDraft(1, "mia", true) },
		"into a sideline": func(w *world) { w.Retarget(1, "mia", "release") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.ready(harmless)
			spoil(w)
			w.expect(skipped)
			w.wroteNothing()
		})
	}
}

func TestConfiguredBaseIsSwept(t *testing.T) {
	w := newWorld(t)
	w.Retarget(w.ready(harmless), "mia", "develop")
	w.options.Config.Defaults.BaseBranch = "develop"
	w.expect(merged)
}

func TestOurLabelCountsOnlyForTheRecordedHead(t *testing.T) {
	w := newWorld(t)
	w.push(w.ready(harmless), harmless)
	w.expect(waiting, "head has moved")
	contains(t, w.notice(), "put it on again")
	w.relabel(1, w.login) // Any workflow can do this.
	w.expect(waiting, "head has moved")
	w.relabel(1, "mia")
	w.expect(merged)
}

func TestOwnerOfAPersonalTokenCanGiveAFreshLabel(t *testing.T) {
	w := newWorld(t)
	w.login, w.token = "mia", w.AddPerson(fakehub.Person{Login: "mia", Role: fakehub.Write})
	reviewed := w.head(w.ready(harmless))
	w.push(1, harmless)
	w.offer(1, reviewed) // The action labels a commit that has been overtaken.
	w.expect(waiting, "head has moved")

	w.offer(1, "another commit") // A label that comes with a new record is the action's too.
	w.expect(waiting, "head has moved")

	w.relabel(1, "mia")
	w.push(1, harmless) // No sweep saw this commit before the label.
	w.expect(waiting, "head has moved")

	w.relabel(1, "mia")
	w.expect(merged)
}

func TestPersonalTokensSecondLabelOnTheRecordedHeadOutlastsSlowCI(t *testing.T) {
	w := newWorld(t)
	w.login, w.token = "mia", w.AddPerson(fakehub.Person{Login: "mia", Role: fakehub.Write})
	w.open(fakehub.Pull{}, fakehub.Modified(harmless)...)
	w.expect(waiting)
	w.relabel(1, "mia")
	w.Advance(2 * 2 * time.Minute)
	w.ci(1, "success")
	w.expect(merged)
}

func personsPull(t *testing.T) *world {
	w := newWorld(t)
	w.SyntheticPull(fakehub.Pull{Author: "max"}, fakehub.Modified(harmless)...)
	w.Label(1, "mia", readyLabel)
	return w
}

func TestPersonsLabelIsBoundToTheHeadThatASweepSaw(t *testing.T) {
	w := personsPull(t)
	w.expect(waiting, "No check")
	w.push(1, harmless)
	w.expect(waiting, "head has moved")

	w.Label(1, w.login, holdLabel)
	w.SetDraft(1, "max", true)
	w.expect(skipped)
	w.SetDraft(1, "max", false)
	w.expect(waiting, "head has moved")

	w.relabel(1, "mia")
	w.expect(merged)
}

func TestPushBeforeTheFirstSweepShowsInTheTimeOfItsRuns(t *testing.T) {
	w := personsPull(t)
	w.Advance(2*time.Minute + time.Second)
	w.push(1, harmless)
	w.expect(waiting, "head has moved")
	w.relabel(1, "mia")
	w.expect(merged)
}

func TestForgedNoticeCountsForNothing(t *testing.T) {
	w := newWorld(t)
	w.ready(risky)
	w.expect(held)
	genuine := w.Comments(1)[0]
	w.DeleteComment(genuine.ID)
	w.Comment(1, "eve", genuine.Body)
	w.expect(held)
	if comments := w.Comments(1); len(comments) != 2 || comments[1].Author != w.login {
		t.Errorf("a stranger's copy stood in for our comment: %+v", comments)
	}
}

func TestRequestedChanges(t *testing.T) {
	w := newWorld(t)
	w.ready(harmless)
	w.Review(1, fakehub.Review{Author: "eve", State: "CHANGES_REQUESTED"})
	w.Review(1, fakehub.Review{Author: "mia", State: "CHANGES_REQUESTED"})
	w.Review(1, fakehub.Review{Author: "mia", State: "COMMENTED"})
	byMax := w.Review(1, fakehub.Review{Author: "max", State: "CHANGES_REQUESTED"})
	w.push(1, harmless)
	w.relabel(1, "mia")
	w.expect(held, "by: `max`, `mia`.")
	w.Review(1, fakehub.Review{Author: "mia", State: "APPROVED"})
	w.expect(held, "by: `max`.")
	w.DismissReview(1, byMax)
	w.expect(merged)
}
