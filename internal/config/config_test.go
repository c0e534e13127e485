package config

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/org/autoducks-action/internal/command"
)

func example(t testing.TB, name string) string { return read(t, "../../testdata/configs/"+name) }

func TestParseHoweverItIsSaved(t *testing.T) {
	sample := example(t, "as-people-type-it.json")
	want := Default()
	want.Grammar = command.Grammar{Namespace: "quack", Aliases: map[string]command.Verb{"ship": command.Execute, "later": command.Defer}}
	want.Defaults.Model, want.Defaults.BaseBranch = "opus", "release/2.x"
	want.Security.Global.Deny = []string{"eve"}
	want.Security.PerAgent = map[command.Verb]Access{command.Execute: {Associations: []string{}, Deny: []string{"a", "acme/b"}}}
	want.Merge.Method, want.Merge.SensitivePaths = "rebase", []string{"billing/**", "!docs/**"}
	want.Discord = Discord{"1234567890123456789", []string{"2", "9007199254740993"}}
	want.Limits.MinutesPerRun = 0.5
	want.Worker = Worker{Packages: []string{"g++", "libstdc++6", "libsigc++-2.0-dev"}, AllowedHosts: []string{"*.example.com", "*"}}
	want.Checks.Setup, want.Checks.Commands = "make deps", []Check{{"make", "make"}}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	windows := "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n") + "// end"
	for _, text := range []string{sample, wide, strings.ReplaceAll(sample, "  ", "\t"), windows} {
		got, warnings, err := Parse([]byte(text), nil)
		if diff := cmp.Diff(want, got); err != nil || warnings != nil || diff != "" {
			t.Errorf("%v %v\n%s", err, warnings, diff)
		}
	}
}

func TestTextInAnyScriptIsKept(t *testing.T) {
	const text = "// Latin-1 in a comment: \xfc\n" + `{"merge": {"hold_label": "保留 🦆", "sensitive_paths": ["gebühren/"]}}`
	got, _, err := Parse([]byte(text), nil)
	if err != nil || got.Merge.HoldLabel != "保留 🦆" || !cmp.Equal(got.Merge.SensitivePaths, []string{"gebühren/**"}) {
		t.Errorf("got %+v, %v", got.Merge, err)
	}
}

func TestABadlySavedFileNamesTheCause(t *testing.T) {
	sample := example(t, "as-people-type-it.json")
	wideWithoutBOM, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(sample)
	for _, test := range []struct{ text, want string }{
		{wideWithoutBOM, "save the file as UTF-8"},
		{`{"merge": {"sensitive_paths": ["geb` + "\xfc" + `hren/"]}}`, "save the file as UTF-8"},
		{`{"merge": {"sensitive_paths": ["billing/”, “tax/"]}}`, "curly quotes"},
		{"{\n" + `"command": "quack”,` + "\n" + `"merge": {}}`, "curly quotes"},
		{"{\u00A0}", "non-breaking spaces"},
	} {
		if _, _, err := Parse([]byte(test.text), nil); !strings.Contains(fmt.Sprint(err), test.want) ||
			strings.Contains(err.Error(), "\n") {
			t.Errorf("%.60q: got %v, want one line with %q", test.text, err, test.want)
		}
	}
}

func TestEveryMistakeAtOnce(t *testing.T) {
	got, _, err := Parse([]byte(example(t, "three-mistakes.json")), nil)
	want := `autoducks.json:2:5: security.denny: unknown key; did you mean "deny"?
autoducks.json:3:11: security.allow[0]: "é" is not valid; write one login, name[bot] or @org/team-slug in each entry
autoducks.json:3:16: security.allow[1]: must be text; put it in double quotes`
	if fmt.Sprint(err) != want || !cmp.Equal(got, Config{}) {
		t.Errorf("got %+v and\n%v", got, err)
	}
}

func TestMistakes(t *testing.T) {
	cases := map[string]string{
		``: "empty", `[]`: "must be an object", `{"security": {`: "not valid JSON", `{“merge”: {}}`: "curly",
		strings.Repeat(" ", MaxBytes+1):                                                        "128 KiB",
		`{"Security": {}}`:                                                                     `did you mean "security"`,
		`{"mrege": {}}`:                                                                        `did you mean "merge"`,
		`{"security": null}`:                                                                   "must be an object",
		`{"security": {"deny": ["a"]}, "security": {}}`:                                        "repeated",
		`{"security": {"deny": "a"}}`:                                                          "must be a list",
		`{"security": {"codeowners": "true"}}`:                                                 "true or false",
		`{"security": {"trusted_associations": ["OWNERS"]}}`:                                   `did you mean "OWNER"`,
		`{"security": {"per_agent": {"exeucte": {}}}}`:                                         `did you mean "execute"`,
		`{"triggers": {"close": ["run"]}}`:                                                     "already means execute",
		`{"triggers": {"fix": ["go"], "close": ["Go"]}}`:                                       "already means fix",
		`{"triggers": {"fix": ["approve"]}}`:                                                   "cannot be an alias",
		`{"merge": {"hold_label": "Autoducks:merge-ready"}}`:                                   "different labels",
		`{"merge": {"ready_label": "a,b"}}`:                                                    "no comma",
		`{"merge": {"test_paths": ["a/["]}}`:                                                   "close every",
		`{"merge": {"sensitive_paths": ["a\\b"]}}`:                                             "/ between folders",
		`{"merge": {"ci_workflows": ["CI"]}}`:                                                  "ci.yml",
		`{"discord": {"channelId": 1e18}}`:                                                     "digits",
		`{"limits": {"usd_per_run": 0}}`:                                                       "over 0",
		`{"limits": {"usd_per_day": 0}}`:                                                       "for no limit, leave the key out",
		`{"limits": {"usd_per_month": null}}`:                                                  "for no limit, leave the key out",
		`{"limits": {"usd_per_day": $50}}`:                                                     "without the $",
		`{"limits": {"usd": 1}}`:                                                               "unknown key",
		`{"orchestrator": {"max_parallel": 17}}`:                                               "1 to 16",
		`{"checks": {"commands": [{"name": "x"}]}}`:                                            `add "run"`,
		`{"worker": {"allowed_hosts": ["https://a.test/x"]}}`:                                  `alone: "a.test"`,
		`{"security": {"per_agent": {"execute": {"allow": []}, "maestro": {"allow": ["a"]}}}}`: "keep one",
		`{"worker": {"packages": [` + strings.Repeat("1,", 200) + `]}}`:                        "more problems follow",
	}
	for _, name := range []string{"-y", "git-", "lib.+", "a.", "./a", "a.deb", "git=1", "git/sid", "a b", "~i"} {
		cases[`{"worker": {"packages": ["`+name+`"]}}`] = "Debian"
	}
	for _, name := range []string{"", "a.*", "*a.test", "10.0.0.1", "a.test:80"} {
		cases[`{"worker": {"allowed_hosts": ["`+name+`"]}}`] = "host"
	}
	for _, name := range []string{"-x", "a..b", "a b", "a.lock", "a:b", "a/"} {
		cases[`{"defaults": {"base_branch": "`+name+`"}}`] = "branch's name"
	}
	for text, want := range cases {
		_, _, err := Parse([]byte(text), nil)
		if _, invalid := errors.AsType[*InvalidError](err); !invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", text, err, want)
		}
	}
}

func TestWarningsLeaveTheDefaults(t *testing.T) {
	for text, want := range map[string]string{
		`{"defaults": {"mdoel": "opus"}}`:             `did you mean "model"`,
		`{"deny": ["eve"]}`:                           `move it into "security"`,
		`{"limits.usd_per_day": 5}`:                   `write it as "limits": { "usd_per_day": … }`,
		`{"defaults": {"per_agent.ask": {}}}`:         `write it as "per_agent": { "ask": … }`,
		`{"defaults": {"usd_per_day": 5}}`:            `move it into "limits"`,
		`{"defaults": {"extends": "acme/policy"}}`:    "move it into the top level",
		`{"engine": "codex"}`:                         `move it into "defaults" or "review"`,
		`{"per_agent": {}}`:                           `move it into "defaults" or "security"`,
		`{"discord": {"replyAuthors": ["1", "sam"]}}`: "no Discord reply counts",
		`{"discord": {"replyAuthors": "1"}}`:          "no Discord reply counts",
	} {
		got, warnings, err := Parse([]byte(text), nil)
		if err != nil || !cmp.Equal(got, Default()) || !strings.Contains(fmt.Sprint(warnings), want) {
			t.Errorf("%s: got %+v, %v, %v", text, got, warnings, err)
		}
	}
}

func TestTheShellVersionsKeysAreNotTakenForMisplacedOnes(t *testing.T) {
	const text = `{"architect": {}, "triggers": {"merge": []}, "review": {"max_iterations": 2},
		"security": {"per_agent": {"product": {"allow": []}}}}`
	if _, warnings, err := Parse([]byte(text), nil); err != nil || warnings != nil {
		t.Error(warnings, err)
	}
}

func TestAliasesKeepTheirMeaningWhenVerbsAreAdded(t *testing.T) {
	got, warnings, err := Parse([]byte(example(t, "aliases-that-later-verbs-want.json")), nil)
	if err != nil || warnings != nil {
		t.Fatal(warnings, err)
	}
	for comment, want := range map[string]command.Verb{
		"/ask": command.Review, "/defer": command.Review, "/resolve": command.Fix,
		"/rework": command.Execute, "/agent": command.Execute, "/stop": command.Close,
	} {
		if parsed, err := got.Grammar.Parse(comment); err != nil || parsed.Verb != want {
			t.Errorf("%s: got %q, %v; want %s", comment, parsed.Verb, err, want)
		}
	}
}

func TestDisabledChecksKeepTheirSetup(t *testing.T) {
	got, _, err := Parse([]byte(`{"checks": {"enabled": false, "setup": "s", "commands": [{"run": "r"}]}}`), nil)
	if err != nil || got.Checks.Setup != "s" || got.Checks.Commands != nil {
		t.Errorf("got %+v, %v", got.Checks, err)
	}
}

func FuzzParse(f *testing.F) {
	sample := example(f, "as-people-type-it.json")
	for _, seed := range []string{sample, `{"merge": {"\n": 1e999}}`, "\xff\xfe{", `{"limits": {"usd_per_run": "NaN"}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		got, _, err := Parse(content, nil)
		if err != nil && !cmp.Equal(got, Config{}) || err == nil && (!(got.Limits.USDPerRun > 0) || got.Merge.ReadyLabel == "") {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, entries := range []int{100, 1000} {
		content := []byte(`{"security": {"deny": [` + strings.Repeat(`"eve",`, entries) + `]},
			"merge": {"sensitive_paths": [` + strings.Repeat(`"billing/**",`, entries) + `]}}`)
		b.Run(fmt.Sprint(entries, " names and globs"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := Parse(content, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
