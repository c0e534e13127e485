package issue

import (
	"context"
	"slices"
	"time"

	"github.com/org/autoducks-action/agent/internal/budget"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// graceToUnlabel lets a cancelled job take its label off, and leaves time for its report.
const graceToUnlabel = time.Second

// Labeller is what Labels asks of the repository.
type Labeller interface {
	AddLabels(ctx context.Context, number int, labels ...string) error
	RemoveLabel(ctx context.Context, number int, label string) error
}

// Labels shows progress on the command's issue. No work depends on that, so a failure only warns.
type Labels struct {
	github Labeller
	issue  *Snapshot
	log    *actions.Log
}

// NewLabels keeps the snapshot up to date with what it puts and takes off.
func NewLabels(api Labeller, issue *Snapshot, log *actions.Log) Labels {
	return Labels{api, issue, log}
}

// Has reports whether the issue has the label.
func (l Labels) Has(label state.Progress) bool { return l.issue.Labels.Has(label.String()) }

// Add puts a label on.
func (l Labels) Add(ctx context.Context, label state.Progress) {
	l.AddTo(ctx, l.issue.Number, label)
	l.issue.Labels = append(slices.Clone(l.issue.Labels), label.String())
}

// AddTo puts a label on another issue, such as the one behind a pull request.
func (l Labels) AddTo(ctx context.Context, number int, label state.Progress) {
	l.log.WarnOf(l.github.AddLabels(ctx, number, label.String()))
}

// AddListed puts those of a model's choices that the agent's file lists. No file that loads lists one that steers the action.
func (l Labels) AddListed(ctx context.Context, agent config.Agent, chosen []string) (put []string, err error) {
	put = slices.DeleteFunc(slices.Clone(agent.Labels), func(listed string) bool { return !github.Labels(chosen).Has(listed) })
	if len(put) == 0 {
		return nil, nil
	}
	return put, l.github.AddLabels(ctx, l.issue.Number, put...)
}

// Remove takes off those of the labels that the issue has.
func (l Labels) Remove(ctx context.Context, labels ...state.Progress) {
	for _, label := range labels {
		if l.Has(label) {
			l.log.WarnOf(l.github.RemoveLabel(ctx, l.issue.Number, label.String()))
			l.issue.Labels = l.issue.Labels.Without(label.String())
		}
	}
}

// Show keeps a label on until the returned function is called, however the verb ends.
func (l Labels) Show(ctx context.Context, label state.Progress) (takeOff func()) {
	l.AddTo(ctx, l.issue.Number, label)
	return func() {
		ctx, cancel := budget.WithGrace(ctx, graceToUnlabel)
		defer cancel()
		l.log.WarnOf(l.github.RemoveLabel(ctx, l.issue.Number, label.String()))
	}
}

// ClearStale takes off what a run that died was showing.
func (l Labels) ClearStale(ctx context.Context) {
	l.Remove(ctx, state.Designing, state.Planning, state.Coding, state.Orchestrating, state.Reviewing)
}
