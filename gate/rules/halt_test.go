package rules

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/github"
)

// lineOf reads commits, oldest first. Each is the digit of its pull request, and a sign for each of two checks.
func lineOf(text string) (line []BaseCommit) {
	states := map[rune]string{'+': "success", 'x': "failure", '?': "pending", 'c': "cancelled"}
	for commit := range strings.FieldsSeq(text) {
		var said ci.Facts
		for i, sign := range commit[1:] {
			if state, ran := states[sign]; ran {
				said.Statuses = append(said.Statuses, github.CommitStatus{Name: fmt.Sprint("check", i), State: state})
			}
		}
		line = append(line, BaseCommit{Pull: int(commit[0] - '0'), CI: said.Judge(ci.Policy{})})
	}
	return line
}

func TestFindHalt(t *testing.T) {
	for name, c := range map[string]struct{ line, want string }{
		"green":                          {"0+ 1+", "[]"},
		"broken by a merge":              {"0+ 1x", "[1]"},
		"broken by a push":               {"1+ 0x 2x", "[]"},
		"red before":                     {"0+ 0x 1x", "[]"},
		"red before in another check":    {"0++ 0+x 1xx", "[]"},
		"red before, and not run since":  {"0+ 0x 1 2x", "[]"},
		"no result before":               {"0 1x", "[]"},
		"an untested push before":        {"0+ 0 1x", "[]"},
		"a check that is new":            {"0+ 1+x", "[]"},
		"no result":                      {"0+ 1", "[]"},
		"still running":                  {"0+ 1?", "[]"},
		"cancelled":                      {"0+ 1c", "[]"},
		"one fails while another runs":   {"0++ 1x?", "[1]"},
		"the second of three":            {"0+ 1+ 2x 3x", "[2]"},
		"the first has not answered":     {"0+ 1? 2x", "[1 2] running"},
		"the first was cancelled":        {"0+ 1c 2x", "[1 2]"},
		"the first passed what fails":    {"0++ 1+? 2x?", "[2]"},
		"rebased commits":                {"0+ 1 1 1x", "[1]"},
		"later commits do not repair it": {"0++ 1x+ 0 0.+ 2?+ 0c 0x", "[1]"},
		"repaired":                       {"0+ 1x 0x 0+ 0", "[]"},
		"repaired, and another breaks":   {"0++ 1x+ 0+x", "[1]"},
		"repaired, and broken by a push": {"0+ 1x 0+ 0x", "[]"},
		"repaired, and broken again":     {"0+ 1x 2+ 3x", "[3]"},
	} {
		halt := FindHalt(lineOf(c.line))
		if got := fmt.Sprint(halt.Pulls) + map[bool]string{true: " running"}[halt.Running]; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
