package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/marker"
)

// revert takes our marks off an issue. It leaves branches and pull requests alone.
func (r *run) revert(ctx context.Context) (outcome, error) {
	if err := r.onIssueAsItIsNow(ctx); err != nil {
		return outcome{}, err
	}
	tasks, err := r.dropTasks(ctx)
	if err != nil {
		return outcome{}, err
	}
	restored, err := r.restorePersonsBody(ctx)
	if err != nil {
		return outcome{}, err
	}
	labels, err := r.stripLabels(ctx)
	if err != nil {
		return outcome{}, err
	}
	comments, err := r.deleteComments(ctx)
	body := "The body is a person's, and stays."
	if restored {
		body = "The body is restored."
	}
	return outcome{kind: done, headline: fmt.Sprintf("closed %s, removed %s and deleted %s. %s",
		count(tasks, "task"), count(labels, "label"), count(comments, "comment"), body)}, err
}

// onIssueAsItIsNow is for the verbs that call no model, and so need not keep to the authorized text.
func (r *run) onIssueAsItIsNow(ctx context.Context) error {
	if r.issue.IsPull {
		return refuse("Comment on its issue.", "this is a pull request, not an issue")
	}
	now, err := r.GitHub.Issue(ctx, r.issue.Number)
	if err == nil {
		r.issue = now
	}
	return err
}

func (r *run) dropTasks(ctx context.Context) (int, error) {
	tasks, err := r.openTasksOf(ctx, r.issue.Number)
	for _, t := range tasks {
		err = errors.Join(err, r.GitHub.CloseIssue(ctx, t.Number, hub.NotPlanned))
	}
	return len(tasks), err
}

// restorePersonsBody takes the text from GitHub's edit history, so it comes back byte for byte.
func (r *run) restorePersonsBody(ctx context.Context) (restored bool, err error) {
	revisions, err := r.GitHub.Revisions(ctx, r.issue.Number)
	if err != nil || len(revisions) == 0 {
		return false, err
	}
	last := slices.IndexFunc(revisions, r.writtenByAPerson)
	if last < 0 { // We opened the issue ourselves.
		last = len(revisions) - 1
	}
	if revisions[last].Deleted {
		return false, errors.New("the last text that a person wrote has been deleted from the edit history; restore the body by hand")
	} else if revisions[last].Body == r.issue.Body {
		return false, nil
	}
	return true, r.GitHub.SetBody(ctx, r.issue.Number, revisions[last].Body)
}

// writtenByAPerson goes by the seal where our login is also a person's.
func (r *run) writtenByAPerson(revision hub.Revision) bool {
	return !revision.Editor.Is(string(r.self)) || !revision.Editor.Bot && !sealed(revision.Body)
}

func (r *run) stripLabels(ctx context.Context) (stripped int, err error) {
	events, err := r.GitHub.Events(ctx, r.issue.Number)
	if err != nil {
		return 0, err
	}
	for _, label := range slices.DeleteFunc(append(progressLabels(), r.kindThatWeGave(events)), func(label string) bool { return !r.issue.Labels.Has(label) }) {
		stripped++
		err = errors.Join(err, r.GitHub.RemoveLabel(ctx, r.issue.Number, label))
	}
	return stripped, err
}

// kindThatWeGave is Feature or Bug if the architect put it there. People use those two labels as well.
func (r *run) kindThatWeGave(events []hub.Event) (label string) {
	designing := false
	for _, event := range events {
		switch ours := event.Kind == hub.Labeled && event.Actor.Is(string(r.self)); {
		case strings.EqualFold(event.Label, labelDesigning):
			designing = ours
		case (hub.Labels{labelFeature, labelBug}).Has(event.Label) && ours && designing:
			label = event.Label
		case strings.EqualFold(event.Label, label):
			label = ""
		}
	}
	return label
}

// deleteComments spares this command's own status.
func (r *run) deleteComments(ctx context.Context) (deleted int, err error) {
	comments, err := r.GitHub.Comments(ctx, r.issue.Number)
	for _, comment := range comments {
		state, _, isStatus := marker.Read[statusState](r.self, marker.Status, comment.Author, comment.Body)
		thisRun := isStatus && state.Outcome == "" && state.Verb == r.decision.Command.Verb
		if r.self.Wrote(comment.Author, comment.Body) && !thisRun {
			deleted++
			err = errors.Join(err, r.GitHub.DeleteComment(ctx, comment.ID))
		}
	}
	return deleted, err
}
