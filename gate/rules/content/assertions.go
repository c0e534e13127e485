package content

import (
	"slices"
	"strings"
)

var notAnAssertion = anyOf(`(?:\b(?:import|use|using|def|func|function|fn|fun|void)\b[^(){};:=]*|\bfrom .*)\z`)

// checksNothing has the name of an assertion, and is a part of an expectation or a setting.
var checksNothing = anyOf(`\Aexpect(?:NotToPerform|\.(?:not\.)?(?:any|\w+Containing|stringMatching|closeTo|extend))`)

func (v *view) findAssertions() {
	for _, match := range v.asserts.all(v.code) {
		at := v.skipBlanks(match)
		if notAnAssertion.matches(lastLine(v.code[max(0, at-80):at])) || checksNothing.matches(v.code[at:match[1]]) ||
			v.cannotFail(at, match[1]) {
			continue
		}
		v.assertions = append(v.assertions, v.sight(at))
		if i := v.declarationAfter(at); i > 0 {
			v.declarations[i-1].asserts = true
		}
	}
	v.inStrings += len(v.asserts.all(v.long))
}

var (
	// compares are the assertions that look at nothing but their arguments, unlike assertStatus(200).
	compares = anyOf(`(?i)(?:assert|expect|refute|that|true|false|equals?|eq|ne|same|ok|nil|null|none|empty|\bis|noerror)\W*\z`)
	operand  = anyOf("['\"`][\\w~]*['\"`]", `[$\w\x{80}-\x{10ffff}]+`)
	matcher  = anyOf(`\A(?:t|is|not|to|be|eq|eql|equal|Is|To|Equal|EqualTo|(?:to|is|Be)[A-Z]\w*|be_\w+)\z`)
	constant = anyOf("\\A(?:['\"`\\d]|(?i:true|false|nil|null|none|undefined)\\z)")
	orTrue   = anyOf(`(?:\bor|\|\|)\s*(?i:true|1)\b`, `\A\W*(?i:true)\s*(?:or\b|\|\|)`)
)

// cannotFail reports an assertion on constants alone, or one that compares a thing with itself.
func (v *view) cannotFail(from, to int) bool {
	head := strings.TrimRight(v.code[from:to], "([{< \t")
	from += len(head)
	end, ended := statementEnd(v.code, from)
	if !ended || !compares.matches(head[max(0, len(head)-12):]) {
		return false
	}
	var operands []string
	constants := true
	for _, match := range operand.all(v.code[from:end]) {
		if word := v.text[from+match[0] : from+match[1]]; !matcher.matches(word) {
			operands = append(operands, word)
			constants = constants && constant.matches(word) && !strings.Contains(word, "{")
		}
	}
	half := len(operands) / 2
	return half > 0 && slices.Equal(operands[:half], operands[half:]) || len(operands) > 0 && constants || orTrue.matches(v.code[from:end])
}
