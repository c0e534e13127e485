package manifest

import (
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

var (
	// pythonToken is a comment, a string, a word, a line end with the next line's indent, or one other character.
	pythonToken = lazy.Regexp(`#.*|\w*(?:"""(?s:\\.|[^\\])*?(?:"""|\\?$)|'''(?s:\\.|[^\\])*?(?:'''|\\?$)` +
		`|"(?:\\(?s:.)|[^"\\\n])*"?|'(?:\\(?s:.)|[^'\\\n])*'?)|\w+|\n[ \t]*|\S`)
	plainString      = lazy.Regexp(`^` + literal + `$`)
	requirementsName = lazy.Regexp(`(?i)^(?:\w*_)?(?:requires?|requirements|required|deps|dependencies|extras)$`)
	metadataName     = lazy.Regexp(`(?i)^_*(?:version|description|(?:author|maintainer)(?:_email)?|url|project_urls|license|keywords` +
		`|classifiers|python_requires)_*$`)
)

type token struct {
	text string
	line int
	call string // the token before the innermost open bracket
}

// readSetupPy takes out the assignments of literals to requirements and to metadata. The other tokens may not change.
func readSetupPy(r *reading, text []byte) error {
	lines, err := splitLines(text)
	if err != nil {
		return err
	}
	tokens := pythonTokens(strings.Join(lines, "\n"))
	for i := 0; i < len(tokens); i++ {
		name := tokens[i].text
		isMetadata := metadataName().MatchString(name) && (tokens[i].call == "setup" || strings.Contains(strings.ToLower(name), "version"))
		if i+2 < len(tokens) && tokens[i+1].text == "=" && (isMetadata || requirementsName().MatchString(name)) {
			if value := literalValue(tokens[i+2:]); value != nil {
				for j, t := range value {
					if isKey := j+1 < len(value) && value[j+1].text == ":"; !isMetadata && !isKey && len(t.text) > 1 {
						r.require(t.text[1:len(t.text)-1], t.line)
					}
				}
				i += 1 + len(value)
				continue
			}
		}
		if name != "," || tokens[i].call != "setup" { // those commas come and go with the arguments
			r.set(setting{rule: Build, name: "what the script runs", value: name, line: tokens[i].line})
		}
	}
	return nil
}

// pythonTokens drops comments, empty lines, and the line ends within brackets.
func pythonTokens(text string) (tokens []token) {
	text = "\n" + text // so that a comment on the first line is like any other
	lineAt, calls, previous := lineFinder([]byte(text)), []string{""}, ""
	for _, at := range pythonToken().FindAllStringIndex(text, -1) {
		t := token{text[at[0]:at[1]], lineAt(at[0]+1) - 1, calls[len(calls)-1]}
		switch t.text[0] {
		case '#':
			continue
		case '(', '[', '{':
			calls = append(calls, previous)
		case ')', ']', '}':
			calls = calls[:max(len(calls)-1, 1)]
		case '\n':
			if len(calls) > 1 {
				continue
			}
			if strings.HasPrefix(previous, "\n") {
				tokens = tokens[:len(tokens)-1]
			}
		}
		tokens, previous = append(tokens, t), t.text
	}
	return tokens
}

// literalValue is the leading tokens that make one plain string, or lists and dictionaries of them; nil if anything else is there.
func literalValue(tokens []token) []token {
	depth := 0
	for i, t := range tokens {
		switch {
		case t.text == "(" || t.text == "[" || t.text == "{":
			depth++
		case t.text == ")" || t.text == "]" || t.text == "}":
			depth--
		case t.text == "," || t.text == ":":
		case !plainString().MatchString(t.text), i > 0 && len(tokens[i-1].text) > 1: // Python joins strings that stand side by side
			return nil
		}
		if depth <= 0 {
			return tokens[:i+1]
		}
	}
	return nil
}
