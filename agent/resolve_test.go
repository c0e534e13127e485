package agent_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const ciWorkflow = ".github/workflows/ci.yml"

func (w *world) commit(on string, changes ...fakehub.Change) {
	w.T.Helper()
	_, err := w.Commit(on, "By hand", changes...)
	testkit.Must(w.T, err)
}

// conflicting has the base add the same file as the ready pull request does, and a developer resolve that.
func conflicting(w *world) *world {
	w.T.Helper()
	w.commit("main", fakehub.Put("greeting.txt", "moo\n"))
	w.script["developer"], w.launches = edits("echo moo, quack > greeting.txt"), nil
	return w
}

func (w *world) holds(commits ...string) bool {
	log, err := w.Log(branch)
	testkit.Must(w.T, err)
	for _, commit := range commits {
		if !strings.Contains(fmt.Sprint(log), commit) {
			return false
		}
	}
	return true
}

func TestACleanMergeCallsNoWorkerAndKeepsTheLabel(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).delivered()
	w.expect(w.say("/resolve"), "no-change")
	testkit.Says(t, w.status(), "up to date with `main`")
	for i := range 12 { // More than the first fetch brings.
		w.commit("main", fakehub.Put("later.txt", fmt.Sprint(i)))
	}
	w.commit("main", fakehub.Put(ciWorkflow, "on: push\n"), fakehub.Put("dummy.txt", "ghp_"+strings.Repeat("a1B2", 9)))
	before, launches := w.Head(branch), len(w.launches)
	w.expect(w.sayOn(2, maintainer, "/resolve"), "done")
	testkit.Equal(t, "history, label and launches", []any{w.holds(before, w.Head("main")), w.isReady(), len(w.launches)},
		[]any{true, true, launches})
	testkit.Says(t, w.Pull(2).Body, `"ready_head":"`+w.Head(branch))

	w.expect(w.say("/execute"), "done")
	w.expect(w.say("/fix"), "done")
	w.expect(w.say("/review"), "done")
	reviews := w.launchesOf("reviewer")
	testkit.NeverSays(t, fenced(reviews[len(reviews)-1].Prompt, "DIFF"), "later.txt")
	testkit.Equal(t, "file and label", []any{w.file(branch, "greeting.txt"), w.isReady(), len(w.Pulls())}, []any{"quack\nhonk\n", true, 1})
}

func TestAWorkersResolutionIsCheckedAndReviewed(t *testing.T) {
	testkit.Slow(t)
	w := conflicting(configured(t, `{"checks": {"commands": [{"run": "grep -q quack greeting.txt"}]}}`).delivered())
	w.commit("main", fakehub.Put(ciWorkflow, "on: push\n"))
	w.script["developer"] = func(l *launch) any {
		return edits(map[bool]string{false: "echo moo > greeting.txt", true: "echo moo, quack > greeting.txt"}[l.nth == 2])(l)
	}
	before := w.Head(branch)
	w.expect(w.say("/resolve"), "done")
	testkit.Says(t, fenced(w.launches[0].Prompt, "CONFLICTS"), "add/add", "greeting.txt")
	testkit.Says(t, w.launches[1].Prompt, "<<<FAILED_CHECKS")
	testkit.Equal(t, "the reviewed commit", w.launchesOf("reviewer")[0].Checkout.Commit, w.Head(branch))
	testkit.Equal(t, "file, history and label", []any{w.file(branch, "greeting.txt"), w.holds(before, w.Head("main")), w.isReady()},
		[]any{"moo, quack\n", true, true})
}

func TestEachKindOfConflict(t *testing.T) {
	testkit.Slow(t)
	const text = "Title\n=======\n<<<<<<< an example\n1\n2\n3\n4\n5\n6\nlast\n"
	put, remove, move := fakehub.Put, fakehub.Delete, fakehub.Rename
	edited := func(last string) fakehub.Change { return put("doc.md", strings.Replace(text, "last", last, 1)) }
	module := func(digit string) fakehub.Change { return fakehub.Submodule("x", strings.Repeat(digit, 40)) }
	large := func(digit string) fakehub.Change {
		return put("x", "version https://git-lfs.github.com/spec/v1\noid sha256:"+strings.Repeat(digit, 64)+"\nsize 7\n")
	}
	type changes = []fakehub.Change
	for name, test := range map[string]struct {
		ours, theirs    changes
		worker, outcome string
	}{
		"beside marker-like lines": {changes{edited("a")}, changes{edited("b")}, "git checkout HEAD^1 doc.md", "done"},
		"markers left":             {changes{edited("a")}, changes{edited("b")}, "true", "failed"},
		"markers moved":            {changes{edited("a")}, changes{edited("b")}, "mv doc.md other.md || true", "failed"},
		"the middle marker left":   {changes{edited("a")}, changes{edited("b")}, "sed -i -E '/^[<>]{7} [0-9a-f]{40}/d' doc.md", "failed"},
		"modified and deleted":     {changes{edited("a")}, changes{remove("doc.md")}, "rm doc.md", "done"},
		"renamed twice":            {changes{move("doc.md", "a.md")}, changes{move("doc.md", "b.md")}, "rm a.md", "done"},
		"a file left moved aside":  {changes{put("x", "file")}, changes{put("x/y", "folder")}, "true", "failed"},
		"binary":                   {changes{put("x.png", "\x00a")}, changes{put("x.png", "\x00b")}, "", "needs-person"},
		"submodule":                {changes{module("1")}, changes{module("2")}, "", "needs-person"},
		"submodule and folder":     {changes{put("x/y", "a")}, changes{module("2")}, "", "needs-person"},
		"link":                     {changes{fakehub.Link("x", "a")}, changes{fakehub.Link("x", "b")}, "", "needs-person"},
		"link and file":            {changes{put("x", "a")}, changes{fakehub.Link("x", "b")}, "", "needs-person"},
		"LFS":                      {changes{large("1")}, changes{large("2")}, "", "needs-person"},
		"beside a submodule":       {changes{edited("a")}, changes{edited("b"), module("1")}, "git checkout HEAD^1 doc.md", "done"},
		"workflow":                 {changes{put(ciWorkflow, "a")}, changes{put(ciWorkflow, "b")}, "", "needs-person"},
		"moved into the workflows": {changes{edited("a")}, changes{remove("doc.md"), put(ciWorkflow, text)}, "", "needs-person"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "doc.md", text)
			pull, err := w.OpenPull(fakehub.Pull{Author: maintainer, Head: "mine"}, test.ours...)
			testkit.Must(t, err)
			w.commit("main", test.theirs...)
			w.script["developer"] = edits(test.worker)
			before := w.Head("mine")
			w.expect(w.sayOn(pull, maintainer, "/resolve"), test.outcome)
			testkit.Equal(t, "pushed, and a worker ran", []bool{w.Head("mine") != before, len(w.launches) > 0},
				[]bool{test.outcome == "done", test.worker != ""})
			testkit.Equal(t, "labels of a person's pull request", len(w.Pull(pull).Labels), 0)
		})
	}
}

func TestHalfAResolutionIsKeptButNotPushed(t *testing.T) {
	testkit.Slow(t)
	w := conflicting(newWorld(t).delivered())
	w.script["developer"] = func(l *launch) any {
		l.sh("echo half-way > greeting.txt")
		return object{"outcome": "needs_person", "summary": "Cows or ducks?"}
	}
	before := w.Head(branch)
	testkit.Says(t, w.expect(w.say("/resolve"), "needs-person").Summary, "+half-way", "Cows or ducks?")
	testkit.Equal(t, "tip", w.Head(branch), before)
}

func TestAWorkerCannotSlipAWorkflowIntoAMerge(t *testing.T) {
	testkit.Slow(t)
	w := conflicting(newWorld(t).delivered())
	w.commit("main", fakehub.Put(ciWorkflow, "on: push\n"))
	w.script["developer"] = edits("echo both > greeting.txt; echo mine >> " + ciWorkflow)
	w.expect(w.say("/resolve"), "needs-person")
	testkit.Equal(t, "workflow and label", []any{w.file(branch, ciWorkflow), w.isReady()}, []any{"on: push\n", false})
}

func TestAfterARefusedPushARepeatBringsTheLabelBack(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).delivered()
	w.commit("main", fakehub.Put(ciWorkflow, "on: push\n"))
	w.After(func(request fakehub.Request) { // The label comes off just before the push.
		if request.Method == http.MethodDelete {
			w.Inject(fakehub.Fault{Match: "info/refs", Status: 403})
		}
	})
	w.expect(w.say("/resolve"), "failed")
	testkit.Says(t, w.status(), "took the ready label off")
	w.After(nil)
	w.ClearFaults()
	w.expect(w.say("/resolve"), "done")
	testkit.Equal(t, "ready", w.isReady(), true)
}

func TestAfterAPushInDoubtARepeatBringsTheLabelBack(t *testing.T) {
	testkit.Slow(t)
	for name, test := range map[string]struct {
		baseAdds        string
		reviews         int
		pushedOn, fails bool
	}{
		"a clean merge":                     {baseAdds: "later.txt"},
		"a resolution, after its review":    {baseAdds: "greeting.txt", reviews: 1},
		"but not for a person's later push": {baseAdds: "later.txt", pushedOn: true},
		"nor for a resolution that fails":   {baseAdds: "greeting.txt", fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).delivered()
			w.commit("main", fakehub.Put(test.baseAdds, "moo\n"))
			if test.fails {
				w.commit("main", fakehub.Put(config.Path, `{"checks": {"commands": [{"name": "no comma", "run": "! grep -q , greeting.txt"}]}}`))
			}
			w.script["developer"], w.launches = edits("echo moo, quack > greeting.txt"), nil
			w.After(func(request fakehub.Request) {
				if request.Git && request.IsWrite() {
					w.Inject(fakehub.Fault{Match: "info/refs|/git/ref/", Status: 403})
				}
			})
			w.Inject(fakehub.Fault{Match: "POST .*git-receive-pack", Kind: fakehub.MalformedBody})
			w.expect(w.say("/resolve"), "failed")
			testkit.Equal(t, "merged and ready", []any{w.holds(w.Head("main")), w.isReady()}, []any{true, false})
			w.After(nil)
			w.ClearFaults()
			if test.pushedOn {
				w.commit(branch, fakehub.Put("notes.txt", "mine\n"))
			}
			w.say("/resolve")
			testkit.Equal(t, "ready, and reviews", []any{w.isReady(), len(w.launchesOf("reviewer"))},
				[]any{!test.pushedOn && !test.fails, test.reviews})
		})
	}
}

func TestAMergeMakesNothingReadyThatWasNot(t *testing.T) {
	testkit.Slow(t)
	for name, arrange := range map[string]func(*world){
		"vetoed": func(w *world) { w.delivered().Unlabel(2, maintainer, readyLabel) },
		"withheld": func(w *world) {
			w.script["reviewer"] = finds(rated("high", "tests", "Wrong"))
			w.expect(w.say("/execute"), "needs-person")
		},
		"being corrected": func(w *world) {
			w.delivered().script["developer"] = edits("true")
			w.expect(w.say("/fix it is wrong"), "no-change")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := configured(t, `{"review": {"withhold_at": "high"}}`)
			arrange(w)
			w.commit("main", fakehub.Put("later.txt", "x"))
			w.expect(w.say("/resolve"), "done")
			w.script["developer"], w.script["reviewer"] = edits("true"), finds()
			w.expect(w.say("/fix"), "no-change")
			testkit.Equal(t, "merged and ready", []bool{w.holds(w.Head("main")), w.isReady()}, []bool{true, false})
		})
	}
}

func TestAPersonsActDuringAResolutionWins(t *testing.T) {
	testkit.Slow(t)
	t.Run("push", func(t *testing.T) {
		t.Parallel()
		w := conflicting(newWorld(t).delivered())
		w.meanwhile(func() { w.commit(branch, fakehub.Put("greeting.txt", "moo\n")) })
		testkit.Says(t, w.expect(w.say("/resolve"), "done").Summary, "+moo, quack")
		testkit.Equal(t, "file, history and label", []any{w.file(branch, "greeting.txt"), w.holds(w.Head("main")), w.isReady()},
			[]any{"moo\n", true, false})
	})
	t.Run("veto", func(t *testing.T) {
		t.Parallel()
		w := conflicting(newWorld(t).delivered())
		w.meanwhile(func() { w.Unlabel(2, maintainer, readyLabel) })
		w.expect(w.say("/resolve"), "needs-person")
		testkit.Equal(t, "ready", w.isReady(), false)
	})
	t.Run("close", func(t *testing.T) {
		t.Parallel()
		w := conflicting(newWorld(t).delivered())
		w.meanwhile(func() { w.SetState(2, maintainer, "closed") })
		w.expect(w.say("/resolve"), "cancelled")
		testkit.Equal(t, "merged", w.holds(w.Head("main")), false)
	})
}

func TestASubmoduleThatBothSidesMovedIsLeftToAPerson(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	at := func(digit string) fakehub.Change { return fakehub.Submodule("vendor/reeds", strings.Repeat(digit, 40)) }
	w.commit("main", at("1"))
	pull, err := w.OpenPull(fakehub.Pull{Author: maintainer, Head: "mine"}, at("2"))
	testkit.Must(t, err)
	w.commit("main", at("3"))
	testkit.Says(t, w.expect(w.sayOn(pull, maintainer, "/resolve"), "needs-person").Summary, "`vendor/reeds`", "Nothing was pushed")
}

func TestAResolutionLeavesTheLFSFilesOfBothSidesAlone(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t, ".gitattributes", "*.psd filter=lfs -text\n")
	w.script["developer"] = edits("echo quack > greeting.txt; echo PIXELS > a.psd")
	w.expect(w.say("/execute"), "done")
	pointer := w.file(branch, "a.psd")
	testkit.Says(t, pointer, "oid sha256:")
	w.commit("main", fakehub.Put("greeting.txt", "moo\n"), fakehub.Put("b.psd", pointer))
	w.script["developer"] = edits("echo both > greeting.txt")
	testkit.NeverSays(t, w.expect(w.say("/resolve"), "done").Summary, "only pointers")
	testkit.Equal(t, "the files", []string{w.file(branch, "a.psd"), w.file(branch, "b.psd")}, []string{pointer, pointer})
}
