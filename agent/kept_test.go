package agent_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

const (
	withIdentity = "git config user.name a; git config user.email a@localhost\n"
	largeFile    = "mkdir dist; head -c 14M /dev/urandom > dist/data.bin" // As a patch it takes 18 MB.
)

// cutOff is a developer that never gets to its answer.
func cutOff(script string) func(*launch) any {
	return func(l *launch) any {
		l.sh(withIdentity + script)
		return errors.New("cut off")
	}
}

func TestWhatDoesNotFitIsListedAndTheRestIsADraft(t *testing.T) {
	testkit.Slow(t)
	for name, test := range map[string]struct{ script, named string }{
		"a large file":             {largeFile, "`dist/data.bin`"},
		"odd names":                {"truncate -s 1G -- $'a\\nb' ./- '*' ' x'", "`*`"},
		"a huge one":               {"truncate -s 900G huge.txt", "`huge.txt`"},
		"one that packs well":      {"head -c 99M /dev/zero > 'a b.txt'", "`a b.txt`"},
		"one that was committed":   {"seq 3000000 > big.txt; git add .; git commit -qm Big", "`big.txt`"},
		"one that was forced in":   {"touch a.log; git add --force a.log; truncate -s 65M a.log", "`a.log`"},
		"a tracked one that grew":  {"seq 3000000 >> old.txt", "`old.txt`"},
		"files large together":     {"for i in {1..20}; do seq 200000 > src/$i.txt; done", "and 10 more"},
		"too many beside the work": {"(cd src; touch {1..3001}.txt)", "and 2991 more"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, ".gitignore", "*.log\n", "old.txt", "old\n", "src/kept.txt", "kept\n").tidy()
			w.script["developer"] = once(withIdentity + "echo quack | tee src/new.txt >> README.md; " + test.script)
			ran := w.expect(w.say("/execute"), "needs-person")
			testkit.Equal(t, "paths", changedPaths(ran), []string{"README.md", "src/new.txt"})
			testkit.Equal(t, "launches, draft and label", []any{len(w.launches), w.Pull(2).Draft, w.isReady()}, []any{2, true, false})
			for _, text := range []string{w.status(), w.Pull(2).Body, fenced(w.launches[1].Prompt, "LEFT_OUT")} {
				testkit.Says(t, text, "no room for", test.named)
			}
		})
	}
}

func TestTheWorkIsTakenBeforeABuildsManyFolders(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).tidy()
	w.script["developer"] = cutOff("mkdir -p web/src web/dist/{1..31}; touch web/dist/{1..31}/{1..100}.js; seq 9999 > web/src/app.js")
	ran := w.expect(w.say("/execute"), "failed")
	testkit.Says(t, w.file(branch, "web/src/app.js"), "9999")
	testkit.Says(t, w.status(), "no room for `web/dist/", "and 190 more", "lists the files")
	testkit.Says(t, ran.Summary, "The files that were left out")
}

func TestTheRightFileIsLeftOutAmongEditsOfEveryKind(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t, "a", "a\n", "b", "b\n", "c", "c\n", "d", "d\n").tidy()
	w.script["developer"] = cutOff("rm a c; ln -s b a; mv b bb; chmod +x d; echo z > z; " + largeFile)
	testkit.Equal(t, "paths", changedPaths(w.expect(w.say("/execute"), "failed")), strings.Fields("a b bb c d z"))
}

func TestALargeFileThatOnlyMovesIsPublished(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t, "old.bin", strings.Repeat("\x00", 65<<20)).tidy()
	w.script["developer"] = edits("mv old.bin new.dat")
	testkit.Equal(t, "paths", changedPaths(w.expect(w.say("/execute"), "done")), []string{"new.dat", "old.bin"})
}

func TestTheDeveloperCanMendWhatWasLeftOut(t *testing.T) {
	testkit.Slow(t)
	for fault, mend := range map[string]string{largeFile: "rm -r dist", "git stash -qu": "git stash pop -q"} {
		w := newWorld(t).tidy()
		w.script["developer"] = func(l *launch) any {
			return edits(withIdentity + []string{"echo quack > greeting.txt; " + fault, mend}[l.nth-1])(l)
		}
		testkit.Equal(t, "paths", changedPaths(w.expect(w.say("/execute"), "done")), []string{"greeting.txt"})
		testkit.NeverSays(t, w.status(), "Left out")
	}
}

func TestWorkThatWasSetAsideIsPutBackForADeveloperThatIsCutOff(t *testing.T) {
	testkit.Slow(t)
	const (
		work     = "echo WORK > a; echo WORK > new; git add new; "
		conflict = "git checkout -qb side; echo SIDE > a; git commit -qam Side; git checkout -q -; " + work + "git commit -qam Work; "
	)
	for name, test := range map[string]struct{ script, inSummary string }{
		"a stash":                      {work + "git stash -q", ""},
		"a stash of new files":         {"echo WORK | tee a > new; git stash -qu", ""},
		"a stash of all files":         {"echo WORK | tee a a.log > new; git stash -qa", ""},
		"a stash beside the index":     {work + "git stash -q --keep-index", ""},
		"two stashes":                  {work + "git stash -q -- a; git stash -q", ""},
		"a stash that was applied":     {work + "git stash -q; git stash apply -q", ""},
		"a stash that partly fits":     {work + "echo OLD > a; git stash -q; echo WORK > a", "+OLD"},
		"a stash and an old commit":    {work + "git stash -q; git checkout -q $old", ""},
		"edits taken to an old one":    {work + "git checkout -qb look $old", ""},
		"a commit and the base":        {work + "git commit -qam Work; git checkout -q HEAD~", ""},
		"a commit and the base's file": {work + "git commit -qam Work; git checkout -q HEAD~ -- a", ""},
		"another branch":               {"git checkout -qb side; " + work + "git commit -qam Work; git checkout -q -", ""},
		"half a rebase":                {conflict + "! git rebase side", "+SIDE"},
		"half a rebase with a stash": {
			"git commit -q --allow-empty -m Empty; " + work + "! git rebase --autostash --exec false HEAD~", "",
		},
		"half a merge":       {conflict + "! git merge side", "+SIDE"},
		"half a cherry-pick": {conflict + "! git cherry-pick side", "+SIDE"},
		"half a pop":         {"echo OLD > a; git stash -q; " + work + "git commit -qam Work; ! git stash pop", "+OLD"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "a", "a\n", "b", "b\n", ".gitignore", "*.log\n").tidy()
			w.script["developer"] = func(l *launch) any {
				// The old commit lacks b, and is borrowed like any commit of the history.
				old := fmt.Sprintf(`old=$(GIT_OBJECT_DIRECTORY=%s; export GIT_OBJECT_DIRECTORY
					git commit-tree -m Old $(git ls-tree HEAD | grep -v 'b$' | git mktree)); `, l.Checkout.Objects)
				return cutOff(old + test.script)(l)
			}
			ran := w.expect(w.say("/execute"), "failed")
			testkit.Equal(t, "paths", changedPaths(ran), []string{"a", "new"})
			testkit.Equal(t, "files", w.file(branch, "a")+w.file(branch, "new"), "WORK\nWORK\n")
			testkit.Says(t, ran.Summary, test.inSummary)
			testkit.Equal(t, "something is left out", strings.Contains(w.status(), "Left out"), test.inSummary != "")
		})
	}
}

func TestAFinishedChangeWithWorkSetAsideIsNotReady(t *testing.T) {
	testkit.Slow(t)
	for place, script := range map[string]string{
		"stash@{0}":            "git stash -q",
		"refs/heads/side":      "git checkout -qb side; git commit -qam Side; git checkout -q -",
		"an unfinished rebase": "git commit -qam Work; GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi HEAD~",
	} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.script["developer"] = once(withIdentity + "echo WANTED >> README.md; " + script + "; echo quack > greeting.txt")
			ran := w.expect(w.say("/execute"), "needs-person")
			testkit.Equal(t, "paths and label", []any{changedPaths(ran), w.isReady()}, []any{[]string{"greeting.txt"}, false})
			testkit.Says(t, w.Pull(2).Body, place, "`README.md`")
			testkit.Says(t, ran.Summary, "+WANTED")
		})
	}
}

func TestOnlyAPersonMakesReadyAChangeFromWhichSomethingWasLeftOut(t *testing.T) {
	testkit.Slow(t)
	const script = "echo quack >> greeting.txt; truncate -s 1G huge"
	for name, begin := range map[string]func(*world){
		"a draft": func(w *world) {
			w.script["developer"] = once(script)
			w.expect(w.say("/execute"), "needs-person")
		},
		"a fix that was cut off": func(w *world) {
			w.expect(w.say("/execute"), "done")
			w.script["developer"] = cutOff(script)
			w.expect(w.say("/fix"), "failed")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).tidy()
			begin(w)
			w.script["developer"] = edits("echo more >> greeting.txt")
			testkit.Says(t, w.expect(w.ciFails(), "needs-person").Summary, "part of an earlier change was left out")
			testkit.Equal(t, "ready", w.isReady(), false)
			w.expect(w.sayOn(2, maintainer, "/fix"), "done")
			testkit.Equal(t, "ready", w.isReady(), true)
		})
	}
}

func TestALaterLaunchThatWrecksTheCloneLosesOnlyItsOwnEdits(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, `{"checks": {"commands": [{"run": "false"}]}}`)
	w.script["developer"] = func(l *launch) any { return edits([]string{"echo quack > greeting.txt", "rm -rf .git"}[l.nth-1])(l) }
	testkit.Equal(t, "paths", changedPaths(w.expect(w.say("/execute"), "failed")), []string{"greeting.txt"})
}

func TestAPatchThatMakesNoTreeIsKeptInTheSummary(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["developer"] = edits("git config core.protectNTFS false; touch git~1; echo WANTED > z.txt; head -c 99 /dev/zero > a.bin")
	ran := w.expect(w.say("/execute"), "failed")
	testkit.Says(t, ran.Summary, "+WANTED", "a.bin")
	testkit.NeverSays(t, ran.Summary, "literal 99")
}

func TestLFSDownloadsStopAtTheLimit(t *testing.T) {
	testkit.Slow(t)
	_, missing := exec.LookPath("git-lfs")
	testkit.Need(t, missing == nil, "git-lfs is not installed")
	id := func(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }
	pointer := func(content string, size int) string {
		return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", id(content), size)
	}
	w := newWorld(t, ".gitattributes", "*.psd filter=lfs -text\n",
		"small.psd", pointer("SMALL", 5), "a huge.psd", pointer("HUGE", 1<<30))
	w.PutLFSObject("SMALL")
	w.PutLFSObject("HUGE")
	w.script["developer"] = func(l *launch) any {
		return edits(fmt.Sprintf("find %s/../lfs/objects -type f -exec cat {} + > fetched", l.Checkout.Objects))(l)
	}
	w.expect(w.say("/execute"), "done")
	testkit.Equal(t, "what was fetched", w.file(branch, "fetched"), "SMALL")
	testkit.Says(t, w.status(), "at most 1 GiB", "1 file", "a huge.psd")
	testkit.NeverSays(t, fmt.Sprint(w.Requests()), id("HUGE"))
}
