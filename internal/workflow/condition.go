package workflow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

// maxConditionBytes is the longest expression that GitHub takes.
const maxConditionBytes = 21_000

// Contexts has the known values of GitHub's contexts, by their paths in lower case, such as github.event_name.
type Contexts map[string]any

// ownRepository is the repository's name, of which it is known only that it is not empty and equals itself.
type ownRepository struct{}

// Set gives the name at that path a value.
func (f Contexts) Set(value any, path ...string) { f[strings.ToLower(strings.Join(path, "."))] = value }

// RuleOut reports whether the condition is false whatever the other names hold. One that it cannot read may be true.
func (f Contexts) RuleOut(c Condition) bool { return truth(f.evaluate(c)) == false }

func (f Contexts) evaluate(c Condition) any {
	e := &evaluation{known: f, tokens: c.tokens}
	if value := e.or(); len(e.tokens) == 0 && e.unclosed == 0 {
		return value
	}
	return nil
}

// Condition is an `if:`.
type Condition struct {
	text   string
	tokens []string
}

var statusFunction = lazy.Regexp(`(?i)\b(always|success|failure|cancelled)\s*\(`)

// hasStatusFunction reports a call such as always(). GitHub implies success() in every condition that has none.
func (c Condition) hasStatusFunction() bool { return statusFunction().MatchString(c.text) }

// conditionOf cannot read an expression with text around it. Even the line end of `if: |` makes GitHub take that for true.
func conditionOf(n Node) Condition {
	text := n.Text()
	if inner, wrapped := strings.CutPrefix(text, "${{"); wrapped && text == n.value.Value {
		text = strings.TrimSuffix(inner, "}}")
	}
	if len(text) > maxConditionBytes {
		return Condition{text: text}
	}
	return Condition{text, token().FindAllString(text, -1)}
}

var token = lazy.Regexp(`'(?:[^']|'')*'|[\w.*-]+(?:\[[^\]]*\][\w.*-]*)*|&&|\|\||[=!<>]=|\S`)

// AllSecrets stands for the names of secrets where an expression does not give one, as in toJSON(secrets) and secrets[name].
const AllSecrets = "*"

var (
	expression  = lazy.Regexp(`\$\{\{((?:'[^']*'|[^'])*?)\}\}`)
	secretToken = lazy.Regexp(`(?i)^secrets(?:\.([\w-]+)|\[\s*'([\w-]+)'\s*\]|$|[.\[])`)
)

// IsExpression reports whether the text holds one.
func IsExpression(text string) bool { return strings.Contains(text, "${{") }

// Literals is the text around the expressions.
func Literals(text string) []string { return expression().Split(text, -1) }

// SecretsIn names, in upper case, the secrets that the text's expressions read.
func SecretsIn(text string) (names []string) {
	for _, word := range wordsIn(text) {
		if match := secretToken().FindStringSubmatch(word); match != nil {
			names = append(names, strings.ToUpper(cmp.Or(match[1], match[2], AllSecrets)))
		}
	}
	return names
}

// HoldsSecret reports whether the text's expressions read a secret or the job's token.
func HoldsSecret(text string) bool {
	return SecretsIn(text) != nil ||
		slices.ContainsFunc(wordsIn(text), func(word string) bool { return strings.EqualFold(word, "github.token") })
}

// wordsIn gives the tokens of the text's expressions.
func wordsIn(text string) (words []string) {
	for _, found := range expression().FindAllStringSubmatch(text, -1) {
		words = append(words, token().FindAllString(found[1], -1)...)
	}
	return words
}

// Fill puts in the value of each expression that is known. The others, and all that name a secret, stay as they are written.
func (f Contexts) Fill(text string) string {
	return expression().ReplaceAllStringFunc(text, func(written string) string {
		if len(written) > maxConditionBytes || SecretsIn(written) != nil {
			return written
		}
		switch value := f.evaluate(Condition{tokens: wordsIn(written)}).(type) {
		case string, bool, float64:
			return fmt.Sprint(value)
		}
		return written
	})
}

// evaluation reads GitHub's expressions. A value is a string, a bool, a number, a list, an onlyTruth, or nil for unknown.
type evaluation struct {
	known    Contexts
	tokens   []string
	unclosed int // parentheses
}

// onlyTruth is a value of which no more is known than whether it counts as true.
type onlyTruth bool

func (e *evaluation) take(choices ...string) (taken string) {
	if len(e.tokens) > 0 && (choices == nil || slices.Contains(choices, e.tokens[0])) {
		taken, e.tokens = e.tokens[0], e.tokens[1:]
	}
	switch taken {
	case "(":
		e.unclosed++
	case ")":
		e.unclosed--
	}
	return taken
}

func (e *evaluation) or() any  { return e.chain("||", true, e.and) }
func (e *evaluation) and() any { return e.chain("&&", false, e.comparison) }

// chain gives the first of its operands that is decisive, or else the last.
func (e *evaluation) chain(operator string, decisive bool, operand func() any) any {
	value := operand()
	for e.take(operator) != "" {
		switch right := operand(); {
		case truth(value) == !decisive:
			value = right
		case truth(value) == nil && truth(right) == decisive:
			value = onlyTruth(decisive)
		case truth(value) == nil:
			value = nil
		}
	}
	return value
}

func (e *evaluation) comparison() any {
	left := e.operand()
	operator := e.take("==", "!=", "<", "<=", ">", ">=")
	if operator == "" {
		return left
	}
	right := e.operand()
	isNameOrEmpty := func(value any) bool { return value == "" || value == (ownRepository{}) }
	if isNameOrEmpty(left) && isNameOrEmpty(right) {
		return map[string]any{"==": left == right, "!=": left != right}[operator]
	}
	var order int
	if a, b, areText := texts(left, right); areText {
		order = strings.Compare(a, b)
	} else if a, b := number(left), number(right); !math.IsNaN(a + b) {
		order = cmp.Compare(a, b)
	} else {
		return nil
	}
	return map[string]bool{"==": order == 0, "!=": order != 0, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0}[operator]
}

// number is what GitHub makes of a value to compare it with one of another type. It is NaN where that is not known.
func number(value any) (n float64) {
	switch {
	case value == true:
		return 1
	case value == false || value == "":
		return 0
	case json.Unmarshal(fmt.Append(nil, value), &n) != nil || value == "null":
		return math.NaN()
	}
	return n
}

func (e *evaluation) operand() any {
	switch word := e.take(); {
	case word == "!":
		if value, known := truth(e.operand()).(bool); known {
			return !value
		}
		return nil
	case word == "(":
		defer e.take(")")
		return e.or()
	case len(word) > 1 && word[0] == '\'':
		return strings.ReplaceAll(word[1:len(word)-1], "''", "'")
	case word == "true" || word == "false":
		return word == "true"
	case word != "" && !math.IsNaN(number(word)):
		return number(word)
	case e.take("(") != "":
		var arguments []any
		for len(e.tokens) > 0 && e.take(")") == "" {
			arguments = append(arguments, e.or())
			e.take(",")
		}
		return e.call(strings.ToLower(word), append(arguments, nil, nil))
	default:
		return e.known.get(strings.ToLower(word))
	}
}

// get gives "" for a property of an empty value, as GitHub does.
func (f Contexts) get(name string) any {
	if dot := strings.LastIndex(name, "."); f[name] == nil && dot > 0 && f.get(name[:dot]) == "" {
		return ""
	}
	return f[name]
}

func (e *evaluation) call(function string, arguments []any) (value any) {
	text, isText := arguments[0].(string)
	list, isList := arguments[0].([]any)
	a, b, areText := texts(arguments[0], arguments[1])
	switch {
	case function == "fromjson" && isText:
		_ = json.Unmarshal([]byte(text), &value) // Else it stays unknown.
		return value
	case function == "tojson" && isText:
		encoded, _ := json.Marshal(text) // A string always encodes.
		return string(encoded)
	case function == "join" && isText:
		return text
	case function == "contains" && isList && arguments[1] != nil:
		return slices.ContainsFunc(list, func(item any) bool { a, b, areText := texts(item, arguments[1]); return !areText || a == b })
	case function == "contains" && areText:
		return strings.Contains(a, b)
	case function == "format" && areText && strings.Count(text, "{") == 1 && strings.Contains(text, "{0}"):
		return strings.Replace(text, "{0}", fmt.Sprint(arguments[1]), 1)
	case function == "startswith" && areText:
		return strings.HasPrefix(a, b)
	case function == "endswith" && areText:
		return strings.HasSuffix(a, b)
	}
	return e.known[function+"()"]
}

// texts readies two values for a comparison, in which GitHub ignores letter case.
func texts(left, right any) (a, b string, areText bool) {
	a, leftIsText := left.(string)
	b, rightIsText := right.(string)
	return strings.ToUpper(a), strings.ToUpper(b), leftIsText && rightIsText
}

// truth is true, false or nil.
func truth(value any) any {
	switch value := value.(type) {
	case bool:
		return value
	case onlyTruth:
		return bool(value)
	case string:
		return value != ""
	case float64:
		return value != 0
	}
	return nil
}
