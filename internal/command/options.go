package command

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxTurns is the most turns that a command or a config may ask for.
const MaxTurns = 1000

const maxModelBytes = 128

// Efforts lists how hard a model can be asked to think.
func Efforts() []string { return []string{"low", "medium", "high", "max"} }

// Modes lists the ways to work through a plan.
func Modes() []string { return []string{"waves", "sequential"} }

func modelFamilies() []string { return []string{"opus", "sonnet", "haiku"} }

// ParseModel accepts a family or a full id. What it returns is safe as one word of a command line.
func ParseModel(model string) (string, error) {
	model = strings.ToLower(model)
	if slices.Contains(modelFamilies(), model) || isModelID(model) {
		return model, nil
	}
	return "", errors.New("use opus, sonnet, haiku or a full id such as claude-sonnet-4-5")
}

func isModelID(id string) bool {
	return len(id) <= maxModelBytes && strings.Contains(id, "claude-") && 'a' <= id[0] && id[0] <= 'z' &&
		strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-._:/@[]") == ""
}

// readOptions reads options up to the first other word, and returns the line from there on.
func (g Grammar) readOptions(verb Verb, line string, bareWords bool) (command Command, steering string, err error) {
	command.Verb = verb
	for line != "" {
		word, rest := cutWord(line)
		word = strings.ToLower(word)
		name, value, named := cutOption(word)
		switch {
		case named:
			if value == "" { // "model: opus"
				value, rest = cutWord(rest)
			}
			if bad := g.setOption(&command, name, strings.ToLower(value)); bad != nil && err == nil {
				err = fmt.Errorf("`%s:` has a bad value; %w", name, bad)
			}
		case word == "--vouch", word == "—vouch", word == "–vouch": // Phones join two hyphens into a dash.
			command.Vouch = true
		case bareWords && slices.Contains(modelFamilies(), word):
			command.Model = word
		case bareWords && slices.Contains(Efforts(), word):
			command.Effort = word
		default:
			return command, line, err
		}
		line = rest
	}
	return command, "", err
}

func cutOption(word string) (name, value string, found bool) {
	at := strings.IndexAny(word, ":=")
	if at < 0 {
		return "", "", false
	}
	switch name, value = word[:at], word[at+1:]; name {
	case "turns", "max-turns", "max_turns":
		return "turns", value, true
	case "model", "effort", "mode", "#auto":
		return name, value, true
	}
	return "", "", false
}

func (g Grammar) setOption(command *Command, name, value string) (err error) {
	switch name {
	case "model":
		command.Model, err = ParseModel(value)
	case "effort":
		command.Effort, err = oneOf(value, Efforts())
	case "mode":
		command.Mode, err = oneOf(value, Modes())
	case "turns":
		command.Turns, err = parseTurns(value)
	case "#auto":
		command.Chain, err = g.parseChain(command.Verb, value)
	}
	return err
}

func oneOf(value string, good []string) (string, error) {
	if !slices.Contains(good, value) {
		return "", errors.New("use one of " + strings.Join(good, ", "))
	}
	return value, nil
}

func parseTurns(value string) (int, error) {
	turns, err := strconv.Atoi(value)
	if err != nil || turns < 1 || turns > MaxTurns {
		return 0, fmt.Errorf("use a whole number from 1 to %d", MaxTurns)
	}
	return turns, nil
}

func (g Grammar) parseChain(first Verb, value string) ([]Verb, error) {
	if !first.CallsModel() {
		return nil, fmt.Errorf("leave it out, as nothing can follow %s", first)
	}
	var chain []Verb
	for name := range strings.SplitSeq(value, "+") {
		verb, _ := g.Lookup(name)
		if !verb.Chainable() || verb == first || slices.Contains(chain, verb) {
			return nil, fmt.Errorf("join %s with +, and run none twice", anyOf(verbsWhere(Verb.Chainable)))
		}
		chain = append(chain, verb)
	}
	return chain, nil
}

// anyOf words a list as "a, b or c".
func anyOf(verbs []Verb) string {
	names, last := words(verbs), len(verbs)-1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}
