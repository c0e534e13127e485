package content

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
