package crew

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/internal/engine"
)

const maxEntryRunes = 160

// A witness puts one launch into the record and the transcript.
type witness struct {
	*Launcher
	worker int
	began  time.Time
}

func newWitness(l *Launcher, job engine.Job) witness {
	w := witness{l, l.Record.Launched(job.Name, job.Model), time.Now()}
	l.Transcript.Add(w.worker, "launch", map[string]string{"role": job.Name, "model": job.Model, "effort": job.Effort})
	l.Transcript.AddBulk(w.worker, "prompt", map[string]string{"instructions": job.Instructions, "prompt": job.Prompt})
	return w
}

func (w witness) Printed(line []byte) { w.Transcript.AddOutput(w.worker, line) }

func (w witness) Ran(command string) {
	w.Record.Tell(w.worker, func(s *outcome.Story) { s.Commands.Add(command, w.shorten) })
}

func (w witness) Spent(inputTokens, outputTokens int, usd float64) {
	w.Record.Tell(w.worker, func(s *outcome.Story) {
		s.InputTokens, s.OutputTokens, s.CostUSD = s.InputTokens+inputTokens, s.OutputTokens+outputTokens, s.CostUSD+usd
	})
}

func (w witness) Refused(hosts []string) {
	w.Record.Tell(w.worker, func(s *outcome.Story) {
		for _, host := range hosts {
			s.Refused = append(s.Refused, w.shorten(host))
		}
	})
}

func (w witness) ended(turns int, err error) {
	story := w.Record.Tell(w.worker, func(s *outcome.Story) { s.Turns, s.Took = turns, time.Since(w.began) })
	entry := map[string]any{
		"seconds": story.Took.Round(time.Millisecond).Seconds(), "turns": turns, "hosts_refused": story.Refused,
		"input_tokens": story.InputTokens, "output_tokens": story.OutputTokens, "cost_usd": story.CostUSD,
	}
	if err != nil {
		entry["error"] = err.Error()
	}
	w.Transcript.Add(w.worker, "exit", entry)
}

func (w witness) changed(patch []byte) {
	paths := pathsIn(patch)
	w.Record.Tell(w.worker, func(s *outcome.Story) {
		for _, path := range paths {
			s.Files.Add(path, w.shorten)
		}
	})
	w.Transcript.AddBulk(w.worker, "files", paths)
}

// shorten redacts first, since half a secret is past recognition. It cuts last, so that blanks cannot push the rest out of sight.
func (w witness) shorten(text string) string {
	text = strings.Join(strings.Fields(w.Redactor.String(text)), " ")
	short := fmt.Sprintf("%.*s", maxEntryRunes, text)
	if len(short) < len(text) {
		short += "…"
	}
	return short
}

// pathsIn reads a patch's headers, for people only. No line of content can start as they do.
func pathsIn(patch []byte) (paths []string) {
	unquoted := func(name []byte) string {
		if plain, err := strconv.Unquote(string(name)); err == nil {
			return plain
		}
		return string(name)
	}
	for line := range bytes.Lines(patch) {
		line = bytes.TrimSuffix(line, []byte("\n"))
		if both, found := bytes.CutPrefix(line, []byte("diff --git ")); found { // The two names are as long, unless it is a rename.
			paths = append(paths, strings.TrimPrefix(unquoted(bytes.TrimSpace(both[len(both)/2:])), "b/"))
		} else if name, found := bytes.CutPrefix(line, []byte("rename to ")); found && len(paths) > 0 {
			paths[len(paths)-1] = unquoted(name)
		}
	}
	return paths
}
