package worker

import (
	"strings"

	"github.com/org/autoducks-action/internal/redact"
)

const (
	tailBytes        = 8 << 10
	maxProgressLines = 2000
	progressRunes    = 200
)

// tail keeps the end of what is written to it, in constant memory.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	const keep = 4 * tailBytes // More than is shown, so that a secret across the edge is still known.
	t.kept = append(t.kept, p[max(len(p)-keep, 0):]...)
	if len(t.kept) > 2*keep {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-keep:]...)
	}
	return len(p), nil
}

func (t *tail) text(redactor *redact.Redactor) string {
	text := redactor.String(string(t.kept))
	return strings.TrimSpace(strings.ToValidUTF8(text[max(len(text)-tailBytes, 0):], ""))
}

// progress logs a short line for each step of a worker, up to a limit.
func (o Options) progress(name string) func(string) {
	lines := 0
	return func(text string) {
		if lines++; lines <= maxProgressLines {
			text = o.Redactor.String(text[:min(len(text), tailBytes)])
			o.Log.Infof("%s: %.*s", name, progressRunes, strings.Join(strings.Fields(text), " "))
		}
	}
}

// capped keeps what is written to it, and calls overflow when that passes its limit.
type capped struct {
	kept     []byte
	limit    int
	overflow func()
}

func (c *capped) Write(p []byte) (int, error) {
	if len(c.kept)+len(p) > c.limit {
		c.overflow()
	} else {
		c.kept = append(c.kept, p...)
	}
	return len(p), nil
}
