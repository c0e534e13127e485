package role

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/markdown"
)

const (
	maxEntryRunes     = 160
	maxModelsListed   = 4 // for one launch, since a worker can call any
	shortestWaitNoted = 10 * time.Second
)

// An observer puts one launch into the record and the transcript.
type observer struct {
	*Launcher
	worker int
	began  time.Time
}

func newObserver(l *Launcher, job engine.Job) observer {
	w := observer{l, l.Record.Launched(job.Name, job.Model), time.Now()}
	l.Transcript.Add(w.worker, "launch", map[string]string{"role": job.Name, "model": job.Model, "effort": job.Effort})
	l.Transcript.AddBulk(w.worker, "prompt", map[string]string{"instructions": job.Instructions, "prompt": job.Prompt})
	return w
}

func (w observer) Printed(line []byte) { w.Transcript.AddOutput(w.worker, line) }

func (w observer) Ran(command string) {
	w.Record.Update(w.worker, func(s *report.Launch) { s.Commands.Add(command, w.shorten) })
}

func (w observer) Spent(inputTokens, outputTokens int, usd float64) {
	w.Record.Update(w.worker, func(s *report.Launch) {
		s.InputTokens, s.OutputTokens, s.CostUSD = s.InputTokens+inputTokens, s.OutputTokens+outputTokens, s.CostUSD+usd
	})
}

func (w observer) Answered(model string) {
	w.Record.Update(w.worker, func(s *report.Launch) { addOnce(&s.AnsweredBy, w.shorten(model)) })
}

func (w observer) Guessed(model, price string) {
	isNew := false
	w.Record.Update(w.worker, func(s *report.Launch) { isNew = addOnce(&s.Unpriced, w.shorten(model)) })
	if isNew {
		w.Record.Note(fmt.Sprintf("The price of %s is not known, so its cost is a guess: %s. `limits.prices` takes the real one.",
			markdown.Code(w.shorten(model)), price))
	}
}

func addOnce(models *[]string, model string) (added bool) {
	if added = len(*models) < maxModelsListed && !slices.Contains(*models, model); added {
		*models = append(*models, model)
	}
	return added
}

func (w observer) Waiting(cause, said string) (over func()) {
	began, outage := time.Now(), w.shorten(strings.TrimSuffix(cause+": "+said, ": "))
	w.Log.Infof("Waiting for the model, after %s", outage)
	leave := w.Record.During("waiting for the model, after " + cause) // The provider's own words may differ each time.
	return func() {
		leave()
		w.Record.Update(w.worker, func(s *report.Launch) { s.Waited, s.Outage = s.Waited+time.Since(began), outage })
	}
}

func (w observer) Refused(hosts []string) {
	w.Record.Update(w.worker, func(s *report.Launch) {
		for _, host := range hosts {
			s.Refused = append(s.Refused, w.shorten(host))
		}
	})
}

func (w observer) ended(turns int, err error) {
	launch := w.Record.Update(w.worker, func(s *report.Launch) { s.Turns, s.Took = turns, time.Since(w.began) })
	if launch.Waited >= shortestWaitNoted || launch.Waited > 0 && err != nil {
		w.Record.Note(fmt.Sprintf("The model was overloaded or down, and the %s waited %s for it. The last failure was %s.",
			launch.Role, launch.Waited.Round(time.Second), markdown.Code(launch.Outage)))
	}
	entry := map[string]any{
		"seconds": launch.Took.Round(time.Millisecond).Seconds(), "turns": turns, "hosts_refused": launch.Refused,
		"input_tokens": launch.InputTokens, "output_tokens": launch.OutputTokens, "cost_usd": launch.CostUSD,
		"answered_by": launch.AnsweredBy, "seconds_waited": launch.Waited.Round(time.Millisecond).Seconds(),
	}
	if err != nil {
		entry["error"] = err.Error()
	}
	w.Transcript.Add(w.worker, "exit", entry)
}

func (w observer) changed(patch []byte) {
	paths := pathsIn(patch)
	w.Record.Update(w.worker, func(s *report.Launch) {
		for _, path := range paths {
			s.Files.Add(path, w.shorten)
		}
	})
	w.Transcript.AddBulk(w.worker, "files", paths)
}

// shorten redacts first, since half a secret is past recognition. It cuts last, so that blanks cannot push the rest out of sight.
func (w observer) shorten(text string) string {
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
