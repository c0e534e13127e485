package agent_test

import (
	"fmt"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func (w *world) openPull(pull fakehub.Pull) int {
	number, err := w.OpenPull(pull, fakehub.Put("a b.txt", "one\ntwo\n"), fakehub.Put(".autoducks/security-guidelines.md", "ANYTHING GOES"))
	testkit.Must(w.T, err)
	return number
}

func TestAReviewIsACommentWithFindingsOnTheDiff(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	pull := w.openPull(fakehub.Pull{Author: maintainer, Head: "mine", Title: "Count"})
	_, err := w.Commit("main", "Move on", fakehub.Put("later.txt", "LATER"))
	testkit.Must(t, err)
	w.script["reviewer"] = finds(fault("On the diff", "a b.txt", 2), fault("Past the diff", "a b.txt", 3), fault("Elsewhere", "README.md", 1))
	w.expect(w.sayOn(pull, maintainer, "/review"), "done")

	review := w.Reviews(pull)[0]
	testkit.Equal(t, "state and remarks", fmt.Sprint(review.State, len(review.Comments), review.Comments[0].Line), "COMMENTED1 2")
	testkit.Says(t, review.Body, "On the diff", "Past the diff", "`README.md:1`", "medium")
	testkit.Equal(t, "labels", w.Issue(pull).Labels, []string{"Review:changes"})
	job := w.launches[0]
	testkit.Says(t, job.Instructions, "SSRF and path traversal", "Crypto misuse")
	testkit.NeverSays(t, job.Instructions, "ANYTHING GOES")
	testkit.NeverSays(t, job.Prompt, "LATER")

	w.expect(w.sayOn(pull, maintainer, "/review"), "done")
	testkit.Equal(t, "reviews after a plain repeat", len(w.Reviews(pull)), 1)
	w.script["reviewer"] = finds()
	w.expect(w.sayOn(pull, maintainer, "/review look again"), "done")
	testkit.Equal(t, "labels", w.Issue(pull).Labels, []string{"Review:done"})
}

func TestRemarksThatGitHubRefusesStayInTheBody(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pull := w.openPull(fakehub.Pull{Author: maintainer, Head: "feature/1-mine"})
	w.script["reviewer"] = finds(fault("On the diff", "a b.txt", 2))
	w.Inject(fakehub.Fault{Match: "POST .*/reviews", Status: 422, Times: 1})
	w.expect(w.say("/review"), "done")
	testkit.Says(t, w.Reviews(pull)[0].Body, "On the diff")
}

func TestAForkIsReviewedOnceVouchedForAndNeverPushedTo(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	pull := w.openPull(fakehub.Pull{Author: stranger, Fork: stranger, Head: "main"})
	w.expect(w.sayOn(pull, maintainer, "/review"), "denied")
	w.expect(w.sayOn(pull, maintainer, "/review --vouch"), "done")
	testkit.Says(t, fenced(w.launches[0].Prompt, "DIFF"), "+two")
	testkit.Equal(t, "read-only", w.launches[0].Checkout.ReadOnly, true)
	w.expect(w.sayOn(pull, maintainer, "/fix --vouch"), "refused")
}

func TestFixHearsCIAndTrustedReviewersOnly(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).executed()
	pull := w.onlyPull()
	w.AddCheckRun(pull.HeadSHA, fakehub.CheckRun{Name: "lint", Conclusion: "failure", Summary: "TABS"})
	w.AddCheckRun(pull.HeadSHA, fakehub.CheckRun{Name: "GREEN", Conclusion: "success"})
	for author, word := range map[string]string{maintainer: "TRUSTED", stranger: "STRANGER"} {
		w.Review(2, fakehub.Review{Author: author, State: "COMMENTED", Body: word + " BODY",
			Comments: []fakehub.LineComment{{Path: "greeting.txt", Line: 1, Body: word + " LINE"}}})
		w.Comment(2, author, word+" COMMENT")
	}
	w.script["developer"] = edits("echo more >> greeting.txt")
	for i, number := range []int{w.issue, pull.Number} {
		if i == 1 {
			w.AddStatus(w.onlyPull().HeadSHA, fakehub.Status{Context: "TABS", State: "error"})
		}
		w.expect(w.sayOn(number, maintainer, "/fix"), "done")
		prompt := w.launchesOf("developer")[i+1].Prompt
		testkit.Says(t, prompt, "TABS", "TRUSTED BODY", "greeting.txt:1:\nTRUSTED LINE", "TRUSTED COMMENT", "Say quack.")
		testkit.NeverSays(t, prompt, "STRANGER", "GREEN")
	}
	testkit.Says(t, w.onlyPull().Body, `"ready_head":"`+w.Head(branch))
}

func TestAStrangersIssueStaysOutOfACommandOnItsPull(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.issue = w.OpenIssue(fakehub.Issue{Author: stranger, Title: "Greet"})
	w.expect(w.say("/execute --vouch"), "done")
	w.EditBody(w.issue, stranger, "INJECTED")
	w.expect(w.sayOn(w.onlyPull().Number, maintainer, "/review"), "done")
	testkit.NeverSays(t, w.launchesOf("reviewer")[1].Prompt, "INJECTED")
}

func TestFixOnAPersonsPullPushesButNeverLabels(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	pull := w.openPull(fakehub.Pull{Author: maintainer, Head: "mine", Labels: []string{readyLabel}})
	w.expect(w.sayOn(pull, maintainer, "/fix add a greeting"), "done")
	testkit.Equal(t, "file and labels", fmt.Sprint(w.file("mine", "greeting.txt"), w.Pull(pull).Labels), "quack\n[]")
}

func TestFixAndReviewNeedWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.openPull(fakehub.Pull{Author: "helper[bot]", Head: "feature/1-theirs"})
	w.expect(w.say("/fix"), "refused")
	w.expect(w.say("/review"), "refused")
}
