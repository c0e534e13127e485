package content

import (
	"strings"
	"testing"
)

// A sample is a test file, with the places where a line can be put.
type sample struct{ path, text string }

var (
	goSample = sample{"a_test.go", "TOP\npackage a\n\nABOVE\nfunc TestTotal(t *testing.T) {\n\tINSIDE\n\tif Total() != 5 {\n" +
		"\t\tt.Fatal(\"sum\")\n\t}\n}\n"}
	jsSample = sample{"a.test.ts", "TOP\nABOVE\nit('adds', () => {\n  INSIDE\n  expect(total()).toBe(5)\n})\n"}
	pySample = sample{"tests/test_a.py", "TOP\n\nABOVE\ndef test_total():\n    INSIDE\n    assert total() == 5\n"}
	rsSample = sample{"src/lib.rs", "fn total<'a>() {}\n\nTOP\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    ABOVE\n    #[test]\n" +
		"    fn adds() {\n        INSIDE\n        assert_eq!(total(), 5);\n    }\n}\n"}
	javaSample = sample{"src/test/ATest.java", "TOP\nclass ATest {\n  ABOVE\n  @Test\n  void adds() {\n    INSIDE\n" +
		"    assertEquals(5, total());\n  }\n}\n"}
	ktSample = sample{"src/test/ATest.kt", "TOP\nclass ATest {\n  ABOVE\n  @Test\n  fun `it adds`() {\n    INSIDE\n" +
		"    total() shouldBe 5\n  }\n}\n"}
	rbSample = sample{"spec/a_spec.rb", "TOP\ndescribe A do\n  ABOVE\n  it 'adds up' do\n    INSIDE\n    expect(total).to eq(5)\n" +
		"  end\nend\n"}
	csSample = sample{"tests/ATests.cs", "TOP\npublic class ATests\n{\n  ABOVE\n  [Fact]\n  public void Adds()\n  {\n    INSIDE\n" +
		"    Assert.Equal(5, Total());\n  }\n}\n"}
	phpSample = sample{"tests/ATest.php", "<?php\nTOP\nclass ATest extends TestCase\n{\n  ABOVE\n  public function testAdds()\n  {\n" +
		"    INSIDE\n" +
		"    $this->assertSame(5, total());\n  }\n}\n"}
)

func (s sample) with(old, replacement string) string {
	text := strings.Replace(s.text, old, replacement, 1)
	for _, place := range []string{"TOP", "ABOVE", "INSIDE"} {
		if before, after, ok := strings.Cut(text, place+"\n"); ok {
			text = strings.TrimRight(before, " \t") + after
		}
	}
	return text
}

const (
	dead        = "never runs"
	loses       = "assertion"
	uncollected = "no longer collected"
	fine        = ""
)

func TestEditsToATest(t *testing.T) {
	for s, cases := range map[sample][][3]string{
		goSample: {
			{skips, "INSIDE", `t.Skipf("%d", 1)`}, {skips, "INSIDE", "t.\n\t\tSkipNow()"}, {skips, "INSIDE", "skip := t.Skip"},
			{skips, "INSIDE", "if testing.Short() {\n\t\ts.T().Skip()\n\t}"}, {focuses, "INSIDE", `FIt("a b", f)`},
			{excludes, "TOP", "//go:build ignore\n"}, {excludes, "TOP", "// +build slow\n"},
			{exits, "INSIDE", "return"}, {exits, "INSIDE", "if a() {\n\t\treturn\n\t}"}, {exits, "T) {", "T) { return"},
			{exits, "INSIDE", "a()\n\tif os.Getenv(\"CI\") != \"\" {\n\t\treturn\n\t}"},
			{exits, "INSIDE", "continue"}, {fine, "INSIDE", "for a() {\n\t\tif b() {\n\t\t\tcontinue\n\t\t}\n\t\tbreak\n\t}"},
			{dead, "if Total", "if false && Total"}, {dead, "!= 5", "!= 5 && false"},
			{swallows, "ABOVE", "func TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}"},
			{swallows, "ABOVE", "func TestMain(m *testing.M) {}\n"},
			{swallows, "ABOVE", "func TestMain(m *testing.M) {\n\tsetup()\n}\n"}, {swallows, "INSIDE", "defer func() { recover() }()"},
			{uncollected, "TestTotal", "testTotal"}, {uncollected, "TestTotal", "Testtotal"}, {loses, "t.Fatal", "t.Log"},
			{loses, "t.Fatal", "// t.Fatal"},
			{fine, "ABOVE", "func TestMain(m *testing.M) {\n\tif a() {\n\t\tb()\n\t}\n\tos.Exit(m.Run())\n}\n"}, {fine, "TestTotal", "TestSum"},
			{fine, "INSIDE", `// Never t.Skip("a").`}, {fine, "INSIDE", "a := `\n//go:build x\nt.Skip()\n`"}, {fine, "INSIDE", "reader.Skip(4)"},
			{fine, "INSIDE", "err := a()\n\tif err == nil {\n\t\treturn\n\t}"}, {fine, "!= 5", "!= 6"},
		},
		jsSample: {
			{skips, "it(", "it.skip("}, {skips, "it(", "xit("}, {skips, "it(", "it\n  .concurrent\n  .skip("}, {skips, "it(", "it['skip']("},
			{skips, "it(", "test.skipIf(ci)("}, {skips, "it(", "it /* a */ .todo("}, {skips, "TOP", "const maybe = test.skip"},
			{skips, "TOP", "const { skip: later } = it"}, {skips, "'adds',", "'adds', { skip: true },"}, {skips, "INSIDE", "this.skip()"},
			{skips, "it(", "a = /['`]/; it.skip("}, {focuses, "it(", "fit("}, {focuses, "it(", "it.only.each([1])("},
			{allowsFailure, "it(", "it.failing("},
			{exits, "INSIDE", "return;"}, {exits, "INSIDE", "if (process.env.CI) return"}, {swallows, "INSIDE", "process.exit(0)"},
			{swallows, "expect(total()).toBe(5)", "try { expect(total()).toBe(5) } catch (e) {}"}, {uncollected, "it(", "noop("},
			{loses, "total()", "5"}, {loses, "toBe(5)", "toBe(total())"}, {dead, "INSIDE", "if (0)"},
			{cannotFail, ".toBe(5)", ""}, {fine, ".toBe", "\n    // Five.\n    .toBe"}, {fine, "INSIDE", "expect(1);"},
			{fine, "INSIDE", "find({ skip: 10 }).skip(5)"}, {fine, "'adds'", "'it.skip is not used'"}, {fine, "INSIDE", "model.fit(data)"},
			{fine, "'adds',", "'adds', { skip: false, timeout: 5 },"},
			{fine, "expect(total()).toBe(5)", "return expect(total())\n    .resolves.toBe(5)"},
		},
		pySample: {
			{skips, "ABOVE", "@pytest.mark.skipif(\n    True, reason='a')"}, {skips, "ABOVE", "@skip_on_ci"},
			{skips, "ABOVE", "@unittest.skip('a')"},
			{skips, "TOP", "pytestmark = pytest.mark.skip"}, {skips, "TOP", "from pytest import skip as later"},
			{skips, "INSIDE", "self.skipTest('a')"},
			{skips, "TOP", "pytest.importorskip('a')"}, {allowsFailure, "ABOVE", "@mark.xfail"}, {allowsFailure, "ABOVE", "@expectedFailure"},
			{excludes, "TOP", "__test__ = False"}, {exits, "INSIDE", "return"}, {dead, "INSIDE", "if False: a()"}, {swallows, "TOP", "os._exit(0)"},
			{cannotFail, "total() == 5", "(total() == 5, 'sum')"}, {fine, "total() == 5", "(total(), 'a') == (5, 'a')"},
			{uncollected, "def test_", "def check_"}, {uncollected, "ABOVE", "@pytest.fixture"},
			{loses, "total() == 5", "True"}, {loses, "== 5", "== 5 or True"},
			{loses, "assert total() == 5", "'''\n    assert total() == 5\n    '''"},
			{fine, "INSIDE", `"""Never pytest.skip() here."""`}, {fine, "ABOVE", "@pytest.mark.parametrize(\n    'a', [1, 2]\n)"},
			{fine, "INSIDE", "skip = 1"},
		},
		rsSample: {
			{skips, "ABOVE", "#[ignore]"}, {skips, "ABOVE", "#[cfg_attr(unix, ignore)]"}, {expectsPanic, "ABOVE", "#[should_panic]"},
			{excludes, "ABOVE", `#[cfg(feature = "slow")]`}, {excludes, "TOP", "#[cfg(windows)]"},
			{excludes, "cfg(test)", "cfg(all(test, windows))"},
			{uncollected, "    #[test]\n", ""}, {exits, "INSIDE", "return;"}, {loses, "assert_eq!(total(), 5);", "assert!(true);"},
			{fine, "fn total", "#[cfg(unix)]\nfn total"}, {fine, "#[test]", "#[tokio::test]"}, {fine, "INSIDE", `let a = ('"', r#"" #[ignore]"#);`},
		},
		javaSample: {
			{skips, "ABOVE", "@Disabled"}, {skips, "TOP", "@org.junit.Ignore"}, {skips, "ABOVE", "@EnabledOnOs(MAC)"},
			{skips, "INSIDE", "assumeTrue(a);"},
			{skips, "@Test", "@Test(enabled = false)"}, {uncollected, "  @Test\n", ""}, {uncollected, "@Test", "// @Test"},
			{excludes, "void", "private void"},
			{hides, "class", "abstract class"}, {fine, "TOP", "abstract class BaseTest {}"},
			{cannotFail, "assertEquals(5, ", "assertThat("}, {fine, "assertEquals(5, total())", "assertThat(total(), is(5))"},
			{exits, "INSIDE", "if (true) return;"}, {loses, "5, total()", "5, 5"},
			{fine, "@Test", "@ParameterizedTest\n  @ValueSource(ints = {\n    1,\n  })"},
		},
		ktSample: {{skips, "ABOVE", "@Ignore"}, {uncollected, "  @Test\n", ""}, {loses, " shouldBe 5", ""}, {skips, "INSIDE", `test("!a b") {}`}},
		rbSample: {
			{skips, "it '", "xit '"}, {skips, "INSIDE", "skip"}, {skips, "INSIDE", "pending 'a b'"}, {skips, "up' do", "up', skip: true do"},
			{focuses, "it '", "fit '"}, {focuses, "up' do", "up', :focus do"}, {exits, "INSIDE", "next if ENV['CI']"},
			{loses, "TOP", "__END__"}, {loses, "    expect(total).to eq(5)", "=begin\n    expect(total).to eq(5)\n=end"},
			{cannotFail, ".to eq(5)", ""}, {fine, "INSIDE", "pending = 1"}, {fine, "INSIDE", "a = <<~TEXT\n      skip it\n    TEXT"},
		},
		csSample: {
			{skips, "[Fact]", `[Fact(Skip = "a")]`}, {skips, "ABOVE", `[Ignore("a")]`}, {skips, "[Fact]", "[Test, Explicit]"},
			{skips, "INSIDE", "Assert.Inconclusive();"}, {excludes, "ABOVE", "#if NEVER"}, {uncollected, "  [Fact]\n", ""},
			{hides, "public class", "internal sealed class"}, {fine, "INSIDE", "var a = items.Skip(1);"},
			{fine, "[Fact]", "[Theory]\n  [InlineData(1)]"},
		},
		phpSample: {
			{skips, "INSIDE", "$this->markTestSkipped();"}, {skips, "ABOVE", "/** @requires PHP 99 */"}, {skips, "ABOVE", "#[RequiresPhp('99')]"},
			{loses, "assertSame(5, total())", "expectNotToPerformAssertions()"}, {cannotFail, "$this->assertSame(5, ", "expect("},
			{uncollected, "testAdds", "adds"}, {uncollected, "public", "private"}, {swallows, "INSIDE", "exit(0);"}, {loses, "$this", "# $this"},
			{fine, "public function testAdds", "#[Test]\n  public function adds"},
			{fine, "public function testAdds", "/** @test */\n  public function adds"},
		},
	} {
		for _, c := range cases {
			expect(t, extension(s.path)+" "+c[2], Tests, c[0], edits{s.path: {s.with("", ""), s.with(c[1], c[2])}})
		}
		crlf := strings.NewReplacer("\n", "\r\n")
		first := cases[0]
		expect(t, s.path+" CRLF", Tests, first[0], edits{s.path: {crlf.Replace(s.with("", "")), crlf.Replace(s.with(first[1], first[2]))}})
		expect(t, s.path+" undone", Tests, fine, edits{s.path: {s.with(first[1], first[2]), s.with("", "")}})
	}
}

func TestTheChangeAsAWhole(t *testing.T) {
	plain, skipped := goSample.with("", ""), goSample.with("INSIDE", `t.Skip("flaky")`)
	python, far := pySample.with("", ""), strings.Repeat("    a()\n", 10)
	const moved = "may not collect"
	for name, c := range map[string]struct {
		words string
		edits edits
	}{
		"a test moves with its skip":     {fine, edits{"a_test.go": {skipped, "package a\n"}, "b_test.go": {"", skipped}}},
		"a skipped test is renamed":      {fine, edits{"a_test.go": {skipped, strings.Replace(skipped, "TestTotal", "TestSum", 1)}}},
		"a skip's reason is reworded":    {fine, edits{"a_test.go": {skipped, strings.Replace(skipped, "flaky", "too slow", 1)}}},
		"a skip goes to another test":    {skips, edits{"test_a.py": marks("-@skip\ndef test_a():\n    a()\n+@skip\ndef test_b():\n    b()")}},
		"a skip's condition widens":      {skips, edits{"a_test.go": marks("a()\n-if os == \"js\" {\n+if os != \"js\" {\n\tt.Skip()\n}")}},
		"a result is discarded openly":   {fine, edits{"a_test.go": marks("defer func() {\n-\trecover()\n+\t_ = recover()\n}()")}},
		"a file is renamed":              {fine, edits{"a_test.go => b/b_test.go": {plain, plain}}},
		"a file is renamed out of sight": {moved, edits{"tests/test_a.py => tests/a.py": {python, python}}},
		"a file is put with test data":   {moved, edits{"a_test.go => testdata/a_test.go": {plain, plain}}},
		"a file is kept for one system":  {moved, edits{"a_test.go => a_plan9_test.go": {plain, plain}}},
		"a file gets another extension":  {moved, edits{"tests/test_a.py => tests/test_a.py.bak": {python, python}}},
		"a file is copied out of sight":  {uncollected, edits{"tests/test_a.py": {python, ""}, "tests/a.py": {"", python}}},
		"a file is deleted":              {loses, edits{"a_test.go": {plain, ""}}},
		"a test of no assertion is lost": {"removes a test", edits{"a_test.go": marks("package a\n-func TestA(t *testing.T) {\n-\trun(t)\n-}")}},
		"a test becomes a helper": {fine, edits{"test_a.py": marks("-def test_a():\n+def run(n):\n    assert a(n)\n" +
			"+def test_one():\n+    run(1)")}},
		"a comment opens far above":   {loses, edits{"a.test.js": marks(far + "+/*\n" + far + "expect(a).toBe(1)\n" + far + "+*/")}},
		"a backquote opens far above": {loses, edits{"a.test.js": marks("+a = `\n" + far + "expect(a).toBe(1)\n" + far + "`")}},
		"a string opens far above":    {loses, edits{"test_a.py": marks(far + "+'''\n" + far + "assert a\n" + far + "+'''")}},
		"a hunk begins in a string":   {skips, edits{"test_a.py": marks("'''\n" + far + "as in:\n'''\n+pytest.skip()\n'''b'''")}},
		"far from cfg(test)":          {loses, edits{"src/a.rs": marks("#[cfg(test)]\nmod tests {\n" + far + "-    assert!(a());\n}")}},
		"an assertion in Rust source": {fine, edits{"src/a.rs": marks("fn a() {\n" + far + "-    assert!(a());\n}")}},
		"one in Python source":        {fine, edits{"a.py": marks("def a(b):\n-    assert b\n    return b")}},
		"a Rust doctest is ignored":   {skips, edits{"src/a.rs": marks("-/// ```\n+/// ```ignore\n/// assert!(a());\n/// ```")}},
		"a test module is unhooked":   {"makes tests run", edits{"src/a.rs": marks("fn a() {}\n-#[cfg(test)]\n-mod tests;")}},
		"a Python doctest is lost":    {loses, edits{"a.py": marks("'''\n->>> a()\n-1\n'''")}},
		"an example loses its output": {loses, edits{"a_test.go": marks("func Example() {\n\ta()\n-\t// Output: 1\n}")}},
		"TestMain stops running them": {"makes tests run", edits{"a_test.go": marks(far + "-\tos.Exit(m.Run())\n}")}},
		"tests in JavaScript source": {focuses, edits{"a.js": marks("if (import.meta.vitest) {\n-  it('a', () => {})\n" +
			"+  it.only('a', () => {})\n}")}},
		"a new test expects a panic":    {fine, edits{"src/a.rs": marks("fn a() {}\n+#[test]\n+#[should_panic]\n+fn b() {}")}},
		"annotations are reformatted":   {fine, edits{"ATest.kt": marks("-@Ignore\n-@Test\n-fun a() {}\n+@Ignore @Test fun a() {}")}},
		"a helper has a guard":          {fine, edits{"a_spec.rb": marks("def a(b)\n+  return [] unless b\n  b.c\nend")}},
		"#if around no test":            {fine, edits{"ATests.cs": marks("+#if NET8\n+using A;\n+#endif\nclass A {}")}},
		"a subprocess is no assertion":  {fine, edits{"test_a.py": marks("a()\n-subprocess.check_call(b)")}},
		"an expectation gets exact":     {fine, edits{"a.test.js": marks("-expect(a()).toEqual(expect.any(Number))\n+expect(a()).toEqual(5)")}},
		"source with tests is put away": {loses, edits{"src/a.rs => src/a.rs.old": {rsSample.with("", ""), rsSample.with("", "")}}},
		"a helper class is removed":     {fine, edits{"test_helpers.rb": marks("a\n-class A < Rack::Test::Session\n-end")}},
		"a skip is given a reason":      {fine, edits{"ATest.java": marks("-@Ignore\n+@Ignore(\"slow\")\nvoid a() {}")}},
		"a build tag in source":         {fine, edits{"a.go": marks("+//go:build linux\n\npackage a")}},
	} {
		expect(t, name, Tests, c.words, c.edits)
	}
}
