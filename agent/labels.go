package agent

import (
	"context"
	"slices"
	"strings"
)

// These labels show progress. The names are stored on GitHub.
const (
	labelFeature = "Feature"
	labelBug     = "Bug"
	labelTask    = "Task"
	labelFinding = "autoducks:finding"

	labelDesigning     = "Design:draft"
	labelDesigned      = "Design:done"
	labelPlanning      = "Tactics:crafting"
	labelPlanned       = "Tactics:done"
	labelOrchestrating = "Work:orchestrating"
	labelCoding        = "Work:coding"
	labelWorked        = "Work:done"
	labelReviewing     = "Review:reviewing"
	labelReviewed      = "Review:done"
	labelChanges       = "Review:changes"
)

func progressLabels() []string {
	return []string{
		labelDesigning, labelDesigned, labelPlanning, labelPlanned, labelOrchestrating, labelCoding, labelWorked,
		labelReviewing, labelReviewed, labelChanges,
	}
}

// showing keeps a label on the issue until the returned function is called, however the verb ends.
func (r *run) showing(ctx context.Context, label string) (takeOff func()) {
	r.warn(r.GitHub.AddLabels(ctx, r.issue.Number, label))
	return func() {
		ctx, cancel := outlast(ctx, (graceToReport-graceToPush)/2)
		defer cancel()
		r.warn(r.GitHub.RemoveLabel(ctx, r.issue.Number, label))
	}
}

// label puts a label on the command's issue.
func (r *run) label(ctx context.Context, label string) {
	r.warn(r.GitHub.AddLabels(ctx, r.issue.Number, label))
	r.issue.Labels = append(slices.Clone(r.issue.Labels), label)
}

// unlabel takes those of the labels off the command's issue that it has.
func (r *run) unlabel(ctx context.Context, labels ...string) {
	for _, label := range labels {
		if r.issue.Labels.Has(label) {
			r.warn(r.GitHub.RemoveLabel(ctx, r.issue.Number, label))
			r.issue.Labels = slices.DeleteFunc(slices.Clone(r.issue.Labels), func(has string) bool { return strings.EqualFold(has, label) })
		}
	}
}
