// Package followup finds what the action should do unasked on its own pull requests.
//
// An event only wakes us. Find reads each pull request's present state and Decide goes by that alone,
// so a doubled, late or replayed event is harmless. Round.Claim makes sure that a round is paid for once.
package followup

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

const (
	// GitHub works out whether a pull request conflicts only once it is asked.
	looksForConflicts = 3
	pauseBetweenLooks = 2 * time.Second
	// requestsForARound must be to spare before a look, so that a round that it finds can finish.
	requestsForARound = 100
)

// GitHub is what Find asks of the repository. It writes only to say why no round follows.
type GitHub interface {
	authorize.Texts
	state.Issues
	state.Threads
	state.Conversations
	github.Allowance
	ci.Files
	OpenPulls(ctx context.Context) ([]github.Pull, error)
	PullsFrom(ctx context.Context, branch string) ([]github.Pull, error)
	Glances(ctx context.Context, pulls []github.Pull) (map[int]github.Glance, error)
	Reviews(ctx context.Context, number int) ([]github.Review, error)
	BranchTip(ctx context.Context, branch string) (string, error)
	WorkflowRuns(ctx context.Context, commit string) ([]github.WorkflowRun, error)
	CheckRuns(ctx context.Context, commit string) ([]github.CheckRun, error)
	Jobs(ctx context.Context, run int64) ([]github.Job, error)
}

// A finder looks through pull requests for a round that is due.
type finder struct {
	github    GitHub
	log       *actions.Log
	self      state.Self
	config    config.Config
	trust     *authorize.Trust
	wake      authorize.Wake
	workflows *ci.Reader
	policy    ci.Policy
	glances   map[int]github.Glance

	whyNot  []string
	failure error    // A pull request that cannot be read does not keep the others waiting.
	putOff  []*Round // Nor does one that has been waiting for money, or was refused.
}

// Find makes the first round that is due the request's command, or ends the request. It leaves a typed command alone.
func Find(ctx context.Context, api GitHub, log *actions.Log, request *authorize.Request, asker ci.Asker) (*Round, error) {
	if request.Wake == nil || request.Verdict != authorize.Undecided {
		return nil, nil
	} else if w := request.Wake; !w.Reviews && !w.Conflicts && !w.CI {
		return nil, request.NothingIsDue("The config turns it off.")
	}
	login, err := api.Login(ctx)
	if err != nil {
		return nil, err
	}
	r := &finder{
		github: api, log: log, self: state.Self(login), config: request.Config, trust: request.Trust, wake: *request.Wake,
		workflows: ci.NewReader(api), policy: ci.NewPolicy(request.Config.Merge, asker),
	}
	r.config.Grammar = r.config.Grammar.As(login)
	pulls, err := r.pulls(ctx)
	if err != nil {
		return nil, err
	} else if len(pulls) == 0 && len(r.whyNot) == 0 {
		return nil, request.NothingIsDue("It found no open pull request of the action's that has a commander and is at this event's commit.")
	}
	round := r.firstRound(ctx, pulls)
	switch {
	case round != nil:
		log.WarnOf(r.failure)
		request.SetFollowUp(round.trigger, round.Verb, round.facts.Pull.AsIssue())
		return round, nil
	case r.failure != nil:
		return nil, r.failure
	}
	return nil, request.NothingIsDue(strings.Join(r.whyNot, " "))
}

// pulls are those that the event is about.
func (r *finder) pulls(ctx context.Context) (pulls []github.Pull, err error) {
	switch {
	case r.isLowOnRequests():
	case r.wake.Pull != 0:
		pulls = make([]github.Pull, 1)
		pulls[0], err = r.github.Pull(ctx, r.wake.Pull)
	case r.wake.Branch != "":
		pulls, err = r.github.PullsFrom(ctx, r.wake.Branch)
	default:
		pulls, err = r.github.OpenPulls(ctx)
	}
	return slices.DeleteFunc(pulls, func(pull github.Pull) bool {
		return !r.follows(pull) || r.wake.Base != "" && pull.Base.Branch != r.wake.Base
	}), err
}

// follows holds for an open pull request of ours that has a commander, and is at the commit that the event is about.
func (r *finder) follows(pull github.Pull) bool {
	record, ours := state.PullOf(r.self, pull)
	return ours && record.Command != nil && pull.Open && (r.wake.Head == "" || r.wake.Head == pull.Head.SHA)
}

func (r *finder) firstRound(ctx context.Context, pulls []github.Pull) (round *Round) {
	for look := 1; look <= looksForConflicts && len(pulls) > 0 && round == nil; look++ {
		if look > 1 {
			time.Sleep(pauseBetweenLooks)
		}
		round, pulls = r.lookAt(ctx, pulls, look == 1)
	}
	if round == nil && len(r.putOff) > 0 {
		return r.putOff[rand.IntN(len(r.putOff))] // What stood in their way may be gone, and only the job can tell.
	}
	return round
}

// lookAt stops at the first round. Without one, it returns the pull requests of which GitHub could not yet say whether they conflict.
func (r *finder) lookAt(ctx context.Context, pulls []github.Pull, firstLook bool) (round *Round, unsettled []github.Pull) {
	r.glanceAt(ctx, pulls)
	for _, pull := range pulls {
		if r.isLowOnRequests() {
			return nil, nil
		}
		var err error
		if r.wake.Conflicts {
			if pull, err = r.withMergeability(ctx, pull); err == nil && pull.Mergeable == nil && r.follows(pull) {
				unsettled = append(unsettled, pull)
			}
		}
		if err == nil && r.follows(pull) && (firstLook || pull.Conflicts()) {
			round, err = r.roundOn(ctx, pull)
		}
		if r.failure = errors.Join(r.failure, err); round != nil {
			return round, nil
		}
	}
	return nil, unsettled
}

// roundOn posts the notices that are due on a pull request, and returns its round if that can start now.
func (r *finder) roundOn(ctx context.Context, pull github.Pull) (*Round, error) {
	facts, err := r.read(ctx, pull)
	if err != nil {
		return nil, err
	}
	due := Decide(facts)
	for _, notice := range due.Notices {
		err = errors.Join(err, notice.Post(ctx, r.github))
	}
	switch {
	case due.Round == nil:
		r.whyNot = append(r.whyNot, fmt.Sprintf("#%d: %s.", pull.Number, due.WhyNot))
	case facts.wasPutOff():
		r.putOff = append(r.putOff, due.Round)
		return nil, err
	}
	return due.Round, err
}
