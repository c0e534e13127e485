package faults

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func labelled() story {
	s := executed()
	s.name, s.only = "a label starts the work", "/permission$|GET .*/issues/1$"
	s.no = "/permission$"
	s.arrange = func(w *world) {
		w.Label(1, maintainer, "autoducks")
		w.commanded, w.event, w.Env = 1, w.LabelEvent(1, maintainer, "autoducks"), []string{"GITHUB_EVENT_NAME=issues"}
	}
	return s
}

func fixedInline() story {
	s := fixed()
	s.name, s.only = "an inline command answers a review", "/pulls/(2/)?comments|/reviews$"
	deliver, isFixed, harm := s.arrange, s.unfinished, s.wrong
	const reviewers, commands = 1, 2 // the lines of the two threads
	answersIn := func(w *world, line int) int {
		return len(slices.DeleteFunc(w.ReviewComments(2), func(m fakehub.Remark) bool { return m.ReplyTo == 0 || m.Line != line }))
	}
	s.arrange = func(w *world) {
		deliver(w)
		w.AddPerson(fakehub.Person{Login: "rita", Role: fakehub.Write, Member: true})
		w.Remark(2, "rita", fakehub.LineComment{Path: "a", Line: reviewers, Body: "Why?"})
		w.Review(2, fakehub.Review{Author: "rita", State: "CHANGES_REQUESTED"})
		w.event = w.RemarkEvent(w.Remark(2, maintainer, fakehub.LineComment{Path: "a", Line: commands, Body: "/fix Quack twice."}))
		w.Env = []string{"GITHUB_EVENT_NAME=pull_request_review_comment"}
	}
	s.wrong = func(w *world, ran result) string {
		return cmp.Or(harm(w, ran), when(answersIn(w, reviewers) > 1, "the reviewer's thread is answered twice"))
	}
	s.unfinished = func(w *world, ran result) string {
		return cmp.Or(isFixed(w, ran),
			when(answersIn(w, reviewers) == 0, "the reviewer's thread is not answered"),
			when(answersIn(w, commands) == 0, "the command's thread is not answered"),
			when(!slices.Contains(w.Pull(2).RequestedReviewers, "rita"), "the reviewer is not asked again"))
	}
	return s
}

func stopped() story {
	return story{
		name: "a stop is recorded", mode: "run-agent", config: "{}",
		permissions: map[string]string{"contents": "read", "issues": "write", "pull-requests": "write"},
		arrange:     func(w *world) { w.commandOn(1, maintainer, "/stop") },
		wrong: func(w *world, ran result) string {
			return when(ran.Exit == step.ExitOK && !strings.Contains(w.thread(1), "autoducks:stop"), "it passed, and recorded no stop")
		},
		unfinished: func(w *world, _ result) string {
			return when(!strings.Contains(w.thread(1), "nothing is running"), "the stop is not answered")
		},
	}
}

func dispatched() story {
	s := stopped()
	s.name, s.only, s.permissions["actions"] = "a stop is dispatched", "/actions/runs/", "read"
	s.arrange = func(w *world) {
		w.AddWorkflowRun(w.Head(w.DefaultBranch), fakehub.WorkflowRun{ID: 77, Event: "workflow_dispatch"})
		w.commanded, w.event = 1, w.DispatchEvent(maintainer, map[string]string{"agent": "stop", "issue_number": "1"})
		w.Env = []string{"GITHUB_EVENT_NAME=workflow_dispatch"}
	}
	return s
}

func dropped() story {
	return story{
		name: "a dropped command is answered", mode: "authorize", config: "{}",
		permissions: map[string]string{"contents": "read", "issues": "write"},
		arrange: func(w *world) {
			w.execute(maintainer)
			w.Env = []string{"INPUT_DROPPED=true"}
		},
		wrong: func(w *world, ran result) string {
			return when(ran.Exit == step.ExitOK && len(w.Comments(1)) < 2, "it passed, and said nothing")
		},
		unfinished: func(w *world, _ result) string {
			return when(!strings.Contains(w.thread(1), "did not start"), "the command is not answered")
		},
	}
}
