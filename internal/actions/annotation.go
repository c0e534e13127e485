package actions

import (
	"fmt"
	"strings"
)

// Annotation is a remark that GitHub shows on a line of a file.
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
