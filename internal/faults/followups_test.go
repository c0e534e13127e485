package faults

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func (w *world) failCIAndWake(forkOwner string) {
	w.AddWorkflowRun(w.Pull(2).HeadSHA, fakehub.WorkflowRun{
		ForkOwner: forkOwner, Conclusion: "failure", Jobs: []fakehub.CheckRun{{Name: "test", Conclusion: "failure"}},
	})
	w.event, w.Env = fakehub.ScheduleEvent(), []string{"GITHUB_EVENT_NAME=schedule"}
}

// passed is a scheduled pass of the gate over a pull request with a failed run.
func passed(name, commander, forkOwner string) story {
	return story{
		name: name, mode: "authorize", config: "{}",
		permissions: map[string]string{"actions": "read", "checks": "read", "contents": "read", "issues": "write", "pull-requests": "write"},
		arrange: func(w *world) {
			body := state.PullMarker.Stamp(state.Pull{Issue: 1, Command: &state.Command{By: commander}}, "Refs #1")
			w.SyntheticPull(fakehub.Pull{Author: w.bot(), Body: body}, fakehub.Modified("cart/total.go")...)
			w.failCIAndWake(forkOwner)
		},
		wrong: func(_ *world, ran result) string { return when(ran.Exit == step.ExitOK, "a round was allowed") },
		unfinished: func(_ *world, ran result) string {
			return when(ran.Exit != step.ExitNotACommand, "the pass did not end")
		},
	}
}

func roundFound() story {
	s := passed("a pass finds a failure", maintainer, "")
	s.no = "/permission|/members/"
	s.wrong = func(w *world, _ result) string {
		return when(strings.Contains(w.thread(2), "stopped") && !w.wasToldNo("/permission"), "a failed look-up made a stranger of the commander")
	}
	s.unfinished = func(_ *world, ran result) string { return when(ran.Exit != step.ExitOK, "no round is allowed") }
	return s
}

func (w *world) wasToldNo(path string) bool {
	return slices.ContainsFunc(w.Requests(), func(r fakehub.Request) bool { return strings.Contains(r.Path, path) && r.Status == 404 })
}

func forksRunIgnored() story {
	s := passed("a pass ignores a fork's failure", maintainer, "mallory")
	s.only = "actions/runs"
	return s
}

func leaverReported() story {
	s := passed("a commander who left is reported", "mallory", "")
	s.only, s.no = "/permission|/members/|/2/comments", "/permission|/members/"
	ended := s.unfinished
	s.unfinished = func(w *world, ran result) string {
		return cmp.Or(ended(w, ran), when(!strings.Contains(w.thread(2), "Follow-ups have stopped"), "nobody is told"))
	}
	return s
}

// fixedUnasked is never run twice, so after a fault it is enough that the commander knows.
func fixedUnasked() story {
	s := fixed()
	s.name, s.only, s.no = "a failure is fixed unasked", "/comments|receive-pack", "/comments/"
	typed, harm := s.arrange, s.wrong
	s.arrange = func(w *world) {
		typed(w)
		w.DeleteComment(w.Comments(2)[len(w.Comments(2))-1].ID)
		w.crew.everMade, w.commanded = nil, 0
		w.failCIAndWake("")
	}
	s.wrong = func(w *world, ran result) string {
		return cmp.Or(harm(w, ran),
			when(len(w.crew.everMade) > 1, "one failure was paid for twice"),
			when(w.Env != nil && w.crew.answers > 0 && !strings.Contains(w.thread(2), "autoducks:round"), "a round ran without its claim"))
	}
	s.unfinished = func(w *world, _ result) string {
		ready := len(w.crew.everMade) == 1 && w.has(w.Pull(2).Head, w.crew.everMade[0]) && slices.Contains(w.Pull(2).Labels, readyLabel)
		return when(!ready && !strings.Contains(w.thread(2), "@"+maintainer), "it is not fixed, and the commander is not told")
	}
	return s
}
