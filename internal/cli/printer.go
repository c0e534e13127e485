package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/org/autoducks-action/internal/actions"
)

// A colour is an ANSI code.
type colour int

const (
	bold   colour = 1
	dim    colour = 2
	red    colour = 31
	green  colour = 32
	yellow colour = 33
)

// printer is a subcommand's standard output.
type printer struct {
	io.Writer
	colours bool
}

func isTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

func wantsColour(out io.Writer, env actions.Env) bool {
	return isTerminal(out) && env["NO_COLOR"] == "" && env["TERM"] != "dumb"
}

func (p *printer) linef(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *printer) paint(c colour, text string) string {
	if !p.colours {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", c, text)
}

// column paints the text and pads it to the width. fmt's own padding would count the colour codes.
func (p *printer) column(c colour, text string, width int) string {
	return p.paint(c, text) + strings.Repeat(" ", max(0, width-len(text)))
}

func (p *printer) json(value any) error {
	encoder := json.NewEncoder(p)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
