package authorize_test

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// twice delivers an event as GitHub may, and returns the second outcome.
func (w *world) twice(name string, payload []byte) string {
	given := func() authorize.Job { return authorize.Job{Event: name, Payload: bytes.NewReader(payload)} }
	_, _ = w.run(given())
	return outcome(w.run(given()))
}

func (w *world) configure(settings string) {
	w.t.Helper()
	if _, err := w.Commit(w.DefaultBranch, "Configure", fakehub.Put(config.Path, settings)); err != nil {
		w.t.Fatal(err)
	}
}

// answeredOnce checks the action's comments: one that says this, or with "" none.
func (w *world) answeredOnce(number int, want string) {
	w.t.Helper()
	var ours []string
	for _, comment := range w.Comments(number) {
		if comment.Author == fakehub.ActionsBot {
			ours = append(ours, comment.Body)
		}
	}
	if len(ours) != min(len(want), 1) || !strings.Contains(strings.Join(ours, ""), want) {
		w.t.Errorf("the answers are %q, want %q", ours, want)
	}
}

func TestTheStartLabel(t *testing.T) {
	for name, test := range map[string]struct {
		by, author, label, settings, answer, want string
		closed                                    bool
	}{
		"a writer":            {by: "wes", want: "Authorized permission"},
		"in capitals":         {by: "wes", label: "AutoDucks", want: "Authorized permission"},
		"another label":       {by: "wes", label: "bug", want: "Not a command no-command"},
		"a name of one's own": {by: "wes", label: "go", settings: `{"start_label": "go"}`, want: "Authorized permission"},
		"a closed issue":      {by: "wes", closed: true, want: "Not a command no-command"},
		"a triager on a member's issue": {
			by: "tess", answer: "@tess Nothing was started. `tess` may not run `/execute`", want: "Denied default-deny",
		},
		"a stranger's issue":    {by: "wes", author: "sam", answer: "comment `/execute --vouch`", want: "Denied untrusted-author"},
		"a stranger's template": {by: "sam", author: "sam", want: "Denied default-deny"},
		"a bot":                 {by: "ci[bot]", want: "Denied bot"},
		"a broken config":       {by: "wes", settings: `{"start_label": 1}`, answer: "has mistakes", want: "Denied bad-config"},
		"a broken config and another label": {
			by: "wes", label: "bug", settings: `{"start_label": 1}`, want: "Denied bad-config",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "", false)
			if test.settings != "" {
				w.configure(test.settings)
			}
			issue := w.issue(cmp.Or(test.author, "mia"), "Quack.")
			if test.closed {
				w.SetState(issue, "mia", "closed")
			}
			if got := w.twice("issues", w.LabelEvent(issue, test.by, cmp.Or(test.label, "autoducks"))); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
			w.answeredOnce(issue, test.answer)
		})
	}
}

func TestAutomaticReviewsWriteNothingAtTheGate(t *testing.T) {
	ours := state.PullMarker.Stamp(state.Pull{Issue: 1}, "Refs #1")
	const ignored = "Not a command no-command"
	for name, test := range map[string]struct {
		pull             fakehub.Pull
		by, action, want string
		off              bool
	}{
		"a member's":              {pull: fakehub.Pull{Author: "mia"}, want: "Authorized association"},
		"out of draft":            {pull: fakehub.Pull{Author: "mia"}, by: "wes", action: "ready_for_review", want: "Authorized permission"},
		"switched off":            {pull: fakehub.Pull{Author: "mia"}, off: true, want: ignored},
		"a draft":                 {pull: fakehub.Pull{Author: "mia", Draft: true}, want: ignored},
		"a push":                  {pull: fakehub.Pull{Author: "mia"}, action: "synchronize", want: ignored},
		"ours, by a user's token": {pull: fakehub.Pull{Author: "mia", Body: ours}, want: ignored},
		"a fork":                  {pull: fakehub.Pull{Author: "mia", Fork: "mia"}, want: "Not a command fork"},
		"a stranger's":            {pull: fakehub.Pull{Author: "sam"}, want: "Not a command default-deny"},
		"a stranger's, offered":   {pull: fakehub.Pull{Author: "sam"}, by: "wes", want: "Not a command untrusted-author"},
		"offered by a stranger":   {pull: fakehub.Pull{Author: "mia"}, by: "tess", want: "Not a command default-deny"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "", false)
			w.configure(fmt.Sprintf(`{"review": {"auto": %t}}`, !test.off))
			pull := w.SyntheticPull(test.pull, fakehub.Modified("a.go")...)
			got := w.twice("pull_request", w.PullEvent(pull, cmp.Or(test.by, test.pull.Author), cmp.Or(test.action, "opened")))
			if got != test.want || len(w.Writes()) > 0 {
				t.Errorf("got %s, want %s; wrote %v", got, test.want, w.Writes())
			}
		})
	}
}

func TestAStrangersInlineCommandsDrawOneReply(t *testing.T) {
	w := newWorld(t, "", false)
	pull := w.SyntheticPull(fakehub.Pull{Author: "mia"}, fakehub.Modified("a.go")...)
	for range 2 {
		id := w.Remark(pull, "sam", fakehub.LineComment{Path: "a.go", Line: 1, Body: "/fix"})
		if got := w.twice("pull_request_review_comment", w.RemarkEvent(id)); got != "Denied default-deny" {
			t.Fatal(got)
		}
	}
	all := w.ReviewComments(pull)
	if len(all) != 3 || all[1].ReplyTo != all[0].ID || !strings.Contains(all[1].Body, "may not run") || len(all[2].Reactions) != 1 {
		t.Errorf("the threads are %+v", all)
	}
}

func TestARefusedCommandInAReviewIsAnswered(t *testing.T) {
	w := newWorld(t, "", false)
	pull := w.SyntheticPull(fakehub.Pull{Author: "mia"}, fakehub.Modified("a.go")...)
	review := w.Review(pull, fakehub.Review{Author: "sam", State: "COMMENTED", Body: "/fix"})
	if got := w.twice("pull_request_review", w.ReviewEvent(pull, review)); got != "Denied default-deny" {
		t.Error(got)
	}
	w.answeredOnce(pull, "may not run `/fix`")
}

func TestACommandInAReviewOfAForkEndsWithAdvice(t *testing.T) {
	w := newWorld(t, "", false)
	pull := w.SyntheticPull(fakehub.Pull{Author: "sam", Fork: "sam"}, fakehub.Modified("a.go")...)
	got := w.twice("pull_request_review_comment", w.RemarkEvent(w.Remark(pull, "mia", fakehub.LineComment{Body: "/ask Why?"})))
	inBody := w.twice("pull_request_review", w.ReviewEvent(pull, w.Review(pull, fakehub.Review{Author: "mia", Body: "/ask Why?"})))
	if got != "Not a command fork" || inBody != got || len(w.Requests()) > 0 || !strings.Contains(w.log.String(), "conversation") {
		t.Errorf("%s, after %v:\n%s", got, w.Requests(), &w.log)
	}
}

func TestAnIssueItsTasksAndItsPullRequestShareAQueue(t *testing.T) {
	w := newWorld(t, "", false)
	issue, body := w.issue("mia", "Quack."), state.PullMarker.Stamp(state.Pull{Issue: 1}, "Refs #1")
	task := w.issue(fakehub.ActionsBot, state.TaskMarker.Stamp(state.Task{Parent: issue}, "Part of #1."))
	ours, copied := w.SyntheticPull(fakehub.Pull{Body: body}), w.SyntheticPull(fakehub.Pull{Author: "mia", Body: body})
	queueOf := func(number int, text string) string {
		decision, _ := w.run(w.says(number, "mia", text))
		return decision.Outputs()["queue"]
	}
	for number, want := range map[int]string{issue: "1", task: "1", ours: "1", copied: "4"} {
		w.ResetRequests()
		if got := queueOf(number, "/fix"); got != want || number == issue && len(w.Requests()) != 2 {
			t.Errorf("#%d is in the queue %q after %d requests, want %q", number, got, len(w.Requests()), want)
		}
	}
	if first, second := queueOf(ours, "/stop"), queueOf(ours, "/stop"); first == second || first == "1" {
		t.Errorf("two stops have the queues %q and %q", first, second)
	}
}

func TestADroppedCommandIsAnsweredUnlessItStarted(t *testing.T) {
	for name, test := range map[string]struct {
		login, status, answer string
	}{
		"dropped": {login: "mia", answer: "@mia `/execute` did not start"},
		"started": {login: "mia", status: `{"verb":"execute","comment":%d}`},
		"a remark with the same id": {login: "mia", status: `{"comment":%d,"cause":"` + string(state.ByReviewComment) + `"}`,
			answer: "did not start"},
		"a stranger's": {login: "sam", answer: "may not run"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", false)
			issue := w.issue("mia", "Quack.")
			id := w.Comment(issue, test.login, "/execute")
			var status int64
			if test.status != "" {
				status = w.Comment(issue, fakehub.ActionsBot,
					"<!-- autoducks:comment -->\n<!-- autoducks:status v1 "+fmt.Sprintf(test.status, id)+" -->\n\nRunning.")
			}
			for range 2 {
				if _, err := w.run(authorize.Job{Event: "issue_comment", Payload: bytes.NewReader(w.CommentEvent(id)), Dropped: true}); err != nil {
					t.Fatal(err)
				}
			}
			if status != 0 {
				w.DeleteComment(status)
			}
			w.answeredOnce(issue, test.answer)
		})
	}
}
