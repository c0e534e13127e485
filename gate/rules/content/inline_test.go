package content

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

func TestDoctestsGoWithTheirDefinitions(t *testing.T) {
	file := func(body, example string) string {
		return "# A shop.\n\"\"\"Sums.\"\"\"\n\nclass Shop:\n    async def total(\n        a: int,\n    ) -> int:  # Cents.\n" + example +
			"        return " + body + "\n\ndef total():\n    '''None.'''\n"
	}
	const one, two = "        \"\"\"\n        >>> total(1)\n        1\n        \"\"\"\n", "        r'''>>> total(2)\n        2'''\n"
	python := InlineTestsOf("shop.py")
	for _, ours := range []string{"", one, two} {
		code, tests := python.Split(file("a", ours))
		testkit.Equal(t, "halves", []string{code, tests}, []string{file("a", ""), ours})
		for _, theirs := range []string{"", one, two} {
			testkit.Equal(t, "mixed", python.WithTestsOf(file("a", ours), file("-a", theirs)), file("a", theirs))
		}
	}
}

func TestADoctestIsFoundHoweverItIsTyped(t *testing.T) {
	const example = "    \"\"\"\n    >>> a()\n    \"\"\""
	for _, text := range []string{
		"def a():\n" + example + "  # noqa\n",
		"def a():\n    # Why.\n" + example + "\n",
		"class Empty: pass\ndef a():\n" + example + "\n",
	} {
		_, tests := splitDoctests(text)
		testkit.Says(t, tests, example)
		testkit.Says(t, withDoctestsOf("", text), "def examples_of_a_1():\n"+example)
	}
	methodAndFunction := "class B:\n  def a():\n" + example + "\ndef a():\n" + example + "\n"
	testkit.Says(t, withDoctestsOf("", methodAndFunction), "def examples_of_a_1():", "def examples_of_a_2():")
	const ofModule, code = "'''\n>>> a()\n'''\n", "def a():\n  pass\n"
	testkit.Equal(t, "a module's doctest", withDoctestsOf(code, ofModule+code), ofModule+code)
}

// halves reads a file in which "+" starts each line that goes with a test.
func halves(marked string) (whole, code string) {
	for line := range strings.Lines(marked) {
		line, isTest := strings.CutPrefix(line, "+")
		if whole += line; !isTest {
			code += line
		}
	}
	return whole, code
}

var markedRust = map[string]string{
	"no text":          "",
	"a module":         "fn a() {}\n+\n+// Why.\n+#[allow(unused)]\n+#[cfg(test)]\n+mod tests {\n+  fn b() {}\n+} // end\n",
	"between items":    "fn a() {}\n+\n+#[test]\n+fn t() {}\n+\n+#[tokio::test(flavor = \"x\")]\n+async fn u() {}\n\nfn b() {}\n",
	"first":            "+#[cfg(test)]\n+mod tests;\n+\nfn a() {}\n",
	"among imports":    "mod a;\n\n+#[cfg(test)]\n+use b::{c, d};\nuse e;\n",
	"all":              "fn a() {}\n+#[cfg(all(\n+  any(unix, windows), // Why.\n+  test,\n+))]\n+const A: T = if b { T {} } else { c };\n",
	"other conditions": "#[cfg(not(test))]\nfn a() {}\n#[cfg(any(test, unix))]\nfn b() {}\n#[cfg(all(not(test), x))]\nfn c() {}\n",
	"a feature":        "#[cfg(feature = \"test\")]\nfn a() {}\n#[cfg_attr(test, derive(Debug))]\nstruct B;\n#[cfg(testing)]\nfn c() {}\n",
	"a statement":      "fn a() {\n  #[cfg(test)]\n  return;\n}\n",
	"nested":           "mod a {\n  impl<T> B<T> where T: C {\n    fn c() {}\n+\n+    #[cfg(test)]\n+    fn d() {}\n  }\n}\n",
	"quoted":           "const A: &str = r#\"\n#[test]\nfn a() {}\"#;\n/*\n\n#[test]\nfn b() {} */\nfn c() {}\n",
	"brackets":         "+#[test]\n+fn t<'a>() { ['\\'','}', '\"', '\\\\', b'{', '}']; \"}\"; /* } */ }\nfn a() {}\n",
	"a header":         "// Licence.\n\n//! Docs.\n#![no_std]\n+#[test]\n+fn t() {}\n",
	"inner docs":       "//! Docs.\n+// Why.\n+#[test]\n+fn t() {}\n",
	"distant docs":     "fn a() {}\n+/// Docs.\n+\n+#[test]\n+fn t() {}\n",
	"a whole file":     "+#![cfg(test)]\n+fn helper() {}\n",
	"an example":       "/// Adds.\n+///\n+/// ```\n+/// a();\n+/// ```\n#[inline]\nfn a() {}\n",
	"a crate's":        "//! Adds.\n//! ```text\n//! a\n//! ```\n+//! ```should_panic\n+//! a();\n+//! ```\n\nfn a() {}\n",
	"CRLF":             "fn a() {}\r\n+\r\n+#[test]\r\n+fn t() {}\r\n",
}

func TestTestsLeaveAndReturn(t *testing.T) {
	for name, marked := range markedRust {
		whole, want := halves(marked)
		code, tests := splitRust(whole)
		testkit.Equal(t, name+": code", code, want)
		testkit.Equal(t, name+": has tests", tests != "", whole != want)
		testkit.Equal(t, name+": with its own", withRustTestsOf(whole, whole), whole)
		testkit.Equal(t, name+": with none", withRustTestsOf(whole, ""), want)
		testkit.Equal(t, name+": put back", withRustTestsOf(want, whole), whole)
	}
}

func TestTestsFitOtherCode(t *testing.T) {
	const test, example = "#[test]\nfn t() {}\n", "/// ```\n/// a();\n/// ```\n"
	for name, c := range map[string]struct{ code, other, want string }{
		"no code":           {"", "fn a() {}\n" + test, test},
		"no last line feed": {"fn a() {} // Why.", "fn a() {}\n" + test, "fn a() {} // Why.\n" + strings.TrimSpace(test)},
		"last stays last":   {"fn a() {}\nfn b() {}\n", "fn a() {}\n" + test, "fn a() {}\nfn b() {}\n" + test},
		"inner attributes":  {"#![no_std]\nfn a() {}\n", test + "fn a() {}\n", "#![no_std]\n" + test + "fn a() {}\n"},
		"inner docs":        {"//! Docs.\n", test + "fn a() {}\n", "//! Docs.\n" + test},
		"a missing module":  {"", "mod m {\nfn a() {}\n" + test + "}\n", "mod m {\n" + test + "}\n"},
		"a new signature":   {"fn b() {}\npub fn a(n: u8) {}\n", example + "fn a() {}\n", "fn b() {}\n" + example + "pub fn a(n: u8) {}\n"},
		"new bounds":        {"impl<T: C> B<T> {\n}\n", "impl<T> B<T> {\n" + test + "}\n", "impl<T: C> B<T> {\n" + test + "}\n"},
	} {
		testkit.Equal(t, name, withRustTestsOf(c.code, c.other), c.want)
	}
	alone := withRustTestsOf("", "impl A for B {\n"+example+"fn a() {}\n}\n")
	testkit.Says(t, alone, example+"#[cfg(doctest)]\nfn example_")
	testkit.NeverSays(t, alone, "impl")
}

// randomRust gives one layout for a seed, with a version of its code and a version of its tests, of which 0 has none.
func randomRust(seed uint64, code, tests int) string {
	layout, present := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, uint64(tests)))
	var items func(depth int) string
	items = func(depth int) (text string) {
		maybe := func(format string) {
			if tests > 0 && present.IntN(2) == 0 {
				text += fmt.Sprintf(format, present.Uint32())
			}
		}
		for i := range 1 + layout.IntN(4) {
			text += strings.Repeat("\n", min(i, 1)) + "/// Docs.\n"
			maybe("///\n/// ```\n/// assert!(%d > 0);\n/// ```\n")
			if id, kind := layout.Uint32(), layout.IntN(3+2*min(depth, 1)); kind < 3 {
				text += fmt.Sprintf([]string{"fn f%d() { ('{', %d); }\n", "const C%d: S = S(\"}\", %d);\n", "struct S%d([u8; %d]);\n"}[kind], id, code)
			} else {
				text += fmt.Sprintf([]string{"mod m%d {\n%s}\n", "impl S%d {\n%s}\n"}[kind-3], id, items(depth-1))
			}
			maybe("\n// Why.\n#[test]\nfn t%d() { '}'; }\n")
			maybe("\n#[cfg(test)]\nmod t%d {\n\n}\n")
		}
		return text
	}
	return items(2)
}

func TestCodeAndTestsChangeApart(t *testing.T) {
	for seed := range uint64(100) {
		before, after := randomRust(seed, 1, 1), randomRust(seed, 2, 2)
		code, tests := splitRust(after)
		_, sameTests := splitRust(randomRust(seed, 1, 2))
		testkit.Equal(t, "code", code, randomRust(seed, 2, 0))
		testkit.Equal(t, "tests", tests, sameTests)
		testkit.Equal(t, "new tests on old code", withRustTestsOf(before, after), randomRust(seed, 1, 2))
		testkit.Equal(t, "old tests on new code", withRustTestsOf(after, before), randomRust(seed, 2, 1))
	}
}

func FuzzWithTestsOf(f *testing.F) {
	for _, marked := range markedRust {
		whole, code := halves(marked)
		f.Add(whole, code)
	}
	f.Fuzz(func(t *testing.T, code, other string) {
		testkit.Equal(t, "with its own", withRustTestsOf(code, code), code)
		_, tests := splitRust(other)
		if merged := withRustTestsOf(code+"\n", other); strings.Count(merged, "#[test]") < strings.Count(tests, "#[test]") {
			t.Errorf("a test is lost from %q", merged)
		}
	})
}
