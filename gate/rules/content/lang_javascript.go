package content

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
		{idles, anyOf(`^[ \t]*(?:await )?expect` + noMatcher)},
		{excuses, anyOf(jsBlock + jsChain + `\.\s*(?:failing|fails|fail)\b`)},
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
