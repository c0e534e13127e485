package ci

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/redact"
)

var (
	timestamp = lazy.Regexp(`^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?`)
	escape    = lazy.Regexp(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)|\([A-Z0-9])?`)
)

// Logs are those of the repository's jobs.
type Logs interface {
	CopyJobLog(ctx context.Context, job int64, to io.Writer) error
}

// FailureIn is what surrounds the failure in a job's log, in about maxBytes. After an error it is made of what did arrive.
// Colours, timestamps and cuts can each split a secret, so the first two are removed before redacting, and the cuts are made after it.
func FailureIn(ctx context.Context, logs Logs, job int64, redactor *redact.Redactor, maxBytes int) (string, error) {
	raw, download := io.Pipe()
	defer raw.Close()
	go func() { download.CloseWithError(logs.CopyJobLog(ctx, job, download)) }()
	var kept excerpt
	redacted := redactor.Writer(&kept)
	err := errors.Join(clean(redacted, raw), redacted.Close())
	return kept.text(maxBytes), err
}

// clean copies a log without its timestamps and colours. It reads a long line in pieces.
func clean(to io.Writer, log io.Reader) error {
	lines := bufio.NewReaderSize(log, 64<<10)
	for {
		piece, err := lines.ReadSlice('\n')
		piece = piece[len(timestamp().Find(piece[:min(len(piece), 40)])):]
		if bytes.IndexByte(piece, 0x1b) >= 0 {
			piece = escape().ReplaceAll(piece, nil)
		}
		_, _ = to.Write(piece) // Close reports a failure.
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

const (
	maxLineBytes   = 600
	maxFailedSteps = 3
	closingLines   = 60 // those that lead up to a step's last error
	maxClueLines   = 80
	aroundAClue    = 4
)

// clues mark a line that may tell of a failure, since a test runner can print thousands more after it.
var clues = []string{"FAIL", "Error:", "error:", "error[", "ERROR", "panic", "Traceback", "not ok", "✕", "✗", "##[error]"}

// An excerpt is a writer for a job's log. It keeps a bounded part of each step that fails.
type excerpt struct {
	line       []byte
	step, last logStep // last is the latest that is no clean-up
	failed     []logStep
}

type logStep struct {
	title                   string
	count, lastClue         int
	clues, recent, upToFail []logLine
}

type logLine struct {
	number int
	text   string
}

func (e *excerpt) Write(text []byte) (int, error) {
	for rest := text; len(rest) > 0; {
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			end = len(rest)
		}
		if e.line = append(e.line, rest[:end]...); len(e.line) > 4*maxLineBytes { // Only its ends are kept.
			e.line = slices.Delete(e.line, maxLineBytes, len(e.line)-maxLineBytes)
		}
		if end < len(rest) {
			e.endLine()
		}
		rest = rest[min(end+1, len(rest)):]
	}
	return len(text), nil
}

func (e *excerpt) endLine() {
	line := withoutMiddle(string(e.line), maxLineBytes)
	switch e.line = e.line[:0]; {
	case strings.HasPrefix(line, "##[group]Run "), line == cleanUp:
		e.endStep()
		e.step.title = strings.TrimPrefix(line, "##[group]")
	case strings.TrimSpace(line) != "" && line != "##[endgroup]":
		e.step.add(line)
	}
}

const cleanUp = "Post job cleanup."

// endStep keeps the first failure and the latest, since a step may be allowed to fail.
func (e *excerpt) endStep() {
	if e.step.upToFail != nil {
		if e.failed = append(e.failed, e.step); len(e.failed) > maxFailedSteps {
			e.failed = slices.Delete(e.failed, 1, 2)
		}
	}
	if e.step.title != cleanUp {
		e.last = e.step
	}
	e.step = logStep{}
}

func (s *logStep) add(text string) {
	s.count++
	s.recent = append(lastOf(s.recent, closingLines-1), logLine{s.count, text})
	if strings.HasPrefix(text, "##[error]") {
		s.upToFail = s.recent // No copy is needed, since recent is only appended to.
	}
	switch {
	case len(s.clues) >= maxClueLines:
	case slices.ContainsFunc(clues, func(clue string) bool { return strings.Contains(text, clue) }):
		unseen := aroundAClue + 1
		if len(s.clues) > 0 {
			unseen = min(unseen, s.count-s.clues[len(s.clues)-1].number)
		}
		s.clues, s.lastClue = append(s.clues, lastOf(s.recent, unseen)...), s.count
	case s.lastClue > 0 && s.count <= s.lastClue+aroundAClue:
		s.clues = append(s.clues, logLine{s.count, text})
	}
}

func lastOf(lines []logLine, count int) []logLine { return lines[max(len(lines)-count, 0):] }

// text falls back on the end of the last step, as a job that is killed reports no error.
func (e *excerpt) text(maxBytes int) string {
	e.endLine()
	if e.endStep(); len(e.failed) == 0 {
		e.last.upToFail = e.last.recent
		e.failed = []logStep{e.last}
	}
	var steps []string
	for _, step := range e.failed {
		steps = append(steps, withoutMiddle(markdown.Reveal(step.text()), maxBytes/len(e.failed)))
	}
	return strings.ToValidUTF8(strings.Join(steps, "\n\n"), "")
}

func (s *logStep) text() string {
	lines := slices.Concat(s.clues, s.upToFail)
	slices.SortFunc(lines, func(a, b logLine) int { return cmp.Compare(a.number, b.number) })
	text, previous := []string{s.title}, 0
	for _, line := range slices.Compact(lines) {
		if gap := line.number - previous - 1; gap > 0 {
			text = append(text, fmt.Sprintf("[%s left out]", markdown.Count(gap, "line")))
		}
		text, previous = append(text, line.text), line.number
	}
	return strings.TrimSpace(strings.Join(text, "\n"))
}

func withoutMiddle(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return text[:maxBytes/2] + " […] " + text[len(text)-maxBytes/2:]
}
