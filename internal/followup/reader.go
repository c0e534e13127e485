package followup

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// GitHub is what a Reader asks of the repository.
type GitHub interface {
	state.Issues
	Pull(ctx context.Context, number int) (github.Pull, error)
	PullsFrom(ctx context.Context, branch string) ([]github.Pull, error)
	Reviews(ctx context.Context, number int) ([]github.Review, error)
	BranchTip(ctx context.Context, branch string) (string, error)
	WorkflowRuns(ctx context.Context, commit string) ([]github.WorkflowRun, error)
	CheckRuns(ctx context.Context, commit string) ([]github.CheckRun, error)
}

// People is the ladder.
type People interface {
	state.People
	MayRun(ctx context.Context, person github.User, verb command.Verb) (bool, error)
	MayRead(ctx context.Context, issue github.Issue, verb command.Verb) (bool, error)
}

// Reader fetches the facts, and no more of them than the decision needs.
type Reader struct {
	GitHub    GitHub
	People    People
	Workflows *ci.Reader
	Policy    ci.Policy
	Self      state.Self
	Config    config.Config
	Waking    Waking
}

// Within leaves out what the config turns off.
func (w Waking) Within(on config.FollowUp) Waking {
	w.Reviews, w.Conflicts, w.CI = w.Reviews && on.Reviews, w.Conflicts && on.Conflicts, w.CI && on.CI
	return w
}

// Follows holds for an open pull request of ours that has a commander, and is at the commit that the event is about.
func (r Reader) Follows(pull github.Pull) bool {
	record, ours := state.PullOf(r.Self, pull)
	return ours && record.Command != nil && pull.Open && (r.Waking.Head == "" || r.Waking.Head == pull.Head.SHA)
}

// Read takes a pull request that Follows holds for.
func (r Reader) Read(ctx context.Context, pull github.Pull) (f Facts, err error) {
	record, _ := state.PullOf(r.Self, pull)
	f = Facts{Self: r.Self, Config: r.Config, Now: time.Now(), Waking: r.Waking, Facts: state.Facts{Pull: pull}, Command: *record.Command}
	if r.Waking.Reviews {
		f.Requests, err = r.readReviews(ctx, pull)
	}
	if r.Waking.CI && err == nil {
		f.Head, err = r.readCI(ctx, pull.Head.SHA, false)
	}
	if err != nil {
		return f, err
	}
	if len(f.causes()) == 0 && len(f.Requests) == 0 {
		if r.Waking.Scan && !pull.Labels.Has(r.Config.Merge.ReadyLabel) {
			f.Comments, err = r.GitHub.Comments(ctx, pull.Number)
		}
		return f, err
	}
	if err = f.ReadIssue(ctx, r.GitHub, r.Self); err != nil || !f.Issue.Open {
		return f, err
	}
	var noPull, noBase, noRival error
	f.Comments, noPull = r.GitHub.Comments(ctx, pull.Number)
	if len(f.Head.Failed) > 0 {
		f.Base, noBase = r.readBase(ctx, pull.Base.Branch)
		f.Rival, noRival = r.readRival(ctx, pull)
	}
	if err := errors.Join(noPull, noBase, noRival, f.Ask(ctx, r.People, f.rules())); err != nil {
		return f, err
	}
	return r.withStanding(ctx, f)
}

// readReviews leaves out a review that is a command, which runs as that.
func (r Reader) readReviews(ctx context.Context, pull github.Pull) (trusted []github.Review, err error) {
	reviews, err := r.GitHub.Reviews(ctx, pull.Number)
	if err != nil {
		return nil, err
	}
	for _, review := range github.StandingRequests(reviews) {
		_, err := r.Config.Grammar.Parse(review.Body)
		if isCommand := !errors.Is(err, command.ErrNotACommand); isCommand || r.Waking.Review != 0 && r.Waking.Review != review.ID {
			continue
		}
		if allowed, err := r.People.MayRun(ctx, review.Author, command.Fix); err != nil {
			return nil, err
		} else if allowed {
			trusted = append(trusted, review)
		}
	}
	return trusted, nil
}

func (r Reader) readBase(ctx context.Context, branch string) (CI, error) {
	tip, err := r.GitHub.BranchTip(ctx, branch)
	if err != nil {
		return CI{}, err
	} else if tip == "" {
		return CI{}, errors.New("the pull request's base was not found; the job needs `contents: read`")
	}
	return r.readCI(ctx, tip, true)
}

// readRival finds a stranger's pull request from our branch that a failed run may belong to. Our own push starts its runs,
// on a merge with a base of their choosing, and GitHub does not say which of the two pull requests a run is for.
func (r Reader) readRival(ctx context.Context, pull github.Pull) (number int, err error) {
	pulls, err := r.GitHub.PullsFrom(ctx, pull.Head.Branch)
	pulls = slices.DeleteFunc(pulls, func(other github.Pull) bool { return other.Author.Is(pull.Author.Login) })
	if err != nil || len(pulls) == 0 {
		return 0, err
	}
	runs, err := r.GitHub.WorkflowRuns(ctx, pull.Head.SHA)
	if err != nil {
		return 0, err
	}
	for _, other := range pulls {
		mayBeTheirs := func(run github.WorkflowRun) bool {
			return run.Event == "pull_request" && IsFailure(run.State) && (other.Open || !other.UpdatedAt.Before(run.CreatedAt))
		}
		if slices.ContainsFunc(runs, mayBeTheirs) {
			if trusted, err := r.People.MayRun(ctx, other.Author, command.Fix); err != nil || !trusted {
				return other.Number, err
			}
		}
	}
	return 0, nil
}

func (r Reader) withStanding(ctx context.Context, f Facts) (_ Facts, err error) {
	f.MayRun, f.MayRead = map[command.Verb]bool{}, map[command.Verb]bool{}
	for _, cause := range f.causes() {
		if cause.reason != requestedChanges {
			if f.MayRun[cause.verb], err = r.People.MayRun(ctx, cause.person, cause.verb); err != nil {
				return f, err
			}
		}
		if f.MayRead[cause.verb], err = r.People.MayRead(ctx, f.Issue, cause.verb); err != nil {
			return f, err
		}
	}
	return f, nil
}
