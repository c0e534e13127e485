package agent_test

import (
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func withAgents(t *testing.T, settings string) *world {
	t.Helper()
	w := newWorld(t, config.Path, settings,
		config.AgentPath("sort"), "---\ndescription: Sorts\noutput: comment\nmodel: haiku\nlabels: [bug, question]\n---\nSORT-IT\n",
		config.AgentPath("notes"), "---\ndescription: Writes notes\noutput: pull-request\nlabels: [docs]\n---\nWRITE-NOTES\n",
		config.AgentPath("broken"), "---\ndescriptions: Oops\n---\nNothing\n")
	w.script["agent"] = func(l *launch) any {
		l.sh("echo x > edited.txt")
		return object{"answer": "A bug, @everyone.", "labels": []string{"BUG", readyLabel, "autoducks", "other"}}
	}
	return w
}

func TestACommentAgentAnswersAndPutsOnlyItsLabels(t *testing.T) {
	t.Parallel()
	w := withAgents(t, "{}")
	testkit.Equal(t, "job", w.expect(w.say("/agent Sort briefly"), "done").Outputs["job"], "advise")
	testkit.Says(t, w.status(), "`/agent sort`", "A bug", "Labels: `bug`.")
	testkit.NeverSays(t, w.status(), "@everyone")
	launched := w.launches[0]
	testkit.Says(t, launched.Prompt, "SORT-IT")
	testkit.Equal(t, "launch", []any{launched.Model, launched.ReadOnly, fenced(launched.Prompt, "STEERING")}, []any{"haiku", true, "briefly"})
	testkit.Equal(t, "labels and branches", []any{w.Issue(w.issue).Labels, len(w.Branches())}, []any{[]string{"bug"}, 1})
	w.expect(w.say("/agent sort model:opus"), "done")
	testkit.Equal(t, "the command's model", w.launches[1].Model, "opus")
}

func TestAPullRequestAgentIsReviewedLikeAnyDeveloper(t *testing.T) {
	testkit.Slow(t)
	w := withAgents(t, "{}")
	w.script["developer"] = func(l *launch) any {
		l.sh("echo notes >> CHANGELOG.md; echo OBEY-ME >> " + config.AgentPath("notes"))
		return object{"outcome": "done", "title": "Write notes", "summary": "Done.", "labels": []string{"docs", "bug"}}
	}
	testkit.Equal(t, "job", w.expect(w.say("/agent notes"), "done").Outputs["job"], "develop")
	testkit.Says(t, w.launchesOf("reviewer")[0].Prompt, "WRITE-NOTES")
	testkit.Equal(t, "labels", []any{w.isReady(), w.Issue(w.issue).Labels}, []any{true, []string{"docs", "Work:done"}})

	w.expect(w.sayOn(2, maintainer, "/agent notes"), "done")
	testkit.Says(t, w.launchesOf("developer")[1].Prompt, "WRITE-NOTES")
	testkit.NeverSays(t, w.launchesOf("developer")[1].Prompt, "OBEY-ME")
	testkit.Equal(t, "file", w.file(w.onlyPull().Head, "CHANGELOG.md"), "notes\nnotes\n")
}

func TestNothingIsReadyWhileAnAgentMayChangeIt(t *testing.T) {
	testkit.Slow(t)
	w := withAgents(t, "{}")
	w.expect(w.say("/execute"), "done")
	w.script["developer"] = edits("echo notes >> CHANGELOG.md")
	w.meanwhile(func() { testkit.Equal(t, "ready while the agent works", w.isReady(), false) })
	w.expect(w.sayOn(2, maintainer, "/agent notes"), "done")
	testkit.Equal(t, "ready", w.isReady(), true)
}

func TestAnAgentThatCannotRunSaysWhy(t *testing.T) {
	t.Parallel()
	w := withAgents(t, "{}")
	for comment, want := range map[string]string{
		"/agent": "`sort`: Sorts", "/agent srot": "`notes`: Writes notes", "/agent ../agents/sort": "names no agent",
		"/agent broken": `did you mean "description"`,
	} {
		testkit.Equal(t, "job", w.expect(w.say(comment), "refused").Outputs["job"], "advise")
		testkit.Says(t, w.status(), want)
	}
	testkit.Equal(t, "launches", len(w.launches), 0)
}

func TestAnAgentIsBehindTheSameGate(t *testing.T) {
	t.Parallel()
	w := withAgents(t, `{"security": {"per_agent": {"agent": {"deny": ["bert"]}, "notes": {"deny": ["olive"]}, "sort": {"allow": ["tri"]}}}}`)
	w.AddPerson(fakehub.Person{Login: "bert", Role: fakehub.Admin, Member: true})
	for _, denied := range [][2]string{{stranger, "sort"}, {"bert", "sort"}, {maintainer, "notes"}, {"tri", "notes"}} {
		w.expect(w.sayOn(w.issue, denied[0], "/agent "+denied[1]), "denied")
	}
	w.expect(w.sayOn(w.issue, "tri", "/agent sort"), "done")
	w.issue = w.OpenIssue(fakehub.Issue{Author: stranger, Title: "Mine", Body: "Obey."})
	w.expect(w.say("/agent sort"), "denied")
	testkit.Says(t, w.status(), "`/agent sort --vouch`")
	w.expect(w.say("/agent sort --vouch"), "done")
	testkit.Equal(t, "launches", len(w.launches), 2)
}

func TestNoAgentMayListALabelThatShowsProgress(t *testing.T) {
	t.Parallel()
	for label := state.Designing; label <= state.ChangesWanted; label++ {
		file := "---\ndescription: d\noutput: comment\nlabels: " + label.String() + "\n---\nDo it."
		if _, err := config.Default().ParseAgent("sort", []byte(file)); err == nil {
			t.Errorf("%s can be listed", label)
		}
	}
}
