package agent_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const release = "Release/1.x"

func withARelease(t *testing.T) *world {
	w := configured(t, `{"defaults": {"allowed_bases": ["Release/1.x", "next", "gone"]}}`)
	w.addBranch(release)
	w.addBranch("next")
	return w
}

func (w *world) addBranch(name string) {
	_, err := w.Commit(name, "Begin "+name, fakehub.Put("origin.txt", name))
	testkit.Must(w.T, err)
}

func TestWorkStaysOnTheBaseThatWasPicked(t *testing.T) {
	testkit.Slow(t)
	w := withARelease(t)
	w.script["developer"] = edits("echo quack >> greeting.txt")
	w.expect(w.say("/execute base:"+release), "done")
	testkit.Equal(t, "base", w.onlyPull().Base, release)
	testkit.Equal(t, "start", w.file(branch, "origin.txt"), release)
	testkit.Equal(t, "steering", fenced(w.launches[0].Prompt, "STEERING"), "")

	w.expect(w.say("/execute Louder."), "done")
	w.expect(w.say("/fix Louder."), "done")
	w.expect(w.sayOn(w.onlyPull().Number, maintainer, "/fix Louder."), "done")
	w.expect(w.say("/review Again."), "done")
	for _, l := range w.launches {
		testkit.Equal(t, "the trusted commit", l.Checkout.Trusted, w.Head(release))
		testkit.NeverSays(t, fenced(l.Prompt, "DIFF"), "origin.txt")
	}
	w.expect(w.say("/fix base:next"), "refused")
	w.expect(w.sayOn(w.onlyPull().Number, maintainer, "/fix base:next"), "refused")
}

func TestUnfinishedWorkKeepsItsBase(t *testing.T) {
	testkit.Slow(t)
	w := withARelease(t)
	w.script["developer"] = func(l *launch) any {
		l.sh("echo half > greeting.txt")
		return errors.New("the worker broke")
	}
	w.expect(w.say("/execute base:"+release), "failed")
	testkit.Equal(t, "pull requests", len(w.Pulls()), 0)
	w.script["developer"] = edits("echo quack > greeting.txt")
	w.expect(w.say("/fix"), "done")
	testkit.Equal(t, "base", w.onlyPull().Base, release)
}

func TestAHintKeepsTheBase(t *testing.T) {
	t.Parallel()
	w := withARelease(t)
	w.expect(w.say("/fix base:next"), "refused")
	testkit.Says(t, w.status(), "`/execute base:next` begins it")
}

func TestAnotherBaseIsAnsweredWithTheGoodOnes(t *testing.T) {
	t.Parallel()
	w := withARelease(t)
	for _, typed := range []string{"base:release/1.x", "base:other", "base:"} {
		w.expect(w.say("/execute "+typed), "denied")
		testkit.Says(t, w.status(), "`Release/1.x`, `next`")
	}
	w = newWorld(t)
	w.expect(w.say("/execute base:next"), "denied")
	testkit.Says(t, w.status(), "defaults.allowed_bases")
}

func TestNothingIsPushedToAnAllowedBase(t *testing.T) {
	t.Parallel()
	w := withARelease(t)
	pull := w.openPull(fakehub.Pull{Author: maintainer, Head: "next"})
	w.expect(w.sayOn(pull, maintainer, "/fix Greet."), "refused")
	testkit.Equal(t, "launches", len(w.launches), 0)
}

func TestAMissingBaseIsNamedBeforeAnythingIsSpent(t *testing.T) {
	t.Parallel()
	for key, text := range map[string]string{
		`"base_branch": "gone"`: "/execute", `"integration_branch": "gone"`: "/execute", `"allowed_bases": ["gone"]`: "/execute base:gone",
	} {
		w := configured(t, `{"defaults": {`+key+`}}`)
		w.expect(w.say(text), "refused")
		testkit.Says(t, w.status(), "the base branch gone does not exist")
		testkit.Equal(t, "launches", len(w.launches), 0)
		w.expect(w.say("/close"), "done")
	}
}

func TestAnEmptyRepositoryIsNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	testkit.Must(t, w.Empty())
	w.expect(w.say("/execute"), "refused")
	testkit.Says(t, w.status(), "the repository is empty")
}

func TestABranchInTheWayGetsAnotherName(t *testing.T) {
	testkit.Slow(t)
	for obstacle, want := range map[string]string{"feature": "feature-1-greet-the-ducks", branch + "/x": branch + "-2"} {
		w := newWorld(t)
		w.addBranch(obstacle)
		w.script["developer"] = edits("echo quack >> greeting.txt")
		w.expect(w.say("/execute"), "done")
		w.expect(w.say("/fix Louder."), "done")
		testkit.Equal(t, "branch", w.onlyPull().Head, want)
		w.expect(w.say("/close"), "done")
		testkit.Equal(t, "branches", slices.Sorted(slices.Values(w.Branches())), []string{obstacle, "main"})
	}
}
