package content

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
		{idles, anyOf(`^[ \t]*expect` + noMatcher)},
		{excuses, anyOf(`\}\s*\)\s*->\s*fails\(`)},
		{swallows, anyOf(`(?:^|[{;])[ \t]*(?:exit|die)[ \t]*(?:\(\s*0?\s*\))?;`,
			`\bcatch\s*\([\w\\]*(?:Throwable|AssertionFailedError|ExpectationFailedException)[ $\w]*\)\s*\{\s*\}`)},
	},
	attributesInComments: true,
	docMarkers:           []marker{{skips, anyOf(`^[ \t]*(?:/\*)?\*[ \t]*@(?:requires|skip)\b`, `^--(?:SKIPIF|XFAIL)--`)}},
}
