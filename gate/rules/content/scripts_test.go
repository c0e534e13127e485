package content

import (
	"strings"
	"testing"
)

func TestOnlyWhatMayBeAScriptIsLookedUp(t *testing.T) {
	for want, names := range map[bool]string{
		true: "qa/all qa/all.sh Make.ps1 tools/x.py web/scripts/test.js tools/gen/main.go smoke.py docs/check_links.py tests/run.sh " +
			"tests/runtests.py",
		false: "cart.go shop/cart.py src/check.ts index.js test_shop.py tests/test_check.py test/run.test.js README.md tools/data.json",
	} {
		for name := range strings.FieldsSeq(names) {
			change, source := edits{name: {"a\n", "b\n"}}.change(t, true)
			found, err := Judge(t.Context(), change, only(Build))
			if err != nil || (len(found) == 1 && found[0] == Finding{Build, name, 0, "is a script that ci.yml runs"}) != want ||
				(source.calls > 0) != want {
				t.Errorf("%s: got %v, %v after %d calls", name, found, err, source.calls)
			}
		}
	}
}

func TestAScriptThatAWorkflowRuns(t *testing.T) {
	const runs = "is a script"
	expect(t, "added", Build, runs, edits{"qa/all.sh": {"", "a\n"}})
	expect(t, "removed", Build, runs, edits{"qa/all.sh": {"a\n", ""}})
	expect(t, "moved away", Build, runs, edits{"qa/all.sh => other/all.sh": {"a\n", "a\n"}})
	expect(t, "not named", Build, fine, edits{"other/all.sh": {"a\n", "b\n"}})
	expect(t, "a manifest", Build, fine, edits{"setup.py": {"setup(version='1')\n", "setup(version='2')\n"}})
}
