package modeltest

import (
	"slices"

	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const answer, mention, dispatched = "The small one.", "Thanks. @autoducks fix it", "agent chore"

// troubles call for a round.
var troubles = []func(*world){(*world).failCI, (*world).failCI, (*world).requestChanges, (*world).openThread, (*world).moveBase}

var acts = []func(*world){
	(*world).push, (*world).strangersRun, (*world).strangersRun, (*world).slowCI, (*world).strangersReview, (*world).withdrawReview,
	(*world).typeCommand, (*world).typeCommand, (*world).stop, (*world).veto, (*world).leave, (*world).end, (*world).editIssue,
	(*world).replayCommand, (*world).tick, (*world).ask, (*world).ask, (*world).chat, (*world).chat, (*world).chat, (*world).idleReview,
	(*world).dispatchAgent,
}

func (w *world) addRun(run fakehub.WorkflowRun, job string) int64 {
	run.Branch, run.Jobs = w.fake.Pull(pullNumber).Head, []fakehub.CheckRun{{Name: "test", Conclusion: job, Status: run.Status}}
	return w.fake.AddWorkflowRun(w.head, run)
}

func (w *world) announce(run int64) {
	w.send(event{name: "workflow_run", payload: w.fake.RunEvent(run)})
}

func (w *world) failCI() {
	w.log("CI fails")
	w.red = true
	w.announce(w.addRun(fakehub.WorkflowRun{Name: pick(w, "CI", "Lint"), Conclusion: "failure"}, "failure"))
}

func (w *world) slowCI() {
	if w.running == 0 {
		w.log("a slow workflow starts")
		w.running = w.addRun(fakehub.WorkflowRun{Name: "Slow", Status: "in_progress"}, "")
		return
	}
	w.log("the slow workflow passes")
	w.fake.FinishWorkflowRun(w.running, "success")
	w.announce(w.running)
	w.running = 0
}

func (w *world) strangersRun() {
	run := pick(w,
		fakehub.WorkflowRun{Conclusion: "failure", ForkOwner: "eve"},
		fakehub.WorkflowRun{Conclusion: "failure", Actor: "eve"},
		fakehub.WorkflowRun{Conclusion: "failure", Event: "pull_request_review"},
		fakehub.WorkflowRun{Conclusion: "cancelled"})
	w.log("a run that does not count: %+v", run)
	w.announce(w.addRun(run, "failure"))
	w.tick()
}

func (w *world) review(person, state string) int64 {
	w.log("%s reviews: %s", person, state)
	id := w.fake.Review(pullNumber, fakehub.Review{Author: person, State: state, Body: "Hm."})
	w.send(event{name: "pull_request_review", payload: w.fake.ReviewEvent(pullNumber, id)})
	return id
}

func (w *world) requestChanges() {
	if person := pick(w, "sam", "mia"); !w.threads[w.requests[person]] {
		w.requests[person] = w.review(person, "CHANGES_REQUESTED")
	}
}

// openThread is a request for changes in a review of type Comment.
func (w *world) openThread() {
	if person := pick(w, people...); w.requests[person] == 0 {
		w.requests[person] = w.commentOnALine(person, "Louder.")
	}
}

func (w *world) commentOnALine(person, text string) int64 {
	w.log("%s opens a thread: %s", person, text)
	threads := []fakehub.LineComment{{Path: "a.go", Line: 1, Body: text}}
	id := w.fake.Review(pullNumber, fakehub.Review{Author: person, State: "COMMENTED", Comments: threads})
	w.threads[id] = true
	w.send(event{name: "pull_request_review", payload: w.fake.ReviewEvent(pullNumber, id)})
	return id
}

// idleReview asks for nothing that a round may do.
func (w *world) idleReview() {
	if person := pick(w, people...); w.oneIn(2) {
		id := w.fake.Review(pullNumber, fakehub.Review{Author: person, State: "COMMENTED"})
		w.send(event{name: "pull_request_review", payload: w.fake.ReviewEvent(pullNumber, id)})
	} else {
		w.commentOnALine(person, "/ask Why?")
	}
}

// ask leaves what a /fix does that ends with a question.
func (w *world) ask() {
	w.log("a worker asks a question")
	record := state.Status{Verb: "fix", Outcome: "needs-person", After: w.fake.Comment(pullNumber, "olive", "Hm.")}
	record.Question = &state.Resumption{Command: "/fix"}
	w.fake.Label(pullNumber, fakehub.ActionsBot, state.QuestionLabel)
	w.asked = w.fake.Comment(pullNumber, fakehub.ActionsBot, state.StatusMarker.Stamp(record, "Which pond?"))
	if w.oneIn(3) {
		w.chat()
	} else {
		w.send(w.commandOn(pullNumber, pick(w, people...), answer))
	}
}

// chat is talk that is no typed command. Only a mention or an answer may start anything.
func (w *world) chat() {
	text := pick(w, answer, answer, answer, mention, mention, "@autoducks why?", "/fxi", "No.\n/stop", "> @autoducks fix it")
	said := w.commandOn(pick(w, pullNumber, pullNumber, issueNumber), pick(w, people...), text)
	w.send(said)
}

// dispatchAgent names an agent in Run workflow. The event has no association, so only present access counts.
func (w *world) dispatchAgent() {
	person := pick(w, people...)
	w.log("%s dispatches an agent", person)
	payload := w.fake.DispatchEvent(person, map[string]string{"agent": dispatched, "issue_number": "2"})
	w.send(event{name: "workflow_dispatch", payload: payload, id: -1, by: person, text: dispatched})
}

func (w *world) strangersReview() { w.requests["eve"] = w.review("eve", "CHANGES_REQUESTED") }

func (w *world) withdrawReview() {
	person := pick(w, "sam", "mia")
	if id := w.requests[person]; id != 0 && w.oneIn(2) && !w.threads[id] {
		w.log("the review by %s is dismissed", person)
		w.fake.DismissReview(pullNumber, id)
	} else {
		w.review(person, "APPROVED")
	}
	delete(w.requests, person)
}

func (w *world) moveBase() {
	w.log("the base conflicts")
	w.conflict = true
	w.fake.SetMergeability(pullNumber, fakehub.Dirty)
	w.send(event{name: "push", payload: w.fake.PushEvent("main", "mia")})
}

func (w *world) push() {
	w.log("the head moves")
	w.head, w.red, w.running, w.conflict = w.fake.PushSynthetic(pullNumber, fakehub.Modified("a.go")...), false, 0, false
	w.fake.SetMergeability(pullNumber, fakehub.Clean)
	clear(w.requests)
}

func (w *world) command(person, text string) event {
	return w.commandOn(pick(w, issueNumber, pullNumber), person, text)
}

func (w *world) commandOn(on int, person, text string) event {
	w.log("%s types %s on #%d", person, text, on)
	id := w.fake.Comment(on, person, text)
	typed := event{name: "issue_comment", payload: w.fake.CommentEvent(id), id: id, by: person, text: text, wasTrusted: w.trusted[person]}
	typed.afterQuestion = on == pullNumber && w.asked != 0
	w.commands = append(w.commands, typed)
	return typed
}

func (w *world) typeCommand() {
	w.send(w.command(pick(w, people...), pick(w, "/fix", "/fix", "/ask Why?")))
}

func (w *world) stop() { w.deliver(w.command(pick(w, people...), "/stop")) }

func (w *world) replayCommand() {
	if len(w.commands) > 0 {
		w.send(pick(w, w.commands...))
	}
}

func (w *world) veto() {
	switch pull := w.fake.Pull(pullNumber); {
	case slices.Contains(pull.Labels, readyLabel):
		w.log("mia takes the label off")
		w.fake.Unlabel(pullNumber, "mia", readyLabel)
	case !pull.Draft:
		w.log("mia makes it a draft")
		w.fake.SetDraft(pullNumber, "mia", true)
	}
	w.vetoed = true
}

func (w *world) leave() {
	person := pick(w, "sam", "mia")
	w.log("%s leaves", person)
	w.trusted[person] = false
	w.fake.AddPerson(fakehub.Person{Login: person})
}

func (w *world) end() {
	if !w.closed {
		w.log("it is closed")
		w.closed = true
		w.fake.SetState(pick(w, issueNumber, pullNumber), "olive", "closed")
	}
}

func (w *world) editIssue() {
	if w.fake.Issue(issueNumber).Author == "eve" {
		w.log("eve edits the issue that was vouched for")
		w.textIsEdited = true
		w.fake.EditBody(issueNumber, "eve", "Something else.")
	}
}

func (w *world) tick() { w.send(event{name: "schedule", payload: fakehub.ScheduleEvent()}) }
