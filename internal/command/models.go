package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

const maxModelBytes = 128

// The agent CLIs. Each runs its own vendor's models.
const (
	Claude = "claude"
	Codex  = "codex"
)

// Engines lists the agent CLIs.
func Engines() []string { return []string{Claude, Codex} }

// DefaultModel is what the engine runs when none of its models is named.
func DefaultModel(engine string) string {
	return map[string]string{Claude: "sonnet", Codex: "gpt-6.2-sol"}[engine]
}

// Efforts lists how hard a model can be asked to think. Only Codex has the first two and the last.
func Efforts() []string {
	return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"}
}

// IsModelFamily reports a word that Claude Code takes for the newest model of that name.
func IsModelFamily(word string) bool {
	return slices.Contains([]string{"fable", "opus", "sonnet", "haiku"}, word)
}

// IsAlias reports any word for which Claude Code picks the model. "[1m]" asks for a long context.
func IsAlias(word string) bool {
	word = strings.TrimSuffix(word, "[1m]")
	return IsModelFamily(word) || word == "best" || word == "default" || word == "opusplan"
}

var openAIModel = lazy.Regexp(`(^|[./])(gpt-.|codex-.|o\d)`)

// EngineOf is the engine that runs the model, or "" for a name that is no model's.
func EngineOf(model string) string {
	switch {
	case IsAlias(model) || strings.Contains(model, "claude-"):
		return Claude
	case openAIModel().MatchString(model):
		return Codex
	}
	return ""
}

// ParseModel accepts an alias or a full id. What it returns is safe as one word of a command line.
func ParseModel(model string) (string, error) {
	model = strings.ToLower(model)
	isWord := len(model) <= maxModelBytes && strings.Trim(model, "abcdefghijklmnopqrstuvwxyz0123456789-._:/@[]") == ""
	if EngineOf(model) == "" || !isWord || model[0] < 'a' || model[0] > 'z' {
		return "", errors.New("use fable, opus, sonnet, haiku or a full id such as claude-sonnet-5-6 or gpt-6.2-sol")
	}
	return model, nil
}

// CheckPair refuses an engine and a model that do not go together. Either may be empty.
func CheckPair(engine, model string) error {
	if engine != "" && model != "" && EngineOf(model) != engine {
		return fmt.Errorf("that model runs on %s, not on %s; name only one of the two", EngineOf(model), engine)
	}
	return nil
}
