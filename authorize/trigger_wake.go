package authorize

import (
	"context"
	"errors"
	"strings"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// A Wake is an event that names no command, but may make a follow-up due. It says what the event is about,
// so that no event starts a round that it has nothing to do with. Package followup looks for the round.
type Wake struct {
	Reviews, Conflicts, CI bool // the kinds of problem to look for
	Scan                   bool // it is about many pull requests
	Pass                   bool // it also serves the backlog

	// Each of the rest narrows the search if it is set.
	Verb         command.Verb
	Pull         int
	Branch, Base string
	Head         string // a commit
	Review       int64
	PassedRun    int64 // a workflow run that did not fail, whatever GitHub's list still says
}

// SetFollowUp makes a follow-up the request's command. Decide then judges its person like any commander.
func (r *Request) SetFollowUp(trigger state.Trigger, verb command.Verb, on github.Issue) {
	r.Trigger, r.Actor, r.Command, r.Issue = trigger, trigger.Actor, command.Command{Verb: verb.Plain(), Agent: verb.AgentName()}, on
}

// NothingIsDue ends a request that woke us for nothing.
func (r *Request) NothingIsDue(why string) error {
	return r.conclude(NotACommand, ruleNothingDue, strings.TrimSpace("No follow-up is due. "+why))
}

// narrowWake leaves out what the config turns off, and the verbs that this job does not serve.
func (r *Request) narrowWake(context.Context) (err error) {
	w, on := r.Wake, r.Config.FollowUp
	if w == nil {
		return nil
	}
	w.Reviews, w.Conflicts, w.CI = w.Reviews && on.Reviews, w.Conflicts && on.Conflicts, w.CI && on.CI
	if r.job.Agent != "" {
		w.Verb, err = r.verbNamed(r.job.Agent)
	}
	return err
}

// wakeEvent is the part that these events share.
type wakeEvent struct{ inRepository }

func (wakeEvent) readCommand(context.Context, *Request) error { return nil }

// runEvent is a workflow run that has ended. One that passed wakes us too, since a failure waits for the last run on its commit.
type runEvent struct {
	wakeEvent
	Action string
	Run    *rest.WorkflowRun `json:"workflow_run"`
}

func (e *runEvent) readTrigger(r *Request) (state.Trigger, error) {
	trigger := state.Trigger{Kind: state.ByFollowUp}
	if e.Run == nil {
		return trigger, errors.New("the workflow_run event lacks its run; check GITHUB_EVENT_PATH")
	}
	fork := e.Run.GetHeadRepository() == nil || e.Run.GetHeadRepository().GetFullName() != e.Repository.FullName
	run := github.WorkflowRun{Event: e.Run.GetEvent(), State: e.Run.GetConclusion(), Fork: fork}
	branch, head := e.Run.GetHeadBranch(), e.Run.GetHeadSHA()
	if e.Action != "completed" || !ci.CanStartFollowUp(run) || branch == "" || head == "" {
		return trigger, r.NothingIsDue("Only a finished run of CI on a branch of this repository is followed up, unless it was cancelled.")
	}
	if state.IssueOfBranch(branch) == 0 {
		return trigger, r.NothingIsDue("The action makes no branch with such a name.")
	}
	if r.Wake = (&Wake{CI: true, Branch: branch, Head: head}); !ci.IsFailure(run.State) {
		r.Wake.PassedRun = e.Run.GetID()
	}
	return trigger, nil
}

// scheduleEvent picks up what other events miss.
type scheduleEvent struct{ wakeEvent }

func (*scheduleEvent) readTrigger(r *Request) (state.Trigger, error) {
	r.Wake = &Wake{Reviews: true, Conflicts: true, CI: true, Scan: true, Pass: true, Pull: r.job.PullRequest}
	return state.Trigger{Kind: state.ByFollowUp}, nil
}

// pushEvent is a branch that has moved, and may now conflict with the pull requests that go to it.
type pushEvent struct {
	wakeEvent
	Ref     string
	Deleted bool
}

func (e *pushEvent) readTrigger(r *Request) (state.Trigger, error) {
	trigger := state.Trigger{Kind: state.ByFollowUp}
	base, isBranch := strings.CutPrefix(e.Ref, "refs/heads/")
	if !isBranch || e.Deleted {
		return trigger, r.NothingIsDue("No branch has moved.")
	}
	r.Wake = &Wake{Conflicts: true, Scan: true, Pull: r.job.PullRequest, Base: base}
	return trigger, nil
}
