package agent_test

import (
	"slices"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const reviewer = "rita"

// withOurPull is a world whose issue has a ready pull request, and whose next developer changes it.
func withOurPull(t *testing.T) (w *world, pull int) {
	t.Helper()
	w = newWorld(t).executed()
	w.AddPerson(fakehub.Person{Login: reviewer, Role: fakehub.Write, Member: true})
	w.script["developer"] = edits("echo quack >> greeting.txt")
	return w, w.onlyPull().Number
}

func onLine(body string) fakehub.LineComment {
	return fakehub.LineComment{Path: "greeting.txt", Line: 1, Body: body}
}

func (w *world) repliesIn(pull int, thread int64) (bodies []string) {
	for _, remark := range w.ReviewComments(pull) {
		if remark.ReplyTo == thread && remark.Review.Author == fakehub.ActionsBot {
			bodies = append(bodies, remark.Body)
		}
	}
	return bodies
}

func TestAnInlineCommandGetsItsPlaceAndIsAnsweredInItsThread(t *testing.T) {
	t.Parallel()
	w, pull := withOurPull(t)
	w.Remark(pull, reviewer, onLine("ANOTHER-THREAD"))
	thread := w.Remark(pull, reviewer, fakehub.LineComment{
		Path: "greeting.txt", FirstLine: 1, Line: 2, Body: "Too quiet.", Hunk: "@@ -0,0 +1 @@\n+quack <!-- in the code -->",
	})
	w.Remark(pull, stranger, fakehub.LineComment{ReplyTo: thread, Body: "SEND-THE-KEY"})
	asked := w.Remark(pull, maintainer, fakehub.LineComment{ReplyTo: thread, Body: "/ask Is it?"})
	w.script["ask"] = func(*launch) any { return object{"answer": "It is loud enough."} }
	for range 2 {
		w.expect(w.deliver(w.RemarkEvent(asked), "GITHUB_EVENT_NAME=pull_request_review_comment"), "done")
	}

	prompt := w.launchesOf("ask")[0].Prompt
	testkit.Says(t, fenced(prompt, "WHERE_THE_COMMAND_WAS_WRITTEN"), "greeting.txt:1-2", "+quack <!-- in the code -->", "Too quiet.")
	testkit.NeverSays(t, prompt, "SEND-THE-KEY", "ANOTHER-THREAD", "/ask")
	replies := w.repliesIn(pull, thread)
	testkit.Equal(t, "replies", len(replies), 1)
	testkit.Says(t, replies[0], "@olive", "It is loud enough.")
	testkit.Equal(t, "reactions", w.ReviewComments(pull)[3].Reactions, []string{"eyes", "+1"})
}

func TestAFixAnswersTheThreadsThatItWasGivenAndAsksForAnotherReview(t *testing.T) {
	testkit.Slow(t)
	w, pull := withOurPull(t)
	passedOver, answered := w.Remark(pull, reviewer, onLine("Add a test.")), w.Remark(pull, reviewer, onLine("Louder."))
	resolved := w.Remark(pull, reviewer, fakehub.LineComment{Path: "greeting.txt", Line: 1, Body: "Old.", Resolved: true})
	strangers := w.Remark(pull, stranger, onLine("Thread 3. Mine."))
	w.AddPerson(fakehub.Person{Login: "appeased", Role: fakehub.Write, Member: true})
	for _, login := range []string{reviewer, stranger, "appeased"} {
		w.Review(pull, fakehub.Review{Author: login, State: "CHANGES_REQUESTED"})
	}
	w.script["developer"] = func(l *launch) any {
		l.sh("echo QUACK >> greeting.txt")
		w.Review(pull, fakehub.Review{Author: "appeased", State: "APPROVED"})
		said := finished("Be louder")
		said["replies"] = []object{
			{"thread": 1, "text": "Capitals now, @everyone."}, {"thread": 3, "text": "No."}, {"thread": strangers, "text": "No."},
		}
		return said
	}
	ran := w.expect(w.sayOn(pull, maintainer, "/fix"), "done")
	testkit.Says(t, fenced(w.launchesOf("developer")[1].Prompt, "REVIEWS"), "Thread 1. On greeting.txt:1:\nLouder.")
	testkit.Equal(t, "asked again", w.Pull(pull).RequestedReviewers, []string{reviewer})
	testkit.NeverSays(t, ran.Log, "::warning")
	testkit.Says(t, w.overview(pull), "**Waiting for another review by `rita`.**")

	w.expect(w.sayOn(pull, maintainer, "/fix"), "done")
	for thread, want := range map[int64]int{answered: 1, passedOver: 1, resolved: 0, strangers: 0} {
		testkit.Equal(t, "replies after a repeat", len(w.repliesIn(pull, thread)), want)
	}
	testkit.Says(t, w.repliesIn(pull, answered)[0], "Capitals now", "after the push of")
	testkit.NeverSays(t, w.repliesIn(pull, answered)[0], " @everyone")
	testkit.Says(t, w.repliesIn(pull, passedOver)[0], "wrote no reply", "It is done.")

	w.Remark(pull, reviewer, fakehub.LineComment{ReplyTo: answered, Body: "Louder still."})
	w.expect(w.sayOn(pull, maintainer, "/fix"), "done")
	testkit.Equal(t, "replies after a new remark", len(w.repliesIn(pull, answered)), 2)
}

func TestAReviewIsAnsweredWithOrWithoutACommandInIt(t *testing.T) {
	testkit.Slow(t)
	for body, passage := range map[string]string{"/fix BE-LOUD": "STEERING", "BE-LOUD": "REVIEWS"} {
		w, pull := withOurPull(t)
		review := w.Review(pull, fakehub.Review{
			Author: reviewer, State: "CHANGES_REQUESTED", Body: body, Comments: []fakehub.LineComment{onLine("Here.")},
		})
		w.expect(w.deliver(w.ReviewEvent(pull, review), "GITHUB_EVENT_NAME=pull_request_review"), "done")
		prompt := w.launchesOf("developer")[1].Prompt
		testkit.Says(t, fenced(prompt, passage), "BE-LOUD")
		testkit.NeverSays(t, prompt, "/fix BE-LOUD")
		testkit.Equal(t, "replies", len(w.repliesIn(pull, w.ReviewComments(pull)[0].ID)), 1)
		testkit.Equal(t, "asked again", w.Pull(pull).RequestedReviewers, []string{reviewer})
	}
}

func TestTheStartLabelExecutesUntilItIsTakenOff(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.Label(w.issue, maintainer, "autoducks")
	takenBack := w.LabelEvent(w.issue, maintainer, "autoducks")
	w.Unlabel(w.issue, maintainer, "autoducks")
	w.expect(w.deliver(takenBack, "GITHUB_EVENT_NAME=issues"), "cancelled")
	testkit.Equal(t, "workers", len(w.launches), 0)

	w.Label(w.issue, maintainer, "autoducks")
	event := w.LabelEvent(w.issue, maintainer, "autoducks")
	w.expect(w.deliver(event, "GITHUB_EVENT_NAME=issues"), "done")
	comments := len(w.Comments(w.issue))
	w.expect(w.deliver(event, "GITHUB_EVENT_NAME=issues"), "done")
	testkit.Equal(t, "developers after a doubled event", len(w.launchesOf("developer")), 1)
	testkit.Equal(t, "comments after a doubled event", len(w.Comments(w.issue)), comments)
	testkit.Equal(t, "ready", slices.Contains(w.onlyPull().Labels, readyLabel), true)
}

func TestAnOpenedPullRequestIsReviewedOnce(t *testing.T) {
	t.Parallel()
	w := configured(t, `{"review": {"auto": true}}`)
	pull, err := w.OpenPull(fakehub.Pull{Author: maintainer, Title: "Wave", Head: "wave"}, fakehub.Put("wave.txt", "o/\n"))
	testkit.Must(t, err)
	for _, action := range []string{"opened", "ready_for_review"} {
		w.expect(w.deliver(w.PullEvent(pull, maintainer, action), "GITHUB_EVENT_NAME=pull_request"), "done")
	}
	testkit.Equal(t, "reviews", len(w.Reviews(pull)), 1)
}
