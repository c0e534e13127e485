package worker

import "github.com/org/autoducks-action/agent/internal/engine"

func (ws *workspace) Setup() engine.Setup { return engine.Setup{} }
