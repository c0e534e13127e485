package issue

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// graceToUnlabel lets a cancelled job take its label off, and leaves time for its report.
const graceToUnlabel = time.Second

// Labels shows progress on the command's issue. No work depends on that, so a failure only warns.
type Labels struct {
	github GitHub
	issue  *Snapshot
	shown  bool
	log    *actions.Log
}

// NewLabels keeps the snapshot up to date with what it puts and takes off. Unless shown, it puts only the kind of issue.
func NewLabels(api GitHub, issue *Snapshot, shown bool, log *actions.Log) Labels {
	return Labels{api, issue, shown, log}
}

// Has reports whether the issue has the label.
func (l Labels) Has(label state.Progress) bool { return l.issue.Labels.Has(label.String()) }

// Add puts a label on.
func (l Labels) Add(ctx context.Context, label state.Progress) {
	if l.puts(label) {
		l.AddTo(ctx, l.issue.Number, label)
		l.issue.Labels = append(slices.Clone(l.issue.Labels), label.String())
	}
}

func (l Labels) puts(label state.Progress) bool {
	return l.shown || label == state.Feature || label == state.Bug
}

// AddTo puts a label on another issue, such as the one behind a pull request.
func (l Labels) AddTo(ctx context.Context, number int, label state.Progress) {
	if l.puts(label) {
		l.log.WarnOf(l.github.AddLabels(ctx, number, label.String()))
	}
}

// AddListed puts those of a model's choices that the agent's file lists, and returns a note about that for people.
// The config refuses a file that lists a label which steers the action.
func (l Labels) AddListed(ctx context.Context, agent config.Agent, chosen []string) (note string) {
	put := slices.DeleteFunc(slices.Clone(agent.Labels), func(listed string) bool { return !github.Labels(chosen).Has(listed) })
	if len(put) == 0 {
		return ""
	}
	if err := l.github.AddLabels(ctx, l.issue.Number, put...); err != nil {
		return "The labels " + report.List(put) + " could not be put: " + markdown.Line(err.Error())
	}
	return "Labels: " + report.List(put) + "."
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
	return func() { l.Hide(ctx, label) }
}

// Hide takes off a label that Show has put.
func (l Labels) Hide(ctx context.Context, label state.Progress) {
	if !l.puts(label) {
		return
	}
	ctx, cancel := actions.WithGrace(ctx, graceToUnlabel)
	defer cancel()
	l.log.WarnOf(l.github.RemoveLabel(ctx, l.issue.Number, label.String()))
}

// ClearStale takes off what a run that died was showing.
func (l Labels) ClearStale(ctx context.Context) { l.Remove(ctx, state.AtWork()...) }

// StripLabels takes every label of ours off an issue, and counts them.
func StripLabels(ctx context.Context, api GitHub, self state.Self, issue github.Issue) (stripped int, err error) {
	events, err := api.Events(ctx, issue.Number)
	if err != nil {
		return 0, err
	}
	for _, label := range append(state.ProgressLabels(), kindThatWeGave(events, self)) {
		if issue.Labels.Has(label) {
			stripped++
			err = errors.Join(err, api.RemoveLabel(ctx, issue.Number, label))
		}
	}
	return stripped, err
}

// kindThatWeGave is Feature or Bug if the architect put it there. People use those two labels as well.
func kindThatWeGave(events []github.Event, self state.Self) (label string) {
	kinds, designing := github.Labels{state.Feature.String(), state.Bug.String()}, false
	for _, event := range events {
		ours := event.Kind == github.Labeled && event.Actor.Is(string(self))
		switch {
		case strings.EqualFold(event.Label, state.Designing.String()):
			designing = ours
		case kinds.Has(event.Label) && ours && designing:
			label = event.Label
		case strings.EqualFold(event.Label, label):
			label = ""
		}
	}
	return label
}
