package worker

import (
	"github.com/org/autoducks-action/agent/internal/engine"
	"github.com/org/autoducks-action/agent/internal/engine/claudecode"
)

const defaultEngine = "claude"

// engines has a row for each agent CLI, under the name of its program.
var engines = map[string]func(Options) engine.Engine{
	"claude": func(options Options) engine.Engine { return claudecode.New(options.KeyKind) },
}
