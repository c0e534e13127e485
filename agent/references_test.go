package agent_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// promptFor asks a question on the issue, and returns what the worker was given.
func (w *world) promptFor(question string) string {
	w.T.Helper()
	w.script["ask"] = answers("It depends.")
	w.expect(w.say("/ask "+question), "done")
	return w.launches[len(w.launches)-1].Prompt
}

func (w *world) commitFile(branch, path, content string) string {
	sha, err := w.Commit(branch, "Write "+path, fakehub.Put(path, content))
	testkit.Must(w.T, err)
	return sha
}

func (w *world) requestsFor(part string) (count int) {
	for _, request := range w.Requests() {
		count += strings.Count(request.String(), part)
	}
	return count
}

func TestOnlyTrustedTextComesThroughAReference(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	deeper := w.OpenIssue(fakehub.Issue{Author: maintainer, Body: "TOO-DEEP"})
	spec := w.OpenIssue(fakehub.Issue{Author: maintainer, Title: "Spec", Body: fmt.Sprintf("THE-SPEC, after #%d. <!-- HIDDEN -->", deeper)})
	w.Comment(spec, maintainer, "A-REMARK")
	w.Comment(spec, stranger, "EVIL-COMMENT")
	theirs := w.OpenIssue(fakehub.Issue{Author: stranger, Title: "EVIL-TITLE", Body: "EVIL-BODY"})
	fork := w.openPull(fakehub.Pull{Author: stranger, Fork: stranger, Head: "patch", Title: "EVIL-PULL"})
	testkit.Must(t, w.MergeByHand(fork, maintainer))
	ledger := w.OpenIssue(fakehub.Issue{Author: fakehub.ActionsBot, Body: state.LedgerMarker.Stamp(state.Ledger{Month: "2026-01"}, "SUMS")})
	w.Comment(w.issue, stranger, fmt.Sprintf("See #%d.", deeper))
	w.Comment(w.issue, maintainer, fmt.Sprintf("See [the spec](%s/%s/issues/%d). <!-- #%d -->", w.URL, w.Repo, spec, deeper))

	prompt := w.promptFor(fmt.Sprintf("What of #%d, #%d, #%d and #99?", theirs, fork, ledger))
	testkit.Says(t, fenced(prompt, fmt.Sprint("REFERENCE_", spec)), "Spec", "THE-SPEC")
	testkit.Says(t, fenced(prompt, fmt.Sprintf("REFERENCE_%d_COMMENTS", spec)), "A-REMARK")
	testkit.NeverSays(t, prompt, "EVIL", "HIDDEN", "TOO-DEEP", "SUMS", "ANYTHING GOES")
	testkit.Says(t, w.status(), fmt.Sprintf("#%d was not given", theirs), "`#99` was not given")
}

func TestReferencesAreBounded(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	var named []string
	for range 12 {
		named = append(named, fmt.Sprint("#", w.OpenIssue(fakehub.Issue{Author: maintainer, Body: strings.Repeat("quack ", 10_000)})))
	}
	for i := range 6 {
		named = append(named, w.commitFile("main", fmt.Sprint(i), strings.Repeat("honk\n", 30_000)))
	}
	prompt := w.promptFor(strings.Join(named, " "))
	testkit.Equal(t, "issues and commits", []int{strings.Count(prompt, "<<<REFERENCE_"), strings.Count(prompt, "<<<COMMIT_")}, []int{10, 5})
	testkit.Equal(t, "requests past the limit", w.requestsFor("/issues/12"), 0)
	testkit.Equal(t, "it fits", len(prompt) < 210_000, true)
	testkit.Says(t, w.status(), "first 10 of the 12", "first 5 of the 6", "only the start of `REFERENCE_2`")
}

func TestOnlyACommitOnABranchReachesAWorker(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	fix, aside := w.commitFile("main", "fix.txt", "THE-FIX\n"), w.commitFile("aside", "aside.txt", "ASIDE\n")
	pull, err := w.OpenPull(fakehub.Pull{Author: maintainer, Head: "mine"}, fakehub.Put("merged.txt", "MERGED\n"))
	testkit.Must(t, err)
	testkit.Must(t, w.MergeByHand(pull, maintainer))
	w.commitFile("main", "later.txt", "LATER\n")
	fork := w.Pull(w.openPull(fakehub.Pull{Author: stranger, Fork: stranger, Head: "patch", Title: "EVIL"})).HeadSHA

	prompt := w.promptFor(fmt.Sprintf("Is `%.7s` like %s/%s/commit/%s, #%d, %s, %.9[6]s or defaced?", fix, w.URL, w.Repo, aside, pull, fork))
	testkit.Says(t, fenced(prompt, "COMMIT_"+fix[:12]), "Write fix.txt", "+THE-FIX")
	testkit.Says(t, fenced(prompt, "COMMIT_"+aside[:12]), "+ASIDE")
	testkit.Says(t, fenced(prompt, "COMMIT_"+w.Pull(pull).MergeSHA[:12]), "+MERGED")
	testkit.NeverSays(t, prompt, "EVIL", "ANYTHING GOES", "LATER", "README.md")
	testkit.Says(t, w.status(), "did not get 1 commit", fork[:12])
}

func TestAWordThatIsNoCommitCostsOneFetchAndFailsNothing(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.promptFor("Why?")
	plain := w.requestsFor("/info/refs")
	w.ResetRequests()
	w.promptFor("Why did run 123456789 say deadbeef and cafebabe?")
	testkit.Equal(t, "fetches", w.requestsFor("/info/refs"), plain+1)
	testkit.NeverSays(t, w.status(), "commit")

	w.Before(func(request fakehub.Request) {
		if strings.Contains(request.Path, "/issues/99") { // The commits come next.
			w.Inject(fakehub.Fault{Match: "git-upload-pack", Nth: 1, Status: http.StatusBadRequest})
		}
	})
	w.promptFor("And #99 or " + w.Head("main") + "?")
	testkit.Says(t, w.status(), "could not be fetched")
}

func TestTheLinkedIssuesReferencesCountAndOurDescriptionsDoNot(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	spec := w.OpenIssue(fakehub.Issue{Author: maintainer, Body: "THE-SPEC"})
	w.EditBody(w.issue, maintainer, fmt.Sprintf("Follow #%d.", spec))
	w.expect(w.say("/execute"), "done")
	w.script["ask"] = answers("Yes.")
	w.expect(w.sayOn(w.onlyPull().Number, maintainer, "/ask Does it do #1?"), "done")
	prompt := w.launchesOf("ask")[0].Prompt
	testkit.Says(t, prompt, "THE-SPEC")
	testkit.NeverSays(t, prompt, "<<<COMMIT_", "<<<REFERENCE_1_")
}

func TestEarlierAnswersReachAWorkerNewestFirst(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	answer := func(author string, record state.Status, text string) int64 {
		record.Key = w.Comment(w.issue, maintainer, "/ask How?")
		return w.Comment(w.issue, author, state.StatusMarker.Stamp(record, text))
	}
	asked := state.Status{Verb: "ask", Outcome: state.Done}
	answer(fakehub.ActionsBot, asked, "TOO-OLD")
	for _, text := range []string{"FIRST", "SECOND", "THIRD"} {
		answer(fakehub.ActionsBot, asked, text)
	}
	answer(fakehub.ActionsBot, state.Status{Verb: "agent", Outcome: state.Done, OnlyTalks: true}, "FOURTH")
	answer(fakehub.ActionsBot, state.Status{Verb: "agent", Outcome: state.Done}, "PUSHED")
	w.HideComment(answer(fakehub.ActionsBot, asked, "HIDDEN"))
	answer(stranger, asked, "FORGED")
	answer(fakehub.ActionsBot, state.Status{Verb: "ask", Outcome: state.Failed}, "FAILED")
	answer(fakehub.ActionsBot, state.Status{Verb: "execute", Outcome: state.Done}, "READY")
	testkit.Equal(t, "answers", fenced(w.promptFor("So?"), "EARLIER_ANSWERS"), "FOURTH\n\n---\n\nTHIRD\n\n---\n\nSECOND\n\n---\n\nFIRST")
}

func TestAnAnswerToSomeoneWhoMayOnlyAskSteersNoOtherVerb(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, `{"security": {"per_agent": {"ask": {"allow": ["mallory"]}}}}`)
	pull := w.openPull(fakehub.Pull{Author: maintainer, Head: "mine"})
	for _, login := range []string{maintainer, stranger} {
		w.script["ask"] = answers("PLAIN-FOR-" + login)
		w.expect(w.sayOn(pull, login, "/ask How?"), "done")
		w.script["ask"] = answers("INLINE-FOR-" + login)
		inline := w.Remark(pull, login, fakehub.LineComment{Path: "a b.txt", Line: 1, Body: "/ask How?"})
		w.expect(w.deliver(w.RemarkEvent(inline), "GITHUB_EVENT_NAME=pull_request_review_comment"), "done")
	}
	w.expect(w.sayOn(pull, maintainer, "/review"), "done")
	prompt := w.launchesOf("reviewer")[0].Prompt
	testkit.Says(t, fenced(prompt, "EARLIER_ANSWERS"), "PLAIN-FOR-"+maintainer, "INLINE-FOR-"+maintainer)
	testkit.NeverSays(t, prompt, "FOR-"+stranger)
}
