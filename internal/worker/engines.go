package worker

import (
	"fmt"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/proxy"
)

// An account is an agent CLI, and the way from the proxy to its vendor's models.
type account struct {
	engine engine.Engine
	model  proxy.Model
	// countsNoTurns says that the CLI has no limit on turns, so that one is kept for it.
	countsNoTurns bool
}

// accountFor has a row for each agent CLI. Its error names the input that is missing or wrong.
func accountFor(name string, o Options) (account, error) {
	switch name {
	case command.Claude:
		return claudeAccount(o)
	case command.Codex:
		return codexAccount(o)
	}
	return account{}, fmt.Errorf("there is no engine %q", name)
}

// onOneLine finds a key that was copied from a wrapped line. No request can carry it, which would pass for a fault of the network.
func onOneLine(key, inputs string) error {
	if strings.ContainsAny(key, "\r\n") {
		return fmt.Errorf("the model key has a line break in it: store the secret behind %s again, on one line", inputs)
	}
	return nil
}

// packageOf has a row for each too. Unlike accountFor, it needs no key.
func packageOf(name string) (engine.Package, error) {
	switch name {
	case command.Claude:
		return engine.Claude(engine.APIKey).Package(), nil
	case command.Codex:
		return engine.Codex{}.Package(), nil
	}
	return engine.Package{}, fmt.Errorf("there is no engine %q", name)
}
