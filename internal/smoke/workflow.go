package smoke

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/workflow"
)

func (t *test) workflowAt(ctx context.Context, path string) (*workflow.File, error) {
	if !workflow.IsPath(path) { // GitHub's built-in workflows have no file.
		return workflow.Parse(path, nil), nil
	}
	if t.workflows[path] == nil {
		content, err := t.GitHub.File(ctx, path)
		if err != nil {
			return nil, err
		}
		t.workflows[path] = workflow.Parse(path, content)
	}
	if err := t.workflows[path].Err; err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t.workflows[path], nil
}

func usesTheAction(w *workflow.File) bool { return w != nil && w.TakesCommands() }

// isGate reports whether a denial ends the job of that name. Jobs may share a name; then it must end them all.
func isGate(w *workflow.File, name string) (is bool) {
	for _, job := range w.Jobs {
		if job.Name() == name {
			if is = denialEnds(job.Steps); !is {
				break
			}
		}
	}
	return is
}

func denialEnds(steps []workflow.Step) bool {
	gate := slices.IndexFunc(steps, func(s workflow.Step) bool { return s.Mode() == workflow.Authorize })
	return gate >= 0 && cmp.Or(steps[gate].Get("continue-on-error").Text(), "false") == "false" &&
		!slices.ContainsFunc(steps[:gate], func(s workflow.Step) bool { return s.Mode() == workflow.RunAgent }) &&
		!slices.ContainsFunc(steps[gate+1:], mayRunAfterAFailure)
}

// Only a status function, such as always(), lets a step do that, and no other function goes without arguments.
func mayRunAfterAFailure(s workflow.Step) bool {
	return strings.Contains(strings.ReplaceAll(s.Get("if").Text(), " ", ""), "()")
}
