package prompt

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/markdown"
)

const maxGuidanceBytes = 256 << 10

// Guidance is what the maintainers have written for agents. It comes from the default branch, since the copy
// in a worker's clone may have been written by a worker or a stranger. It is safe for concurrent use.
type Guidance struct {
	github config.Files
	lock   sync.Mutex
	files  map[string]string
}

// NewGuidance reads each file once.
func NewGuidance(github config.Files) *Guidance {
	return &Guidance{github: github, files: map[string]string{}}
}

// For is all that applies to a brief.
func (g *Guidance) For(ctx context.Context, b Brief) (string, error) {
	paths := []string{"AGENTS.md", "CLAUDE.md", ".autoducks/custom/instructions.md"}
	for _, name := range []string{string(b.Role), b.AlsoAs} {
		if name != "" {
			paths = append(paths, ".autoducks/custom/agents/"+name+"/instructions.md")
		}
	}
	var parts []string
	seen := map[string]bool{"": true} // CLAUDE.md is often a link to AGENTS.md.
	for _, path := range paths {
		text, err := g.File(ctx, path)
		if err != nil {
			return "", err
		}
		if !seen[text] {
			seen[text] = true
			parts = append(parts, "# From the maintainers: "+path, text)
		}
	}
	return markdown.Paragraphs(parts...), nil
}

// File is a file of the default branch, or "" if there is none.
func (g *Guidance) File(ctx context.Context, path string) (string, error) {
	g.lock.Lock()
	defer g.lock.Unlock()
	if text, known := g.files[path]; known {
		return text, nil
	}
	content, err := g.github.File(ctx, path)
	switch {
	case err != nil && !hub.IsNotFound(err):
		return "", err
	case len(content) > maxGuidanceBytes:
		return "", fmt.Errorf("%s is over the limit of %d KB for instructions; shorten it", path, maxGuidanceBytes>>10)
	}
	g.files[path] = strings.TrimPrefix(string(content), "\ufeff")
	return g.files[path], nil
}
