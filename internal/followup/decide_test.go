package followup

import (
	"fmt"
	"testing"
	"time"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
)

func TestARoundIsAnsweredByTheRecordOfAMentionAndNotByItsWords(t *testing.T) {
	round := state.Found[state.Round]{Comment: github.Comment{ID: 1}, State: state.Round{For: "mia"}}
	for to, unanswered := range map[string]bool{"Mia": false, "max": true, "": false} { // The first releases stored no name.
		f := Facts{Self: "duck", Now: time.Unix(1, 0)}
		f.Comments = []github.Comment{{ID: 2, Author: github.User{Login: "duck"},
			Body: state.MentionMarker.Stamp(state.Mention{To: to}, "@mia Hi.")}}
		if got := f.wentUnanswered(round); got != unanswered {
			t.Errorf("after a mention of %q, unanswered = %t", to, got)
		}
	}
}

func TestWhatIsDue(t *testing.T) {
	mia, duck, conflicts := state.Command{By: "mia", At: 100}, github.User{Login: "duck"}, new(false)
	redCI := func(f *Facts) { f.Head.Failed = []string{"test"} }
	request := func(commit string) func(*Facts) {
		return func(f *Facts) {
			f.Requests = []github.Review{{ID: 5, Commit: commit, Author: github.User{Login: "max"}}}
		}
	}
	ours := func(body string) func(*Facts) {
		return func(f *Facts) {
			f.Comments = append(f.Comments, github.Comment{Author: duck, Body: body, CreatedAt: f.Now, UpdatedAt: f.Now})
		}
	}
	round := func(cause string, number int) func(*Facts) {
		return ours(state.RoundMarker.Stamp(state.Round{Cause: cause, Number: number, Since: mia}, ""))
	}
	type steps = []func(*Facts)
	for name, p := range map[string]struct {
		steps        steps
		round, topic string
	}{
		"all is well":          {nil, "", ""},
		"CI failed":            {steps{redCI}, "fix for mia", ""},
		"CI is still running":  {steps{redCI, func(f *Facts) { f.Head.Running = true }}, "", ""},
		"the base fails too":   {steps{redCI, func(f *Facts) { f.Base.Failed = []string{"lint", "test"} }}, "", "base"},
		"it ran no step":       {steps{func(f *Facts) { f.Head.Unstarted = []string{"test"} }}, "", "unstarted"},
		"a stranger's copy":    {steps{redCI, func(f *Facts) { f.Rival = 9 }}, "", "rival"},
		"a conflict":           {steps{redCI, func(f *Facts) { f.Pull.Mergeable = conflicts }}, "resolve for mia", ""},
		"a review comes first": {steps{redCI, request("head")}, "fix for max", ""},
		"an outdated review":   {steps{request("old")}, "", "overtaken"},
		"the issue is closed":  {steps{redCI, func(f *Facts) { f.Issue.Open = false }}, "", ""},
		"a person stopped it":  {steps{redCI, ours(state.StopMarker.Stamp(state.Command{By: "max", At: 200}, ""))}, "", ""},
		"a command is running": {steps{redCI, ours(state.StatusMarker.Stamp(state.Status{Verb: command.Review}, ""))}, "", ""},
		"the commander left":   {steps{redCI, func(f *Facts) { f.MayRun = nil }}, "", "commander"},
		"the vouch has ended":  {steps{redCI, func(f *Facts) { f.MayRead = nil }}, "", "text"},
		"it has had its round": {steps{redCI, round("ci:head", 1)}, "", ""},
		"an earlier round":     {steps{redCI, round("ci:old", 1)}, "fix for mia", ""},
		"no round is left":     {steps{redCI, round("ci:old", config.Default().FollowUp.MaxRounds)}, "", "bound"},
		"another job's verb":   {steps{redCI, func(f *Facts) { f.Wake.Verb = command.Resolve }}, "", ""},
	} {
		both := map[command.Verb]bool{command.Fix: true, command.Resolve: true}
		f := Facts{
			Self: "duck", Config: config.Default(), Now: time.Unix(1000, 0), Command: mia, MayRun: both, MayRead: both,
			Wake: authorize.Wake{Reviews: true, Conflicts: true, CI: true, Scan: true},
		}
		f.Issue.Open = true
		f.Pull = github.Pull{Open: true, Author: duck, Head: github.Ref{SHA: "head"}, Body: state.PullMarker.Stamp(state.Pull{Command: &mia}, "")}
		for _, step := range p.steps {
			step(&f)
		}
		due, round, topic := Decide(f), "", ""
		if due.Round != nil {
			round = fmt.Sprintf("%s for %s", due.Round.Verb, due.Round.trigger.Actor.Login)
		}
		for _, notice := range due.Notices {
			topic += notice.topic.Topic
		}
		testkit.Equal(t, name, []string{round, topic}, []string{p.round, p.topic})
	}
}
