package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gosimple/slug"

	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/agent/sandbox"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/marker"
)

const maxSlugBytes = 40

// work is an issue's branch and pull request. It is worked out from GitHub each time, so any run can resume another's.
type work struct {
	issue  int
	branch string
	base   string // the commit of the branch that it builds on
	// trusted is the configured base branch's commit. A pull request's own base may be a worker's unmerged code.
	trusted string
	tip     string    // the branch's commit, or base before the first push
	pull    *hub.Pull // the open one, if any
}

func (w *work) begun() bool { return w.tip != w.base }

// Our commits end in trailers, which are the record of what has been done.
const (
	trailerPrefix          = "Autoducks-"
	otherRepositoryTrailer = trailerPrefix + "Other-Repository: true"
)

func issueTrailer(issue int) string { return fmt.Sprint(trailerPrefix, "Issue: ", issue) }

func taskTrailer(task int) string { return fmt.Sprint(trailerPrefix, "Task: ", task) }

func hasTrailer(commit store.Commit, trailer string) bool {
	return slices.Contains(strings.Split(commit.Message, "\n"), trailer)
}

func (r *run) fetch(ctx context.Context, patterns ...string) (branches []store.Branch, err error) {
	if r.clone == nil {
		r.clone, err = store.New(ctx, store.Options{
			Scratch: sandbox.SharedTemp, URL: r.RepositoryURL + ".git", Token: r.Token, Env: r.GitEnv, Stall: r.GitStall,
			Protected: r.protectedBranches(), Redactor: r.Redactor,
		})
		if err != nil {
			return nil, err
		}
	}
	return r.clone.Fetch(ctx, patterns...)
}

// fetchBranches gets the base and the branches that are named after the issue. Its title may have changed, so only its number counts.
func (r *run) fetchBranches(ctx context.Context, issue int) (base string, named []store.Branch, err error) {
	branches, err := r.fetch(ctx, r.baseBranch(), fmt.Sprintf("feature/%d-*", issue), fmt.Sprintf("fix/%d-*", issue))
	base = tipOf(branches, r.baseBranch())
	return base, slices.DeleteFunc(branches, func(branch store.Branch) bool { return slices.Contains(r.protectedBranches(), branch.Name) }), err
}

func tipOf(branches []store.Branch, name string) string {
	for _, branch := range branches {
		if branch.Name == name {
			return branch.SHA
		}
	}
	return ""
}

// findWork returns our unfinished work on the issue, or else a fresh start.
func (r *run) findWork(ctx context.Context, issue hub.Issue) (*work, error) {
	base, named, err := r.fetchBranches(ctx, issue.Number)
	if err != nil {
		return nil, err
	}
	for _, branch := range named {
		pulls, err := r.GitHub.PullsFrom(ctx, branch.Name)
		if err != nil {
			return nil, err
		}
		if pull, resumable := r.unfinishedWork(issue.Number, branch, pulls); resumable {
			return &work{issue: issue.Number, branch: branch.Name, base: base, trusted: base, tip: branch.SHA, pull: pull}, nil
		}
	}
	return &work{issue: issue.Number, branch: freeBranchName(issue, r.Redactor.String(issue.Title), named), base: base, trusted: base, tip: base}, nil
}

// workOfPull is the work in an open pull request, whoever's it is.
func (r *run) workOfPull(ctx context.Context, number int) (*work, error) {
	pull, err := r.GitHub.Pull(ctx, number)
	if err != nil {
		return nil, err
	} else if !pull.Open {
		return nil, refuse("Reopen it first.", "#%d is closed", number)
	}
	branches, err := r.fetch(ctx, pull.Base.Branch, r.baseBranch())
	if err != nil {
		return nil, err
	}
	w := &work{issue: number, branch: pull.Head.Branch, base: tipOf(branches, pull.Base.Branch), trusted: tipOf(branches, r.baseBranch()), tip: pull.Head.SHA, pull: &pull}
	if state, ours := r.stateOf(pull); ours {
		w.issue = state.Issue
	}
	if pull.Fork { // A stranger chose that branch's name.
		w.branch = fmt.Sprint("pull/", number)
	}
	r.report.pull = number
	return w, r.clone.FetchCommit(ctx, w.tip)
}

// history is the commits that the work has added.
func (r *run) history(ctx context.Context, w *work) ([]store.Commit, error) {
	if !w.begun() {
		return nil, nil
	}
	return r.clone.History(ctx, w.base, w.tip)
}

func anyHasTrailer(commits []store.Commit, trailer string) bool {
	return slices.ContainsFunc(commits, func(commit store.Commit) bool { return hasTrailer(commit, trailer) })
}

// unfinishedWork holds for a branch with an open pull request of ours, and for one that ends in a commit of ours
// that no pull request has taken. One whose pull request was merged or closed is over.
func (r *run) unfinishedWork(issue int, branch store.Branch, pulls []hub.Pull) (*hub.Pull, bool) {
	for _, pull := range pulls {
		if pull.Open {
			state, ours := r.stateOf(pull)
			return &pull, ours && state.Issue == issue
		}
	}
	over := slices.ContainsFunc(pulls, func(pull hub.Pull) bool { return pull.Head.SHA == branch.SHA })
	return nil, !over && hasTrailer(branch.Commit, issueTrailer(issue))
}

func (r *run) stateOf(pull hub.Pull) (state marker.Pull, ours bool) {
	state, _, ours = marker.Read[marker.Pull](r.self, marker.PullBody, pull.Author, pull.Body)
	return state, ours && !pull.Fork
}

// freeBranchName is feature/N-slug, or fix/N-slug for a bug, with a number after it if that name is taken.
func freeBranchName(issue hub.Issue, title string, taken []store.Branch) string {
	prefix := "feature"
	if issue.Labels.Has(labelBug) {
		prefix = "fix"
	}
	words := slug.Make(title)
	if len(words) > maxSlugBytes {
		words = words[:maxSlugBytes+1]
		words = words[:cmp.Or(max(strings.LastIndex(words, "-"), 0), maxSlugBytes)]
	}
	plain := fmt.Sprintf("%s/%d-%s", prefix, issue.Number, cmp.Or(words, "work"))
	name := plain
	for n := 2; slices.ContainsFunc(taken, func(branch store.Branch) bool { return branch.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d", plain, n)
	}
	return name
}
