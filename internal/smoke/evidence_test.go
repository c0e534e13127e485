package smoke

import (
	"testing"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/workflow"
)

func TestWhichFailedJobsShowThatNoModelStepRan(t *testing.T) {
	const gate, agent = "{with: {mode: authorize}}", "{with: {mode: run-agent}}"
	for steps, want := range map[string]bool{
		gate:                true,
		gate + ", " + agent: true,
		agent:               false,
		agent + ", " + gate: false,
		"{uses: org/autoducks-action/authorize@v1}":                    true,
		"{uses: acme/login/authorize@v1}":                              false,
		gate + ", {if: always(), with: {mode: run-agent}}":             false,
		"{continue-on-error: true, with: {mode: authorize}}, " + agent: false,
	} {
		r := run{CommentRun: github.CommentRun{Finished: true}, jobs: []github.Job{{Name: "only", State: "failure"}}}
		r.workflow = workflow.Parse("ducks.yml", []byte("jobs: {only: {steps: ["+steps+"]}}"))
		if got := noModelStepRan([]run{r}); got.holds != want {
			t.Errorf("%s: %+v", steps, got)
		}
		if r.Finished = false; noModelStepRan([]run{r}).holds || noModelStepRan(nil).holds {
			t.Errorf("%s: no finished run passes for proof", steps)
		}
	}
}

func TestOnlyTheActionsDenialOfThePuppetCounts(t *testing.T) {
	bot, sam := github.User{Login: github.WorkflowLogin, Bot: true, Association: "NONE"}, github.User{Login: "Sam", Association: "NONE"}
	for name, c := range map[string]struct {
		author       github.User
		actor, topic string
		want         bool
	}{
		"the real one":       {bot, "sam", "", true},
		"a stranger's copy":  {sam, "sam", "", false},
		"of someone else":    {bot, "kim", "", false},
		"for another reason": {bot, "sam", "bad-config", false},
	} {
		body := state.DenialMarker.Stamp(state.Denial{Actor: c.actor, Topic: c.topic}, "No.")
		if got := (evidence{comments: []github.Comment{{Author: c.author, Body: body}}}).denies(sam); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	if (evidence{reactions: []github.UserReaction{{By: sam, With: github.Denied}}}).reacted(github.Denied, bot.Login) {
		t.Error("a bystander's 👎 counts")
	}
}
