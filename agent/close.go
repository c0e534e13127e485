package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// closing is what /close asks of the repository.
type closing interface {
	issue.GitHub
	ClosePull(ctx context.Context, number int) error
	DeleteBranch(ctx context.Context, branch string) error
}

// cleared counts what /close has removed.
type cleared struct{ tasks, pulls, findings, branches, labels int }

func (n cleared) String() string {
	return fmt.Sprintf("closed the issue, %s, %s and %s; deleted %s; removed %s.",
		markdown.Count(n.tasks, "task"), markdown.Count(n.pulls, "pull request"), markdown.Count(n.findings, "finding"),
		markdown.Count(n.branches, "branch"), markdown.Count(n.labels, "label"))
}

// close ends an issue and everything that we made for it. The issue goes last, so an unfinished /close shows.
func (v verb) close(ctx context.Context, api closing, tasks issue.Tasks, findings deliver.Findings) (report.Outcome, error) {
	now, err := api.Issue(ctx, v.issue.Number)
	if err != nil {
		return report.Outcome{}, err
	}
	var n cleared
	if n.tasks, err = tasks.DropAll(ctx); err != nil {
		return report.Outcome{}, err
	}
	named, err := v.branches.NamedAfter(ctx, v.issue.Number)
	for _, one := range named {
		err = errors.Join(err, v.clearBranch(ctx, api, findings, one, &n))
	}
	if err != nil {
		return report.Outcome{}, err
	}
	if n.labels, err = issue.StripLabels(ctx, api, v.self, now); err == nil && now.Open {
		err = api.CloseIssue(ctx, v.issue.Number, github.NotPlanned)
	}
	return report.Outcome{Kind: report.Done, Headline: n.String()}, err
}

func (v verb) clearBranch(ctx context.Context, api closing, findings deliver.Findings, named branch.Named, n *cleared) (err error) {
	for _, from := range named.Pulls {
		if v.isOurs(from) && !from.Merged {
			err = errors.Join(err, v.clearPull(ctx, api, findings, from, n))
		}
	}
	if err != nil || !v.isOursAlone(named) {
		return err
	}
	n.branches++
	return api.DeleteBranch(ctx, named.Name)
}

// isOursAlone spares a branch that a person has gone on with, and one whose deletion would close a person's pull request.
func (v verb) isOursAlone(named branch.Named) bool {
	holdsTheTip := func(from github.Pull) bool { return v.isOurs(from) && (from.Open || from.Head.SHA == named.SHA) }
	isAPersons := func(from github.Pull) bool { return from.Open && !v.isOurs(from) }
	ours := named.EndsInOurCommit(v.issue.Number) || slices.ContainsFunc(named.Pulls, holdsTheTip)
	return ours && !slices.ContainsFunc(named.Pulls, isAPersons)
}

func (v verb) isOurs(from github.Pull) bool {
	record, ours := state.PullOf(v.self, from)
	return ours && record.Issue == v.issue.Number
}

func (v verb) clearPull(ctx context.Context, api closing, findings deliver.Findings, ours github.Pull, n *cleared) error {
	err := api.RemoveLabel(ctx, ours.Number, v.config.Merge.ReadyLabel)
	if ours.Open {
		n.pulls++
		err = errors.Join(err, api.ClosePull(ctx, ours.Number))
	}
	dropped, undropped := findings.Drop(ctx, ours.Number)
	n.findings += dropped
	return errors.Join(err, undropped)
}
