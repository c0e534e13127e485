package content

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

func TestTheFormOfAFileHidesNothing(t *testing.T) {
	changed := edits{
		"test_a.py":        marks("# Totals.\n+@skip('later')\ndef test_a():\n    assert a()"),
		"a.test.js":        marks("-it('adds', () => {\n+it .skip('adds', () => {\n  expect(a()).toBe(1)\n})"),
		"migrations/1.sql": {"", "-- Tidy up.\ndrop table orders;\n"},
	}
	replacing := func(old, with string) func(string) string { return strings.NewReplacer(old, with).Replace }
	inUTF16 := func(first, second int) func(string) string {
		return func(text string) string {
			var encoded []byte
			for _, unit := range utf16.Encode([]rune(asOnWindows(text))) {
				encoded = append(encoded, byte(unit>>first), byte(unit>>second))
			}
			return string(encoded)
		}
	}
	judge := func(e edits) []Finding {
		change, _ := e.change(t, true)
		found, err := Judge(t.Context(), change, Options{TestPaths: unset, Off: []Rule{Opaque}})
		if err != nil {
			t.Fatal(err)
		}
		return found
	}
	want := judge(changed)
	for name, form := range map[string]func(string) string{
		"CR": replacing("\n", "\r"), "form feeds": replacing("\n", "\n\f"), "no-break spaces": replacing(" ", "\u00a0"),
		"UTF-16LE": inUTF16(0, 8), "UTF-16BE": inUTF16(8, 0),
	} {
		if got := judge(changed.saved(form)); len(want) != len(changed) || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
	const test = "package a\n\nfunc TestA(t *testing.T) {\n}\n"
	for _, start := range []string{"//go:build slow", " \t//go:build slow", "//  +build slow"} {
		expect(t, start, Tests, excludes, edits{"a_test.go": {test, start + "\n\n" + test}})
	}
	expect(t, "CR in a Go comment", Tests, skips, edits{"a_test.go": marks("func TestA(t *testing.T) {\n+\t// \r/*\n+\tt.Skip() // */\n}")})
}

func TestOtherLineEndsAreNoChange(t *testing.T) {
	for name, text := range map[string]string{
		"a_test.go":        "//go:build slow\n\npackage a\n",
		"migrations/1.sql": "drop table\n  orders;\n",
		"pyproject.toml":   "[tool.pytest.ini_options]\naddopts = \"\"\"\n-q\n-x\"\"\"\n",
		"requirements.txt": "a==1 \\\n  --hash=sha256:00\n",
	} {
		change, _ := edits{name: {text, asOnWindows(text)}}.change(t, true)
		if found, err := Judge(t.Context(), change, Options{TestPaths: unset}); found != nil || err != nil {
			t.Errorf("%s: got %v, %v", name, found, err)
		}
	}
}

func TestTheTextSettlesWhatANameLeavesOpen(t *testing.T) {
	far := strings.Repeat("\n", 9)
	const parser = "class Parser(Base):\n    def testparse(self):\n        self.assertEqual(a(), 1)\n"
	const source = "class Testimonial(Base):\n    def testify(self):\n        assert self.text\n"
	for name, c := range map[string]struct{ path, text, want string }{
		"unittest":      {"testparser.py", parser + far + "+    @unittest.skip('later')\n    def testmore(self):\n        more()", skips},
		"a whole file":  {"testparser.py", "+raise SkipTest\n" + far + parser, skips},
		"plain asserts": {"testparser.py", "class Parser(Base):\n+    @unittest.skip('x')\n    def testone(self):\n        assert a()", skips},
		"Failsafe":      {"it/ITLogin.java", "+@Disabled\nclass ITLogin {" + far + "@Test void a() {}\n}", skips},
		"dotnet":        {"Shop.Specs/Cart.cs", "[TestCase(1)]\npublic void A(int n) {" + far + "+Assert.Ignore();\n}", skips},
		"Minitest":      {"spec_cart.rb", "describe Cart do\n  it 'adds' do" + far + "+    skip\n  end\nend", skips},
		"PHPT":          {"a.phpt", "--TEST--\nAdds\n+--XFAIL--\n--FILE--", skips},
		"a rename":      {"testparser.py => parser.py", parser, "may not collect"},
		"Python source": {"testimonials.py", source + "-        assert self.author\n+        sys.exit(0)", ""},
		"C# source":     {"Shop/Cart.cs", "class Cart {\n+[Ignore]\npublic int Total;\n}", ""},
		"source moves":  {"testimonials.py => quotes.py", source, ""},
	} {
		expect(t, name, Tests, c.want, edits{c.path: marks(c.text)})
	}

	skipped := edits{"testparser.py": marks("+raise SkipTest\n" + far + parser)}
	change, _ := skipped.change(t, true)
	if found, _ := Judge(t.Context(), change, Options{TestPaths: func(string, bool) bool { return false }}); found != nil {
		t.Errorf("a path that merge.test_paths excludes: got %v", found)
	}
	change, files := edits{"Shop/Cart.cs": marks("class Cart {\n+public int Total;\n}")}.change(t, true)
	if _, err := Judge(t.Context(), change, only(Tests)); err != nil || files.calls > 0 {
		t.Errorf("ordinary source: got %v after %d calls", err, files.calls)
	}
}
