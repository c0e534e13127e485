package followup

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// isLowOnRequests keeps follow-ups from using up what commands need.
func (r *finder) isLowOnRequests() bool {
	const why = "The token is low on requests, so follow-ups wait for a later pass."
	if github.SpareRequests(r.github) >= requestsForARound {
		return false
	}
	r.log.Warnf("%s", why)
	r.whyNot = append(r.whyNot, why)
	return true
}

// glanceAt learns in one query which facts of many pull requests need not be read. If that fails, all are read.
func (r *finder) glanceAt(ctx context.Context, pulls []github.Pull) {
	var err error
	if r.glances = nil; len(pulls) > 1 {
		if r.glances, err = r.github.Glances(ctx, pulls); err != nil {
			r.log.Infof("Each pull request is read by itself: %v", err)
		}
	}
}

// withMergeability adds what a list leaves out. A conflict can start a round, so for that it reads the pull request anew.
func (r *finder) withMergeability(ctx context.Context, pull github.Pull) (github.Pull, error) {
	glance, seen := r.glances[pull.Number]
	if pull.Mergeable = glance.Mergeable; seen && !pull.Conflicts() {
		return pull, nil
	}
	return r.github.Pull(ctx, pull.Number)
}

// read fetches the facts of a pull request that we follow, and no more of them than the decision needs.
func (r *finder) read(ctx context.Context, pull github.Pull) (f Facts, err error) {
	record, _ := state.PullOf(r.self, pull)
	f = Facts{Self: r.self, Config: r.config, Now: time.Now(), Wake: r.wake, Facts: state.Facts{Pull: pull}, Command: *record.Command}
	glance := r.glances[pull.Number]
	if r.wake.Reviews && !glance.NoRequest {
		f.Requests, err = r.readReviews(ctx, pull)
	}
	if r.wake.CI && !glance.NoFailed && err == nil {
		f.Head, err = r.readCI(ctx, pull.Head.SHA, false)
	}
	if err != nil {
		return f, err
	}
	if len(f.problems()) == 0 && len(f.Requests) == 0 {
		if r.wake.Scan && !pull.Labels.Has(r.config.Merge.ReadyLabel) {
			f.Comments, err = r.github.Comments(ctx, pull.Number)
		}
		return f, err
	}
	if err = f.ReadIssue(ctx, r.github, r.self); err != nil || !f.Issue.Open {
		return f, err
	}
	var noPull, noBase, noRival error
	f.Comments, noPull = r.github.Comments(ctx, pull.Number)
	if len(f.Head.Failed) > 0 {
		f.Base, noBase = r.readBase(ctx, pull.Base.Branch)
		f.Rival, noRival = r.readRival(ctx, pull)
	}
	if err := errors.Join(noPull, noBase, noRival, f.Ask(ctx, r.trust, f.rules())); err != nil {
		return f, err
	}
	return r.withTrust(ctx, f)
}

// readReviews leaves out a review that is a command, which runs as that.
func (r *finder) readReviews(ctx context.Context, pull github.Pull) (trusted []github.Review, err error) {
	reviews, err := r.github.Reviews(ctx, pull.Number)
	if err != nil {
		return nil, err
	}
	commenting, err := r.withOpenThreads(ctx, pull, reviews)
	if err != nil {
		return nil, err
	}
	for _, review := range append(github.StandingRequests(reviews), commenting...) {
		if r.config.Grammar.NamesAVerb(review.Body) || !r.wokeUs(review) {
			continue
		}
		if allowed, err := r.trust.MayRun(ctx, review.Author, command.Fix).Result(); err != nil {
			return nil, err
		} else if allowed {
			trusted = append(trusted, review)
		}
	}
	return trusted, nil
}

func (r *finder) wokeUs(review github.Review) bool {
	return r.wake.Review == 0 || r.wake.Review == review.ID
}

// hasItsOwnJob holds for an inline command, and for a question to the action.
func (r *finder) hasItsOwnJob(comment github.ReviewComment) bool {
	given, _ := r.config.Grammar.Parse(comment.Body)
	return given.Verb != "" && !given.MayBeARequest()
}

// withOpenThreads are each person's last review of type Comment that began a thread which still waits for us, unless they have approved
// since. A thread with a command in it is left to that command.
func (r *finder) withOpenThreads(ctx context.Context, pull github.Pull, reviews []github.Review) (found []github.Review, _ error) {
	var candidates []github.Review
	for _, review := range reviews {
		if review.State == github.Approved {
			candidates = slices.DeleteFunc(candidates, func(earlier github.Review) bool { return earlier.Author.Is(review.Author.Login) })
		} else if review.State == github.Commented && !review.Author.Bot && !state.Marked(review.Body) && r.wokeUs(review) {
			candidates = append(candidates, review)
		}
	}
	f := state.Facts{Pull: pull}
	if len(candidates) == 0 {
		return nil, nil
	} else if err := f.ReadThreads(ctx, r.github, r.self); err != nil {
		return nil, err
	}
	seenTo := map[int64]bool{}
	for _, comment := range f.ReviewComments {
		if r.self.Wrote(comment.Author, comment.Body) || comment.ReplyTo == 0 && (f.Resolved[comment.ID] || r.hasItsOwnJob(comment)) {
			seenTo[comment.Thread()] = true
		}
	}
	for _, review := range candidates {
		waits := func(c github.ReviewComment) bool { return c.Review == review.ID && c.ReplyTo == 0 && !seenTo[c.ID] }
		if slices.ContainsFunc(f.ReviewComments, waits) {
			found = append(slices.DeleteFunc(found, func(earlier github.Review) bool { return earlier.Author.Is(review.Author.Login) }), review)
		}
	}
	return found, nil
}

func (r *finder) readBase(ctx context.Context, branch string) (CI, error) {
	tip, err := r.github.BranchTip(ctx, branch)
	if err != nil {
		return CI{}, err
	} else if tip == "" {
		return CI{}, errors.New("the pull request's base was not found; the job needs `contents: read`")
	}
	return r.readCI(ctx, tip, true)
}

// readRival finds a stranger's pull request from our branch that a failed run may belong to. Our own push starts its runs,
// on a merge with a base of their choosing, and GitHub does not say which of the two pull requests a run is for.
func (r *finder) readRival(ctx context.Context, pull github.Pull) (number int, err error) {
	pulls, err := r.github.PullsFrom(ctx, pull.Head.Branch)
	pulls = slices.DeleteFunc(pulls, func(other github.Pull) bool { return other.Author.Is(pull.Author.Login) })
	if err != nil || len(pulls) == 0 {
		return 0, err
	}
	runs, err := r.github.WorkflowRuns(ctx, pull.Head.SHA)
	if err != nil {
		return 0, err
	}
	for _, other := range pulls {
		mayBeTheirs := func(run github.WorkflowRun) bool {
			return run.Event == "pull_request" && ci.IsFailure(run.State) && (other.Open || !other.UpdatedAt.Before(run.CreatedAt))
		}
		if slices.ContainsFunc(runs, mayBeTheirs) {
			if trusted, err := r.trust.MayRun(ctx, other.Author, command.Fix).Result(); err != nil || !trusted {
				return other.Number, err
			}
		}
	}
	return 0, nil
}

func (r *finder) withTrust(ctx context.Context, f Facts) (_ Facts, err error) {
	f.MayRun, f.MayRead = map[command.Verb]bool{}, map[command.Verb]bool{}
	for _, problem := range f.problems() {
		if problem.reason != requestedChanges {
			if f.MayRun[problem.verb], err = r.trust.MayRun(ctx, problem.person, problem.verb).Result(); err != nil {
				return f, err
			}
		}
		if f.MayRead[problem.verb], err = r.trust.MayRead(ctx, r.github, authorize.Text{Issue: f.Issue}, problem.verb).Result(); err != nil {
			return f, err
		}
	}
	return f, nil
}
