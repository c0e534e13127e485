package content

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
		{idles, anyOf(`^[ \t]*expect` + noMatcher)},
		{excludes, anyOf(`\bfilter_run(?:_excluding|_including)?\b`, `\b(?:undef|undef_method|remove_method|private)[ (]+(?:def |:)?test_`)},
		{swallows, anyOf(`(?:^|\{|\bdo)[ \t]*(?:Kernel\.|Process\.)?exit!?(?:[ (]+(?:0|true)\)?)?[ \t]*(?:$|\})`, `\bfailure_exit_code\b`,
			`\brescue[ \t]+(?:Minitest::Assertion|RSpec::Expectations::\w+|Exception)\b`)},
	},
	framework: anyOf(rubyBlock+`[^\n]*\bdo\b`, `\bdef[ \t]+test_`),
	inline:    anyOf(`^RSpec\.describe\b`, `^[ \t]*class \w+ < (?:Minitest::Test|Test::Unit::TestCase)`),
}
