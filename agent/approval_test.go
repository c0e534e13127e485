package agent_test

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestPeopleLearnAtOnceWhatNeedsApproval(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t, config.Path, `{"merge": {"content_rules": {"data": false}, "evidence": false}}`, sweepPath, sweepWorkflow)
	w.script["developer"] = edits("echo 'test:' > Makefile; echo quack > login.go")
	var atReview string
	w.script["reviewer"] = func(l *launch) any {
		atReview = w.onlyPull().Body
		return finds()(l)
	}
	w.expect(w.say("/execute"), "done")
	pull, instructions := w.onlyPull(), w.launchesOf("developer")[0].Instructions
	testkit.Says(t, instructions, "`dependencies`", "say so in your summary")
	testkit.NeverSays(t, instructions, "`data`")
	testkit.Says(t, atReview, "**Approval:**", "rule `build`", "`Makefile", "`login.go`")
	testkit.Equal(t, "paragraphs on approval", strings.Count(pull.Body, "**Approval:**"), 1)
	testkit.Says(t, w.status(), "@"+maintainer, "needs a person's approval", "/issues/2#issuecomment-")
	testkit.Says(t, w.overview(2), "Waiting for `olive`", "`/approve "+pull.HeadSHA+" untested`")

	w.script["developer"] = edits("git mv login.go quack.go")
	w.expect(w.sayOn(pull.Number, maintainer, "/fix Rename it."), "done")
	_, paragraph, _ := strings.Cut(w.onlyPull().Body, "**Approval:**")
	testkit.Says(t, paragraph, w.onlyPull().HeadSHA[:12], "`Makefile")
	testkit.NeverSays(t, paragraph, "login.go")

	testkit.Says(t, w.onlyPull().Body, `"only_ours":true`)

	_, err := w.PushToPull(pull.Number, "Help", fakehub.Put("help.txt", "By a person.\n"))
	testkit.Must(t, err)
	w.script["developer"] = edits("rm Makefile")
	w.expect(w.sayOn(pull.Number, maintainer, "/fix Do without make."), "done")
	testkit.NeverSays(t, w.onlyPull().Body, "approval", "Approval", "Makefile", "only_ours")
}
