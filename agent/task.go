package agent

import (
	"slices"
	"strconv"

	"github.com/org/autoducks-action/internal/command"
)

// Task is the `task` input: the part that one job plays in a command that spans several.
// It is empty, one of the constants, or the number of a task.
type Task string

// The parts that are not a single task.
const (
	FirstWave Task = "first" // begin the command, and hand its first wave off to other jobs
	NextWave  Task = "next"  // hand another wave off, or finish if there is none
	Rest      Task = "rest"  // do all that is left
)

// Valid reports whether the input has one of its forms.
func (t Task) Valid() bool {
	return t == "" || t == FirstWave || t == NextWave || t == Rest || t.isOne()
}

func (t Task) isOne() bool { return t.number() > 0 }

func (t Task) number() int {
	number, _ := strconv.Atoi(string(t))
	return number
}

func (t Task) followsAnotherJob() bool { return t != "" && t != FirstWave }

// partOf leaves out of a chain what other jobs of the run have done, or will do.
func (t Task) partOf(chain []command.Verb) []command.Verb {
	from := slices.IndexFunc(chain, func(verb command.Verb) bool { return verb == command.Execute || verb == command.Fix })
	switch {
	case !t.followsAnotherJob() || from < 0:
		return chain
	case t.isOne():
		return chain[from : from+1]
	}
	return chain[from:]
}
