package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/hub"
)

// cleared counts what /close has removed.
type cleared struct{ pulls, findings, branches int }

// close ends an issue and everything that we made for it. The issue goes last, so an unfinished /close shows.
func (r *run) close(ctx context.Context) (outcome, error) {
	if err := r.onIssueAsItIsNow(ctx); err != nil {
		return outcome{}, err
	}
	tasks, err := r.dropTasks(ctx)
	if err != nil {
		return outcome{}, err
	}
	_, named, err := r.fetchBranches(ctx, r.issue.Number)
	var n cleared
	for _, branch := range named {
		err = errors.Join(err, r.clearBranch(ctx, branch, &n))
	}
	if err != nil {
		return outcome{}, err
	}
	labels, err := r.stripLabels(ctx)
	if err == nil && r.issue.Open {
		err = r.GitHub.CloseIssue(ctx, r.issue.Number, hub.NotPlanned)
	}
	return outcome{kind: done, headline: fmt.Sprintf("closed the issue, %s, %s and %s; deleted %s; removed %s.",
		count(tasks, "task"), count(n.pulls, "pull request"), count(n.findings, "finding"), count(n.branches, "branch"), count(labels, "label"))}, err
}

// clearBranch removes a branch if it is ours, with its pull requests and their findings.
// Deleting it would close a person's pull request too, so a branch with one stays.
func (r *run) clearBranch(ctx context.Context, branch store.Branch, n *cleared) error {
	pulls, err := r.GitHub.PullsFrom(ctx, branch.Name)
	if err != nil {
		return err
	}
	isOurs := func(pull hub.Pull) bool {
		state, ours := r.stateOf(pull)
		return ours && state.Issue == r.issue.Number
	}
	for _, pull := range pulls {
		if isOurs(pull) && !pull.Merged {
			err = errors.Join(err, r.clearPull(ctx, pull, n))
		}
	}
	// After our pull request has ended, a person may have gone on with its branch.
	ours := hasTrailer(branch.Commit, issueTrailer(r.issue.Number)) || slices.ContainsFunc(pulls, func(pull hub.Pull) bool {
		return isOurs(pull) && (pull.Open || pull.Head.SHA == branch.SHA)
	})
	if err != nil || !ours || slices.ContainsFunc(pulls, func(pull hub.Pull) bool { return pull.Open && !isOurs(pull) }) {
		return err
	}
	n.branches++
	return r.GitHub.DeleteBranch(ctx, branch.Name)
}

func (r *run) clearPull(ctx context.Context, pull hub.Pull, n *cleared) error {
	err := r.withdrawReady(ctx, &work{pull: &pull})
	if pull.Open {
		n.pulls++
		err = errors.Join(err, r.GitHub.ClosePull(ctx, pull.Number))
	}
	findings, unread := r.filedFindings(ctx, pull.Number)
	for _, finding := range findings {
		if finding.Open {
			n.findings++
			err = errors.Join(err, r.GitHub.CloseIssue(ctx, finding.Number, hub.NotPlanned))
		}
	}
	return errors.Join(err, unread)
}
