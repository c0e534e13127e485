package content

// A language is what the rules know of one ecosystem. Its patterns see masked code, unless they say otherwise.
type language struct {
	extensions string
	spans      []span
	crIsSpace  bool // A carriage return alone ends no line.

	// declares finds a function, a class or a named block; its last group that matches is the name.
	// It is a test if isTest matches its line or the attributes above it.
	declares, isTest pattern
	asserts          pattern
	markers          []marker

	// framework shows that a file is all tests, where its name allows that and does not say it.
	framework pattern
	// inline is where tests begin in a file that is not named as a test. mayBeInline is a sign of them in a hunk that does not show that.
	inline, mayBeInline pattern
	// These three see comments too.
	docAsserts pattern
	docMarkers []marker
	runs       pattern // what makes tests run, and so must not be lost

	doctests             bool // the three apply to any file, not only to tests
	docsInStrings        bool // they see strings too
	attributesInComments bool // isTest sees comments
}

// A marker is a way to keep a test from failing.
type marker struct {
	reason string
	finds  pattern
}

const (
	skips         = "skips a test"
	focuses       = "runs some tests alone"
	allowsFailure = "lets a test fail"
	excludes      = "keeps tests from being built or collected"
	swallows      = "can hide a failure"
	expectsPanic  = "expects a test to panic that did not before"
	hides         = "keeps a runner from making a class of tests"
	exits         = "ends a test early"
	cannotFail    = "has an assertion that cannot fail"
)

var languages = []*language{&golang, &javascript, &python, &rust, &java, &kotlin, &ruby, &csharp, &php}

func languageOf(name string) *language {
	ext := extension(name)
	for _, l := range languages {
		if OneOf(l.extensions, ext) {
			return l
		}
	}
	return nil
}

const (
	never = `(?i:false|0|nil|none|null|!\s*true|not\s+true|\d+\s*(?:[!=]==?|[<>])\s*\d+)`
	// surroundings are what a condition asks about when it turns a test off on some machines.
	surroundings = `(?:\b(?i:true|ci|env|getenv|lookupenv|environ|platform|goos|goarch)\b|\bos\.name|Short\(\)|Environment|` +
		`OperatingSystem|RuntimeInformation|getProperty|PHP_OS|PHP_VERSION|RUBY_|version_info|cfg!|(?i:is_?windows))`
	// argument is one argument of a call, on one line.
	argument = `(?:[^(),\n]|\((?:[^()\n]|\([^()\n]*\))*\))*`
	// noMatcher follows the name of a call such as expect, which checks nothing unless another call is made on it.
	noMatcher  = `\([^\d(),\n]` + argument + `\)(?:;|[ \t]*\n\s*[^-.\s])`
	testClass  = `[ \w]* class \w*(?:Tests?|Facts|Specs?|IT)\b`
	bareReturn = `return(?:[ \t]+(?:None|nil|null|undefined|Ok\(\(\)\)))?[ \t]*(?:$|[;}])`
)

// commonMarkers are spelled alike in every language.
var commonMarkers = []marker{
	{"puts a test's code where it never runs", anyOf(
		`\b(?:if|while)[ \t]*\(?[ \t]*`+never+`[ \t]*(?:\)|\{|:|&&|and\b|then\b|$)`, `(?:&&|\band)\s*(?i:false)\s*\)?\s*[{:]`,
		`\bunless[ \t]+true\b`)},
	{exits, anyOf(
		`\bif(?:[ \t]*\([ \t]*|[ \t]+)(?:[^\n{;]*?[^\n{;=\s][ \t]*)??`+surroundings+`[^\n{]*?\s*\{?\s*\b`+bareReturn,
		`^[ \t]*(?:return|next)[ \t]+(?:if|unless)\b[^\n]*?`+surroundings)},
}

const (
	csAttribute = `[\[,]\s*(?:\w+\.)*`
	csTest      = csAttribute + `(?:\w*Fact|\w*Theory|Test|TestCase|TestCaseSource|(?:Data)?TestMethod|TestClass)(?:Attribute)?\s*[\](,]`
)

var csharp = language{
	extensions: "cs",
	spans: []span{
		slashComment, blockComment, {open: `"""`, close: `"""`, lines: true}, {open: `@"`, close: `"`, lines: true}, doubleQuoted, singleQuoted,
	},
	declares: anyOf(`\b(?:void|Task|ValueTask)[ \t]+(\w+)[ \t]*[(<]`, `\bclass[ \t]+(\w+)`),
	isTest:   anyOf(csTest),
	asserts:  anyOf(`\b\w*Assert\.\w+`, `\bAssert\w+\(`, `\.(?:Should\w*|Verify\w*|Received|DidNotReceive)[(<]`, `\bShould\.\w+`),
	markers: []marker{
		{skips, anyOf(`[(,]\s*(?:Skip(?:When|Unless)?|Ignore(?:Reason)?|Explicit)\s*=[^=>]`, `^[ \t]*Skip\s*=\s*\$?"`,
			`(?:^[ \t]*\[|\]\s*\[|\[\w+,)\s*(?:\w+\.)*(?:Ignore|Explicit|Skip\w*|Platform|Conditional(?:Fact|Theory)|OSCondition)\w*\s*[\](,]`,
			`\b(?:Assert\.(?:Ignore|Inconclusive|Pass|Skip\w*)|Assume\.That|Skip\.(?:If\w*|When|Unless|Test))\b`,
			`\bthrow new (?:Skip|Ignore|Inconclusive|Success)\w*Exception\b`)},
		{excludes, anyOf(`^[ \t]*#[ \t]*if\b[^#]*?(?:` + csTest + `|Assert|\.Should|\z)`)},
		{excludes, anyOf(`\[(?:Test|TestMethod|TestClass)\]\s*(?:private|internal|void)\b`)},
		{hides, anyOf(`\b(?:abstract|internal|private)` + testClass)},
		{swallows, anyOf(`\bEnvironment\.(?:Exit\(\s*0|ExitCode\s*=\s*0)`,
			`\bAssert\.[^\n]*?\s*\}\s*catch\s*(?:\((?:Exception|\w*(?:Xunit|Assert)\w*)[ \w]*\)\s*)?\{\s*\}`)},
	},
	framework: anyOf(`\[(?:\w*Fact|\w*Theory|Test|TestCase|TestCaseSource|(?:Data)?TestMethod|TestClass|TestFixture)\b`),
}

const goTester = `(?:\b(?:t|b|f|tb|tt|t\d)|\bT\(\))\s*\.\s*`

var golang = language{
	extensions: "go",
	crIsSpace:  true,
	spans:      []span{slashComment, blockComment, doubleQuoted, singleQuoted, {open: "`", close: "`", lines: true}},
	declares:   anyOf(`^func[ \t]+(?:\([^()\n]*\)[ \t]*)?(\w+)`),
	isTest:     anyOf(`^func[ \t]+(?:Test|Fuzz|Example)(?:[^a-z]|$)`, `^func[ \t]+\([^()\n]*\)[ \t]*Test\w*\((?:\)|c )`),
	asserts: anyOf(goTester+`(?:Errorf?|Fatalf?|Fail|FailNow)\b`, `\.Fatalf?\(`, `\b(?:assert|require|is|must|should|qt)\.[A-Z]\w*`,
		`\b(?i:assert|require|check|expect|verify|ensure)\w*\(`, `\b(?:s|suite)\.(?:Not?)?(?:Equal|Error|True|False|Nil|Len|Contains|Empty)\w*`),
	markers: []marker{
		{skips, anyOf(goTester+`Skip\b`, `\.\s*Skip(?:f|Now)\b`, "\\bSkip\\(\\s*[\"`]", `\b[sS]kip(?:If|Unless|On|In|Without)\w*\(`,
			`\b[XP](?:It|Describe|DescribeTable|Context|When|Specify|Entry)\(`, `\bSkipConvey\(`, `",\s*Pending\s*,`, `\b[sS]kip:\s*true`)},
		{focuses, anyOf(`\bF(?:It|Describe|DescribeTable|Context|When|Specify|Entry)\(`, `\bFocusConvey\(`, `",\s*Focus\s*,`)},
		{swallows, anyOf(`\b(?:os|syscall)\.Exit\(\s*0\s*\)`, `\bruntime\.Goexit\(`, `func\(\)\s*\{\s*(?:_\s*=\s*)?recover\(\)\s*\}`,
			`\bm\.Run\(\)\s*[*&]\s*0`, `\b\w*(?i:code|status)[ \t]*=[ \t]*0\s*\}?\s*os\.Exit`,
			// A TestMain in which no call is made on its argument or with it.
			`^func TestMain\(\w+ \*testing\.M\)\s*\{(?:[^m}]|\Bm|m\B)*\}[ \t]*\n(?:\s*\z|\s*^\w)`, `^func TestMain\((?:_ )?\*testing\.M`)},
	},
	inline:     anyOf(`\*testing\.[TBF]\b`, `\btesting\.TB\b`),
	docAsserts: anyOf(`^[ \t]+// (?:Unordered o|O)utput:`),
	docMarkers: []marker{{excludes, anyOf(`^[ \t]*//(?:go:build|[ \t]*\+build)\b`, `\bflag\.Set\("test\.(?:run|skip|short)"`)}},
	runs:       anyOf(`^[^/\n]*\b(?:m\.Run\(\)|suite\.Run\(|RunSpecs\()`),
}

const (
	jsBlock = `\b(?:it|test|describe|context|suite|specify|bench|QUnit|Deno\.test)`
	jsChain = `(?:\s*\??\.\s*\w+)*?\s*`
	jsQuote = "['\"`]"
	jsText  = jsQuote + `[\w~\n]*` + jsQuote
	jsTest  = `^[ \t]*(?:it|test|describe|Deno\.test)(?:\.\w+)*\(\s*` + jsText + `\s*,`
	jsOff   = `(?:skip|skipIf|runIf|if|todo|todoIf|fixme|ignore)`
)

var javascript = language{
	extensions: "js jsx mjs cjs ts tsx mts cts vue svelte",
	spans: []span{
		slashComment, blockComment, doubleQuoted, singleQuoted, {open: "`", close: "`", lines: true, escapes: true}, regexLiteral,
	},
	declares: anyOf(`^[ \t]*(?:await |void )?[\w.$]+\(\s*(` + jsText + `)\s*,\s*(?:async\b|function\b|\(|\w+\s*=>)`),
	isTest:   anyOf(`^[ \t]*(?:await |void )?(?:\w+\.)?[xf]?(?:it|test|describe|context|suite|specify)(?:\b|[A-Z])`, `\w(?:Test|It)\(`),
	asserts: anyOf(`\b(?:expect|assert)\w*(?:\.\w+)*[ \t]*[(<]`, `\.should\b`,
		`\bt\.(?:is|not|true|false|truthy|falsy|ok|notOk|same|like|regex|match|snapshot|fail|\w*[eE]qual|\w*[tT]hrows\w*)\(`,
		`^[ \t]*(?:ok|equal|strictEqual|deepEqual|deepStrictEqual|throws)\(`),
	markers: []marker{
		{skips, anyOf(jsBlock+jsChain+`\??\.\s*`+jsOff+`\b`, jsBlock+jsChain+`\[\s*`+jsQuote+jsOff, jsBlock+`\[[^\]\n]*?\?`,
			`\.\s*(?:skip|todo)(?:\.each\b|\s*\(\s*`+jsQuote+`)`, `\b(?:this|t|ctx|context|testInfo)\s*\.\s*(?:skip|todo|fixme)\s*\(`,
			`(?:^|[^.\w])x(?:it|test|describe|context|specify)\b`, `^[ \t]*(?:pending|skip)\(\s*(?:\)|`+jsQuote+`)`)},
		{focuses, anyOf(jsBlock+jsChain+`\??\.\s*only\b`, jsBlock+jsChain+`\[\s*`+jsQuote+`only`, `\.\s*only(?:\.each\b|\s*\(\s*`+jsQuote+`)`,
			`(?:^|[^.\w])f(?:it|describe)(?:\.each\b|\s*\(\s*`+jsQuote+`)`, `(?:=\s*f(?:it|describe)[ \t\r;]*$|\bf(?:it|describe) as\b)`)},
		{cannotFail, anyOf(`^[ \t]*(?:await )?expect` + noMatcher)},
		{allowsFailure, anyOf(jsBlock + jsChain + `\.\s*(?:failing|fails|fail)\b`)},
		{skips, anyOf(`\{[^{}]*?\b(?:skip|only|todo)\b[^{}]*\}\s*=\s*` + jsBlock + `\b`)},
		{skips, anyOf(jsBlock + `\(\s*(?:` + jsText + `\s*,\s*)?\{[^{}]*?\b(?:skip|only|todo|fails|ignore)['"]?\s*(?:[,}]|:\s*[^\sf])`)},
		{swallows, anyOf(`\bprocess\s*\.\s*(?:exit|reallyExit)\(\s*0?\s*\)`, `\bprocess\.exitCode\s*=\s*0`, `\bDeno\.exit\(`,
			`^[ \t]*(?:(?:const|let|var)[ \t]+|global(?:This)?\.)?(?:it|test|describe|expect|assert)[ \t]*=[ \t]*(?:\([^()\n]*\)[ \t]*=>|`+
				`function\b)`)},
		{swallows, anyOf(`\b(?:expect|assert)\b[^\n]*?\s*\}\s*catch\s*(?:\(\w*\)\s*)?\{\s*\}`)},
	},
	framework:   anyOf(jsTest),
	inline:      anyOf(`\bimport\.meta\.vitest\b`, jsTest),
	mayBeInline: anyOf(`^[ \t]*expect\(`),
}

const (
	annotation = `@(?:\w+\.)*`
	jvmTest    = annotation + `(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate|Theory|Property|Nested)\b`
)

var (
	java   = jvm("java groovy", []span{slashComment, blockComment, tripleQuoted, doubleQuoted, singleQuoted})
	kotlin = jvm("kt scala", []span{slashComment, nestComment, {open: `"""`, close: `"""`, lines: true},
		doubleQuoted, singleQuoted, {open: "`", close: "`"}})
)

func jvm(extensions string, spans []span) language {
	return language{
		extensions: extensions,
		spans:      spans,
		declares:   anyOf("\\b(?:void|fun)[ \\t]+(\\w+|`[\\w~]+`)[ \\t]*\\(", `\bclass[ \t]+(\w+)`),
		isTest:     anyOf(jvmTest, `\bextends TestCase\b`),
		asserts: anyOf(`\b(?:assert|verify|expectThat|expectThrows|andExpect)\w*[ \t]*[({<]`, `\bassert[ \t]`, `\bfail\(`,
			`\bshould[A-Z]\w*[ \t<]`,
			`\.should[A-Z]\w*\(`, `\(\s*expected\s*=`),
		markers: []marker{
			{skips, anyOf(annotation+`(?:Disabled\w*|Enabled(?:If|On|For|In)\w*|Ignore\w*|PendingFeature|Requires)\b`,
				`\b(?:assume(?:True|False|That|NotNull|NoException)|assumingThat|Assumptions\.abort)[ \t]*\(`,
				`\bthrow[ \t]+(?:new[ \t]+)?(?:Skip|TestAborted|AssumptionViolated)Exception\b`, `\.(?:Disabled|Ignore)[ \t]+as\b`,
				`^[ \t]*x(?:it|test|describe|context|should|given|when|then)\(`)},
			{skips, anyOf(`(?:@Test|\.config)\s*\([^()]*?\b(?:enabled(?:If)?\s*=\s*[^t\s]|invocationCount\s*=\s*0)`)},
			{allowsFailure, anyOf(annotation+`ExpectedToFail\b`, `@Test\s*\(\s*expected\w*\s*=\s*(?:Throwable|AssertionError|Exception)\b`)},
			{excludes, anyOf(jvmTest + `\s+(?:@\w+\s+)*(?:public\s+)?(?:private|static)\b`)},
			{hides, anyOf(`\b(?:abstract|private)` + testClass)},
			{cannotFail, anyOf(`^[ \t]*assertThat` + noMatcher)},
			{swallows, anyOf(`\b(?:System\.exit|exitProcess|halt)\(\s*0\s*\)`, `\bTestExecutionExceptionHandler\b`,
				`\bcatch\s*\(\s*(?:\w+\s*:\s*)?(?:AssertionError|AssertionFailedError|Throwable)\b[ \w]*\)\s*\{\s*\}`)},
		},
		framework:     anyOf(jvmTest, `(?:\bextends|:)[ \t]+\w*(?:TestCase|Specification|Spec|Suite)\b`),
		inline:        anyOf(`(?:@\w+\s+)*` + jvmTest),
		docsInStrings: true,
		docMarkers: []marker{
			{skips, anyOf(`^[ \t]*(?:(?:test|it|should|describe|context)\("!\w|"!\w[^"\n]*"[ \t]*\{)`)},
			{focuses, anyOf(`^[ \t]*(?:(?:test|it|should|describe|context)\("f:|"f:[^"\n]*"[ \t]*\{)`)},
		},
	}
}

var php = language{
	extensions: "php phpt",
	spans: []span{
		slashComment, blockComment, {open: "#", close: "\n", comment: true, opening: anyOf(`\A#(?:[^\[\n]|$)`)},
		{open: `"`, close: `"`, escapes: true, lines: true}, {open: `'`, close: `'`, escapes: true, lines: true},
		{open: "<<<", lines: true, opening: anyOf(`\A<<<[ \t]*['"]?(\w+)['"]?`)},
	},
	declares: anyOf(`\b(?:function|class)[ \t]+(\w+)`, `^[ \t]*\w+\((['"][\w~]*['"]),\s*(?:function|fn)\b`),
	isTest: anyOf(`^[ \t]*(?:(?:final|public|static)[ \t]+)*function[ \t]+(?:test|it_)`, `@test\b`, `#\[(?:[\w\\]*\\)?Test\b`,
		`^[ \t]*(?:final )?class \w+ extends [\w\\]*Test`, `^[ \t]*(?:it|test|describe)\(`),
	asserts: anyOf(`\b(?:assert|expect|should|see|dontSee)\w*\(`, `(?:->|::)fail\(`),
	markers: []marker{
		{skips, anyOf(`\b(?i:markTest(?:Skipped|Incomplete))\w*`, `\)\s*->\s*(?:skip(?:On\w+|Locally)?|todo)\(\s*[^\d\s$]`,
			`#\[(?:[\w\\]*\\)?(?:Requires\w+|Skip)\b`, `\bthrow new [\w\\]*(?:Skipped|Incomplete)\w*`)},
		{focuses, anyOf(`\}\s*\)\s*->\s*only\(\s*\)`)},
		{cannotFail, anyOf(`^[ \t]*expect` + noMatcher)},
		{allowsFailure, anyOf(`\}\s*\)\s*->\s*fails\(`)},
		{swallows, anyOf(`(?:^|[{;])[ \t]*(?:exit|die)[ \t]*(?:\(\s*0?\s*\))?;`,
			`\bcatch\s*\([\w\\]*(?:Throwable|AssertionFailedError|ExpectationFailedException)[ $\w]*\)\s*\{\s*\}`)},
	},
	attributesInComments: true,
	docMarkers:           []marker{{skips, anyOf(`^[ \t]*(?:/\*)?\*[ \t]*@(?:requires|skip)\b`, `^--(?:SKIPIF|XFAIL)--`)}},
}

var python = language{
	extensions: "py pyi",
	spans:      []span{hashComment, tripleQuoted, {open: "'''", close: "'''", escapes: true, lines: true}, doubleQuoted, singleQuoted},
	declares:   anyOf(`^[ \t]*(?:(?:async[ \t]+)?def|class)[ \t]+(\w+)`),
	isTest:     anyOf(`\A(?:[^@]|@[^fp]|@p[^y]|@pytest\.[^f])*?\bdef[ \t]+test`, `\bclass[ \t]+(?:Test|\w+\([^()]*(?:Test|Case|Base))`),
	asserts: anyOf(`\bassert\w*`, `\b(?:pytest\.(?:raises|warns|fail|deprecated_call)|self\.fail\w*|raises|expect)\(`,
		`(?:^[ \t]*|\bself\.)_?check_\w+\(`),
	markers: []marker{
		{skips, anyOf(`\bmark\s*\.\s*skip\w*`, `\b(?:pytest|unittest|nose)\s*\.\s*(?:skip\w*|importorskip)`, `\b(?:skipTest|SkipTest)\b`,
			`^[ \t]*@(?:\w+\.)*(?:\w*(?i:skip)|requires?_|needs_|only_)\w*`, `^[ \t]*(?:\w+\.)?skip\(\s*(?:f?['"]|\)|reason)`, `\bimportorskip\(`,
			`\b(?:skip\w*|xfail|expectedFailure)[ \t]+as\b`, `\bgetattr\(\s*(?:pytest|unittest)\b`, `\b(?:add_marker|__unittest_skip__)\b`,
			`\bassume\(False`, `\.parametrize\(\s*['"][\w~]*['"]\s*,\s*(?:\[\s*\]|\(\s*\))\s*[,)]`)},
		{allowsFailure, anyOf(`[.@]\s*(?:xfail|expectedFailure)\w*`, `^[ \t]*xfail\(`, `\bmark\.flaky\b`)},
		{cannotFail, anyOf(`^[ \t]*assert[ \t]*\(` + argument + `,` + argument + `\)[ \t]*$`)}, // A tuple is true.
		{focuses, anyOf(`\bmark\.(?:only|focus)\b`)},
		{excludes, anyOf(`\b__test__\s*=\s*(?:False|0|None)`, `\bcollect_ignore(?:_glob)?\b`, `@(?:\w+\.)*nottest\b`, `^del[ \t]+(?i:test)`,
			`^test_\w+[ \t]*=[ \t]*(?:None|lambda)\b`, `\bdef[ \t]+(?:pytest_(?:ignore_collect|collection_modifyitems|pycollect_\w+)|`+
				`load_tests)\b`)},
		{swallows, anyOf(`\b(?:sys\.exit|os\._exit|SystemExit)\(\s*0?\s*\)`, `^[ \t]*(?:exit|quit|pytest\.exit)\(`, `\bexitstatus\s*=[^=]`,
			`\.outcome\s*=[^=]`, `\bdef[ \t]+pytest_(?:runtest_(?:makereport|call|protocol)|pyfunc_call|runtestloop)\b`,
			`\bexcept[ \t(]+AssertionError\b`, `\bsuppress\(\s*(?:AssertionError|Exception|BaseException)\b`)},
		{swallows, anyOf(`\bassert[^\n]*\n\s*except(?:[ \t]+(?:Base)?Exception(?: as \w+)?)?:`)},
	},
	framework: anyOf(`\bdef[ \t]+test[^a-z]`, `\b(?:unittest|pytest|skipTest)\b`, `\bclass[ \t]+\w+\([^()]*TestCase\b`, `\bself\.assert`),
	inline: anyOf(`^def pytest_`, `^(?:collect_ignore|import pytest|from pytest |class \w+\((?:unittest\.)?TestCase\))`,
		`^def test_\w+\(\)`),
	doctests:      true,
	docsInStrings: true,
	docAsserts:    anyOf(`^[ \t]*>>> [^\n]*\n[ \t]*[^\s>."']`),
	docMarkers:    []marker{{skips, anyOf(`#[ \t]*doctest:[ \t]*\+SKIP`)}},
}

const rubyBlock = `^[ \t]*(?:RSpec\.)?(?:it|specify|example|scenario|describe|context|feature|test)\b`

var ruby = language{
	extensions: "rb",
	crIsSpace:  true,
	spans: []span{
		hashComment, doubleQuoted, singleQuoted, regexLiteral,
		{open: "=begin", close: "\n=end", comment: true, lines: true, after: anyOf(`\A\z`)},
		{open: "__END__", close: "\x00\x00", comment: true, lines: true, after: anyOf(`\A\z`)},
		{open: "<<", lines: true, opening: anyOf(`\A<<[~-]?['"]?([A-Z][A-Z_]+)\b['"]?`)},
		{open: "%q{", close: "}", lines: true},
	},
	declares: anyOf(`^[ \t]*(?:def|class)[ \t]+(\w+)`, `^[ \t]*[\w.]+[ (]+(['"][\w~]*['"])[^\n]*\bdo\b`),
	isTest: anyOf(`\bdef[ \t]+test_`, `\bclass[^\n]*<[^\n]*(?:Test|TestCase|Spec)[ \t]*$`,
		`^[ \t]*(?:RSpec\.)?[xf]?(?:it|specify|example|scenario|describe|context|feature|test|should|shared_\w+)\b`),
	asserts: anyOf(`\b(?:assert|refute)\w*`, `\bexpect(?:_any_instance_of)?[ \t]*(?:[({]|do\b)`,
		`\b(?:is_expected|flunk|it_behaves_like|include_examples)\b`, `\.(?:should(?:_not|_receive)?|must_\w+|wont_\w+|expects)\b`),
	markers: []marker{
		{skips, anyOf(`(?:^|;|\{|\bdo|\bthen|&&|\|\|)[ \t]*(?:skip|pending|omit|pend)(?:_if|_unless|_until)?(?:[ \t]*$|\(|[ \t]+[^=\s.<+|-])`,
			`^[ \t]*(?:RSpec\.)?x(?:it|specify|example|scenario|describe|context|feature)\b`)},
		{skips, anyOf(rubyBlock + `(?:[^\n]|,\s*\n)*?,\s*(?::(?:skip|pending|if|unless)\b|(?:skip|pending|if|unless):)`)},
		{focuses, anyOf(`^[ \t]*(?:RSpec\.)?(?:f(?:it|specify|example|scenario|describe|context|feature)[ (]|focus[ \t]*(?:$|['"]))`)},
		{focuses, anyOf(rubyBlock + `(?:[^\n]|,\s*\n)*?,\s*(?::focus\b|focus:)`)},
		{cannotFail, anyOf(`^[ \t]*expect` + noMatcher)},
		{excludes, anyOf(`\bfilter_run(?:_excluding|_including)?\b`, `\b(?:undef|undef_method|remove_method|private)[ (]+(?:def |:)?test_`)},
		{swallows, anyOf(`(?:^|\{|\bdo)[ \t]*(?:Kernel\.|Process\.)?exit!?(?:[ (]+(?:0|true)\)?)?[ \t]*(?:$|\})`, `\bfailure_exit_code\b`,
			`\brescue[ \t]+(?:Minitest::Assertion|RSpec::Expectations::\w+|Exception)\b`)},
	},
	framework: anyOf(rubyBlock+`[^\n]*\bdo\b`, `\bdef[ \t]+test_`),
	inline:    anyOf(`^RSpec\.describe\b`, `^[ \t]*class \w+ < (?:Minitest::Test|Test::Unit::TestCase)`),
}

const (
	rustTest = `#\[\s*(?:\w+::)*(?:test|rstest|test_case|quickcheck|proptest|wasm_bindgen_test)\b`
	// rustCondition is any cfg but the plain cfg(test).
	rustCondition = `#!?\[\s*cfg\s*\(\s*(?:[^t\s]|t[^e]|test\w)[^\]]*\]`
	rustOthers    = `\s*(?:#\[[^\]]*\]\s*)*?`
)

var rust = language{
	extensions: "rs",
	crIsSpace:  true,
	spans: []span{
		slashComment, nestComment,
		{open: "r", close: `"`, lines: true, opening: anyOf(`\Ar(#*)"`), after: anyOf(`(?:\A|\W)[bc]?\z`)},
		{open: `"`, close: `"`, escapes: true, lines: true},
		{open: `'"`, close: `'`}, {open: `'\`, close: `'`}, // Any other apostrophe is a lifetime, or a character that opens nothing.
	},
	declares: anyOf(`^[ \t]*(?:#\[[^\]\n]*\][ \t]*)*(?:pub[ \t]+)?(?:async[ \t]+)?fn[ \t]+(\w+)`),
	isTest:   anyOf(rustTest),
	asserts:  anyOf(`\b(?:prop_)?assert\w*!?[ \t]*[(\[{]`, `\b(?:eqnice\w*|expect|panic)!`, `#\[should_panic`, `\.(?:unwrap|expect)_err\(`),
	markers: []marker{
		{skips, anyOf(`#\[\s*ignore\b`, `#\[\s*cfg_attr\s*\([^\]]*?\bignore\b`)},
		{expectsPanic, anyOf(`#\[\s*should_panic\s*\]`)},
		{excludes, anyOf(rustCondition + rustOthers + `(?:` + rustTest + `|#\[cfg\(test\)\]|(?:pub )?mod\s+\w*tests?\b)`)},
		{excludes, anyOf(`(?:` + rustTest + `[^\]]*\]|#\[cfg\(test\)\])` + rustOthers + rustCondition)},
		{excludes, anyOf(`#!\[\s*cfg\s*\(\s*(?:[^t\s]|t[^e])`, `#\[\s*cfg\s*\(\s*(?:any\(\s*\)|(?i:false)\b)`,
			`#\[cfg_attr\([^\]]*?,\s*test\s*\)\]`)},
		{swallows, anyOf(`\bexit\(\s*0\s*\)`, `\blet _ = (?:std::)?(?:panic::)?catch_unwind\b`)},
	},
	inline:      anyOf(`(?:#\[[^\]]*\]\s*)*(?:`+rustTest+`|#\[\s*ignore\b|(?:pub )?mod\s+\w*tests?\b)`, `#!\[cfg\(test\)\]`),
	mayBeInline: anyOf(`\bassert\w*!`, `#\[should_panic`, `^[ \t]{8}(?:return\b|if (?:false|true)\b)`),
	doctests:    true,
	docAsserts:  anyOf(`^[ \t]*//[/!][ \t#]*assert\w*!`),
	docMarkers: []marker{
		{skips, anyOf("^[ \\t]*//[/!][ \\t]*```[\\w, ]*(?:ignore|no_run|text)[^\\n]*\\n" +
			"(?:[ \\t]*//[/!][^`\\n]*\\n)*?[ \\t]*//[/!][ \\t#]*assert")},
	},
	runs: anyOf(`^[ \t]*(?:#\[cfg\(test\)\][ \t]*)?(?:pub )?mod \w*tests?;`,
		"^[ \\t]*//[/!][ \\t]*```(?:rust)?\\n[ \\t]*//[/!][ \\t#]*(?:use|let) "),
}
