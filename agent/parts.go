package agent

import (
	"cmp"
	"context"
	"time"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/evidence"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/sandbox"
	"github.com/org/autoducks-action/internal/state"
)

// prepareWorkers makes what all the command's verbs share. Workers end when working does.
func (d *dispatcher) prepareWorkers(ctx, working context.Context) error {
	cfg, bases := d.decision.Config, d.bases()
	cfg.Limits.USDPerRun = d.grant.usd
	d.workers = d.NewWorkers(cfg)
	if err := d.openClone(ctx); err != nil {
		return err
	}
	clone := d.clone.Clone
	d.signing = &deliver.Signing{GitHub: d.GitHub, Clone: clone, Always: cfg.Commits.Sign, Login: string(d.self)}
	d.launcher = &role.Launcher{
		Sandboxes: d.workers, Clone: clone, Alternates: store.NewAlternateFetcher(clone), Working: working,
		Instructions: prompt.NewInstructions(d.GitHub, clone.BranchTree(bases.Default), d.record),
		Pictures:     prompt.NewPictures(d.RepositoryURL, d.record),
		Runs:         new(evidence.Runs), MaxTurns: cmp.Or(d.decision.Command.Turns, cfg.Defaults.MaxTurns),
		Protected: bases.Entries(), AllowedHosts: cfg.Worker.AllowedHosts, NoReview: d.Task.isOne(), CutBy: d.grant.cutBy,
		Checks: cfg.Checks, Redactor: d.Redactor, Record: d.record, Log: d.Log, Transcript: d.Transcript, Draft: d.Draft,
	}
	return nil
}

func (d *dispatcher) openClone(ctx context.Context) (err error) {
	if d.clone.Clone == nil {
		d.clone, err = newClone(ctx, d.Options, d.bases().Entries())
	}
	return err
}

func (d *dispatcher) closeClone() {
	if d.clone.Clone != nil {
		d.Log.WarnOf(d.clone.Close())
	}
}

func newClone(ctx context.Context, o Options, protected []string) (store.Pusher, error) {
	return store.New(ctx, store.Options{
		Scratch: sandbox.SharedTemp, URL: o.RepositoryURL + ".git", Token: o.Token, Env: o.GitEnv,
		Stall: cmp.Or(o.GitStall, time.Minute), Protected: protected, Redactor: o.Redactor, Logf: o.Log.Infof,
		OutlastUntil: o.OutlastUntil,
	})
}

func (d *dispatcher) bases() branch.Bases {
	return branch.Bases{Bases: d.decision.Config.Bases(d.decision.DefaultBranch), Picked: d.decision.Command.Base}
}

func (d *dispatcher) branches() branch.Reader {
	return branch.Reader{
		Clone: d.clone.Clone, Pulls: d.GitHub, Self: d.self, Bases: d.bases(), RepositoryURL: d.RepositoryURL, Redactor: d.Redactor,
	}
}

// issueWithTheBranch is what the command is on. A task gets its parent's number, since its work is on its parent's branch.
func (d *dispatcher) issueWithTheBranch() github.Issue {
	on := d.decision.Issue
	on.Number = cmp.Or(state.ParentOf(d.self, on), on.Number)
	return on
}

func (d *dispatcher) vouching() authorize.Vouching {
	return authorize.Vouching{Decision: d.decision, GitHub: d.GitHub, Self: d.self, Log: d.Log}
}

func (d *dispatcher) labels() issue.Labels {
	return issue.NewLabels(d.GitHub, d.issue, d.decision.Config.Labels.Progress, d.Log)
}

func (d *dispatcher) body() issue.Editor { return issue.NewEditor(d.GitHub, d.issue, d.vouching()) }

func (d *dispatcher) tasks() issue.Tasks {
	return issue.NewTasks(d.GitHub, d.self, d.issue.Number, d.Log)
}

func (d *dispatcher) editor() deliver.Editor {
	editor := deliver.Editor{
		Rules: d.decision.Config.StateRules(d.self), GitHub: d.GitHub, People: d.decision.Trust, Record: d.record,
	}
	// Only a person who asks for a change becomes the commander. A question neither takes over the bill nor lifts a stop.
	if d.Round == nil && d.decision.Command.Job() == command.Develop {
		editor.Command = new(state.CommandOf(d.decision.Trigger))
	}
	return editor
}

// newVerb is for the first of the verbs, which runs on behalf of the others.
func (d *dispatcher) newVerb(verbs []command.Verb) verb {
	cfg, asked := d.decision.Config, d.decision.Command
	branches := d.branches()
	sources := prompt.Sources{
		GitHub: d.GitHub, Self: d.self, Issue: d.issue, Trigger: d.decision.Trigger, Steering: asked.Steering,
		Trust: d.decision.Trust, Verbs: verbs, Record: d.record, Log: d.Log, Commits: d.clone.Clone, RepositoryURL: d.RepositoryURL,
		Heard: d.heard,
	}
	return verb{
		command: asked, config: cfg, self: d.self, issue: d.issue, sources: sources, branches: branches, labels: d.labels(),
		changes: d.report.Changes, record: d.record, redactor: d.Redactor,
		advisor: role.NewAdvisor(d.launcher.Using(cfg.ChoiceFor(asked, verbs[0]))),
		reviewer: role.Reviewer{
			Advisor: role.NewAdvisor(d.launcher.Using(cfg.ReviewerFor(asked, verbs[0]))), Branches: branches,
			Guidelines: cfg.Review.SecurityGuidelines,
		},
	}
}

// pipeline is the only part that can push, or put the ready label.
func (d *dispatcher) pipeline(v verb) deliver.Pipeline {
	developer := role.Developer{
		Launcher: d.launcher.Using(v.config.ChoiceFor(v.command, v.sources.Verbs[0])),
		Merge:    v.config.Merge, PatchTime: d.GitStall,
	}
	developer.Launcher.ForReview = d.forReview()
	return deliver.Pipeline{
		Editor: d.editor(), Before: v.changes, Config: v.config, Sources: v.sources, Branches: v.branches, Clone: d.clone, Signing: d.signing,
		Developer: developer, Reviewer: v.reviewer, Labels: v.labels, Tasks: d.tasks(), Body: d.body(), Stop: d.stop,
		Stall: d.GitStall, RunURL: d.report.RunURL(), Redactor: d.Redactor, Log: d.Log, FailedRuns: d.failedRuns(), HasSweep: d.hasSweep,
	}
}

func (d *dispatcher) ci(v verb) prompt.CI {
	policy := ci.NewPolicy(v.config.Merge, ci.Asker{RunID: d.RunID, WorkflowRef: d.WorkflowRef})
	return prompt.CI{GitHub: d.GitHub, Policy: policy, Log: d.Log, Redactor: d.Redactor, Self: d.self, Trusts: v.sources.Trusts}
}
