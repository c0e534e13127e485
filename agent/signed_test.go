package agent_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/worker"
)

const alwaysSign = `{"commits": {"sign": true}}`

// verified counts the branch's own commits. It fails if one is not verified, or a temporary ref is left.
func (w *world) verified() (count int) {
	w.T.Helper()
	log, err := w.Log("main.." + branch)
	testkit.Must(w.T, err)
	for _, commit := range log {
		if !w.Verified(commit.SHA) {
			w.T.Errorf("%q is not verified", commit.Message)
		}
		testkit.Says(w.T, commit.Message, "\nAutoducks-Issue: 1")
	}
	testkit.NeverSays(w.T, fmt.Sprint(w.Refs()), "refs/autoducks")
	return len(log)
}

func TestFixesAndMergesAreSignedToo(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, alwaysSign)
	w.SetRules(branch, fakehub.Rules{Signatures: true})
	w.expect(w.say("/execute"), "done")
	conflicting(w).expect(w.sayOn(2, maintainer, "/resolve"), "done")
	w.commit("main", fakehub.Put("later.txt", "moo\n"))
	w.expect(w.sayOn(2, maintainer, "/resolve"), "done")
	w.script["developer"] = edits("echo honk >> greeting.txt")
	w.expect(w.say("/fix"), "done")
	testkit.Equal(t, "commits, base, file, label and pulls",
		[]any{w.verified(), w.holds(w.Head("main")), w.file(branch, "greeting.txt"), w.isReady(), len(w.Pulls())},
		[]any{4, true, "moo, quack\nhonk\n", true, 1})
}

func TestABaseThatRequiresSignaturesGetsThem(t *testing.T) {
	testkit.Slow(t)
	for _, classic := range []bool{false, true} {
		w := newWorld(t)
		w.SetRules("main", fakehub.Rules{Signatures: true, Classic: classic})
		w.expect(w.say("/execute"), "done")
		testkit.Equal(t, fmt.Sprint("verified commits, classic being ", classic), w.verified(), 1)
	}
}

func TestNothingIsSignedUnasked(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.Inject(fakehub.Fault{Match: "/rules/branches/", Status: 404})
	w.expect(w.say("/execute"), "done")
	testkit.NeverSays(t, fmt.Sprint(w.Writes()), "git/commits")
}

func TestAPlansCommitsAreSignedEvenIfEmpty(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, alwaysSign).withCrew("a", "b", "c:a")
	w.script["developer"] = failsTask("c", finished("Nothing to do"))
	w.expect(w.say("/engineer #auto:execute"), "done")
	testkit.Equal(t, "verified commits", w.verified(), 3)
}

func TestWorkThatIsCutShortIsSignedAndResumed(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, alwaysSign)
	w.script["developer"] = func(l *launch) any { l.sh("echo half > half.txt"); return worker.ErrOverBudget }
	w.expect(w.say("/execute"), "stopped")
	w.script["developer"] = edits("test -f half.txt && echo quack > greeting.txt")
	w.expect(w.say("/execute"), "done")
	testkit.Equal(t, "verified commits", w.verified(), 2)
}

func TestATokenOrServerThatCannotSignIsToldBeforeAnyModelCall(t *testing.T) {
	testkit.Slow(t)
	required := newWorld(t)
	required.SetRules("main", fakehub.Rules{Signatures: true})
	enterprise := configured(t, alwaysSign)
	enterprise.Configure(func(s *fakehub.Settings) { s.NoSigning = true })
	planFirst := configured(t, `{"commits": {"sign": true}, "orchestrator": {"plan_first": true}}`)
	for _, test := range []struct {
		*world
		command, cause string
	}{
		{required.withPersonalToken(), "/execute", "main requires signed commits, and GitHub signs no commit for a personal token"},
		{required, "/architect #auto:execute", "`app-id`"},
		{planFirst.withPersonalToken(), "/execute", "commits.sign is on"},
		{enterprise, "/execute", "web commit signing"},
	} {
		test.expect(test.say(test.command), "refused")
		thread := test.Comments(test.issue)
		testkit.Says(t, thread[len(thread)-1].Body, test.cause)
		testkit.Equal(t, "launches and branches", []any{len(test.launches), test.Branches()}, []any{0, "[main]"})
	}
}

func TestAMergeThatCannotBeSignedLeavesThePullRequestReady(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).delivered()
	w.commit("main", fakehub.Put(config.Path, alwaysSign))
	w.Configure(func(s *fakehub.Settings) { s.NoSigning = true })
	w.expect(w.sayOn(2, maintainer, "/resolve"), "refused")
	testkit.Equal(t, "ready", w.isReady(), true)
}

func TestWorkThatGitHubDoesNotSignIsKeptAndNotPushed(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, alwaysSign)
	w.script["developer"] = func(l *launch) any {
		w.Configure(func(s *fakehub.Settings) { s.NoSigning = true })
		return edits("echo quack > greeting.txt")(l)
	}
	ran := w.expect(w.say("/execute"), "failed")
	testkit.Says(t, w.status(), "GitHub did not sign the commit", "The change is kept")
	testkit.Says(t, ran.Summary, "+quack")
	w.keepsTheUnsignedCommit()
}

// keepsTheUnsignedCommit fails unless the change is on no branch, and at the ref that the status comment names.
func (w *world) keepsTheUnsignedCommit() {
	w.T.Helper()
	testkit.Equal(w.T, "branches", w.Branches(), []string{"main"})
	kept := w.Refs()[0]
	testkit.Says(w.T, w.status(), "git fetch origin "+kept)
	testkit.Equal(w.T, "the kept file", w.file(path.Base(kept), "greeting.txt"), "quack\n")
}

func TestAnUnsignedPushThatIsRefusedNamesTheKey(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.SetRules(branch, fakehub.Rules{Signatures: true})
	w.expect(w.say("/execute"), "failed")
	testkit.Says(t, w.status(), "commits.sign", "The change is kept")
}

// whileSigning acts once, when the change has been uploaded and GitHub is asked to sign it.
func (w *world) whileSigning(act func()) {
	once := sync.OnceFunc(act)
	w.Before(func(r fakehub.Request) {
		if strings.HasSuffix(r.Path, "/git/commits") && strings.Contains(r.Body, "Autoducks-Issue") {
			once()
		}
	})
}

func TestAPersonsPushWhileGitHubSignsWins(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, alwaysSign).delivered()
	var theirs string
	w.whileSigning(func() { theirs, _ = w.Commit(branch, "By hand", fakehub.Put("theirs.txt", "moo\n")) })
	w.script["developer"] = edits("echo honk >> greeting.txt")
	w.expect(w.say("/fix"), "done")
	testkit.Equal(t, "their commit, their file, ours and the signature",
		[]any{w.holds(theirs), w.file(branch, "theirs.txt"), w.file(branch, "greeting.txt"), w.Verified(w.Head(branch))},
		[]any{true, "moo\n", "quack\nhonk\n", true})
	testkit.NeverSays(t, fmt.Sprint(w.Refs()), "refs/autoducks")
}

func TestADeletionOrMergeWhileGitHubSignsWins(t *testing.T) {
	testkit.Slow(t)
	for name, act := range map[string]func(*world) error{
		"deleted": func(w *world) error { return w.DeleteBranch(branch, maintainer) },
		"merged":  func(w *world) error { return w.MergeByHand(2, maintainer) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := configured(t, alwaysSign).delivered()
			w.whileSigning(func() { testkit.Equal(t, "the act's error", act(w), nil) })
			w.script["developer"] = edits("echo honk >> greeting.txt")
			testkit.Says(t, w.expect(w.say("/fix"), "cancelled").Summary, "#2 was", "+honk")
			testkit.Equal(t, "the branch and the label", []bool{slices.Contains(w.Branches(), branch), w.isReady()}, []bool{name == "merged", false})
			testkit.NeverSays(t, fmt.Sprint(w.Refs())+w.file(branch, "greeting.txt"), "refs/autoducks", "honk")
		})
	}
}

func TestACancelWhileGitHubSignsLosesNoWork(t *testing.T) {
	testkit.Slow(t)
	for _, slow := range []string{"/git/commits", "/git-receive-pack"} {
		t.Run(path.Base(slow), func(t *testing.T) {
			t.Parallel()
			w := configured(t, alwaysSign)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			w.Ctx = ctx
			w.whileSigning(func() {
				w.Inject(fakehub.Fault{Match: slow, Nth: 1, Kind: fakehub.Hang})
				cancel()
			})
			testkit.Says(t, w.expect(w.say("/execute"), "cancelled").Summary, "+quack")
			w.keepsTheUnsignedCommit()
		})
	}
}

func TestASignedCommitPointsToWhatLFSHas(t *testing.T) {
	testkit.Slow(t)
	_, missing := exec.LookPath("git-lfs")
	testkit.Need(t, missing == nil, "git-lfs is not installed")
	w := newWorld(t, config.Path, alwaysSign, ".gitattributes", "*.psd filter=lfs -text\n")
	w.script["developer"] = edits("echo PIXELS > a.psd")
	w.expect(w.say("/execute"), "done")
	id := fmt.Sprintf("%x", sha256.Sum256([]byte("PIXELS\n")))
	testkit.Says(t, w.file(branch, "a.psd"), "oid sha256:"+id)

	w.Inject(fakehub.Fault{Match: "info/lfs", Status: 403})
	w.script["developer"] = edits("echo MORE > b.psd; touch c")
	ran := w.expect(w.say("/fix"), "needs-person")
	testkit.Equal(t, "the object, the rest and verified commits",
		[]any{w.LFSObject(id), changedPaths(ran), w.verified()}, []any{"PIXELS\n", []string{"c"}, 2})
}

// Git takes a noncharacter for Latin-1 and rewrites it, so its commit would differ from GitHub's.
func TestAnyMessageCanBeSigned(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, alwaysSign)
	w.script["developer"] = func(l *launch) any {
		l.sh("touch a")
		return object{"outcome": "done", "title": "Join hy\uFFFEphens", "summary": "# é 🦆\r\n\n\n\t\x00\uFDD0\u0085 --- \n"}
	}
	w.expect(w.say("/execute"), "done")
	testkit.Equal(t, "subjects and verified commits", []any{w.subjects(), w.verified()}, []any{[]string{"Join hyphens"}, 1})
}
