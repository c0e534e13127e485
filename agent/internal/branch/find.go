package branch

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// Named is a branch that is named after an issue, with its pull requests, open or not.
type Named struct {
	store.Branch
	Pulls []github.Pull
}

// EndsInOurCommit reports whether the last commit is one that we made for the issue.
func (n Named) EndsInOurCommit(issue int) bool {
	return History{n.Commit}.Has(state.IssueTrailer(issue))
}

// NamedAfter fetches the branches that are named after the issue. Its title may have changed, so only its number counts.
func (r Reader) NamedAfter(ctx context.Context, issue int) ([]Named, error) {
	all, err := r.Clone.BranchNames(ctx)
	if err != nil {
		return nil, err
	}
	return r.namedAfter(ctx, issue, all)
}

func (r Reader) namedAfter(ctx context.Context, issue int, all []string) (named []Named, err error) {
	names := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		return state.IssueOfBranch(name) != issue || r.Bases.Has(name)
	})
	if len(names) == 0 {
		return nil, nil
	}
	branches, err := r.Clone.Fetch(ctx, names...)
	if err != nil {
		return nil, err
	}
	for _, branch := range branches {
		pulls, err := r.Pulls.PullsFrom(ctx, branch.Name)
		if err != nil {
			return nil, err
		}
		named = append(named, Named{branch, pulls})
	}
	return named, nil
}

// OnIssue returns our unfinished work on an open issue, or else a fresh start.
func (r Reader) OnIssue(ctx context.Context, issue github.Issue) (*Work, error) {
	w, _, err := r.onOpenIssue(ctx, issue)
	return w, err
}

// Existing is the open pull request that the command is on, or the issue's branch: ours, or else a trusted person's.
func (r Reader) Existing(ctx context.Context, issue github.Issue, trusts func(context.Context, github.User) (bool, error)) (*Work, error) {
	if issue.IsPull {
		return r.inOpenPull(ctx, issue.Number)
	}
	w, named, err := r.onOpenIssue(ctx, issue)
	if err != nil || w.Begun() {
		return w, err
	}
	for _, branch := range named {
		for _, pull := range branch.Pulls {
			if !pull.Open || pull.Fork {
				continue
			}
			trusted, err := trusts(ctx, pull.Author)
			if err != nil {
				return nil, err
			}
			if trusted {
				return r.inPull(ctx, pull)
			}
		}
	}
	return nil, report.Refuse("{execute} begins it.", "there is no work on this issue yet")
}

// About is the code that an issue or pull request is about, whether it is open or not.
func (r Reader) About(ctx context.Context, issue github.Issue) (*Work, error) {
	if !issue.IsPull {
		w, _, err := r.onIssue(ctx, issue)
		return w, err
	}
	pull, err := r.Pulls.Pull(ctx, issue.Number)
	if err != nil {
		return nil, err
	}
	return r.inPull(ctx, pull)
}

func (r Reader) onOpenIssue(ctx context.Context, issue github.Issue) (*Work, []Named, error) {
	if !issue.Open {
		return nil, nil, report.Refuse("Reopen it first.", "this issue is closed")
	}
	return r.onIssue(ctx, issue)
}

func (r Reader) onIssue(ctx context.Context, issue github.Issue) (*Work, []Named, error) {
	all, err := r.Clone.BranchNames(ctx)
	if err != nil {
		return nil, nil, err
	}
	named, err := r.namedAfter(ctx, issue.Number, all)
	if err != nil {
		return nil, nil, err
	}
	w := &Work{
		Issue: issue.Number, Branch: freeName(issue, r.Redactor.String(issue.Title), all),
		pickedBase: r.Bases.Picked, repositoryURL: r.RepositoryURL,
	}
	for _, branch := range named {
		if pull, unfinished := r.isOurUnfinishedWork(issue.Number, branch); unfinished {
			w.Branch, w.Tip, w.Pull, w.pickedBase = branch.Name, branch.SHA, pull, r.baseOfBegunWork(branch, pull)
			break
		}
	}
	return w, named, r.placeOnBase(ctx, w, all)
}

// baseOfBegunWork is the base that was picked for it, or "". The pull request decides, since a person can change its base.
func (r Reader) baseOfBegunWork(branch Named, pull *github.Pull) string {
	switch {
	case pull == nil:
		return state.BaseIn(branch.Message)
	case pull.Base.Branch == r.Bases.Target && !r.Bases.Allows(r.Bases.Target):
		return ""
	}
	return pull.Base.Branch
}

// placeOnBase fetches what the work builds on. It refuses now what would fail only after a worker was paid.
func (r Reader) placeOnBase(ctx context.Context, w *Work, existing []string) error {
	start, trusted := cmp.Or(w.pickedBase, r.Bases.Start), r.Bases.trustedFor(w.pickedBase)
	w.Target = cmp.Or(w.pickedBase, r.Bases.Target)
	if picked := r.Bases.Picked; picked != "" && !r.Bases.Allows(picked) {
		return report.Refuse("Pick another base, or list its exact name in `defaults.allowed_bases`.",
			"%s is named like the work on an issue, so no pattern makes it a base", picked)
	}
	if w.Pull == nil && !r.Bases.Has(w.Target) {
		return report.Refuse("List that branch again, or delete the work's branch to start anew.",
			"the work on %s was begun from %s, which defaults.allowed_bases does not list", w.Branch, w.Target)
	}
	if err := cmp.Or(r.Bases.stillPicks(w), mustExist(existing, start, trusted, w.Target)); err != nil {
		return err
	}
	branches, err := r.Clone.Fetch(ctx, start, trusted)
	w.Base, w.Trusted = tipOf(branches, start), tipOf(branches, trusted)
	w.Tip = cmp.Or(w.Tip, w.Base)
	return err
}

func mustExist(existing []string, bases ...string) error {
	if len(existing) == 0 {
		return report.Refuse("Push a first commit, such as a README, and comment {retry} again.", "the repository is empty")
	}
	for _, base := range bases {
		if !slices.Contains(existing, base) {
			return report.Refuse(
				"Create it, or correct `base_branch`, `integration_branch` or `allowed_bases` under `defaults` in the config.",
				"the base branch %s does not exist", base)
		}
	}
	return nil
}

// isOurUnfinishedWork holds for a branch with an open pull request of ours, and for one that ends in a commit of ours
// that no pull request has taken. One whose pull request was merged or closed is over.
func (r Reader) isOurUnfinishedWork(issue int, branch Named) (*github.Pull, bool) {
	for _, pull := range branch.Pulls {
		if pull.Open {
			record, ours := state.PullOf(r.Self, pull)
			return &pull, ours && record.Issue == issue
		}
	}
	over := slices.ContainsFunc(branch.Pulls, func(pull github.Pull) bool { return pull.Head.SHA == branch.SHA })
	return nil, !over && branch.EndsInOurCommit(issue)
}

func (r Reader) inOpenPull(ctx context.Context, number int) (*Work, error) {
	pull, err := r.Pulls.Pull(ctx, number)
	if err != nil {
		return nil, err
	}
	if !pull.Open {
		return nil, report.Refuse("Reopen it first.", "#%d is closed", number)
	}
	return r.inPull(ctx, pull)
}

// inPull is the work in a pull request, whoever's it is.
func (r Reader) inPull(ctx context.Context, pull github.Pull) (*Work, error) {
	trusted := r.Bases.trustedFor(pull.Base.Branch)
	all, err := r.Clone.BranchNames(ctx)
	if err := cmp.Or(err, mustExist(all, pull.Base.Branch, trusted)); err != nil {
		return nil, err
	}
	branches, err := r.Clone.Fetch(ctx, pull.Base.Branch, trusted)
	if err != nil {
		return nil, err
	}
	w := &Work{
		Issue: pull.Number, Branch: pull.Head.Branch, Target: pull.Base.Branch, Pull: &pull, repositoryURL: r.RepositoryURL,
		Base: tipOf(branches, pull.Base.Branch), Trusted: tipOf(branches, trusted), Tip: pull.Head.SHA,
	}
	if err := r.Bases.stillPicks(w); err != nil {
		return nil, err
	}
	if record, ours := state.PullOf(r.Self, pull); ours {
		w.Issue = record.Issue
	}
	if pull.Fork { // A stranger chose that branch's name.
		w.Branch = fmt.Sprint("pull/", pull.Number)
	}
	return w, r.Clone.FetchCommit(ctx, w.Tip)
}
