package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/pull"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// closeVerb ends an issue and everything that we made for it. The issue goes last, so an unfinished /close shows.
type closeVerb struct {
	number     int
	self       state.Self
	readyLabel string
	tasks      issue.Tasks
	branches   branch.Reader
	findings   pull.Findings
	github     interface {
		issue.Unlabeller
		Issue(ctx context.Context, number int) (github.Issue, error)
		CloseIssue(ctx context.Context, number int, reason github.CloseReason) error
		ClosePull(ctx context.Context, number int) error
		DeleteBranch(ctx context.Context, branch string) error
	}
}

// cleared counts what /close has removed.
type cleared struct{ tasks, pulls, findings, branches, labels int }

func (n cleared) String() string {
	return fmt.Sprintf("closed the issue, %s, %s and %s; deleted %s; removed %s.",
		markdown.Count(n.tasks, "task"), markdown.Count(n.pulls, "pull request"), markdown.Count(n.findings, "finding"),
		markdown.Count(n.branches, "branch"), markdown.Count(n.labels, "label"))
}

func (v closeVerb) run(ctx context.Context) (outcome.Outcome, error) {
	now, err := v.github.Issue(ctx, v.number)
	if err != nil {
		return outcome.Outcome{}, err
	}
	var n cleared
	if n.tasks, err = v.tasks.DropAll(ctx); err != nil {
		return outcome.Outcome{}, err
	}
	named, err := v.branches.NamedAfter(ctx, v.number)
	for _, one := range named {
		err = errors.Join(err, v.clearBranch(ctx, one, &n))
	}
	if err != nil {
		return outcome.Outcome{}, err
	}
	if n.labels, err = issue.StripLabels(ctx, v.github, v.self, now); err == nil && now.Open {
		err = v.github.CloseIssue(ctx, v.number, github.NotPlanned)
	}
	return outcome.Outcome{Kind: outcome.Done, Headline: n.String()}, err
}

func (v closeVerb) clearBranch(ctx context.Context, named branch.Named, n *cleared) (err error) {
	for _, from := range named.Pulls {
		if v.isOurs(from) && !from.Merged {
			err = errors.Join(err, v.clearPull(ctx, from, n))
		}
	}
	if err != nil || !v.isOursAlone(named) {
		return err
	}
	n.branches++
	return v.github.DeleteBranch(ctx, named.Name)
}

// isOursAlone spares a branch that a person has gone on with, and one whose deletion would close a person's pull request.
func (v closeVerb) isOursAlone(named branch.Named) bool {
	holdsTheTip := func(from github.Pull) bool { return v.isOurs(from) && (from.Open || from.Head.SHA == named.SHA) }
	isAPersons := func(from github.Pull) bool { return from.Open && !v.isOurs(from) }
	ours := named.EndsInOurCommit(v.number) || slices.ContainsFunc(named.Pulls, holdsTheTip)
	return ours && !slices.ContainsFunc(named.Pulls, isAPersons)
}

func (v closeVerb) isOurs(from github.Pull) bool {
	record, ours := state.PullOf(v.self, from)
	return ours && record.Issue == v.number
}

func (v closeVerb) clearPull(ctx context.Context, ours github.Pull, n *cleared) error {
	err := v.github.RemoveLabel(ctx, ours.Number, v.readyLabel)
	if ours.Open {
		n.pulls++
		err = errors.Join(err, v.github.ClosePull(ctx, ours.Number))
	}
	dropped, undropped := v.findings.Drop(ctx, ours.Number)
	n.findings += dropped
	return errors.Join(err, undropped)
}
