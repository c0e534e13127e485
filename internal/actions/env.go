package actions

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/redact"
)

// The runner drops a summary of over 1 MiB whole.
const maxSummaryBytes = 1_000_000

// Env is the process's environment.
type Env map[string]string

// ParseEnv reads NAME=value pairs.
func ParseEnv(environ []string) Env {
	env := make(Env, len(environ))
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}

// Input is the action's input of that name, or "".
func (e Env) Input(name string) string { return strings.TrimSpace(e["INPUT_"+strings.ToUpper(name)]) }

// Only lists those of the named variables that are set, as NAME=value pairs.
func (e Env) Only(names ...string) []string {
	var pairs []string
	for _, name := range names {
		if value, set := e[name]; set {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}

// Result is what a step hands back to its workflow.
type Result struct {
	Outputs map[string]string
	Summary string // Markdown
}

// Publish writes the outputs and the summary to the files that the runner named.
func (e Env) Publish(result Result, redactor *redact.Redactor) error {
	var outputs strings.Builder
	for _, name := range slices.Sorted(maps.Keys(result.Outputs)) {
		end := rand.Text() // No value can guess the line that ends it.
		fmt.Fprintf(&outputs, "%s<<%s\n%s\n%s\n", name, end, redactor.String(result.Outputs[name]), end)
	}
	summary := markdown.Cut(redactor.String(result.Summary), maxSummaryBytes)
	return errors.Join(e.appendTo("GITHUB_OUTPUT", outputs.String()), e.appendTo("GITHUB_STEP_SUMMARY", summary+"\n"))
}

func (e Env) appendTo(variable, text string) error {
	if e[variable] == "" {
		return nil
	}
	file, err := os.OpenFile(e[variable], os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("write %s: %w", variable, err)
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
