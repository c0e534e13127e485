package agent

import (
	"cmp"
	"context"
	"fmt"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/comment"
	"github.com/org/autoducks-action/agent/internal/crew"
	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/permit"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/pull"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// parts builds what the verbs are made of. It only wires, and no verb ever sees it.
type parts struct {
	Options
	config  config.Config
	command command.Command
	cause   state.Trigger
	editor  pull.Editor
	runURL  string
	self    state.Self
	permit  permit.Permit
	verbs   []command.Verb // those whose trust applies, the running one first
	bases   branch.Bases
	stopped func(context.Context) error
	matrix  deliver.Matrix

	issue    *issue.Snapshot
	record   *outcome.Record
	clone    *store.Store
	signing  *branch.Signing
	workshop Workshop
	launcher *crew.Launcher
}

func basesOf(decision authorize.Decision) branch.Bases {
	return branch.Bases{Bases: decision.Config.Bases(decision.DefaultBranch), Picked: decision.Command.Base}
}

func newParts(ctx, working context.Context, d *dispatcher) (p *parts, err error) {
	cfg, asked := d.decision.Config, d.decision.Command
	cfg.Limits.USDPerRun = d.grant.USD
	p = &parts{
		Options: d.Options, config: cfg, command: asked, cause: d.decision.Cause, runURL: d.report.RunURL(),
		self: d.self, permit: d.permit(), stopped: d.watch.Check, editor: d.editor(), bases: basesOf(d.decision),
		issue: &issue.Snapshot{Issue: d.decision.Issue}, record: &d.record, workshop: d.NewWorkshop(cfg),
	}
	p.matrix = deliver.Matrix{
		Task: d.Task.number(), MayHandOff: d.Task == FirstWave || d.Task == NextWave, Received: d.received,
		Grant: d.grant, SpentUSD: func() float64 { return p.workshop.Tally().CostUSD }, Store: d.status.HandOff,
	}
	p.clone, err = newClone(ctx, d.Options, p.bases.All())
	if err != nil {
		return nil, err
	}
	p.signing = &branch.Signing{GitHub: d.GitHub, Store: p.clone, Always: cfg.Commits.Sign, Login: string(d.self)}
	p.launcher = &crew.Launcher{
		Sandboxes: p.workshop, Clone: store.NewLender(p.clone), Working: working,
		FetchLFS: func(commit string) error { return store.FetchLFS(working, p.clone, commit) },
		Guidance: prompt.NewGuidance(d.GitHub, store.TreeOf(p.clone, p.bases.Default), p.record),
		Pictures: prompt.NewPictures(d.RepositoryURL, p.record),
		Baseline: new(crew.Baseline), MaxTurns: cmp.Or(asked.Turns, cfg.Defaults.MaxTurns),
		Protected: p.bases.All(), AllowedHosts: cfg.Worker.AllowedHosts, Redactor: d.Redactor, Record: p.record, Log: d.Log,
		Transcript: d.Transcript, NoReview: d.Task.isOne(), CutBy: d.grant.CutBy,
	}
	return p, nil
}

// forVerb is the same parts, with trust judged for the verb that is about to run, and for any that it runs on behalf of.
func (p parts) forVerb(verb command.Verb) *parts {
	p.verbs = append([]command.Verb{verb}, p.verbs...)
	p.launcher = p.launcher.Using(p.config.ChoiceFor(p.command, verb))
	return &p
}

func (p *parts) sources() prompt.Sources {
	permit, verbs := p.permit, p.verbs
	return prompt.Sources{
		GitHub: p.GitHub, Self: p.self, Issue: p.issue, Cause: p.cause, Steering: p.command.Steering, Record: p.record, Log: p.Log,
		Trusts: func(ctx context.Context, person github.User) (bool, error) {
			for _, verb := range verbs {
				if trusted, err := permit.Trust.Trusts(ctx, person, verb); err != nil || !trusted {
					return false, err
				}
			}
			return len(verbs) > 0, nil
		},
		Vouched: func(ctx context.Context, on github.Issue, comments []github.Comment) (state.Vouches, bool, error) {
			return permit.Vouched(ctx, verbs[0], on, comments)
		},
	}
}

func (p *parts) ci() prompt.CI {
	policy := ci.NewPolicy(p.config.Merge, ci.Asker{RunID: p.RunID, WorkflowRef: p.WorkflowRef})
	return prompt.CI{GitHub: p.GitHub, Policy: policy, Log: p.Log, Redactor: p.Redactor, Self: p.self, Trusts: p.sources().Trusts}
}

func (p *parts) labels() issue.Labels { return issue.NewLabels(p.GitHub, p.issue, p.Log) }

func (p *parts) body() issue.Editor {
	return issue.NewEditor(p.GitHub, p.issue, p.permit.ExtendVouches)
}

func (p *parts) tasks() issue.Tasks { return issue.NewTasks(p.GitHub, p.self, p.issue.Number, p.Log) }

func (p *parts) poster() comment.Poster { return comment.NewPoster(p.GitHub, p.self) }

func (p *parts) commenter() pull.Commenter {
	return pull.Commenter{GitHub: p.GitHub, Poster: p.poster(), Self: p.self}
}

func (p *parts) findings() pull.Findings {
	return pull.Findings{GitHub: p.GitHub, Self: p.self, Lowest: p.config.Review.FileFindings}
}

func (p *parts) branches() branch.Reader {
	return branch.Reader{
		Clone: p.clone, Pulls: p.GitHub, Self: p.self, Bases: p.bases, RepositoryURL: p.RepositoryURL, Redactor: p.Redactor, Record: p.record,
	}
}

func (p *parts) advisor() crew.Advisor { return crew.NewAdvisor(p.launcher) }

func (p *parts) reviewer() crew.Reviewer {
	advisor := crew.NewAdvisor(p.launcher.Using(p.config.ReviewerFor(p.command, p.verbs[0])))
	return crew.Reviewer{Advisor: advisor, Branches: p.branches(), Guidelines: p.config.Review.SecurityGuidelines}
}

// pipeline is the only part that can push, or put the ready label.
func (p *parts) pipeline() deliver.Pipeline {
	return deliver.Pipeline{
		Publisher: deliver.Publisher{
			Developer: crew.Developer{
				Launcher: p.launcher, Trees: p.clone, Checks: p.config.Checks, ContentRules: p.config.Merge.ContentRules, PatchTime: p.GitStall,
			},
			Branches: p.branches(), Foresight: p.foresight(),
			Pusher: branch.Pusher{
				Store: p.clone, Tips: p.GitHub, Signing: p.signing, Author: p.author, Stall: p.GitStall, RunURL: p.runURL,
				StillWanted: p.editor.StillWanted, Redactor: p.Redactor, Record: p.record, Log: p.Log,
			},
			Pull: p.editor, Tips: p.GitHub, Issue: p.issue.Issue,
		},
		Reviewer: p.reviewer(), Commenter: p.commenter(), Findings: p.findings(), Labels: p.labels(), Log: p.Log,
		WithholdAt: p.config.Review.WithholdAt, Steering: p.command.Steering, Record: p.record, Stopped: p.stopped,
		Requester: pull.Requester{GitHub: p.GitHub, Self: p.self, Workflows: p.config.Merge.CIWorkflows, Log: p.Log},
	}
}

func (p *parts) foresight() deliver.Foresight {
	foresight := deliver.Foresight{Branches: p.branches(), Log: p.Log}
	if foresee, cfg := p.Foresee, p.config; foresee != nil {
		foresight.Holds = func(ctx context.Context, change git.Change) ([]string, string) { return foresee(ctx, cfg, change) }
	}
	return foresight
}

// author has our account's id in it, without which GitHub links no bot's commit.
func (p *parts) author(ctx context.Context) string {
	id, err := p.GitHub.AccountID(ctx, string(p.self))
	if p.Log.WarnOf(err); err != nil {
		return string(p.self)
	}
	return fmt.Sprintf("%d+%s", id, p.self)
}

func (p *parts) orchestrator() deliver.Orchestrator {
	atOnce := p.config.Orchestrator.MaxParallel
	if cmp.Or(p.command.Mode, p.config.Orchestrator.Mode) == "sequential" {
		atOnce = 1
	}
	return deliver.Orchestrator{
		Pipeline: p.pipeline(), Sources: p.sources(), Tasks: p.tasks(), Body: p.body(), AtOnce: atOnce, Matrix: p.matrix,
	}
}
