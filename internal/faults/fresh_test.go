package faults

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// withPersonsToken is the start of the stories in which CI and the merge queue must start by themselves.
func withPersonsToken(name, only, config string, arrange func(w *world, head string)) story {
	s := merged()
	s.name, s.only, s.config, s.no = name, only, config, "DELETE .*/(refs|labels)/"
	s.arrange = func(w *world) {
		w.Token = w.AddToken(fakehub.Token{Login: maintainer})
		arrange(w, w.offer(maintainer, "cart/sum.go"))
	}
	return s
}

// earlierSweep is part of a story's past.
func (w *world) earlierSweep() {
	if ran := w.step(); ran.Exit != step.ExitOK {
		w.T.Fatalf("the story cannot begin:\n%s", ran.Log)
	}
	w.ResetRequests()
}

const upToDate = `{"merge": {"up_to_date": true}}`

func updated() story {
	s := withPersonsToken("a pull request is updated", "/compare/|update-branch|/comments|/commits/COMMIT$|/pulls/2$", upToDate,
		func(w *world, _ string) { w.PushToBase("main", "a.go") })
	s.wrong = func(w *world, _ result) string { return when(w.Pull(2).Merged, "it was merged on stale CI") }
	s.unfinished = func(_ *world, ran result) string {
		return when(ran.Exit != step.ExitOK || !strings.Contains(ran.Summary, "Passed before the update"), "it does not wait for fresh CI")
	}
	return s
}

func mergedAfterAnUpdate() story {
	const only = "/compare/|/commits/COMMIT$|/files|/comments"
	return withPersonsToken("an updated pull request is merged", only, upToDate, func(w *world, _ string) {
		w.PushToBase("main", "a.go")
		w.earlierSweep()
		w.passCI(w.Pull(2).HeadSHA)
	})
}

func queueStory(name, only string, then func(*world)) story {
	return withPersonsToken(name, only, "{}", func(w *world, _ string) {
		w.SetRules("main", fakehub.Rules{MergeQueue: true})
		then(w)
	})
}

func (w *world) looksQueued() bool { return slices.Contains(w.Pull(2).Labels, "autoducks:queued") }

func enqueued() story {
	s := queueStory("a pull request is enqueued", "graphql|/labels", func(*world) {})
	s.wrong = func(w *world, _ result) string {
		return when(w.Queued(2) && !w.looksQueued(), "no sweep will follow it in the queue")
	}
	s.unfinished = func(w *world, ran result) string {
		return when(ran.Exit != step.ExitOK || !w.Queued(2), "it is not in the queue")
	}
	return s
}

func dequeued() story {
	s := queueStory("a veto takes it out of the queue", "graphql|/labels", func(w *world) {
		w.earlierSweep()
		w.Unlabel(2, maintainer, readyLabel)
	})
	s.wrong = enqueued().wrong
	s.unfinished = func(w *world, ran result) string {
		return when(ran.Exit != step.ExitOK || w.Queued(2), "it is still in the queue")
	}
	return s
}

func failedInTheQueue() story {
	s := queueStory("a failure in the queue is reported", "graphql|/events", func(w *world) { w.endQueue(false) })
	s.wrong = func(w *world, _ result) string { return when(w.Queued(2), "it was enqueued again") }
	s.unfinished = func(w *world, _ result) string {
		return when(!strings.Contains(w.thread(2), "failed_checks"), "nobody is told")
	}
	return s
}

func mergedByTheQueue() story {
	s := queueStory("what the queue merged is tidied", "/labels|/refs/|PATCH", func(w *world) { w.endQueue(true) })
	tidied := s.unfinished
	s.unfinished = func(w *world, ran result) string {
		return cmp.Or(tidied(w, ran), when(!strings.Contains(w.thread(2), "**Merged.**"), "its comment is stale"))
	}
	return s
}

func (w *world) endQueue(pass bool) {
	w.earlierSweep()
	if err := w.RunQueue(2, pass); err != nil {
		w.T.Fatal(err)
	}
}
