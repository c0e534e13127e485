package content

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
