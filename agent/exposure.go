package agent

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/workflow"
)

const maxExposuresNamed = 10

// ciGuard keeps a worker's code away from the secrets of the repository's CI.
type ciGuard struct {
	github   GitHub
	config   config.Config
	clone    *store.Store
	branches branch.Reader
}

var errExposed = errors.New("this repository's CI would run the worker's code with its secrets or write access")

// ciHasNothingToSteal refuses a verb whose push or dispatch would start, unattended, a job that has a secret or can write.
func ciHasNothingToSteal(ctx context.Context, p *parts, verb command.Verb) error {
	guard := ciGuard{p.GitHub, p.config, p.clone, p.branches()}
	if !pushes(p.command, verb) {
		return nil
	}
	if !startsCI(p.self, p.config) { // Only a host's preview of the push could start anything.
		files, err := readWorkflows(ctx, store.TreeOf(p.clone, p.bases.Default), map[string]*workflow.File{})
		if err == nil && !slices.ContainsFunc(files, func(w *workflow.File) bool { return w.StartsOn("deployment_status") }) {
			return nil
		}
	}
	work, err := workOf(ctx, p, verb)
	if err != nil {
		return err
	}
	return guard.check(ctx, work, verb)
}

// ciHasNothingToStealLater refuses a chain that ends in such a verb before its first verb is paid for.
func ciHasNothingToStealLater(ctx context.Context, p *parts, chain []command.Verb) error {
	if slices.Index(chain, command.Execute) < 1 {
		return nil
	}
	return ciHasNothingToSteal(ctx, p, command.Execute)
}

// refuseExposedRound asks before a follow-up claims its round, so that a refusal uses none. Only the first refusal fails its job.
// What it cannot find out is left to the verb, which asks again.
func refuseExposedRound(ctx context.Context, options Options, decision authorize.Decision) (_ outcome.Outcome, refused bool) {
	login, err := options.GitHub.Login(ctx)
	self, bases := state.Self(login), basesOf(decision)
	if err != nil || !startsCI(self, decision.Config) || options.Task.followsAnotherJob() {
		return outcome.Outcome{}, false
	}
	clone, err := newClone(ctx, options, bases.All())
	if err != nil {
		return outcome.Outcome{}, false
	}
	defer func() { options.Log.WarnOf(clone.Close()) }()
	guard := ciGuard{options.GitHub, decision.Config, clone, branch.Reader{
		Clone: clone, Pulls: options.GitHub, Self: self, Bases: bases, RepositoryURL: options.RepositoryURL, Record: new(outcome.Record),
	}}
	work, err := guard.branches.About(ctx, decision.Issue)
	if err == nil {
		err = guard.check(ctx, work, decision.Command.Verb)
	}
	if !errors.Is(err, errExposed) {
		return outcome.Outcome{}, false
	}
	refusal := outcome.Of(err)
	isNews, err := decision.Round.Refuse(ctx, options.GitHub, markdown.Paragraphs(refusal.Headline+".", refusal.Detail))
	if options.Log.WarnOf(err); !isNews && err == nil {
		refusal.Kind = outcome.Ignored
	}
	return refusal, true
}

func pushes(asked command.Command, verb command.Verb) bool {
	return verb.Job() == command.Develop && (verb.Plain() != command.Agent || !asked.OnlyComments)
}

// workOf is the work that the verb will push to.
func workOf(ctx context.Context, p *parts, verb command.Verb) (_ *branch.Work, err error) {
	on := p.issue.Issue
	if parent := p.tasks().ParentOf(on); parent != 0 {
		if on, err = p.GitHub.Issue(ctx, parent); err != nil {
			return nil, err
		}
	} else if verb == command.Fix || verb == command.Resolve { // They also go on with a trusted person's branch.
		return p.branches().Existing(ctx, on, p.sources().Trusts)
	}
	return p.branches().About(ctx, on)
}

// startsCI is false where our own push and dispatch start no workflow without a person.
func startsCI(self state.Self, cfg config.Config) bool {
	return self != github.WorkflowLogin || len(cfg.Merge.CIWorkflows) > 0
}

func (g ciGuard) check(ctx context.Context, work *branch.Work, verb command.Verb) error {
	if err := g.branches.Bases.CanBePushedTo(work); err != nil {
		return err
	}
	files, err := g.workflowsOf(ctx, work, verb)
	if err != nil {
		return err
	}
	push, asked := g.pushTo(work, verb), map[string]bool{}
	push.HasReviewers = func(environment string) bool {
		if _, known := asked[environment]; !known {
			asked[environment], _ = g.github.HasReviewers(ctx, environment) // One that cannot be read counts as open.
		}
		return asked[environment]
	}
	grave := slices.DeleteFunc(workflow.Exposures(files, push), func(e workflow.Exposure) bool { return !e.IsGrave() })
	if len(grave) > 0 {
		listed, _ := g.github.Workflows(ctx) // The job need not have `actions: read`. Each then counts as enabled.
		grave = slices.DeleteFunc(grave, func(e workflow.Exposure) bool { return slices.Contains(listed, github.Workflow{Path: e.File.Path()}) })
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
	return outcome.WithDetail(outcome.Refuse("Then comment {retry} again.", "%w", errExposed), strings.Join(found, "\n"))
}

func upperFirst(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func (g ciGuard) pushTo(work *branch.Work, verb command.Verb) workflow.Push {
	self, address := string(g.branches.Self), strings.Split(g.branches.RepositoryURL, "/")
	push := workflow.Push{
		Change: workflow.Change{
			Repository: strings.Join(address[max(len(address)-2, 0):], "/"), DefaultBranch: g.branches.Bases.Default,
			Branch: work.Branch, Base: work.Target, Actor: self, Author: self, Dispatched: g.config.Merge.CIWorkflows,
		},
		StartsWorkflows: self != github.WorkflowLogin, PullIsOpen: work.Pull != nil, Trusted: g.config.Worker.TrustedWorkflows,
		Labels: g.config.PullLabels(),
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
func (g ciGuard) workflowsOf(ctx context.Context, work *branch.Work, verb command.Verb) (files workflow.Versions, err error) {
	parsed := map[string]*workflow.File{}
	read := func(tree store.Tree) []*workflow.File {
		found, unread := readWorkflows(ctx, tree, parsed)
		err = errors.Join(err, unread)
		return found
	}
	onBase := slices.Concat(read(store.TreeOf(g.clone, work.Target)), read(store.TreeAt(g.clone, work.Base)))
	files.Default = slices.Concat(read(store.TreeOf(g.clone, g.branches.Bases.Default)), onBase) // Older servers take the base's.
	files.Branch = read(store.TreeAt(g.clone, work.Tip))
	differing := slices.DeleteFunc(slices.Clone(files.Branch), func(w *workflow.File) bool { return slices.Contains(onBase, w) })
	if err == nil && len(differing) > 0 {
		var changed []string
		changed, err = g.branches.Paths(ctx, work)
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
