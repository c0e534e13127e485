package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// revertVerb takes our marks off an issue. It leaves branches and pull requests alone.
// It calls no model, so it works on the issue as it is now and not on the authorized text.
type revertVerb struct {
	number int
	self   state.Self
	tasks  issue.Tasks
	github interface {
		issue.History
		issue.Unlabeller
		SetBody(ctx context.Context, number int, body string) error
		Comments(ctx context.Context, number int) ([]github.Comment, error)
		DeleteComment(ctx context.Context, id int64) error
	}
}

func (v revertVerb) run(ctx context.Context) (outcome.Outcome, error) {
	now, err := v.github.Issue(ctx, v.number)
	if err != nil {
		return outcome.Outcome{}, err
	}
	tasks, err := v.tasks.DropAll(ctx)
	if err != nil {
		return outcome.Outcome{}, err
	}
	restored, err := v.restorePersonsBody(ctx, now.Body)
	if err != nil {
		return outcome.Outcome{}, err
	}
	labels, err := issue.StripLabels(ctx, v.github, v.self, now)
	if err != nil {
		return outcome.Outcome{}, err
	}
	comments, err := v.deleteComments(ctx)
	body := "The body is a person's, and stays."
	if restored {
		body = "The body is restored."
	}
	return outcome.Outcome{Kind: outcome.Done, Headline: fmt.Sprintf("closed %s, removed %s and deleted %s. %s",
		markdown.Count(tasks, "task"), markdown.Count(labels, "label"), markdown.Count(comments, "comment"), body)}, err
}

// restorePersonsBody takes the text from GitHub's edit history, so it comes back byte for byte.
func (v revertVerb) restorePersonsBody(ctx context.Context, current string) (restored bool, err error) {
	revisions, err := v.github.Revisions(ctx, v.number)
	if err != nil || len(revisions) == 0 {
		return false, err
	}
	last := slices.IndexFunc(revisions, v.writtenByAPerson)
	if last < 0 { // We opened the issue ourselves.
		last = len(revisions) - 1
	}
	switch {
	case revisions[last].Deleted:
		return false, errors.New("the last text that a person wrote has been deleted from the edit history; restore the body by hand")
	case revisions[last].Body == current:
		return false, nil
	}
	return true, v.github.SetBody(ctx, v.number, revisions[last].Body)
}

// writtenByAPerson goes by the seal where our login is also a person's.
func (v revertVerb) writtenByAPerson(revision github.Revision) bool {
	return !revision.Editor.Is(string(v.self)) || !revision.Editor.Bot && !issue.Sealed(revision.Body)
}

// deleteComments spares this command's own status, and a stop, without which follow-ups would go on.
func (v revertVerb) deleteComments(ctx context.Context) (deleted int, err error) {
	comments, err := v.github.Comments(ctx, v.number)
	for _, comment := range comments {
		record, _, isStatus := state.StatusMarker.Read(v.self, comment.Author, comment.Body)
		thisRun := isStatus && record.Outcome == "" && record.Verb == command.Revert
		_, _, isStop := state.StopMarker.Read(v.self, comment.Author, comment.Body)
		if v.self.Wrote(comment.Author, comment.Body) && !thisRun && !isStop {
			deleted++
			err = errors.Join(err, v.github.DeleteComment(ctx, comment.ID))
		}
	}
	return deleted, err
}
