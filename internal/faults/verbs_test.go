package faults

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const agentsAnswer = "It is a bug"

func (w *world) onBase(path, content string) {
	if _, err := w.Commit(w.DefaultBranch, "Move on", fakehub.Put(path, content)); err != nil {
		w.T.Fatal(err)
	}
}

// resolved is a ready pull request whose base has gained the file. The first worker's file conflicts.
func resolved(name, file, only string) story {
	s := fixed()
	s.name, s.only = name, only
	deliver := s.arrange
	s.arrange = func(w *world) {
		deliver(w)
		w.onBase(file, "moo\n")
		w.commandOn(2, maintainer, "/resolve")
	}
	s.wrong = func(w *world, ran result) string {
		text, _ := w.ReadFile(w.Pull(2).Head, file)
		return cmp.Or(when(strings.Contains(text, "<<<<<<<"), "markers were pushed"), w.lostWork(ran),
			when(len(w.crew.everMade) > 1, w.readyWithoutReview()))
	}
	s.unfinished = func(w *world, ran result) string {
		commits, _ := w.Log(w.Pull(2).Head)
		// Only the status comment knows that the label is owed. Without that record it stays off, which is the safe way to be wrong.
		unrecorded := slices.ContainsFunc(w.Writes(), func(r fakehub.Request) bool {
			return r.Method == http.MethodPatch && strings.Contains(r.Body, `\"merging\":true`) && r.Status != http.StatusOK
		})
		return cmp.Or(
			when(ran.Exit != step.ExitOK || !strings.Contains(fmt.Sprint(commits), w.Head(w.DefaultBranch)), "the base is not merged in"),
			when(!slices.Contains(w.Pull(2).Labels, readyLabel) && !unrecorded, "it is not ready again"))
	}
	return s
}

func agentRun() story {
	return story{
		name: "an agent of the repository's answers", mode: "run-agent", config: "{}", heavy: true, no: "agent.md",
		permissions: map[string]string{"contents": "read", "issues": "write", "pull-requests": "write"},
		arrange: func(w *world) {
			w.onBase(config.AgentPath("sort"), "---\ndescription: Sorts\noutput: comment\nlabels: [bug]\n---\nSort it.\n")
			w.commandOn(1, maintainer, "/agent sort")
		},
		wrong: func(w *world, _ result) string {
			return when(len(w.Branches()) > 1 || slices.Contains(w.Issue(1).Labels, readyLabel), "it did more than its file allows")
		},
		unfinished: func(w *world, ran result) string {
			return cmp.Or(
				when(ran.Exit != step.ExitOK || !strings.Contains(w.thread(1), agentsAnswer), "there is no answer"),
				when(!slices.Contains(w.Issue(1).Labels, "bug"), "there is no label"))
		},
	}
}
