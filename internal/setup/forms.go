package setup

import (
	"slices"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/internal/workflow"
)

// The workflow that takes commands has three forms: the usual one, one with a job for each verb, and that one with a matrix.
const (
	perVerbFlag = "per-verb"
	matrixFlag  = "matrix"
)

// settleForm makes --per-verb without --matrix turn the matrix off. Otherwise a matrix that is kept would overrule the flag.
func (c Choices) settleForm() {
	if c[perVerbFlag] != "" && c[matrixFlag] == "" {
		c[matrixFlag] = "false"
	}
}

// readForm notes which form the workflow has, given its steps that run the action.
func (w *installed) readForm(steps []workflow.Step) {
	isMatrix := slices.ContainsFunc(steps, func(s workflow.Step) bool { return s.HasInput("task") })
	if slices.Contains(w.modes, workflow.RunAgent) {
		w.said = append(w.said, evidence{matrixFlag, strconv.FormatBool(isMatrix), w.path})
	}
	if isMatrix { // A matrix has a job for each verb, with or without --per-verb.
		return
	}
	for _, s := range steps {
		condition := s.Job.Get("if").Text()
		byVerb := strings.Contains(condition, "outputs.agent")
		if s.Mode() == workflow.RunAgent && (byVerb || strings.Contains(condition, "outputs.job")) {
			w.note(s, perVerbFlag, byVerb)
		}
	}
}
