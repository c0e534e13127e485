package git

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

// A Hunk is one part of a file's patch.
type Hunk struct {
	Start, Count int    // its lines in the new file, from 1
	Body         string // those lines and the old ones, each after its sign
}

var hunkHeader = lazy.Regexp(`(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@.*\n`)

// Hunks splits the patch of one file.
func Hunks(patch string) (hunks []Hunk) {
	bodies := hunkHeader().Split(strings.TrimSuffix(patch, "\n")+"\n", -1)[1:]
	for i, header := range hunkHeader().FindAllStringSubmatch(patch, -1) {
		start, _ := strconv.Atoi(header[1])
		count, _ := strconv.Atoi(cmp.Or(header[2], "1"))
		hunks = append(hunks, Hunk{start, count, bodies[i]})
	}
	return hunks
}

// Undo returns the new file's text with the hunk's old lines put back.
func (h Hunk) Undo(text string) string {
	var old []string
	sign := byte(0)
	for line := range strings.Lines(h.Body) {
		switch {
		case line[0] == '\\' && sign != '+': // The line before has no line end.
			old[len(old)-1] = strings.TrimSuffix(old[len(old)-1], "\n")
		case line[0] == ' ' || line[0] == '-':
			old = append(old, line[1:])
		}
		sign = line[0]
	}
	lines := slices.Collect(strings.Lines(text))
	first := min(max(h.Start-1, 0), len(lines))
	return strings.Join(slices.Replace(lines, first, min(first+h.Count, len(lines)), old...), "")
}
