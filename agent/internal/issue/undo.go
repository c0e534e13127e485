package issue

import (
	"context"
	"errors"
	"strings"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// Unlabeller is what StripLabels asks of the repository.
type Unlabeller interface {
	Events(ctx context.Context, number int) ([]github.Event, error)
	RemoveLabel(ctx context.Context, number int, label string) error
}

// StripLabels takes every label of ours off an issue, and counts them.
func StripLabels(ctx context.Context, api Unlabeller, self state.Self, issue github.Issue) (stripped int, err error) {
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
