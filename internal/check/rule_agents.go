package check

import (
	"io/fs"

	"github.com/org/autoducks-action/internal/config"
)

func agentsLoad(r *repository, report reporter) {
	paths, _ := fs.Glob(r.files, config.AgentPattern) // The pattern is a constant.
	for _, path := range paths {
		content, err := r.read(r.files, path, config.MaxAgentBytes)
		if err == nil {
			_, err = r.config.ParseAgent(config.AgentAt(path), content)
		}
		if err != nil {
			report(Error, Place{File: path}, "%v", err)
		}
	}
}
