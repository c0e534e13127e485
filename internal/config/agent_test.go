package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/org/autoducks-action/internal/command"
)

const sampleAgent = "---\ndescription: \"Sorts: issues\"\noutput: Pull-Request # a comment\nmodel: Haiku\nlabels:\n  - bug\n  - 2026\n" +
	"---\nOne\n\n---\n\nTwo\n"

func TestAnAgentHoweverItIsSaved(t *testing.T) {
	want := Agent{"Sorts: issues", true, "haiku", []string{"bug", "2026"}, "One\n\n---\n\nTwo"}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sampleAgent)
	for _, text := range []string{
		sampleAgent, wide, "\uFEFF" + strings.ReplaceAll(sampleAgent, "\n", "\r\n"), "\n--- " + sampleAgent[3:],
		strings.Replace(sampleAgent, "\n  - bug\n  - 2026", " bug, 2026", 1),
	} {
		got, err := Default().ParseAgent("sort", []byte(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestABrokenAgentNamesTheCause(t *testing.T) {
	with := func(line string) string { return "---\ndescription: d\noutput: comment\n" + line + "\n---\nDo it.\n" }
	cases := map[string]string{
		"Do it.": "does not start with front matter", "---\noutput: comment\n": "does not end",
		"---\ndescription: d\n---\nDo it.": "no output", "---\noutput: comment\n---\nDo it.": "no description",
		"---\ndescription: d\noutput: comment\n---\n": "no instructions", "---\noutput: pr\n---\n": "use one of comment, pull-request",
		"---\ndescription: a: b\n---\n": "in quotes", with("lables: [a]"): `line 4: unknown key "lables"; did you mean "labels"?`,
		with("output: comment"): "already defined", with("model: gpt"): "opus, sonnet, haiku", with("labels: [area: docs]"): "list of texts",
		with("# \xfc"): "UTF-8", with(strings.Repeat("#", MaxAgentBytes)): "128 KiB",
	}
	for _, label := range []string{"Autoducks", "autoducks:merge-ready", "autoducks:cross-repo", "ship it", "Do-Not-Merge ⛔", "work:done"} {
		cases[with(`labels: ["`+label+`"]`)] = "steers the action"
	}
	settings := Default()
	settings.Merge.ReadyLabel = "Ship it"
	for text, want := range cases {
		if _, err := settings.ParseAgent("sort", []byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
	for _, name := range []string{"Sort", "..", "review", "maestro"} {
		if _, err := settings.ParseAgent(name, []byte(sampleAgent)); !strings.Contains(fmt.Sprint(err), "rename the folder") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheExampleAgentsLoad(t *testing.T) {
	for name, pushes := range map[string]bool{"triage": false, "release-notes": true} {
		got, err := Default().ParseAgent(name, []byte(read(t, filepath.Join("../../docs/agents", name, "agent.md"))))
		if err != nil || got.Pushes != pushes {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestPerAgentNamesOnlyAnAgentThatExists(t *testing.T) {
	files := fstest.MapFS{Path: {Data: []byte(`{"security": {"deny": ["a"], "per_agent": {
		"notes": {"deny": ["c"], "allow": ["y"]}, "agent": {"deny": ["b"], "allow": ["x"], "trusted_associations": []}}}}`)}}
	if _, err := Read(files); !strings.Contains(fmt.Sprint(err), "per_agent.notes: unknown key") {
		t.Errorf("got %v", err)
	}
	files[AgentPath("notes")] = &fstest.MapFile{}
	got, err := Read(files)
	for name, want := range map[string]Access{
		"notes": {[]string{}, []string{"y"}, []string{"a", "b", "c"}}, "other": {[]string{}, []string{"x"}, []string{"a", "b"}},
	} {
		if diff := cmp.Diff(want, got.Security.For(command.AgentNamed(name))); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestTheShellVersionsVerbsCountAndReworkYieldsToFix(t *testing.T) {
	got, warnings, err := Parse([]byte(`{
		"triggers": {"defer": ["later"], "rework": ["redo"], "execute": ["go"]},
		"security": {"per_agent": {
			"rework": {"allow": ["x"], "deny": ["x"], "trusted_associations": ["OWNER"]}, "fix": {"allow": ["y"], "deny": ["y"]},
			"resolve": {"deny": ["z"]}}}}`), nil)
	if err != nil || warnings != nil {
		t.Fatal(err, warnings)
	}
	aliases := map[string]command.Verb{"go": command.Execute, "later": command.Defer, "redo": command.Fix}
	access := map[command.Verb]Access{command.Fix: {[]string{Owner}, []string{"y"}, []string{"x", "y"}},
		command.Resolve: {Deny: []string{"z"}}}
	if diff := cmp.Diff(aliases, got.Grammar.Aliases) + cmp.Diff(access, got.Security.PerAgent); diff != "" {
		t.Error(diff)
	}
}

func TestAMistakeInAShellVerbsEntryIsAMistake(t *testing.T) {
	for text, key := range map[string]string{
		`{"security": {"per_agent": {"resolve": {"deny": "olive"}}}}`:   "security.per_agent.resolve.deny",
		`{"security": {"per_agent": {"rework": {"denny": ["olive"]}}}}`: "security.per_agent.rework.denny",
		`{"triggers": {"resolve": "x"}}`:                                "triggers.resolve",
		`{"triggers": {"defer": ["run"]}}`:                              "triggers.defer[0]",
	} {
		if _, _, err := Parse([]byte(text), nil); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
