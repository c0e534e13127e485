package content

var python = language{
	extensions: "py",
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
		{excuses, anyOf(`[.@]\s*(?:xfail|expectedFailure)\w*`, `^[ \t]*xfail\(`, `\bmark\.flaky\b`)},
		{idles, anyOf(`^[ \t]*assert[ \t]*\(` + argument + `,` + argument + `\)[ \t]*$`)}, // A tuple is true.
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
