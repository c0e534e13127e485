package step

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"time"

	"github.com/org/autoducks-action/agent"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/backlog"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/followup"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/worker"
)

func (s *step) authorize(ctx context.Context) (actions.Result, int, error) {
	decision, _, err := s.decide(ctx)
	return actions.Result{Outputs: decision.Outputs(), Summary: decision.Summary()}, s.exitCodeOf(decision.Verdict), err
}

// decide judges the event's command. For an event that has none, it is the next in the backlog or a follow-up that is due.
func (s *step) decide(ctx context.Context) (_ authorize.Decision, unasked agent.Unasked, _ error) {
	event, err := os.Open(s.eventPath)
	if err != nil {
		return authorize.Decision{}, unasked, fmt.Errorf("read the event that GITHUB_EVENT_PATH names: %w", err)
	}
	defer event.Close()
	var api deciding = s.repo
	if s.dryRun {
		api = withoutFeedback{api}
	}
	request, err := authorize.Read(ctx, api, s.log, authorize.Job{
		Event: s.eventName, Payload: event, Agent: s.agent, Rerunner: s.rerunner, RunID: s.runID, Dropped: s.dropped,
		Rerun: s.rerun, PullRequest: s.pullRequest,
	})
	pass := backlog.Pass{GitHub: api, Log: s.log, Request: request, RepositoryURL: s.repositoryURL}
	if err == nil && s.dropped {
		err = pass.AfterRun(ctx, s.runID)
	}
	if err == nil {
		unasked.Waited, err = pass.Next(ctx)
	}
	if err == nil {
		unasked.Round, err = followup.Find(ctx, api, s.log, request, ci.Asker{RunID: s.runID, WorkflowRef: s.workflowRef})
	}
	if err == nil {
		err = request.Decide(ctx)
	}
	unasked.ByAScan = request.Wake != nil && request.Wake.Scan
	return request.Decision, unasked, err
}

func (s *step) exitCodeOf(verdict authorize.Verdict) int {
	switch verdict {
	case authorize.Authorized:
		return ExitOK
	case authorize.Denied:
		return ExitDenied
	case authorize.NotACommand:
		if s.failOnIgnored {
			return ExitNotACommand
		}
		return ExitOK
	default:
		return ExitFailed
	}
}

// runAgent authorizes for itself, so that safety does not rest on how the workflow is wired.
func (s *step) runAgent(ctx context.Context) (actions.Result, int, error) {
	decision, unasked, err := s.decide(ctx)
	willSpend := decision.Verdict == authorize.Authorized && decision.Command.Verb.CallsModel()
	if (err != nil || willSpend) && backlog.SitOut(ctx, s.repo, s.log) {
		decision, unasked, err = s.decide(ctx)
	}
	result := actions.Result{Outputs: decision.Outputs(), Summary: decision.Summary()}
	notRun := func(outcome string, exitCode int) (actions.Result, int, error) {
		addNotRun(result.Outputs, outcome)
		return result, exitCode, err
	}
	switch {
	case err != nil:
		return notRun("failed", ExitFailed)
	case decision.Verdict == authorize.NotACommand:
		return notRun("ignored", ExitOK)
	case decision.Verdict != authorize.Authorized:
		return notRun("denied", ExitDenied)
	case s.dryRun:
		return notRun("dry-run", ExitOK)
	}

	s.runner.Replay.narrow(&decision.Config)
	var record *actions.Transcript
	var obstacle error
	if s.transcript != "" {
		record, obstacle = actions.CreateTranscript(s.transcript, s.runnerFolders, s.redactor)
	}
	outlast := time.Now().Add(min(decision.Config.StateRules("").RunLimit, s.outageWait))
	s.repo.OutlastFaults(outlast, s.log.Infof)
	draft := actions.NewDraft(s.summaryPath, s.redactor)
	obstacle = cmp.Or(s.narrowToVerb(ctx, decision), obstacle)
	var sandboxed *worker.Factory
	newWorkers := func(cfg config.Config) agent.Workers {
		if s.runner.Workers != nil {
			return s.runner.Workers
		}
		sandboxed = s.newFactory(cfg, decision.DefaultBranch)
		sandboxed.Expect(cfg.EnginesFor(decision.Command)...)
		return sandboxed
	}
	report := agent.Run(ctx, agent.Options{
		GitHub: s.repo, NewWorkers: newWorkers, Log: s.log, Redactor: s.redactor,
		RepositoryURL: s.repositoryURL, RunID: s.runID, WorkflowRef: s.workflowRef, Task: s.task, StopPoll: s.stopPoll,
		Token: s.repo.Token, GitEnv: worker.NetworkEnv(s.worker.Env), GitStall: 3 * s.github.Timeout,
		Transcript: record, ProgressPause: s.progressPause, Obstacle: obstacle, Unasked: unasked,
		OutlastUntil: outlast, Draft: draft,
	}, decision)
	s.log.WarnOf(draft.Discard())
	if s.runner.Replay != nil {
		s.runner.Replay.Ended = report.Err
	}
	if sandboxed != nil {
		_ = sandboxed.Close()
	}
	maps.Copy(result.Outputs, report.Outputs())
	record.Add(0, "result", result.Outputs)
	s.log.WarnOf(record.Close())
	result.Summary = report.Summary() + "\n\n<details><summary>Authorization</summary>\n\n" + result.Summary + "\n\n</details>"
	if !report.Succeeded() {
		return result, ExitFailed, nil
	}
	return result, ExitOK, nil
}

func addNotRun(outputs map[string]string, outcome string) {
	maps.Copy(outputs, map[string]string{
		"outcome": outcome, "branch": "", "pull-request": "", "cost-usd": "0", "tasks": "[]", "backlog": "false",
	})
}

type deciding interface {
	authorize.GitHub
	backlog.Passing
	followup.GitHub
}

// withoutFeedback keeps a dry run from answering a denial, posting a notice, and changing the backlog.
type withoutFeedback struct{ deciding }

func (withoutFeedback) React(context.Context, int64, github.Reaction) error { return nil }

func (withoutFeedback) ReactToReviewComment(context.Context, int64, github.Reaction) error {
	return nil
}

func (withoutFeedback) Reply(context.Context, int, int64, string) (github.ReviewComment, error) {
	return github.ReviewComment{}, nil
}

func (withoutFeedback) DeleteComment(context.Context, int64) error { return nil }

func (withoutFeedback) EditComment(context.Context, int64, string) error { return nil }

func (withoutFeedback) AddLabels(context.Context, int, ...string) error { return nil }

func (withoutFeedback) RemoveLabel(context.Context, int, string) error { return nil }

func (withoutFeedback) CreateComment(context.Context, int, string) (github.Comment, error) {
	return github.Comment{}, nil
}
