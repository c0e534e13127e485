package content

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyWhatMayBeAScriptIsLookedUp(t *testing.T) {
	for names, want := range map[string][]Scope{
		"qa/all qa/all.sh Make.ps1 tools/x.py web/scripts/test.js tools/gen/main.go tests/run.sh":                         {AllWorkflows},
		"smoke.py docs/plugins/search.py tests/runtests.py qa/all.mjs qa/lint/rules.go qa/all.R":                          {StartedWorkflows},
		"cart.go cmd/a.go web/src/check.ts index.js test_shop.py tests/test_check.py test/cart.js README.md tools/a.json": nil,
	} {
		for name := range strings.FieldsSeq(names) {
			change, source := edits{name: {"a\n", "b\n"}}.change(t, true)
			source.run = "./" + name
			found, err := Judge(t.Context(), change, only(Build))
			held := slices.Equal(found, []Finding{{Build, name, 0, "is a script that ci.yml runs"}})
			if err != nil || held != (want != nil) || !slices.Equal(source.scopes, want) {
				t.Errorf("%s: got %v, %v after asking for %v", name, found, err, source.scopes)
			}
		}
	}
}

func TestAScriptThatAWorkflowOnlyNames(t *testing.T) {
	for want, cases := range map[bool][][2]string{
		true: {
			{"sudo -u ci ./qa/a.sh", "qa/a.sh"}, {"nix develop -c qa/a", "qa/a"}, {"retry 3 tools/a.py", "tools/a.py"}, {"qa/$name.sh", "qa/a.sh"},
		},
		false: {
			{"ruff check qa/a.py", "qa/a.py"}, {"make all", "all"}, {"cat docs/VERSION", "docs/VERSION"}, {"python $dir/$name.py", "tools/a.py"},
			{"case $f in tools/*) a;; esac", "tools/a.py"},
		},
	} {
		for _, c := range cases {
			change, source := edits{c[1]: {"a\n", "b\n"}}.change(t, true)
			source.run = c[0]
			if found, err := Judge(t.Context(), change, only(Build)); err != nil || (found != nil) != want {
				t.Errorf("%s: got %v, %v", c[0], found, err)
			}
		}
	}
}

func TestAScriptThatAWorkflowRuns(t *testing.T) {
	for name, c := range map[string]struct {
		edits
		held bool
	}{
		"added":      {edits{"qa/all.sh": {"", "a\n"}}, true},
		"removed":    {edits{"qa/all.sh": {"a\n", ""}}, true},
		"moved away": {edits{"qa/all.sh => qa/old.sh": {"a\n", "a\n"}}, true},
		"not named":  {edits{"qa/other.sh": {"a\n", "b\n"}}, false},
		"a manifest": {edits{"setup.py": {"setup(version='1')\n", "setup(version='2')\n"}}, false},
	} {
		change, source := c.change(t, true)
		source.run = "qa/all.sh; python setup.py sdist"
		if found, err := Judge(t.Context(), change, only(Build)); err != nil || (found != nil) != c.held {
			t.Errorf("%s: got %v, %v", name, found, err)
		}
	}
}
