package state_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

const ready = state.DefaultReadyLabel

// A story is a pull request that /execute has left ready. Each thing that happens takes a minute.
type story struct {
	state.Facts
	rules  state.Rules
	record state.Pull
	self   github.User
	now    time.Time
}

func newStory(self github.User) *story {
	s := &story{self: self, now: time.Unix(6000, 0)}
	s.rules = state.Rules{Self: state.Self(self.Login), ReadyLabel: ready, RunLimit: 45 * time.Minute}
	s.Pull = github.Pull{Author: self, Open: true, Head: github.Ref{SHA: "head"}, Labels: github.Labels{ready}}
	s.record = state.Pull{Issue: 1, ReadyHead: "head", Own: &state.OwnActs{}, Command: s.sayOnIssue("/execute")}
	s.label(self.Login)
	return s
}

func (s *story) tick() (id int64, at time.Time) {
	s.now = s.now.Add(time.Minute)
	return s.now.Unix(), s.now
}

func (s *story) user(login string) github.User {
	return github.User{Login: login, Bot: strings.HasSuffix(login, "]")}
}

func (s *story) post(to *[]github.Comment, login, text string) *state.Command {
	id, at := s.tick()
	*to = append(*to, github.Comment{ID: id, Author: s.user(login), Body: text, CreatedAt: at, UpdatedAt: at})
	return &state.Command{By: login, Kind: state.ByComment, Key: id, At: at.Unix()}
}

func (s *story) say(login, text string) *state.Command { return s.post(&s.Comments, login, text) }

func (s *story) sayOnIssue(text string) *state.Command {
	return s.post(&s.IssueComments, "mia", text)
}

func (s *story) status(verb command.Verb, given *state.Command, outcome string) {
	id := state.Trigger{Kind: given.Kind, Key: given.Key}.ID()
	s.say(s.self.Login, state.StatusMarker.Stamp(state.Status{Verb: verb, TriggerID: id, Outcome: outcome}, ""))
}

func (s *story) event(kind github.EventKind, login, label string) {
	id, at := s.tick()
	s.Events = append(s.Events, github.Event{ID: id, Kind: kind, Actor: s.user(login), Label: label, At: at})
}

func (s *story) label(login string) { s.event(github.Labeled, login, ready) }

func (s *story) remark(login, text string, replyTo int64) int64 {
	id, at := s.tick()
	s.ReviewComments = append(s.ReviewComments,
		github.ReviewComment{ID: id, ReplyTo: replyTo, Author: s.user(login), Body: text, At: at, Path: "a.go"})
	return id
}

func (s *story) review(login string, says github.ReviewState, text string) {
	id, at := s.tick()
	s.Reviews = append(s.Reviews, github.Review{ID: id, Author: s.user(login), State: says, Body: text, At: at})
}

// Counts knows mia, who approves, and tri, who only gives commands. The agent sort only comments.
func (*story) Counts(_ context.Context, person github.User, verb command.Verb) (bool, error) {
	return verb.AgentName() != "sort" && (person.Is("mia") || person.Is("tri") && verb != command.Approve), nil
}

func (s *story) standing(t *testing.T) state.Standing {
	if s.record.Issue != 0 {
		s.Pull.Body = state.PullMarker.Stamp(s.record, "")
	}
	if err := s.Ask(t.Context(), s, s.rules); err != nil {
		t.Fatal(err)
	}
	return state.Of(s.Facts, s.rules, s.now)
}

func describe(standing state.Standing) string {
	var words []string
	for _, o := range standing.Objections {
		word := []string{"/" + string(o.Verb), "draft", "unlabelled", "blocked", "dropped", "changes", "thread"}[o.Act]
		if o.Act == state.GaveCommand && !o.Corrects {
			word += "(plain)"
		}
		if o.Overdue {
			word += "(overdue)"
		}
		words = append(words, word)
	}
	if standing.Stopped {
		words = append(words, "stopped")
	}
	return strings.Join(words, " ")
}

func TestWhatStandsAgainstAMerge(t *testing.T) {
	dispatched := &state.Command{Kind: state.ByDispatch, Key: 77}
	for name, c := range map[string]struct {
		play func(*story)
		want string
	}{
		"nothing":             {func(*story) {}, ""},
		"a stop":              {func(s *story) { s.say("tri", "/stop") }, "/stop stopped"},
		"a close":             {func(s *story) { s.sayOnIssue("/close") }, "/close stopped"},
		"a fix, as typed":     {func(s *story) { s.say("mia", "\ufeff /FIX\r\nIt is wrong.") }, "/fix"},
		"a bad option":        {func(s *story) { s.say("mia", "/fix model:nonsense") }, "/fix"},
		"a steered execute":   {func(s *story) { s.sayOnIssue("/execute Also greet.") }, "/execute"},
		"a chain":             {func(s *story) { s.sayOnIssue("/review #auto:execute") }, "/execute(plain)"},
		"a resolve":           {func(s *story) { s.say("mia", "/resolve") }, "/resolve(plain)"},
		"an agent":            {func(s *story) { s.say("mia", "/agent docs") }, "/agent:docs"},
		"in a review":         {func(s *story) { s.review("tri", "COMMENTED", "/stop") }, "/stop stopped"},
		"in a thread":         {func(s *story) { s.remark("tri", "/fix", 5) }, "/fix"},
		"from Run workflow":   {func(s *story) { s.status(command.Fix, dispatched, "") }, "/fix"},
		"a question":          {func(s *story) { s.say("mia", "/ask Why?"); s.say("mia", "/review"); s.say("mia", "> /stop") }, ""},
		"an edited stop":      {func(s *story) { s.say("mia", "/stop"); s.Comments[0].UpdatedAt = s.now.Add(time.Minute) }, "/stop"},
		"a stranger's":        {func(s *story) { s.say("eve", "/stop") }, ""},
		"a forged stop":       {func(s *story) { s.say("eve", state.StopMarker.Stamp(*s.say("eve", "/stop"), "")) }, ""},
		"a recorded stop":     {func(s *story) { s.say(s.self.Login, state.StopMarker.Stamp(*s.say("left", "/stop"), "")) }, "/stop stopped"},
		"one that is on file": {func(s *story) { s.record.Command = s.say("mia", "/fix") }, ""},
		"a later command":     {func(s *story) { s.say("mia", "/stop"); s.record.Command = s.say("tri", "/fix") }, ""},
		"a later /ask":        {func(s *story) { s.say("mia", "/stop"); s.status(command.Ask, s.say("mia", "/ask"), "done") }, "/stop stopped"},
		"a later comment agent": {func(s *story) {
			s.say("mia", "/stop")
			s.status(command.Agent, s.say("mia", "/agent sort"), state.Done)
		}, "/stop stopped"},
		"a later agent that pushes": {func(s *story) {
			s.say("mia", "/stop")
			s.status(command.Agent, s.say("mia", "/agent docs"), state.Done)
		}, ""},
		"a question, edited into a fix": {func(s *story) {
			s.say("mia", "/stop")
			s.status(command.Ask, s.say("mia", "/fix"), state.Done)
			s.Comments[1].UpdatedAt = s.now.Add(time.Minute)
		}, "/stop /fix stopped"},
		"a stop that is done": {func(s *story) { s.status(command.Stop, s.say("mia", "/stop"), state.Done) }, "/stop(overdue) stopped"},
		"a refused command":   {func(s *story) { s.status(command.Fix, s.say("mia", "/fix"), "refused") }, "/fix(overdue)"},
		"a job that is late":  {func(s *story) { s.say("mia", "/fix"); s.now = s.now.Add(time.Hour) }, "/fix(overdue)"},
		"one behind another": {func(s *story) {
			s.say("mia", "/fix")
			s.status(command.Execute, s.record.Command, "")
			s.now = s.now.Add(time.Hour)
		}, "/fix"},
		"one behind a dead job": {func(s *story) {
			s.status(command.Fix, s.say("mia", "/fix"), "")
			s.now = s.now.Add(2 * time.Hour)
		}, "/fix(overdue)"},
		"an approver's label":      {func(s *story) { s.say("tri", "/stop"); s.label("mia") }, "stopped"},
		"an approver's, then ours": {func(s *story) { s.say("tri", "/fix"); s.label("mia"); s.label(s.self.Login) }, ""},
		"an earlier label":         {func(s *story) { s.label("mia"); s.say("tri", "/fix") }, "/fix"},
		"a triager's label":        {func(s *story) { s.say("mia", "/fix"); s.label("tri") }, "/fix"},
		"our label":                {func(s *story) { s.say("mia", "/fix"); s.label(s.self.Login) }, "/fix"},
		"a person's pull request":  {func(s *story) { s.record = state.Pull{}; s.say("mia", "/fix") }, "/fix"},
		"there, a command is done": {func(s *story) {
			s.record = state.Pull{}
			s.status(command.Resolve, s.say("mia", "/resolve"), state.NoChange)
		}, ""},
		"there, an older dispatch is done": {func(s *story) {
			s.record = state.Pull{}
			done := state.Status{Verb: command.Resolve, Outcome: state.NoChange, GivenAt: s.say("mia", "/fix").At - 1}
			done.Kind, done.Key = dispatched.Kind, dispatched.Key
			s.say(s.self.Login, state.StatusMarker.Stamp(done, ""))
		}, "/fix"},
		"one of the first release": {func(s *story) { s.record.Command, s.record.Own = nil, nil }, ""},
		"a draft":                  {func(s *story) { s.Pull.Draft = true; s.event(github.Drafted, "tri", "") }, "draft"},
		"our draft": {func(s *story) {
			s.Pull.Draft, s.record.Own.Draft = true, 1
			s.event(github.Drafted, s.self.Login, "")
		}, ""},
		"the label taken off":     {func(s *story) { s.event(github.Unlabeled, "tri", ready) }, "unlabelled"},
		"another label taken off": {func(s *story) { s.event(github.Unlabeled, "tri", "bug") }, ""},
		"the label put back":      {func(s *story) { s.event(github.Unlabeled, "tri", ready); s.label("mia") }, ""},
		"a dropped issue":         {func(s *story) { s.IssueDropped = true }, "dropped"},
		"not a person's issue":    {func(s *story) { s.record, s.IssueDropped = state.Pull{}, true }, ""},
		"requested changes": {func(s *story) {
			s.review("mia", github.ChangesRequested, "")
			s.review("tri", github.ChangesRequested, "")
		}, "changes"},
		"an approver's thread":      {func(s *story) { s.remark("mia", "Wrong.", 0) }, "thread"},
		"a resolved thread":         {func(s *story) { s.Resolved = map[int64]bool{s.remark("mia", "Wrong.", 0): true} }, ""},
		"a reply in another thread": {func(s *story) { s.remark("mia", "Yes.", s.remark("tri", "Wrong?", 0)) }, ""},
	} {
		for _, self := range []github.User{us, {Login: "pat"}} {
			s := newStory(self)
			if c.play(s); describe(s.standing(t)) != c.want {
				t.Errorf("%s, as %s: got %q, want %q", name, self.Login, describe(s.standing(t)), c.want)
			}
		}
	}
}

func TestWhoWasNotLookedUpMergesNothing(t *testing.T) {
	s := newStory(us)
	s.Pull.Body = state.PullMarker.Stamp(s.record, "")
	s.say("eve", "/fix")
	s.label("mia")
	if got := state.Of(s.Facts, s.rules, s.now); describe(got) != "/fix" || got.LabelTrusted {
		t.Errorf("got %+v", got)
	}
}

func TestTheOwnerOfAPersonalTokenEndsAWaitWithALabel(t *testing.T) {
	s := newStory(github.User{Login: "mia"})
	s.remark("mia", state.ReviewMarker.Stamp(state.Review{}, "A model's finding."), 0)
	s.say("mia", "/fix")
	s.label("mia")
	for ours, want := range map[int]string{1: " false", 2: "/fix true"} {
		s.record.Own.Label = ours
		if got := s.standing(t); fmt.Sprint(describe(got), " ", got.LabelIsOurs) != want {
			t.Errorf("if label %d was ours: got %+v", ours, got)
		}
	}
}

func TestAThreadIsAsOldAsItsReview(t *testing.T) {
	s := newStory(us)
	s.remark("mia", "Wrong.", 0)
	s.review("mia", "COMMENTED", "")
	s.ReviewComments[0].Review = s.Reviews[0].ID
	if got := s.standing(t).Objections[0].At; !got.Equal(s.now) {
		t.Errorf("it was published at %s, want %s", got, s.now)
	}
}

func TestAForcePushAfterAPersonsLabelEndsIt(t *testing.T) {
	s := newStory(us)
	s.event(github.ForcePushed, "mia", "")
	s.label("mia")
	before := s.standing(t).LabelHead
	s.event(github.ForcePushed, "mia", "")
	if after := s.standing(t).LabelHead; before != "head" || after != "" {
		t.Errorf("the label counts for %q, and after the push for %q", before, after)
	}
}

func TestBlockingLabelsAsPeopleNameThem(t *testing.T) {
	rules := state.Rules{ReadyLabel: ready, HoldLabel: "on-hold"}
	rules.BlockingLabels = []string{"do-not-merge", "dont-merge", "wip", "blocked", "on hold", "🚫"}
	for want, labels := range map[bool][]string{
		true: {
			"DO NOT MERGE", "do-not-merge/hold", "do_not_merge", "DoNotMerge", "dont-merge", "Don’t merge ⛔", "🚧 WIP", "[WIP]",
			":no_entry: do not merge", "status: blocked", "On Hold", "do not merge (yet)", "🚫",
		},
		false: {"bug", "wipe", "unblocked", "not blocked", "threshold", "merge", "🦆", "on-hold", ready},
	} {
		for _, label := range labels {
			if got := len(state.Of(state.Facts{Pull: github.Pull{Labels: github.Labels{label}}}, rules, time.Time{}).Objections) > 0; got != want {
				t.Errorf("%q blocks = %v", label, got)
			}
		}
	}
}

func TestAStrangersCommandsCostInProportion(t *testing.T) {
	const flood = 300
	s := newStory(us)
	for range flood {
		s.say("eve", "/stop\r\nNow.")
	}
	s.standing(t)
	if each := testing.AllocsPerRun(1, func() { state.Of(s.Facts, s.rules, s.now) }) / flood; each > 100 {
		t.Errorf("each comment took %.0f allocations", each)
	}
}

func TestTheLastInlineFixOfAReviewSpeaksForTheEarlierOnes(t *testing.T) {
	s := newStory(us)
	s.remark("tri", "/fix This.", 0)
	s.remark("tri", "/fix And this.", 0)
	s.review("tri", "COMMENTED", "")
	s.ReviewComments[0].Review, s.ReviewComments[1].Review = s.Reviews[0].ID, s.Reviews[0].ID
	for i, want := range []string{"/fix", ""} {
		s.record.Command = &state.Command{By: "tri", Kind: state.ByReviewComment, Key: s.ReviewComments[i].ID, At: s.ReviewComments[i].At.Unix()}
		if got := describe(s.standing(t)); got != want {
			t.Errorf("with remark %d taken up: got %q, want %q", i, got, want)
		}
	}
}

// No label of ours is on record where an earlier release put it, or where a command kept the first one off.
func TestTheOwnerOfAPersonalTokenEndsAWaitWhereNoLabelIsOnRecord(t *testing.T) {
	for name, c := range map[string]struct {
		play func(*story)
		want string
	}{
		"we kept it off": {func(s *story) { s.Events, s.record.WithdrawnHead = nil, "head" }, ""},
		"we took it off": {func(s *story) {
			s.record.WithdrawnHead, s.record.Own.Unlabel = "head", 1
			s.event(github.Unlabeled, "mia", ready)
		}, ""},
		"they took it off": {func(s *story) { s.event(github.Unlabeled, "mia", ready) }, ""},
		"an earlier release put it again": {func(s *story) {
			s.record.Own.Unlabel = 1
			s.event(github.Unlabeled, "mia", ready)
		}, "/fix"},
		"we failed to take that one off": {func(s *story) { s.record.WithdrawnHead, s.record.Own.Unlabel = "head", 1 }, "/fix"},
	} {
		s := newStory(github.User{Login: "mia"})
		s.say("mia", "/fix")
		c.play(s)
		if s.label("mia"); describe(s.standing(t)) != c.want {
			t.Errorf("%s: got %q, want %q", name, describe(s.standing(t)), c.want)
		}
	}
}
