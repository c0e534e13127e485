package agent_test

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/fakehub"
)

func TestPeopleLearnAtOnceWhatNeedsApproval(t *testing.T) {
	t.Parallel()
	w := configured(t, `{"merge": {"content_rules": {"data": false}}}`)
	w.script["developer"] = edits("echo 'test:' > Makefile; echo quack > login.go")
	var atReview string
	w.script["reviewer"] = func(l *launch) any {
		atReview = w.onlyPull().Body
		return finds()(l)
	}
	w.expect(w.say("/execute"), "done")
	pull, instructions := w.onlyPull(), w.launchesOf("developer")[0].Instructions
	says(t, instructions, "`dependencies`", "say so in your summary")
	neverSays(t, instructions, "`data`")
	says(t, atReview, "**Approval:**", "rule `build`", "`Makefile", "`login.go`")
	equal(t, "paragraphs on approval", strings.Count(pull.Body, "**Approval:**"), 1)
	says(t, w.status(), "@"+maintainer, "needs a person's approval", "`/approve "+pull.HeadSHA+" untested`")
	neverSays(t, w.status(), "leave it to the merge gates")

	w.script["developer"] = edits("git mv login.go quack.go")
	w.expect(w.sayOn(pull.Number, maintainer, "/fix Rename it."), "done")
	_, paragraph, _ := strings.Cut(w.onlyPull().Body, "**Approval:**")
	says(t, paragraph, w.onlyPull().HeadSHA[:12], "`Makefile")
	neverSays(t, paragraph, "login.go")

	says(t, w.onlyPull().Body, `"only_ours":true`)

	_, err := w.PushToPull(pull.Number, "Help", fakehub.Put("help.txt", "By a person.\n"))
	must(t, err)
	w.script["developer"] = edits("rm Makefile")
	w.expect(w.sayOn(pull.Number, maintainer, "/fix Do without make."), "done")
	neverSays(t, w.onlyPull().Body, "approval", "Approval", "Makefile", "only_ours")
}
