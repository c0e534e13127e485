package review

import (
	"strconv"
	"strings"

	"github.com/org/autoducks-action/internal/state"
)

// IsOnDiff reports whether the finding's line is in one of the diff's hunks, which is where GitHub takes a remark.
func IsOnDiff(f state.Finding, diff string) bool {
	inFile, inHeader := false, false
	for text := range strings.Lines(diff) {
		switch {
		case strings.HasPrefix(text, "diff --git "):
			inFile, inHeader = false, true
		case inHeader && strings.HasPrefix(text, "+++ "):
			inFile, inHeader = strings.TrimRight(text, "\t\n") == "+++ b/"+f.File, false
		case inFile && strings.HasPrefix(text, "@@ "):
			if first, count := newLines(text); first <= f.Line && f.Line < first+count {
				return true
			}
		}
	}
	return false
}

// newLines reads "+12,5" from a hunk's header, or "+12" for one line.
func newLines(header string) (first, count int) {
	_, rest, _ := strings.Cut(header, "+")
	span, _, _ := strings.Cut(rest, " ")
	from, length, given := strings.Cut(span, ",")
	if !given {
		length = "1"
	}
	first, _ = strconv.Atoi(from)
	count, _ = strconv.Atoi(length)
	return first, count
}
