package engine

import (
	"bytes"
	"fmt"
)

// A longer line of output is dropped, so that a worker cannot fill the dispatcher's memory.
const maxLineBytes = 4 << 20

// Lines cuts what a CLI prints into lines. The witness is told of each, and read of those that may be an event in JSON.
type Lines struct {
	line     []byte
	dropping bool
}

// Add takes more output.
func (l *Lines) Add(p []byte, witness Witness, read func(event []byte)) {
	for piece := range bytes.Lines(p) {
		if l.dropping = l.dropping || len(l.line)+len(piece) > maxLineBytes; !l.dropping {
			l.line = append(l.line, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			l.End(witness, read)
		}
	}
}

// End ends the line that is open.
func (l *Lines) End(witness Witness, read func(event []byte)) {
	line, dropped := l.line, l.dropping
	l.line, l.dropping = l.line[:0], false
	if dropped {
		witness.Printed(fmt.Appendf(nil, "(a line of over %d MB)", maxLineBytes>>20))
	} else if len(line) > 0 {
		witness.Printed(line)
	}
	if !dropped && bytes.HasPrefix(line, []byte("{")) && bytes.Contains(line, []byte(`"type"`)) {
		read(line)
	}
}
