package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// reverting is what /revert asks of the repository.
type reverting interface {
	issue.GitHub
	state.Conversations
}

// revert takes our marks off an issue, and leaves branches and pull requests alone.
// It calls no model, so it works on the issue as it is now and not on the authorized text.
func (v verb) revert(ctx context.Context, api reverting, tasks issue.Tasks) (report.Outcome, error) {
	now, err := api.Issue(ctx, v.issue.Number)
	if err != nil {
		return report.Outcome{}, err
	}
	dropped, err := tasks.DropAll(ctx)
	if err != nil {
		return report.Outcome{}, err
	}
	restored, err := v.restorePersonsBody(ctx, api, now.Body)
	if err != nil {
		return report.Outcome{}, err
	}
	labels, err := issue.StripLabels(ctx, api, v.self, now)
	if err != nil {
		return report.Outcome{}, err
	}
	comments, err := v.deleteComments(ctx, api)
	body := "The body is a person's, and stays."
	if restored {
		body = "The body is restored."
	}
	return report.Outcome{Kind: report.Done, Headline: fmt.Sprintf("closed %s, removed %s and deleted %s. %s",
		markdown.Count(dropped, "task"), markdown.Count(labels, "label"), markdown.Count(comments, "comment"), body)}, err
}

// restorePersonsBody takes the text from GitHub's edit history, so it comes back byte for byte.
func (v verb) restorePersonsBody(ctx context.Context, api reverting, current string) (restored bool, err error) {
	revisions, err := api.Revisions(ctx, v.issue.Number)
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
	return true, api.SetBody(ctx, v.issue.Number, revisions[last].Body)
}

// writtenByAPerson also looks at the seal, since with a personal token our login is a person's too.
func (v verb) writtenByAPerson(revision github.Revision) bool {
	return !revision.Editor.Is(string(v.self)) || !revision.Editor.Bot && !issue.Sealed(revision.Body)
}

// deleteComments spares this command's own status, and a stop, without which follow-ups would go on.
func (v verb) deleteComments(ctx context.Context, api reverting) (deleted int, err error) {
	comments, err := api.Comments(ctx, v.issue.Number)
	for _, comment := range comments {
		record, _, isStatus := state.StatusMarker.Read(v.self, comment.Author, comment.Body)
		thisRun := isStatus && record.Outcome == "" && record.Verb == command.Revert
		_, _, isStop := state.StopMarker.Read(v.self, comment.Author, comment.Body)
		if v.self.Wrote(comment.Author, comment.Body) && !thisRun && !isStop {
			deleted++
			err = errors.Join(err, api.DeleteComment(ctx, comment.ID))
		}
	}
	return deleted, err
}
