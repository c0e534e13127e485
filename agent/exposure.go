package agent

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/workflow"
)

const maxExposuresNamed = 10

var errExposed = errors.New("this repository's CI would run the worker's code with its secrets or write access")

// ciHasNothingToSteal refuses a verb whose push or dispatch would start, unattended, a job that has a secret or can write.
func (d *dispatcher) ciHasNothingToSteal(ctx context.Context, v verb) error {
	name := v.sources.Verbs[0]
	if name.Job() != command.Develop || name.Plain() == command.Agent && v.command.OnlyComments {
		return nil
	}
	if !d.startsCI() { // Only a host's preview of the push could start anything.
		files, err := d.installed(ctx)
		if err == nil && !slices.ContainsFunc(files, func(w *workflow.File) bool { return w.StartsOn("deployment_status") }) {
			return nil
		}
	}
	work, err := v.workToPush(ctx, name)
	if err != nil {
		return err
	}
	return d.checkExposure(ctx, work, name)
}

func (v verb) workToPush(ctx context.Context, name command.Verb) (_ *branch.Work, err error) {
	on := v.issue.Issue
	if parent := state.ParentOf(v.self, on); parent != 0 {
		if on, err = v.sources.GitHub.Issue(ctx, parent); err != nil {
			return nil, err
		}
	} else if name == command.Fix || name == command.Resolve { // They also go on with a trusted person's branch.
		return v.branches.Existing(ctx, on, v.sources.Trusts)
	}
	return v.branches.About(ctx, on)
}

// startsCI is false where our own push and dispatch start no workflow without a person.
func (d *dispatcher) startsCI() bool {
	return d.self != github.WorkflowLogin || len(d.decision.Config.Merge.CIWorkflows) > 0
}

func (d *dispatcher) checkExposure(ctx context.Context, work *branch.Work, verb command.Verb) error {
	if err := d.bases().CanBePushedTo(work); err != nil {
		return err
	}
	files, err := d.workflowsOf(ctx, work, verb)
	if err != nil {
		return err
	}
	push, asked := d.pushTo(work, verb), map[string]bool{}
	push.HasReviewers = func(environment string) bool {
		if _, known := asked[environment]; !known {
			asked[environment], _ = d.GitHub.HasReviewers(ctx, environment) // One that cannot be read counts as open.
		}
		return asked[environment]
	}
	grave := slices.DeleteFunc(workflow.Exposures(files, push), func(e workflow.Exposure) bool { return !e.IsGrave() })
	if len(grave) > 0 {
		isDisabled := d.disabled(ctx)
		grave = slices.DeleteFunc(grave, func(e workflow.Exposure) bool { return isDisabled(e.File) })
	}
	if len(grave) == 0 {
		return nil
	}
	var found []string
	for _, e := range grave[:min(len(grave), maxExposuresNamed)] {
		problem, remedy := e.Explain(markdown.Code)
		if !slices.Contains(files.Default, e.File) {
			problem = "as the file is on " + markdown.Code(work.Branch) + ", " + problem
			remedy += ". If the base has that mended, merge it into the branch"
		}
		found = append(found, "- "+upperFirst(problem)+". "+upperFirst(remedy)+".")
	}
	return report.WithDetail(report.Refuse("Then comment {retry} again.", "%w", errExposed), strings.Join(found, "\n"))
}

func upperFirst(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func (d *dispatcher) pushTo(work *branch.Work, verb command.Verb) workflow.Push {
	self, address := string(d.self), strings.Split(d.RepositoryURL, "/")
	push := workflow.Push{
		Change: workflow.Change{
			Repository: strings.Join(address[max(len(address)-2, 0):], "/"), DefaultBranch: d.decision.DefaultBranch,
			Branch: work.Branch, Base: work.Target, Actor: self, Author: self, Dispatched: d.decision.Config.Merge.CIWorkflows,
		},
		StartsWorkflows: self != github.WorkflowLogin, PullIsOpen: work.Pull != nil, Trusted: d.decision.Config.Worker.TrustedWorkflows,
		Labels: d.decision.Config.PullLabels(),
	}
	if work.Pull != nil {
		push.Author = work.Pull.Author.Login
	}
	if verb.Plain() == command.Agent { // It may put any label that its file lists.
		push.Labels = []string{""}
	}
	return push
}

// workflowsOf reads the files from git, which costs no request. A pull request's events take them from its merge, so there
// the branch's own version counts only if the branch has changed it. /resolve pushes that merge.
func (d *dispatcher) workflowsOf(ctx context.Context, work *branch.Work, verb command.Verb) (files workflow.Versions, err error) {
	parsed := map[string]*workflow.File{}
	read := func(tree store.Tree) []*workflow.File {
		found, unread := readWorkflows(ctx, tree, parsed)
		err = errors.Join(err, unread)
		return found
	}
	onBase := slices.Concat(read(d.clone.BranchTree(work.Target)), read(d.clone.CommitTree(work.Base)))
	files.Default = slices.Concat(read(d.clone.BranchTree(d.decision.DefaultBranch)), onBase) // Older servers take the base's.
	files.Branch = read(d.clone.CommitTree(work.Tip))
	differing := slices.DeleteFunc(slices.Clone(files.Branch), func(w *workflow.File) bool { return slices.Contains(onBase, w) })
	if err == nil && len(differing) > 0 {
		var changed []string
		changed, err = d.branches().Paths(ctx, work)
		differing = slices.DeleteFunc(differing, func(w *workflow.File) bool { return !slices.Contains(changed, w.Path()) })
	}
	if files.Merge = slices.Concat(onBase, differing); verb == command.Resolve {
		files.Branch = files.Merge
	}
	return files, err
}

// readWorkflows gives one File for a path with the same content, whichever tree it is in.
func readWorkflows(ctx context.Context, tree store.Tree, parsed map[string]*workflow.File) (files []*workflow.File, _ error) {
	paths, err := tree.Paths(ctx)
	if err != nil {
		return nil, err
	}
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return !workflow.IsPath(path) }) {
		content, err := tree.Read(ctx, path, workflow.MaxBytes+1)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // That is a link to nowhere.
			return nil, err
		}
		version := path + "\x00" + string(content)
		if parsed[version] == nil {
			parsed[version] = workflow.Parse(path, content)
		}
		files = append(files, parsed[version])
	}
	return files, nil
}
