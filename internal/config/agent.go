package config

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/state"
)

// AgentPattern matches the file of each of a repository's own agents.
const AgentPattern = ".autoducks/custom/agents/*/agent.md"

// MaxAgentBytes is the largest agent file that is read.
const MaxAgentBytes = 128 << 10

const (
	frontMatterFence                 = "---"
	outputComment, outputPullRequest = "comment", "pull-request"
)

// Agent is one of a repository's own agents.
type Agent struct {
	Description  string
	Pushes       bool     // its output is a pull request, and not a comment
	Model        string   // empty for the default
	Labels       []string // those that it may put
	Instructions string
}

// AgentPath is where the agent of that name lives. The name must pass command.IsAgentName.
func AgentPath(name string) string { return strings.Replace(AgentPattern, "*", name, 1) }

// AgentAt is the name of the agent that a path is the file of, or "".
func AgentAt(file string) string {
	if matches, _ := path.Match(AgentPattern, file); !matches {
		return ""
	}
	return path.Base(path.Dir(file))
}

// ParseAgent checks an agent's file. The error says what is wrong, and what to do.
func (c Config) ParseAgent(name string, content []byte) (agent Agent, err error) {
	switch {
	case !command.IsAgentName(name):
		return Agent{}, errors.New("its folder's name may have only a to z, digits, - and _; rename the folder")
	case isPerAgentKey(name):
		return Agent{}, fmt.Errorf("%q means a verb in security.per_agent; rename the folder", name)
	}
	front, instructions, err := splitFrontMatter(content)
	if err != nil {
		return Agent{}, err
	}
	var keys map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(front), &keys); err != nil {
		return Agent{}, fmt.Errorf("the front matter is not `key: value` lines of YAML (%.200s); "+
			"put a value that has a colon in quotes, and indent with plain spaces", strings.Join(strings.Fields(err.Error()), " "))
	}
	agent.Instructions = instructions
	var output string
	fields := map[string]func(yaml.Node) error{
		"description": scalar(&agent.Description, anyText),
		"output":      scalar(&output, oneOf([]string{outputComment, outputPullRequest})),
		"model":       scalar(&agent.Model, command.ParseModel),
		"labels":      scalars(&agent.Labels, c.agentsLabel),
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		read, known := fields[key]
		if !known {
			return Agent{}, fmt.Errorf("line %d: unknown key %.60q; %s", keys[key].Line, key, suggest(key, slices.Sorted(maps.Keys(fields))))
		}
		if err := read(keys[key]); err != nil {
			return Agent{}, fmt.Errorf("line %d: %s: %w", keys[key].Line, key, err)
		}
	}
	switch agent.Pushes = output == outputPullRequest; {
	case agent.Description == "":
		return Agent{}, errors.New("the front matter has no description; add one that says what the agent does")
	case output == "":
		return Agent{}, errors.New("the front matter has no output; add `output: comment` or `output: pull-request`")
	case instructions == "":
		return Agent{}, errors.New("there are no instructions; write them below the front matter")
	}
	return agent, nil
}

// splitFrontMatter leaves the front matter on its own lines, so that YAML's line numbers are the file's.
func splitFrontMatter(content []byte) (front, below string, err error) {
	if len(content) > MaxAgentBytes {
		return "", "", fmt.Errorf("the file is over the limit of %d KiB; shorten it", MaxAgentBytes>>10)
	}
	text, _, err := transform.String(encoding.BOMOverride(encoding.UTF8.NewDecoder()), string(content))
	if err != nil || strings.ContainsAny(text, string(utf8.RuneError)+"\x00") {
		return "", "", errors.New("the file has a character that cannot be read; save it as UTF-8")
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	isFence := func(line string) bool { return strings.TrimRightFunc(line, unicode.IsSpace) == frontMatterFence }
	start := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if start < 0 || !isFence(lines[start]) {
		return "", "", errors.New("the file does not start with front matter; put `description:` and `output:` between two lines of ---")
	}
	lines[start] = ""
	end := slices.IndexFunc(lines, isFence)
	if end < 0 {
		return "", "", errors.New("the front matter does not end; put a line of --- below it")
	}
	return strings.Join(lines[:end], "\n"), strings.TrimSpace(strings.Join(lines[end+1:], "\n")), nil
}

func scalar(field *string, clean check) func(yaml.Node) error {
	return func(value yaml.Node) (err error) {
		var typed string
		if value.Decode(&typed) != nil {
			return errors.New("must be text; put it in quotes")
		}
		if typed = strings.TrimSpace(typed); typed == "" {
			return nil
		}
		if *field, err = clean(typed); err != nil {
			return fmt.Errorf("%.60q is not valid; %w", typed, err)
		}
		return nil
	}
}

// scalars also reads `a, b`, as GitHub's issue templates do.
func scalars(field *[]string, clean check) func(yaml.Node) error {
	return func(value yaml.Node) error {
		var typed []string
		if line := ""; value.Decode(&line) == nil {
			typed = strings.Split(line, ",")
		} else if value.Decode(&typed) != nil {
			return errors.New("must be a list of texts, such as [bug, \"area: docs\"]")
		}
		for _, entry := range typed {
			if entry = strings.TrimSpace(entry); entry == "" {
				continue
			}
			if _, err := clean(entry); err != nil {
				return fmt.Errorf("%.60q is not valid; %w", entry, err)
			}
			*field = append(*field, entry)
		}
		return nil
	}
}

// agentsLabel keeps a model from starting, releasing or holding work with a label.
func (c Config) agentsLabel(name string) (string, error) {
	steering := slices.Concat(state.ProgressLabels(), c.Merge.BlockingLabels,
		[]string{state.TaskLabel, c.StartLabel, c.Merge.ReadyLabel, c.Merge.HoldLabel})
	steers := slices.ContainsFunc(steering, func(label string) bool { return state.SameLabel(label, name) })
	if steers || strings.HasPrefix(strings.ToLower(name), state.LabelPrefix) {
		return "", errors.New("that label steers the action, so no agent may put it")
	}
	return labelName(name)
}
