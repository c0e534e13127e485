package command

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/autoducks-action/internal/lazy"
)

// MaxTurns is the most turns that a command or a config may ask for.
const MaxTurns = 1000

const vouchThread = "thread"

// PlanModes lists the ways to work through a plan.
func PlanModes() []string { return []string{"waves", "sequential"} }

// readOptions reads options up to the first other word, and returns the line from there on.
func (g Grammar) readOptions(verb Verb, line string, bareWords bool) (command Command, steering string, err error) {
	command.Verb = verb
	for line != "" {
		word, rest := cutWord(line)
		name, value, named := cutOption(word)
		word = strings.ToLower(word)
		switch {
		case named:
			if value == "" { // "model: opus"
				value, rest = cutWord(rest)
			}
			if bad := g.setOption(&command, name, value); bad != nil && err == nil {
				err = fmt.Errorf("`%s` has a bad value; %w", name, bad)
			}
		case isVouch(word):
			command.Vouch = true
		case bareWords && command.Vouch && word == vouchThread:
			command.Thread = true
		case bareWords && IsModelFamily(word):
			command.Model = word
		case bareWords && slices.Contains([]string{"low", "medium", "high", "xhigh", "max"}, word): // "/fix minimal" is steering.
			command.Effort = word
		default:
			return command, line, err
		}
		line = rest
	}
	return command, "", err
}

// isVouch also accepts a dash, because phones join two hyphens into one.
func isVouch(word string) bool { return word == "--vouch" || word == "—vouch" || word == "–vouch" }

// cutOption names an option as the manual spells it. The value keeps its letter case.
func cutOption(word string) (name, value string, found bool) {
	at := strings.IndexAny(word, ":=")
	if at < 0 {
		return "", "", false
	}
	switch name, value = strings.ToLower(word[:at]), word[at+1:]; name {
	case "turns", "max-turns", "max_turns":
		return "turns:", value, true
	case "engine", "model", "effort", "mode", "base", "#auto":
		return name + ":", value, true
	}
	return "--vouch=", value, isVouch(name)
}

func (g Grammar) setOption(command *Command, name, typed string) (err error) {
	switch value := strings.ToLower(typed); name {
	case "engine:":
		command.Engine, err = oneOf(value, Engines())
	case "model:":
		command.Model, err = ParseModel(value)
	case "effort:":
		command.Effort, err = oneOf(value, Efforts())
	case "mode:":
		command.Mode, err = oneOf(value, PlanModes())
	case "turns:":
		command.Turns, err = parseTurns(value)
	case "base:":
		command.Base, err = g.parseBase(typed)
	case "#auto:":
		command.Chain, err = g.parseChain(command.Verb, value)
	case "--vouch=":
		if command.Vouch, command.Thread = true, true; value != vouchThread {
			err = errors.New("use `--vouch` or `--vouch=thread`")
		}
	}
	return err
}

func (g Grammar) parseBase(branch string) (string, error) {
	switch {
	case len(g.Bases) == 0:
		return "", errors.New("leave it out, or list the branch in `defaults.allowed_bases`, which is empty")
	case !slices.ContainsFunc(g.Bases, func(entry string) bool { return MatchesBase(entry, branch) }):
		return "", errors.New("use one of `" + strings.Join(g.Bases, "`, `") + "`, which `defaults.allowed_bases` lists")
	}
	return branch, nil
}

var plainBranch = lazy.Regexp(`^[\pL\pN_][\pL\pN_./+@-]*$`)

// MatchesBase reports whether an entry of defaults.allowed_bases is the branch's name, or a pattern for it. Letter case counts.
// A pattern matches only plain names, since nobody has reviewed them and they reach git, comments and prompts.
func MatchesBase(entry, branch string) bool {
	if !strings.Contains(entry, "*") {
		return entry == branch
	}
	return plainBranch().MatchString(branch) && entry != branch+"/**" && doublestar.MatchUnvalidated(entry, branch)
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
