package agent_test

import (
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestAPatternAllowsABaseAndProtectsIt(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, `{"defaults": {"allowed_bases": ["release/*", "feature/*"]}}`)
	for _, name := range []string{"release/2.x", "release/3.x", "feature/9-other-work"} {
		w.addBranch(name)
	}
	w.expect(w.say("/execute base:release/9.x"), "refused")
	w.expect(w.say("/execute base:feature/9-other-work"), "refused")
	testkit.Says(t, w.status(), "no pattern makes it a base")

	w.expect(w.say("/execute base:release/2.x"), "done")
	testkit.Equal(t, "base", w.onlyPull().Base, "release/2.x")
	w.script["developer"] = edits("echo louder > greeting.txt")
	w.expect(w.say("/fix Louder."), "done")
	for _, l := range w.launches {
		testkit.Equal(t, "the trusted commit", l.Checkout.Trusted, w.Head("release/2.x"))
	}

	fromABase := w.openPull(fakehub.Pull{Author: maintainer, Head: "release/3.x"})
	w.expect(w.sayOn(fromABase, maintainer, "/fix Louder."), "refused")
	testkit.Says(t, w.ourComments(fromABase)[0], "ever pushed to release/3.x")
}
