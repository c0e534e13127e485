package plan

import (
	"fmt"
	"slices"
)

// A Step is a task that has no issue yet.
type Step struct {
	ID    string
	After []string // the steps that must be done first
}

// Order sorts steps into waves of ids, each step as early as it can be.
func Order(steps []Step) ([][]string, error) {
	if len(steps) == 0 || len(steps) > MaxTasks {
		return nil, fmt.Errorf("a plan has 1 to %d tasks, and this one has %d", MaxTasks, len(steps))
	}
	placed := map[string]bool{}
	for _, step := range steps {
		if _, taken := placed[step.ID]; taken || step.ID == "" {
			return nil, fmt.Errorf("each task needs an id of its own, and %.40q is not one", step.ID)
		}
		placed[step.ID] = false
	}
	for _, step := range steps {
		for _, earlier := range step.After {
			if _, known := placed[earlier]; !known {
				return nil, fmt.Errorf("task %.40q depends on %.40q, which is not in the plan", step.ID, earlier)
			}
		}
	}
	var waves [][]string
	for left := slices.Clone(steps); len(left) > 0; {
		var wave []string
		for _, step := range left {
			if !slices.ContainsFunc(step.After, func(earlier string) bool { return !placed[earlier] }) {
				wave = append(wave, step.ID)
			}
		}
		if len(wave) == 0 {
			return nil, fmt.Errorf("task %.40q waits on a cycle of dependencies", left[0].ID)
		}
		for _, id := range wave {
			placed[id] = true
		}
		waves, left = append(waves, wave), slices.DeleteFunc(left, func(step Step) bool { return placed[step.ID] })
	}
	return waves, nil
}
