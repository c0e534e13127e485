// Package actions speaks the runner's protocol: inputs, outputs, the log and the step summary. It also makes the files
// that later steps read, such as the transcript.
// Everything that it writes is redacted, and nothing in it can act as a workflow command.
// It is the few calls that a library such as go-githubactions would give, kept small enough to swap.
package actions

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/org/autoducks-action/internal/redact"
)

// Log is the step's log. It is safe for concurrent use.
type Log struct {
	lock     sync.Mutex
	out      io.Writer
	redactor *redact.Redactor
}

// NewLog writes to out.
func NewLog(out io.Writer, redactor *redact.Redactor) *Log {
	return &Log{out: out, redactor: redactor}
}

// Infof writes plain text.
func (l *Log) Infof(format string, args ...any) {
	l.write(withoutCommands(l.redactor.String(fmt.Sprintf(format, args...))))
}

// Warnf writes a warning, which also shows on the run's page.
func (l *Log) Warnf(format string, args ...any) { l.annotate("warning", fmt.Sprintf(format, args...)) }

// WarnOf warns of the failure, if any, of a step that the work does not depend on.
func (l *Log) WarnOf(err error) {
	if err != nil {
		l.Warnf("%v", err)
	}
}

// Errorf writes an error, which also shows on the run's page.
func (l *Log) Errorf(format string, args ...any) { l.annotate("error", fmt.Sprintf(format, args...)) }

// Mask has the runner hide a secret in the rest of the job as well.
func (l *Log) Mask(secret string) { l.write("::add-mask::" + escapeData(secret)) }

func (l *Log) annotate(command, message string) {
	l.write("::" + command + "::" + escapeData(withoutCommands(l.redactor.String(message))))
}

func (l *Log) write(line string) {
	l.lock.Lock()
	defer l.lock.Unlock()
	_, _ = io.WriteString(l.out, line+"\n") // There is nowhere left to report a broken log.
}

// withoutCommands disarms both forms of workflow command: "::" counts at the start of a line,
// after any white space, and "##[" anywhere. A lone carriage return starts a line too.
func withoutCommands(text string) string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "##[", "## [").Replace(text), "\n")
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			lines[i] = "| " + line
		}
	}
	return strings.Join(lines, "\n")
}

func escapeData(text string) string {
	return strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace(text)
}

// Annotation is a message that GitHub shows on a line of a file.
type Annotation struct {
	Level        string // error or warning; any other is a notice
	File         string // from the top of the repository; may be empty
	Line, Column int    // may be zero
	Title        string
	Message      string
}

// Annotate writes the annotation as one workflow command.
func (l *Log) Annotate(a Annotation) {
	property := func(text string) string {
		return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(escapeData(withoutCommands(l.redactor.String(text))))
	}
	if a.Level != "error" && a.Level != "warning" {
		a.Level = "notice"
	}
	command := a.Level + " title=" + property(a.Title)
	if a.File != "" {
		command += ",file=" + property(a.File)
	}
	if a.Line > 0 {
		command += fmt.Sprintf(",line=%d,col=%d", a.Line, max(a.Column, 1))
	}
	l.annotate(command, a.Message)
}
