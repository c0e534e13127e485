package content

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
			{excuses, anyOf(annotation+`ExpectedToFail\b`, `@Test\s*\(\s*expected\w*\s*=\s*(?:Throwable|AssertionError|Exception)\b`)},
			{excludes, anyOf(jvmTest + `\s+(?:@\w+\s+)*(?:public\s+)?(?:private|static)\b`)},
			{hides, anyOf(`\b(?:abstract|private)` + testClass)},
			{idles, anyOf(`^[ \t]*assertThat` + noMatcher)},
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
