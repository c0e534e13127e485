package content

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
		{inverts, anyOf(`#\[\s*should_panic\s*\]`)},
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
