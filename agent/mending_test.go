package agent_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestFixMendsATitleOnlyWhenThatIsMeant(t *testing.T) {
	testkit.Slow(t)
	const ours, theirs, mended, edit = "Add a greeting", "Mine", "feat: greet", "echo honk >> greeting.txt"
	titleFails := func(w *world) {
		w.AddWorkflowRun(w.Pull(2).HeadSHA, fakehub.WorkflowRun{
			Conclusion: "failure", Jobs: []fakehub.CheckRun{{Name: "title", Conclusion: "failure", Log: "no type"}},
		})
	}
	rename := func(w *world) { w.Rename(2, maintainer, theirs) }
	renameLater := func(w *world) { w.meanwhile(func() { rename(w) }) }
	unlabel := func(w *world) { w.Unlabel(2, maintainer, readyLabel) }
	for name, c := range map[string]struct {
		arrange                 func(*world)
		steering, script, field string
		outcome, title          string
		ready                   bool
	}{
		"asked":               {nil, "Give the title a type.", "true", "title", "no-change", mended, true},
		"a check fails":       {titleFails, "", "true", "title", "no-change", mended, true},
		"said outright":       {nil, "Follow our conventions.", "true", "pull_title", "no-change", mended, true},
		"with code":           {titleFails, "Honk too.", edit, "pull_title", "done", mended, true},
		"a commit's subject":  {titleFails, "Honk too.", edit, "title", "done", ours, true},
		"nothing to do":       {nil, "Make the page title bold.", "true", "title", "no-change", ours, false},
		"a person's":          {func(w *world) { rename(w); titleFails(w) }, "", "true", "pull_title", "no-change", theirs, false},
		"a person's, asked":   {rename, "Give the title a type.", "true", "pull_title", "no-change", mended, true},
		"renamed meanwhile":   {renameLater, "Fix the title.", "true", "title", "no-change", theirs, false},
		"not ready, and left": {unlabel, "Fix the title.", "true", "title", "no-change", mended, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).executed()
			w.script["reviewer"] = func(*launch) any {
				return object{"summary": "Fine.", "title": "The reviewer's", "findings": []object{}}
			}
			w.script["developer"] = func(l *launch) any {
				l.sh(c.script)
				testkit.Says(t, l.Prompt, "`pull_title`", "<<<PULL_TITLE")
				answer := finished("Honk")
				answer[c.field] = mended
				return answer
			}
			if c.arrange != nil {
				c.arrange(w)
			}
			w.expect(w.sayOn(2, maintainer, "/fix "+c.steering), c.outcome)
			testkit.Equal(t, "title, label and report", []any{w.Pull(2).Title, w.isReady(), strings.Contains(w.allSaid(2), "title was mended")},
				[]any{c.title, c.ready, c.title == mended})
			testkit.Equal(t, "reviewed again", len(w.launchesOf("reviewer")) > 1, c.script == edit)
		})
	}
}

func TestAPullRequestMergesAfterItsTitleIsMended(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, `{"merge": {"evidence": false}}`)
	answer := finished("Rename")
	w.script["developer"], answer["pull_title"] = func(*launch) any { return answer }, "feat: greet"
	w.expect(w.ciFails(), "no-change")
	testkit.Equal(t, "title and re-runs", []any{w.Pull(2).Title, w.reruns()}, []any{"feat: greet", 1})
	answer["pull_title"] = "feat: quack"
	w.expect(w.sayOn(2, maintainer, "/fix Say quack in the title."), "no-change")
	w.ciEnds(w.Pull(2).HeadSHA, "success")
	w.sweep()
	testkit.Says(t, fmt.Sprint(w.Merges()), "feat: quack (#2)")
}

func TestTheAccountStandsBesideAChecklist(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t, ".github/pull_request_template.md", "- [ ] Tested\n")
	summary := strings.TrimSpace(strings.Repeat("It greets. ", 12))
	w.script["developer"] = func(l *launch) any {
		l.sh("touch a")
		return object{"outcome": "done", "title": "Greet", "summary": summary, "description": "- [x] Tested"}
	}
	w.expect(w.say("/execute"), "done")
	testkit.Says(t, w.Pull(2).Body, summary+"\n\n- [x] Tested")
	commits, err := w.Log(branch)
	testkit.Must(t, err)
	testkit.Says(t, commits[0].Message, "greets. It\ngreets.")
}

func TestABotsTwoLoginsAreOneAccount(t *testing.T) {
	testkit.Slow(t)
	for security, given := range map[string]bool{
		`"allow": ["reviewer[bot]"]`: true, `"allow": ["Copilot"]`: true,
		`"allow": ["reviewer[bot]"], "deny": ["Copilot"]`: false, `"allow": ["Copilot"], "deny": ["reviewer[bot]"]`: false,
	} {
		t.Run(security, func(t *testing.T) {
			t.Parallel()
			w := configured(t, `{"security": {`+security+`}}`).delivered()
			w.AddPerson(fakehub.Person{Login: "Copilot", AliasOf: "reviewer[bot]"})
			w.Review(2, fakehub.Review{Author: "reviewer[bot]", State: "COMMENTED", Body: "THE-REVIEW"})
			w.Remark(2, "Copilot", fakehub.LineComment{Path: "greeting.txt", Line: 1, Body: "THE-REMARK"})
			w.expect(w.sayOn(2, maintainer, "/fix"), "done")
			told := w.launchesOf("developer")[1].Prompt
			testkit.Equal(t, "given", []bool{strings.Contains(told, "THE-REVIEW"), strings.Contains(told, "THE-REMARK")}, []bool{given, given})
		})
	}
}

func TestAUnionNeedsNoWorker(t *testing.T) {
	testkit.Slow(t)
	w := conflicting(newWorld(t).delivered())
	w.commit("main", fakehub.Put(".gitattributes", "greeting.txt merge=union\n"))
	w.expect(w.say("/resolve"), "done")
	testkit.Equal(t, "file, launches and label", []any{w.file(branch, "greeting.txt"), len(w.launches), w.isReady()},
		[]any{"quack\nmoo\n", 0, true})
}
