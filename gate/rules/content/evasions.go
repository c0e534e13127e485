package content

import (
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules/manifest"
)

// An evasion is a way for code to pass a check without meeting it. One of the rule Build switches a checker off for a whole file, as
// the checker's config could. One of the rule Tests is source that asks whether it is under test.
type evasion struct {
	rule      Rule
	finds     pattern // sees comments and strings too, but a match must begin in code
	inComment bool    // a match must begin in a comment instead
	onTop     bool    // it counts only before the file's first code
	until     pattern // if this follows, it was for a part of the file only
}

const (
	hashLine  = `^[ \t]*#[ \t]*`
	slashLine = `^[ \t]*(?://+|/\*+)[\s*]*`
	// noRules ends a directive that names no rules, and so is for all of them.
	noRules   = `[ \t]*(?:$|\*/|--|#)`
	testQuote = `['"` + "`" + `](?i:test|testing)['"` + "`" + `]`
	// envName is a name such as NODE_ENV, Rails.env or settings.ENVIRONMENT, with the end of the call that looks it up.
	envName = `(?:\b(?:\w+_)?(?i:env|environment)|\b[a-z]+Env|\benv\.MODE)\b(?:['"](?:,[^()\n]*)?)?[\])]?`
)

// envIsTest is spelled alike in every language. Its last pattern is for a variable such as TESTING that is read, and not set.
var envIsTest = evasion{rule: Tests, finds: anyOf(envName+`\s*[!=]==?\s*`+testQuote, testQuote+`\s*[!=]==?\s*[\w.$(\['"]*?`+envName,
	`\b(?i:(?:get|lookup)?env(?:iron)?)(?:\.get|\.fetch|::var)?[.(\[]['"]?`+
		`(?:TESTING|(?:IS|IN|UNDER)_TEST(?:ING)?)\b['"\] ]*(?:$|==|[^='"\] ])`)}

// interpolation is the text before code that stands inside a string.
var interpolation = anyOf(`(?:[$#]|\bf['"].*)\{[^{}\n]*\z`)

var evasions = map[*language][]evasion{
	&golang: {
		{rule: Build, inComment: true, onTop: true, finds: anyOf(slashLine + `nolint\b(?::[\w, -]+)?`)},
		{rule: Build, inComment: true, finds: anyOf(slashLine+`revive:disable(?:\s|$)`, slashLine+`lint:file-ignore[ \t]+\S*\*`),
			until: anyOf(`revive:enable\s`)},
		{rule: Tests, finds: anyOf(`\btesting\.Testing\b`, `\bflag\.(?:CommandLine\.)?Lookup\("test\.`,
			`\bos\.Args\b[^\n]{0,40}"(?:[._]test|-test\.)`)},
	},
	&javascript: {
		{rule: Build, inComment: true, finds: anyOf(slashLine+`(?:@ts-nocheck|@noflow)\b`, slashLine+`deno-(?:lint|fmt)-ignore-file`+noRules,
			slashLine+`biome-ignore-all (?:lint|format):`, slashLine+`(?:istanbul|c8|v8) ignore file\b`, slashLine+`jshint ignore: ?file\b`)},
		{rule: Build, inComment: true, finds: anyOf(`/\*\s*(?:es|ox)lint-disable\s*(?:\*/|--\s)`),
			until: anyOf(`^[^/\n]*/\*\s*(?:es|ox)lint-enable\s*(?:\*/|--\s)`)},
		{rule: Build, inComment: true, finds: anyOf(slashLine + `tslint:disable` + noRules), until: anyOf(`tslint:enable` + noRules)},
		{rule: Tests, finds: anyOf(`\b(?:JEST_WORKER_ID|NODE_TEST_CONTEXT|__vitest_\w+)\b`, `\benv\W{1,2}VITEST\w*`, `\bwindow\.Cypress\b`,
			`\bVITEST\w*[^{}]*\}\s*=\s*[\w.]+\.env\b`,
			`\btypeof (?:global(?:This)?\.(?:it|vi|describe)|(?:global(?:This)?\.)?(?:jest|jasmine))\s*[!=]=`,
			`\btypeof (?:vi|describe)\s*[!=]==?\s*['"](?:undefined|function)\b`, `\bprocess\.argv\b[^\n]{0,60}\b(?:jest|mocha|vitest)\b`)},
	},
	&python: {
		{rule: Build, inComment: true, finds: anyOf(hashLine+`mypy:[^\n]*\bignore[-_]errors(?:[ \t]*=[ \t]*(?i:true))?[ \t]*(?:$|[,#])`,
			hashLine+`(?i:(?:ruff|flake8)[:=][ \t]*noqa)(?:[ \t]*$|[ \t]+[^:\s])`, hashLine+`(?:pylint|pytype):[ \t]*skip-file\b`,
			hashLine+`(?:pyre-ignore-all-errors|pyrefly:[ \t]*ignore-errors)`+noRules, hashLine+`isort:[ \t]*skip_file\b`)},
		{rule: Build, inComment: true, onTop: true, finds: anyOf(hashLine + `type:[ \t]*ignore` + noRules)},
		{rule: Build, inComment: true, finds: anyOf(`^#[ \t]*pylint:[ \t]*disable[ \t]*=[ \t]*all\b`), until: anyOf(`pylint:[ \t]*enable=all\b`)},
		{rule: Tests, finds: anyOf(`['"]PYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER)['"]`, `\b_called_from_test\b`,
			`['"]_?(?:pytest|unittest|nose2?|test)['"]\s+(?:not\s+)?in\s+sys\.(?:modules|argv)\b`,
			`\bsys\.(?:modules|argv)\b[^\n]{0,30}['"]_?(?:pytest|unittest)['"]`)},
	},
	&rust: {
		{rule: Build, finds: anyOf(`^#!\[(?:cfg_attr\([^\]]*?)?allow\([^()]*?\b(?:warnings|clippy::all)\b`)},
		{rule: Tests, finds: anyOf(`\bcfg!\((?:[^;{}\n]{0,80}?[(,])?\s*test\s*[,)]`, `#\[cfg\([^\]#]*?\bnot\(\s*(?:any\(\s*)?test\s*[,)]`,
			`#\[cfg\(test\)\]\s*(?:return\b|if\b|\{)`)},
	},
	&java:   jvmEvasions,
	&kotlin: jvmEvasions,
	&ruby: {
		{rule: Build, inComment: true, finds: anyOf(hashLine + `(?:rubocop|standard)[ \t]*:[ \t]*(?:disable|todo)[ \t]+all\b`),
			until: anyOf(`:[ \t]*enable[ \t]+all\b`)},
		{rule: Build, inComment: true, finds: anyOf(hashLine + `typed:[ \t]*ignore\b`)},
		{rule: Tests, finds: anyOf(`\b(?:env|environment)\.test\?`, `\bdefined\?[ (]*(?:::)?(?:RSpec|Minitest|Test::Unit)\b`)},
	},
	&csharp: {
		{rule: Build, finds: anyOf(hashLine + `pragma[ \t]+warning[ \t]+disable[ \t]*(?:$|//)`),
			until: anyOf(`warning[ \t]+restore[ \t]*(?:$|//)`)},
		{rule: Build, inComment: true, finds: anyOf(slashLine + `ReSharper disable All\b`), until: anyOf(`ReSharper restore All\b`)},
		{rule: Tests, finds: anyOf(`\bIsEnvironment\(`+testQuote, `\b(?:StartsWith|Contains)\("(?i:xunit|nunit|testhost)\b`)},
	},
	&php: {
		{rule: Build, inComment: true, finds: anyOf(`(?://|#|/?\*)[ \t]*(?:phpcs:ignoreFile|@codingStandardsIgnoreFile)\b`)},
		{rule: Build, inComment: true, finds: anyOf(slashLine + `phpcs:disable` + noRules), until: anyOf(`phpcs:enable` + noRules)},
		{rule: Tests, finds: anyOf(`\brunningUnitTests\(`, `\benvironment\(\s*`+testQuote, `\bdefined\(\s*['"](?:__)?PHPUNIT_`)},
	},
}

var jvmEvasions = []evasion{
	{rule: Build, finds: anyOf(`^@(?:file:)?Suppress(?:Warnings)?\([^()]*?"(?i:all|warnings|ktlint|detekt:all|checkstyle:all|PMD)"`)},
	{rule: Build, inComment: true, finds: anyOf(slashLine + `(?:CHECKSTYLE:[ \t]*OFF|scalastyle:off|ktlint-disable)` + noRules),
		until: anyOf(`CHECKSTYLE:[ \t]*ON|scalastyle:on|ktlint-enable`)},
	{rule: Tests, finds: anyOf(`\b(?:forName|startsWith|contains)\(\s*"org\.(?:junit|testng)\b`,
		`\bgetProperty\(\s*"(?:surefire\.|org\.gradle\.test\.)`)},
}

// judgeEvasions finds those that the change adds. A question about tests may move between files, as other code does.
func judgeEvasions(files []*file, rule Rule, isTest func(string) bool) []Finding {
	var findings []Finding
	var all [2][]occurrence
	for _, f := range files {
		if known, _ := manifest.Knows(f.Path); known || languageOf(f.Path) == nil {
			continue
		}
		for _, e := range append(slices.Clip(evasions[languageOf(f.Path)]), envIsTest) {
			if e.rule != rule || rule == Tests && isTest(f.Path) || !e.mayBeIn(f) {
				continue
			}
			whole, ok := f.whole() // A hunk does not show for sure what is a comment, nor what comes before and after.
			if !ok {
				findings = append(findings, f.unreadable(rule))
				break
			}
			for _, side := range sides {
				if rule == Build || !isTest(f.path(side)) {
					all[side] = append(all[side], e.findIn(f.Path, whole[side])...)
				}
			}
		}
	}
	had := map[string]int{}
	for _, found := range all[Before] {
		had[found.key]++
	}
	reason := map[Rule]string{Build: "switches a checker off for the whole file: ", Tests: "asks whether it is under test: "}[rule]
	for _, found := range all[After] {
		if had[found.key]--; had[found.key] < 0 {
			findings = append(findings, Finding{rule, found.path, found.line, reason + quote(found.text)})
		}
	}
	return findings
}

// mayBeIn goes by the patch, so that an ordinary change costs no request.
func (e evasion) mayBeIn(f *file) bool {
	l := languageOf(f.Path)
	if f.hunks == nil { // One read settles a file that only moved.
		text, ok := f.read(After)
		return !ok || f.Lines > 0 || e.finds.matches(excerpt{text: text}.plain(l).text)
	}
	return slices.ContainsFunc(f.hunks, func(h hunk) bool {
		text := h[Before].plain(l).text + h[After].plain(l).text
		return e.finds.matches(text) || e.until.matches(text)
	})
}

func (e evasion) findIn(name string, whole excerpt) (found []occurrence) {
	l := languageOf(name)
	whole = whole.plain(l)
	v := view{excerpt: whole, masked: mask(whole.text, l.spans, false), scanner: scanner{path: name}, lineAtHead: whole.line}
	firstCode, lastEnd := len(v.code)-len(strings.TrimLeft(v.code, blank)), -1
	for _, match := range e.until.all(v.text) {
		if v.code[match[1]-1] != '~' {
			lastEnd = match[0]
		}
	}
	for _, match := range e.finds.all(v.text) {
		at := v.skipBlanks(match)
		inString := v.code[at] == '~' && !interpolation.matches(behind(v.text, at))
		if inString || e.inComment != (v.code[at] == ' ') || e.onTop && at > firstCode || at < lastEnd {
			continue
		}
		one := v.occurrenceAt(at)
		if one.key = layout.Replace(v.text[at:match[1]]); e.rule == Build {
			one.key += name
		}
		found = append(found, one)
	}
	return found
}
