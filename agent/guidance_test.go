package agent_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestNestedAndImportedGuidance(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t, "AGENTS.md", "ROOT @docs/style.md `@code.md` @../../etc/passwd @/code.md @olive", ".claude/CLAUDE.md", "DOT @../dot.md",
		"docs/style.md", "STYLE @tone.md", "docs/tone.md", "TONE @../AGENTS.md", "dot.md", "SPOT", "code.md", "UNNAMED",
		"web/AGENTS.md", "WEB @own.md", "web/CLAUDE.md", "@AGENTS.md", "web/own.md", "OWN", "vendor/a/AGENTS.md", "VENDORED")
	w.script["developer"] = edits(`mkdir api; echo FORGED | tee api/AGENTS.md web/own.md docs/style.md`)
	w.expect(w.say("/execute"), "needs-person") // The change touches imported files.
	for _, l := range w.launches {
		testkit.Says(t, l.Instructions, "docs/style.md, which AGENTS.md imports\n\nSTYLE", "TONE", "SPOT", "OWN",
			"web/AGENTS.md\n\nThis is for the files in web/ only")
		testkit.NeverSays(t, l.Instructions, "UNNAMED", "VENDORED", "FORGED", "root:")
		testkit.Equal(t, "copies", strings.Count(l.Instructions, "ROOT @")+strings.Count(l.Instructions, "WEB @"), 2)
	}
}

func TestNestedGuidanceIsNotThatOfTheBaseBranch(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t, config.Path, `{"defaults": {"base_branch": "next"}}`, "web/AGENTS.md", "DEFAULT RULE")
	_, err := w.Commit("next", "Change the rule", fakehub.Put("web/AGENTS.md", "OTHER RULE"))
	testkit.Must(t, err)
	w.expect(w.say("/execute"), "done")
	testkit.Says(t, w.launches[0].Instructions, "DEFAULT RULE")
	testkit.NeverSays(t, w.launches[0].Instructions, "OTHER RULE")
}

func TestTooMuchNestedGuidanceIsAWarning(t *testing.T) {
	testkit.Slow(t)
	files := []string{"CLAUDE.md", "@1.md", "a/AGENTS.md", strings.Repeat("LONG ", 30_000), "b/AGENTS.md", "SHORT"}
	for i := 1; i <= 6; i++ {
		files = append(files, fmt.Sprint(i, ".md"), fmt.Sprintf("HOP%d @%d.md", i, i+1))
	}
	w := newWorld(t, files...)
	w.expect(w.say("/execute"), "done")
	testkit.Says(t, w.launches[0].Instructions, "HOP5", "SHORT")
	testkit.NeverSays(t, w.launches[0].Instructions, "HOP6", "LONG")
	testkit.Says(t, strings.Join(w.ourComments(w.issue), ""), "did not get 2 files of instructions")
}

func TestAMissingPictureIsReportedUnlessAStrangerPostedIt(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.EditBody(w.issue, maintainer, "![a]("+w.URL+"/shot.png)")
	w.Comment(w.issue, stranger, "![a]("+w.URL+"/other.png)")
	w.expect(w.say("/execute"), "done")
	testkit.Says(t, fenced(w.launches[0].Prompt, "PICTURES"), "Not available", "shot.png")
	testkit.Says(t, strings.Join(w.ourComments(w.issue), ""), "did not get 1 picture,")
}
