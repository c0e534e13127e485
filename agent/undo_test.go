package agent_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// eachToken runs a test with the workflow's token, and with one whose login is also the maintainer's.
func eachToken(t *testing.T, test func(t *testing.T, w *world)) {
	for _, personal := range []bool{false, true} {
		t.Run(fmt.Sprint("personal token ", personal), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).withCrew("a", "b")
			if personal {
				w.Env = []string{"INPUT_GITHUB-TOKEN=" + w.AddMaintainer(maintainer)}
			}
			test(t, w)
		})
	}
}

func TestRevertRestoresThePersonsTextByteForByte(t *testing.T) {
	testkit.Slow(t)
	text := "\r\n  Ünïcode\u200b \t\r\n<!-- hidden -->\r\n```\r\nghp_" + strings.Repeat("aB3", 12) + strings.Repeat("鴨", 30_000) + " \r\n\r\n"
	eachToken(t, func(t *testing.T, w *world) {
		w.EditBody(1, maintainer, text)
		w.Label(1, maintainer, "help wanted")
		w.Comment(1, maintainer, "A remark.")
		w.expect(w.say("/engineer"), "done")
		for range 2 {
			w.expect(w.say("/revert"), "done")
			testkit.Equal(t, "the body is the person's", w.Issue(1).Body == text, true)
			testkit.Equal(t, "labels", w.Issue(1).Labels, []string{"help wanted"})
			testkit.Equal(t, "tasks", w.issueStates(), []string{"#2 Write a closed not_planned", "#3 Write b closed not_planned"})
			all := fmt.Sprint(w.Comments(1))
			testkit.Equal(t, "our comments", strings.Count(all, "<!-- autoducks:comment -->"), 1)
			testkit.Says(t, all, "A remark.", "/engineer")
		}
	})
}

func TestRevertKeepsAPersonsLaterEditAndLabel(t *testing.T) {
	testkit.Slow(t)
	eachToken(t, func(t *testing.T, w *world) {
		w.Label(1, maintainer, "Bug")
		w.expect(w.say("/architect"), "done")
		edited := w.Issue(1).Body + "\nMy note."
		w.EditBody(1, maintainer, edited)
		w.expect(w.say("/engineer"), "done")
		w.expect(w.say("/revert"), "done")
		testkit.Equal(t, "body", w.Issue(1).Body, edited)
		testkit.Equal(t, "labels", w.Issue(1).Labels, []string{"Bug"})
	})
}

func TestABodyThatHoldsOurSecretIsNotWrittenBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withCrew()
	w.EditBody(1, maintainer, "The key is "+modelKey)
	w.expect(w.say("/architect"), "failed")
	testkit.Says(t, w.status(), "holds one of this job's secrets")
}

func TestCloseLeavesNothingOfOursAndTouchesNothingElse(t *testing.T) {
	testkit.Slow(t)
	eachToken(t, func(t *testing.T, w *world) {
		w.script["reviewer"] = finds(fault("Wrong", "a.txt", 1))
		w.script["engineer"] = plans("a", "b")
		w.expect(w.say("/engineer #auto:execute"), "done")
		w.SetState(3, maintainer, "open")
		theirs := w.openPull(fakehub.Pull{Author: maintainer, Head: "feature/1-mine"})
		for _, name := range []string{"fix/1-no-pull", "feature/12-other"} {
			_, err := w.Commit(name, "Mine", fakehub.Put("x", "x"))
			testkit.Must(t, err)
		}
		forged := w.OpenIssue(fakehub.Issue{Author: stranger, Title: "Forged", Body: w.Issue(2).Body, Labels: []string{"Task"}})

		for _, counts := range []string{"1 task, 1 pull request and 1 finding; deleted 1 branch; removed 4 labels",
			"0 tasks, 0 pull requests and 0 findings; deleted 0 branches"} {
			testkit.Says(t, w.expect(w.say("/close"), "done").Summary, counts)
			testkit.Equal(t, "branches", w.Branches(), []string{"feature/1-mine", "feature/12-other", "fix/1-no-pull", "main"})
			testkit.Equal(t, "labels", fmt.Sprint(w.Issue(1).Labels, w.Issue(4).Labels), "[] []")
			for number := 1; number <= forged; number++ {
				testkit.Equal(t, fmt.Sprint("#", number, " is open"), w.Issue(number).State == "open", number >= theirs)
			}
		}
	})
}
