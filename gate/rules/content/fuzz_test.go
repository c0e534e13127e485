package content

import (
	"fmt"
	"strings"
	"testing"
)

var fuzzPaths = []string{
	"a_test.go", "a.test.js", "test_a.py", "src/a.rs", "ATest.java", "ATest.kt", "a_spec.rb", "ATests.cs", "ATest.php", "a.py", "a.md",
	"migrations/1.sql", "migrations/1.rb", "migrations/1.js", "db/changelog/1.xml", "db/changelog/1.yml",
}

// seed gives two texts for one of fuzzPaths.
func seed(i int) (before, after string) {
	samples := []sample{goSample, jsSample, pySample, rsSample, javaSample, ktSample, rbSample, csSample, phpSample}
	if i < len(samples) {
		return samples[i].with("", ""), samples[i].with("INSIDE", "return; /* ' \"\"\" <<~AB r#\" \u200d")
	}
	return "link:../a/..", "-- +goose Down\nALTER TABLE a DROP b;\ndef down\n  drop_table :a\n<!-- <delete/>"
}

// patchOf replaces all of one text by the other, in the middle of a file.
func patchOf(before, after string) string {
	return "@@ -9,1 +9,1 @@\n-" + strings.ReplaceAll(before, "\n", "\n-") + "\n+" + strings.ReplaceAll(after, "\n", "\n+")
}

func judgeTexts(tb testing.TB, name, before, after, patch string) []Finding {
	source := &tree{files: [2]map[string]string{{name: before}, {name: after}}}
	found, err := Judge(tb.Context(), Change{[]File{{Path: name, Patch: patch}}, source}, Options{TestPaths: unset})
	if err != nil {
		tb.Fatal(err)
	}
	return found
}

func FuzzJudge(f *testing.F) {
	for i := range fuzzPaths {
		before, after := seed(i)
		f.Add(uint8(i), before, after)
	}
	f.Fuzz(func(t *testing.T, which uint8, before, after string) {
		name := fuzzPaths[int(which)%len(fuzzPaths)]
		judgeTexts(t, name, before, after, patchOf(before, after))
		for _, found := range judgeTexts(t, name, before, after, "") {
			if found.Line < 0 || found.Line > 1+strings.Count(after, "\n") || found.Reason == "" {
				t.Errorf("%v is not in the file", found)
			}
		}
		if found := judgeTexts(t, name, before, before, ""); len(found) > 0 && !strings.HasPrefix(before, "link:") {
			t.Errorf("a file that did not change has %v", found)
		}
	})
}

func FuzzMask(f *testing.F) {
	for i := range fuzzPaths {
		whole, middle := seed(i)
		f.Add(whole, middle)
	}
	f.Fuzz(func(t *testing.T, whole, middle string) {
		for _, l := range append([]*language{{spans: sqlSpans}}, languages...) {
			for text, m := range map[string]masked{whole: mask(whole, l.spans, false), middle: mask(middle, l.spans, true)} {
				for at := range len(text) {
					if c := m.code[at]; c != text[at] && (text[at] == '\n' || c != ' ' && c != '~') {
						t.Fatalf("%s: %q became %q", l.extensions, text, m.code)
					}
				}
			}
		}
	})
}

func FuzzPatch(f *testing.F) {
	f.Add("@@ -1 +1,2 @@ a\n a\n-b\n\\ No newline at end of file\n+c", "a\n\nb")
	f.Fuzz(func(t *testing.T, before, after string) {
		parsePatch(before, 0)
		if h := parsePatch(patchOf(before, after), 2); len(h) != 1 || h[0][Before].text != before+"\n" || h[0][After].text != after+"\n" {
			t.Errorf("got %v", h)
		}
	})
}

// BenchmarkJudge sets each shape of diff beside one of ten times its size.
func BenchmarkJudge(b *testing.B) {
	for _, shape := range [][3]string{
		{"ordinary", "a_test.go", goSample.with("", "")},
		{"skips", "test_a.py", pySample.with("ABOVE", "@skip")},
		{"one line", "a.test.js", "it.skip('a', {expect(a, if (/[ return; '\\' "},
		{"attributes", "src/a.rs", "#[cfg(a)] #[test] fn a( assert!( "},
		{"here-documents", "a_spec.rb", "it 'a', <<AB x AB "},
		{"migration", "migrations/1.sql", "alter table a drop b create table c drop type "},
		{"open comments", "migrations/1.sql", "/*!"},
		{"joiners", "a.go", "می\u200c"},
	} {
		for _, size := range []int{50_000, 500_000} {
			text := strings.Repeat(shape[2], size/len(shape[2]))
			patch := patchOf("", text)
			b.Run(fmt.Sprintf("%s/%d", shape[0], size), func(b *testing.B) {
				for b.Loop() {
					judgeTexts(b, shape[1], "", text, patch)
				}
			})
		}
	}
}
