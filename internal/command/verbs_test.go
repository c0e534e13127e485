package command

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryRowIsWholeAndHasItsOwnWords(t *testing.T) {
	for _, r := range table {
		if r.summary == "" || !r.onIssues && !r.onPulls {
			t.Errorf("%s needs a summary, and a place where it applies", r.verb)
		}
		for _, word := range r.verb.Names() {
			if verb, _ := (Grammar{}).Lookup(word); verb != r.verb || !IsWord(word) {
				t.Errorf("%s has the name %q, which means %q", r.verb, word, verb)
			}
		}
		// The per-verb workflow runs a chain in its first verb's job, or in execute's.
		if r.chainable && (!r.callsModel || r.verb != Execute && r.permissions != nil) {
			t.Errorf("%s cannot be chainable: the job that runs the chain would not fit it", r.verb)
		}
	}
}

func TestOnlyTheWordsOfTheFirstReleaseAreReserved(t *testing.T) {
	released := strings.Fields("architect design engineer tactics execute run work fix review revert close")
	for _, verb := range All() {
		for _, word := range verb.Names() {
			if slices.Contains(reservedWords, word) != slices.Contains(released, word) {
				t.Errorf("%q is reserved: %t; a config that was valid must stay so", word, slices.Contains(reservedWords, word))
			}
		}
	}
}

func TestAnAliasKeepsAWordThatALaterVerbTakes(t *testing.T) {
	const hum Verb = "hum"
	released := table
	t.Cleanup(func() { table = released })
	table = append(slices.Clone(table), row{verb: hum, names: []string{"sing"}, callsModel: true})
	table[slices.Index(All(), Fix)].names = []string{"mend"}

	var grammar Grammar
	expect := func(comment string, want Verb) {
		t.Helper()
		if got, err := grammar.Parse(comment); err != nil || got.Verb != want {
			t.Errorf("%s with %v: got %q, %v; want %s", comment, grammar.Aliases, got.Verb, err, want)
		}
	}
	expect("/hum", hum)
	expect("/mend", Fix)
	for _, word := range []string{"hum", "mend"} {
		if err := grammar.AddAlias(word, Review); err != nil {
			t.Fatal(err)
		}
		expect("/"+word, Review)
	}
	expect(grammar.Spell(hum), hum)
	for _, word := range []string{"hum", "fix", "design", "approve"} {
		if grammar.AddAlias(word, Close) == nil {
			t.Errorf("%q became an alias of close", word)
		}
	}
}

func TestACommandRunsInTheJobThatFitsItsWholeChain(t *testing.T) {
	for comment, want := range map[string]Job{
		"Thanks!": "", "/design #auto:engineer+review": Advise, "/review": Advise, "/revert": CleanUp, "/close": CleanUp,
		"/execute": Develop, "/fix #auto:review": Develop, "/architect #auto:execute+review": Develop,
		"/resolve": Develop, "/agent notes": Develop, "/defer": CleanUp, "/stop": CleanUp,
	} {
		if parsed, _ := (Grammar{}).Parse(comment); parsed.Job() != want {
			t.Errorf("%s: got %q, want %q", comment, parsed.Job(), want)
		}
	}
}

const tableStart, tableEnd = "<!-- verbs: generated from internal/command/verbs.go -->\n", "<!-- end of verbs -->"

func manualTable() string {
	text := "| Verb | Also | Comment on | Does |\n| --- | --- | --- | --- |\n"
	for _, r := range table {
		var others, places []string
		for _, name := range r.verb.Names()[1:] {
			others = append(others, "`/"+name+"`")
		}
		if r.onIssues {
			places = append(places, "an issue")
		}
		if r.onPulls {
			places = append(places, "a pull request")
		}
		text += fmt.Sprintf("| `/%s` | %s | %s | %s |\n", r.verb, strings.Join(others, ", "), strings.Join(places, " or "), r.summary)
	}
	return tableStart + "\n" + text + "\n" + tableEnd
}

func TestDocsFollowTheTableOfVerbs(t *testing.T) {
	generated, pages := regexp.MustCompile("(?s)"+tableStart+".*?"+tableEnd), 0
	err := filepath.WalkDir("../../docs", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		page, err := os.ReadFile(path)
		if err != nil || !generated.Match(page) {
			return err
		}
		pages++
		want := generated.ReplaceAllLiteralString(string(page), manualTable())
		if os.Getenv("UPDATE_DOCS") != "" {
			return os.WriteFile(path, []byte(want), 0o600)
		} else if string(page) != want {
			t.Errorf("%s is out of date; run UPDATE_DOCS=1 go test ./internal/command", path)
		}
		return nil
	})
	if err != nil || pages == 0 {
		t.Errorf("want a page in docs with the lines\n%s%s\n(%v)", tableStart, tableEnd, err)
	}
}
