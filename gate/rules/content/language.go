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
	skips    = "skips a test"
	focuses  = "runs some tests alone"
	excuses  = "lets a test fail"
	excludes = "keeps tests from being built or collected"
	swallows = "can hide a failure"
	inverts  = "expects a test to panic that did not before"
	hides    = "keeps a runner from making a class of tests"
	exits    = "ends a test early"
	idles    = "has an assertion that cannot fail"
)

var languages = []*language{&golang, &javascript, &python, &rust, &java, &kotlin, &ruby, &csharp, &php}

func languageOf(name string) *language {
	ext := extension(name)
	for _, l := range languages {
		if oneOf(l.extensions, ext) {
			return l
		}
	}
	return nil
}

const (
	never = `(?i:false|0|nil|none|null|!\s*true|not\s+true|\d+\s*(?:[!=]==?|[<>])\s*\d+)`
	// surroundings are what a condition asks about when it means "not here".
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
