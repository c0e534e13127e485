package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/workflow"
)

// unheardWait is how long a workflow gets to finish whose end will wake no sweep.
const unheardWait = 3 * time.Minute

// A Wake is what the event that started a sweep is about. It only picks the pull requests to read, and no gate believes it.
// The zero value is about all of them.
type Wake struct {
	Pull     int
	Branches []string // whose CI has ended; a fork's is "owner:branch"
	Run      int64    // the workflow run that has ended
}

type wakeEvent struct {
	Action     string
	Repository eventRepository
	Inputs     struct{ About string }
	Issue      struct {
		Number int
		Pull   *struct{} `json:"pull_request"`
	}
	PullRequest struct{ Number int } `json:"pull_request"`
	Run         struct {
		ID         int64
		Event      string
		Branch     string          `json:"head_branch"`
		Repository eventRepository `json:"head_repository"`
	} `json:"workflow_run"`
	Suite struct {
		Branch string `json:"head_branch"`
	} `json:"check_suite"`
	SHA      string
	Branches []struct {
		Name   string
		Commit struct{ SHA string }
	}
}

type eventRepository struct {
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
}

var queueBranch = lazy.Regexp(`^gh-readonly-queue/.+/pr-(\d+)-\w+$`)

// ReadWake also gives the default branch, if the event names it. An event that it cannot place wakes a whole sweep.
func ReadWake(name string, payload []byte) (wake Wake, defaultBranch string) {
	var e wakeEvent
	if json.Unmarshal(payload, &e) != nil {
		return Wake{}, ""
	}
	var branch string
	switch {
	case name == "workflow_dispatch":
		wake.Pull, _ = strconv.Atoi(strings.Trim(e.Inputs.About, " #"))
	case name == "issue_comment" && e.Issue.Pull != nil:
		wake.Pull = e.Issue.Number
	case name == "pull_request_review",
		name == "pull_request" && slices.Contains([]string{"labeled", "unlabeled", "ready_for_review", "closed"}, e.Action):
		wake.Pull = e.PullRequest.Number
	case name == "check_suite":
		branch = e.Suite.Branch
	case name == "status":
		for i, holder := range e.Branches { // The first stands in for a commit that is no longer a tip.
			if i == 0 || holder.Commit.SHA == e.SHA || holder.Name == e.Repository.DefaultBranch {
				wake.Branches = append(wake.Branches, holder.Name)
			}
		}
	case name == "workflow_run" && (e.Run.Event == "pull_request_target" || ci.TestsCode(e.Run.Event)):
		branch, wake.Run = e.Run.Branch, e.Run.ID
		if owner, _, _ := strings.Cut(e.Run.Repository.FullName, "/"); e.Run.Repository.FullName != e.Repository.FullName {
			branch = owner + ":" + branch
		}
	}
	if queued := queueBranch().FindStringSubmatch(branch); queued != nil {
		wake.Pull, _ = strconv.Atoi(queued[1])
	} else if branch != "" {
		wake.Branches = []string{branch}
	}
	return wake, e.Repository.DefaultBranch
}

func (w Wake) isAboutAll() bool { return w.Pull <= 0 && len(w.Branches) == 0 }

// isAboutABase holds when a base's own CI has ended, which may begin or end a halt.
func (s *sweep) isAboutABase() bool {
	return slices.ContainsFunc(s.wake.Branches, s.Bases.Has)
}

// replacedAnother reports whether this run may have taken the place of one that waited. GitHub keeps one run of a concurrency group
// waiting, and cancels it when the next comes. Nothing says what the cancelled one was about, so its successor looks at everything.
func (s *sweep) replacedAnother(ctx context.Context) bool {
	runs, err := s.github.CancelledRuns(ctx)
	runs = where(runs, func(run github.CancelledRun) bool { return s.Asker.IsOwnWorkflow(run.Path) })
	if err == nil && len(runs) == 0 {
		return false
	}
	created, unknown := s.github.RunCreatedAt(ctx, s.Asker.RunID)
	s.log.WarnOf(cmp.Or(err, unknown))
	return err != nil || unknown != nil || slices.ContainsFunc(runs, func(run github.CancelledRun) bool { return !run.At.Before(created) })
}

// wokenPulls are those that the event is about. It also notes whether the event may have ended a halt or a turn.
func (s *sweep) wokenPulls(ctx context.Context) (pulls []github.Pull, err error) {
	if s.wake.Pull > 0 {
		pull, err := s.github.Pull(ctx, s.wake.Pull)
		s.line.mayMove = s.Merge.UpToDate && s.WhyNotOffered(pull) != ""
		return where([]github.Pull{pull}, s.concerns), err
	}
	s.line.mayMove = s.isAboutABase()
	for _, branch := range s.wake.Branches {
		from, err := s.github.PullsFrom(ctx, branch)
		if err != nil {
			return nil, err
		}
		pulls = append(pulls, where(from, func(pull github.Pull) bool { return pull.Open && s.concerns(pull) })...)
	}
	return pulls, nil
}

// awaitsItsCI spares the other facts of our pull request while a workflow has yet to run on it, since that one's end wakes another sweep.
func (s *sweep) awaitsItsCI(ctx context.Context, f *facts) bool {
	if s.wake.isAboutAll() || s.only != 0 || !f.isAsWeLeftIt() || s.hasMarked(f.Pull) || len(s.Merge.IgnoredChecks) > 0 {
		return false
	}
	runs, err := s.github.WorkflowRuns(ctx, f.Pull.Head.SHA)
	if err != nil { // gather asks again, and reports it.
		return false
	}
	f.CI.Runs, f.sources = runs, append(f.sources, fromRuns)
	policy := s.CIOn(github.BranchRules{})
	said, err := s.workflows.LearnFailures(ctx, f.CI, policy)
	judged := said.Judge(policy)
	return err == nil && !said.SharesAWorkflow() && !s.lagsBehindTheEvent(judged) &&
		len(judged.Checks[ci.Failed]) == 0 && len(judged.Checks[ci.Unfinished])+len(judged.Checks[ci.AwaitsApproval]) > 0 &&
		!s.endsUnheard(ctx, judged)
}

// endsUnheard holds if all that is unfinished is in workflows that our own `workflow_run` trigger does not name,
// such as a labeller or GitHub's code scanning.
func (s *sweep) endsUnheard(ctx context.Context, judged ci.Judgement) bool {
	unfinished := judged.Checks[ci.Unfinished]
	if len(unfinished) == 0 || slices.ContainsFunc(unfinished, func(check ci.Check) bool { return check.RunID == 0 }) {
		return false
	}
	own, _ := s.workflows.Read(ctx, []string{s.Asker.Path()}) // After a failure, the schedule finds the pull request.
	return len(own) > 0 && !slices.ContainsFunc(unfinished, func(check ci.Check) bool {
		return workflow.Selects(own[0].Get("on").Get("workflow_run").Get("workflows").Names(), check.Workflow)
	})
}

// lagsBehindTheEvent holds if GitHub still lists the run whose end woke us as unfinished.
func (s *sweep) lagsBehindTheEvent(judged ci.Judgement) bool {
	return s.wake.Run != 0 && slices.ContainsFunc(judged.Checks[ci.Unfinished], func(check ci.Check) bool { return check.RunID == s.wake.Run })
}

// againIn is how long a pull request must wait that only time holds back, so that no event will wake a sweep for it. Otherwise it is 0.
func (s *sweep) againIn(ctx context.Context, d decision) time.Duration {
	causes, checks := d.verdict.Causes, d.verdict.CI.Checks
	switch {
	case d.refused && d.retryWhenChanged == "" && !d.keepsQueuedLabel: // A first refusal gets a second try.
		return time.Minute
	case d.outcome() != rules.Waiting || slices.ContainsFunc(causes, rules.Cause.NeedsPerson):
	case d.again || causes[0].Reason == mergeabilityUnknown || s.lagsBehindTheEvent(d.verdict.CI),
		causes[0].Reason == beingUpdated && (s.Merge.AllowNoChecks || len(s.CIToStart(d.Facts)) > 0): // No CI starts by itself.
		return time.Minute
	case !d.postponed && s.endsUnheard(ctx, d.verdict.CI):
		return unheardWait
	case !d.postponed && d.Carried.ID != 0 && len(checks[ci.Succeeded]) > 0 && len(checks[ci.Unfinished]) == 0:
		return max(time.Unix(d.Carried.State.At, 0).Add(rules.UpdateDelay).Sub(s.now()), 0) // Some checks never run twice.
	}
	return 0
}
