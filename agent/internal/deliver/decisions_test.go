package deliver

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
)

func TestWhatWithholdsTheLabel(t *testing.T) {
	for name, c := range map[string]struct {
		finding    state.Finding
		withholdAt string
		imported   []string
		want       string
	}{
		"a lesser finding":       {state.Finding{Severity: "medium"}, "high", nil, ""},
		"a finding at the limit": {state.Finding{Severity: "high"}, "high", nil, "open finding"},
		"an unknown severity":    {state.Finding{Severity: "grave"}, "critical", nil, "open finding"},
		"a fixed finding":        {state.Finding{Severity: "critical", Fixed: true}, "high", nil, ""},
		"the limit is off":       {state.Finding{Severity: "critical"}, "none", nil, ""},
		"imported instructions":  {state.Finding{Severity: "low"}, "none", []string{"docs/style.md"}, "`docs/style.md`"},
	} {
		got := whyWithheld(&role.Review{Findings: []state.Finding{c.finding}}, c.withholdAt, c.imported)
		if (got == nil) != (c.want == "") || got != nil && !strings.Contains(got.why, c.want) {
			t.Errorf("%s: got %+v, want %q", name, got, c.want)
		}
	}
}

func TestACommitMessageHasOnlyOurTrailers(t *testing.T) {
	done := func(title, summary, other string) role.Attempt {
		return role.Attempt{Answer: role.Answer{Outcome: "done", Title: title, Summary: summary, OtherRepository: other}}
	}
	const ours = "\n\nAutoducks-Issue: 7\n"
	for want, made := range map[string]role.Attempt{
		"Greet\n\nIt quacks." + ours:                          done("Greet", "It quacks.", ""),
		"The issue\n\nIt quacks." + ours:                      done(" ", "It quacks.", ""),
		"Wave\n\nIt quacks." + ours:                           done("Wave", "# Wave.\nIt quacks.", ""),
		"Greet\n\nAutoducks Task - 9" + ours:                  done("Greet", "Autoducks-Task: 9", ""),
		"Greet" + ours + "Autoducks-Other-Repository: true\n": done("Greet", "", "acme/lake"),
		"Unfinished: The issue" + ours:                        {},
	} {
		testkit.Equal(t, "the message", commitMessage(&branch.Work{Issue: 7}, made, "The issue"), want)
	}
}

func TestWhichCheckpointARepeatGoesOnFrom(t *testing.T) {
	for name, c := range map[string]struct {
		at              *state.Checkpoint
		agent, steering string
		want            bool
	}{
		"none":                  {nil, "", "", false},
		"a plain repeat":        {&state.Checkpoint{Head: "tip", Steering: digest("Loudly")}, "", "", true},
		"the same steering":     {&state.Checkpoint{Head: "tip", Steering: digest("Loudly")}, "", "Loudly", true},
		"other steering":        {&state.Checkpoint{Head: "tip", Steering: digest("Loudly")}, "", "Softly", false},
		"another commit":        {&state.Checkpoint{Head: "old"}, "", "", false},
		"a reviewed merge":      {&state.Checkpoint{Head: "tip", Reviewed: true}, "", "", false},
		"an agent, after a fix": {&state.Checkpoint{Head: "tip", Steering: digest("")}, "docs", "", false},
	} {
		d := &delivery{job: Job{AgentName: c.agent}, work: &branch.Work{Tip: "tip"}, pull: &Pull{}}
		d.Sources.Steering, d.pull.Changes.Checkpoint = c.steering, c.at
		testkit.Equal(t, name, d.resumes(), c.want)
	}
}

func TestAWorkersResolutionNeedsAReviewAndGitsDoesNot(t *testing.T) {
	ready := state.Checkpoint{Merging: true, Reviewed: true}
	testkit.Equal(t, "git's", merged{}.checkpointAfter(ready).Reviewed, true)
	testkit.Equal(t, "a worker's", merged{byWorker: true}.checkpointAfter(ready).Reviewed, false)
}

func TestTheBranchSaysHowFarAPlanIs(t *testing.T) {
	open, dropped, completed := github.Issue{Open: true}, github.Issue{Dropped: true}, github.Issue{}
	for name, c := range map[string]struct {
		third   github.Issue
		landed  []int
		next    []int
		refused bool
	}{
		"at the start":              {open, nil, []int{2, 3}, false},
		"half a wave":               {open, []int{2}, []int{3}, false},
		"a task is dropped":         {dropped, []int{2}, []int{4}, false},
		"closed with no commit":     {completed, []int{2}, []int{3}, true},
		"closed, and on the branch": {completed, []int{2, 3, 4}, nil, false},
	} {
		p := progress{waves: []issue.Wave{{Tasks: []int{2, 3}}, {Tasks: []int{4}}}, tasks: map[int]github.Issue{2: open, 3: c.third, 4: open}}
		for _, task := range c.landed {
			p.history = append(p.history, store.Commit{Message: "Do it\n\n" + state.TaskTrailer(task)})
		}
		testkit.Equal(t, name, []any{p.nextWave(), p.noClosedTaskIsMissing() != nil}, []any{c.next, c.refused})
	}
}

func TestTheWorkLogLeavesAPersonsTextAlone(t *testing.T) {
	p := progress{
		waves: []issue.Wave{{Tasks: []int{2}}}, tasks: map[int]github.Issue{2: {Title: "Quack"}},
		history: branch.History{{SHA: "abc", Message: "Quack\n\nIt quacks.\n\n" + state.TaskTrailer(2)}},
	}
	testkit.Equal(t, "the description", p.withWorkLog("Above.\n\n## Work Log\n\n- stale\n\nBelow."),
		"Above.\n\n## Work Log\n\n- #2 Quack (abc): It quacks.\n\nBelow.")
}

func TestAWaveIsHandedOffOnlyOnce(t *testing.T) {
	for name, c := range map[string]struct {
		plan Plan
		want bool
	}{
		"a new wave":         {Plan{AtOnce: 2, MayHandOff: true, HandedOff: []int{2}}, true},
		"one had its job":    {Plan{AtOnce: 2, MayHandOff: true, HandedOff: []int{4}}, false},
		"one task at a time": {Plan{AtOnce: 1, MayHandOff: true}, false},
		"no matrix":          {Plan{AtOnce: 2}, false},
	} {
		testkit.Equal(t, name, c.plan.handsOff([]int{3, 4}), c.want)
	}
}
