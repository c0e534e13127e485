package gate

import (
	"net/http"
	"strings"
	"testing"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestSquashMergeInRealGit(t *testing.T) {
	w := newWorld(t)
	_, err := w.OpenPull(fakehub.Pull{Title: "Greet, fixes #9 [skip\nci]", Body: "Closes #8 [no ci]"}, fakehub.Put("hello.txt", "one\n"))
	testkit.Must(t, err)
	head, err := w.PushToPull(1, "Resolves #7 [ci skip]", fakehub.Put("hello.txt", "two\n"))
	testkit.Must(t, err)
	w.offer(1, head)
	w.ci(1, "success")
	w.expect(merged)

	content, err := w.ReadFile("main", "hello.txt")
	testkit.Must(t, err)
	history, err := w.Log("main")
	testkit.Must(t, err)
	if content != "two\n" || len(history) != 2 {
		t.Fatalf("main has %q after %+v", content, history)
	}
	contains(t, history[0].Message, "Greet", "(#1)", head, "Refs #1")
	for _, live := range []string{"fixes #9", "Closes #8", "[no ci]", "Resolves", "[skip ci]", "[ci skip]"} {
		if strings.Contains(history[0].Message, live) {
			t.Errorf("the message carries %q:\n%s", live, history[0].Message)
		}
	}
}

func TestSubmoduleInRealGit(t *testing.T) {
	w := newWorld(t)
	_, err := w.OpenPull(fakehub.Pull{Labels: []string{readyLabel}}, fakehub.Submodule("vendor/lib", strings.Repeat("a", 40)))
	testkit.Must(t, err)
	w.ci(1, "success")
	w.expect(held, "A submodule changes: `vendor/lib`")
}

func TestChangeDuringTheSweepIsNeverMerged(t *testing.T) {
	changes := map[string]func(*world){
		"push":     func(w *world) { w.push(1, risky) },
		"retarget": func(w *world) { w.Retarget(1, "max", "release") },
		"unlabel":  func(w *world) { w.Unlabel(1, "mia", readyLabel) },
		"review":   func(w *world) { w.Review(1, fakehub.Review{Author: "mia", State: "CHANGES_REQUESTED"}) },
	}
	for name, change := range changes {
		for _, read := range []string{"/1/files", "/1/reviews", "/pulls/1"} {
			w := newWorld(t)
			w.ready(harmless)
			w.onNth(1, read, func() { change(w) })
			_, err := w.sweep()
			if testkit.Must(t, err); len(w.Merges()) > 0 {
				t.Errorf("merged after a %s before %s", name, read)
			}
		}
	}
}

// GitHub's times are in whole seconds, so the time of the last update may not show a change.
func TestAChangeWithinTheSameSecondIsSeen(t *testing.T) {
	for name, change := range map[string]func(*github.Pull){
		"push":     func(p *github.Pull) { p.Head.SHA = "other" },
		"retarget": func(p *github.Pull) { p.Base.Branch = "other" },
	} {
		var now github.Pull
		if change(&now); unchanged(github.Pull{}, now) {
			t.Errorf("a %s goes unseen", name)
		}
	}
}

func TestAFailedLookUpIsNotHiddenByTheNext(t *testing.T) {
	w := newWorld(t)
	w.ready(harmless)
	w.Review(1, fakehub.Review{Author: "max", State: "CHANGES_REQUESTED"})
	w.approve("mia", "")
	w.Inject(fakehub.Fault{Match: "/max/permission", Status: 403})
	w.expect(failed)
}

func TestPushJustBeforeTheMerge(t *testing.T) {
	w := newWorld(t)
	w.ready(harmless)
	w.onNth(1, "/merge", func() { w.push(1, harmless) })
	w.expect(waiting, "head has moved")
}

func TestObstacles(t *testing.T) {
	state := func(s fakehub.Mergeability) func(*world) { return func(w *world) { w.SetMergeability(1, s) } }
	fault := func(f fakehub.Fault) func(*world) {
		f.Match = "PUT .*/merge"
		return func(w *world) { w.Inject(f) }
	}
	for name, c := range map[string]struct {
		arrange  func(*world)
		want     rules.Outcome
		mention  string
		attempts int
	}{
		"conflict":     {state(fakehub.Dirty), held, "conflicts", 0},
		"behind":       {state(fakehub.Behind), held, "up to date", 0},
		"protected":    {state(fakehub.Blocked), held, "Branch protection", 0},
		"unknown":      {state(fakehub.Unknown), waiting, "working out", 0},
		"merge queue":  {func(w *world) { w.SetRules("main", fakehub.Rules{MergeQueue: true}) }, held, "merge queue", 0},
		"no squash":    {func(w *world) { w.Configure(func(s *fakehub.Settings) { s.NoSquash = true }) }, held, "not allowed", 1},
		"base moved":   {fault(fakehub.Fault{Nth: 1, Status: 405, Message: fakehub.BaseModified}), merged, "", 2},
		"base on fire": {fault(fakehub.Fault{Status: 405, Message: fakehub.BaseModified}), waiting, "base moved", maxRounds},
		"lost reply":   {fault(fakehub.Fault{Kind: fakehub.LostReply, Status: 502}), merged, "", 1},
		"workflows": {
			fault(fakehub.Fault{Status: 403, Message: "refusing to allow a GitHub App to create or update workflow"}), held, "refusing", 1,
		},
		"no right": {fault(fakehub.Fault{Status: 403}), failed, "contents: write", 1},
		"rate limit": {
			fault(fakehub.Fault{Status: 403, Message: "You have exceeded a secondary rate limit"}), failed, "rate limit", 1,
		},
		"head said to have moved": {fault(fakehub.Fault{Nth: 1, Status: 409}), merged, "", 2},
		"known soon": {func(w *world) {
			w.SetMergeability(1, fakehub.Unknown)
			w.onNth(2, "/pulls/1", func() { w.SetMergeability(1, "") })
		}, merged, "", 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.ready(harmless)
			c.arrange(w)
			w.expect(c.want, c.mention)
			attempts := where(w.Writes(), func(r fakehub.Request) bool { return r.Method == http.MethodPut })
			if len(attempts) != c.attempts {
				t.Errorf("%d attempts to merge, want %d", len(attempts), c.attempts)
			}
		})
	}
}

func TestWhereCommitsAreSignedNothingIsRebased(t *testing.T) {
	for name, test := range map[string]struct {
		arrange func(*world)
		mention string
	}{
		"commits.sign": {func(w *world) { w.options.Config.Commits.Sign = true }, "cannot sign"},
		"a ruleset":    {func(w *world) { w.SetRules("main", fakehub.Rules{Signatures: true}) }, "cannot sign"},
		"protection":   {func(w *world) { w.SetRules("main", fakehub.Rules{Signatures: true, Classic: true}) }, "requires signed commits"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.ready(harmless)
			test.arrange(w)
			w.options.Config.Merge.Method = "rebase"
			w.expect(held, test.mention)
			w.options.Config.Merge.Method = "squash"
			w.expect(merged)
		})
	}
}

func TestASignedMergeOfOursIsNotTakenForGitHubsUpdate(t *testing.T) {
	for message, carries := range map[string]bool{"Merge main": true, "Merge main\n\nAutoducks-Issue: 1": false} {
		w := newFreshWorld(t)
		w.Configure(func(s *fakehub.Settings) { s.SlowUpdates = true })
		w.ready(harmless)
		w.PushToBase("main", "a.go")
		w.updates("1")
		w.PushMerge(1, fakehub.Maker{Author: app, Message: message}, []string{w.head(1), w.BaseTip("main")}, fakehub.Modified(harmless)...)
		w.ci(1, "success")
		_, err := w.sweep()
		testkit.Must(t, err)
		if w.Pull(1).Merged != carries {
			t.Errorf("%q: merged is %v", message, !carries)
		}
	}
}
