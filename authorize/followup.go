package authorize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/followup"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

const ruleNothingDue = "nothing-due"

const (
	// GitHub works out whether a pull request conflicts only once it is asked.
	looksForConflicts = 3
	pauseBetweenLooks = 2 * time.Second
	// reservedRequests of the token's hourly allowance are left to commands.
	reservedRequests = 100
)

// unasked is the part of an event that names no command. findRound finds one, with its issue.
type unasked struct{}

func (unasked) readCommand(*inquiry) error { return nil }

func (unasked) readIssue(context.Context, *inquiry) error { return nil }

// search is where an event lets us look for a round.
type search struct {
	followup.Waking
	pulls func(context.Context) ([]github.Pull, error)

	reader  followup.Reader
	whyNot  []string
	failure error      // a pull request that cannot be read does not keep the others waiting
	putOff  []dueRound // nor does one that has been waiting for money, or was refused
}

type dueRound struct {
	round *followup.Round
	pull  github.Pull
}

func (c *inquiry) nothingIsDue(why string) error {
	return c.conclude(NotACommand, ruleNothingDue, strings.TrimSpace("No follow-up is due. "+why))
}

// findRound makes the first round that is due this run's command. The steps after it judge its person as they would any commander.
func (c *inquiry) findRound(ctx context.Context) (err error) {
	s := c.search
	if s == nil {
		return nil
	}
	if s.Waking = s.Within(c.Config.FollowUp); !s.Reviews && !s.Conflicts && !s.CI {
		return c.nothingIsDue("The config turns it off.")
	}
	if c.trigger.Agent != "" {
		if s.Verb, err = c.verbNamed(c.trigger.Agent); err != nil {
			return err
		}
	}
	login, noLogin := c.github.Login(ctx)
	pulls, noPulls := s.pulls(ctx)
	if err := cmp.Or(noLogin, noPulls); err != nil {
		return err
	}
	s.reader = followup.Reader{
		GitHub: c.github, People: ladderOf{c}, Workflows: ci.NewReader(c.github), Self: state.Self(login), Config: c.Config, Waking: s.Waking,
		Policy: ci.NewPolicy(c.Config.Merge, ci.Asker{RunID: c.trigger.RunID, WorkflowRef: c.trigger.WorkflowRef}),
	}
	pulls = slices.DeleteFunc(pulls, func(pull github.Pull) bool { return !s.reader.Follows(pull) })
	if len(pulls) == 0 {
		return c.nothingIsDue("It found no open pull request of the action's that has a commander and is at this event's commit.")
	}
	for look := 1; look <= looksForConflicts && len(pulls) > 0 && c.Round == nil; look++ {
		if look > 1 {
			time.Sleep(pauseBetweenLooks)
		}
		pulls = c.lookAt(ctx, pulls, look == 1)
	}
	if c.Round == nil && len(s.putOff) > 0 {
		c.take(s.putOff[rand.IntN(len(s.putOff))]) // What stood in their way may be gone, and only the job can tell.
	}
	if c.Round != nil {
		c.log.WarnOf(s.failure)
		return nil
	} else if s.failure != nil {
		return s.failure
	}
	return c.nothingIsDue(strings.Join(s.whyNot, " "))
}

// lookAt stops at the first round. It returns the pull requests of which GitHub could not yet say whether they conflict.
func (c *inquiry) lookAt(ctx context.Context, pulls []github.Pull, firstLook bool) (unsettled []github.Pull) {
	s := c.search
	for i, pull := range pulls {
		if left, known := c.github.Allowance(); s.Scan && known && left < reservedRequests {
			c.log.Warnf("The token is low on requests, so %d pull requests wait for a later pass.", len(pulls)-i)
			return nil
		}
		var err error
		if s.Conflicts {
			if pull, err = c.github.Pull(ctx, pull.Number); err == nil && pull.Mergeable == nil && s.reader.Follows(pull) {
				unsettled = append(unsettled, pull)
			}
		}
		if err == nil && s.reader.Follows(pull) && (firstLook || pull.Conflicts()) {
			err = c.followUp(ctx, pull)
		}
		if s.failure = errors.Join(s.failure, err); c.Round != nil {
			return nil
		}
	}
	return unsettled
}

func (c *inquiry) followUp(ctx context.Context, pull github.Pull) error {
	facts, err := c.search.reader.Read(ctx, pull)
	if err != nil {
		return err
	}
	due := followup.Decide(facts)
	for _, notice := range due.Notices {
		err = errors.Join(err, notice.Post(ctx, c.github))
	}
	switch {
	case due.Round == nil:
		c.search.whyNot = append(c.search.whyNot, fmt.Sprintf("#%d: %s.", pull.Number, due.WhyNot))
	case facts.WasPutOff():
		c.search.putOff = append(c.search.putOff, dueRound{due.Round, pull})
	default:
		c.take(dueRound{due.Round, pull})
	}
	return err
}

func (c *inquiry) take(due dueRound) {
	c.Round, c.Actor, c.Command, c.Issue = due.round, due.round.For, command.Command{Verb: due.round.Verb}, due.pull.AsIssue()
	c.Cause = state.Trigger{
		Kind: state.ByFollowUp, Actor: c.Actor, Key: due.round.Review, At: due.round.From, ReplyTo: state.Place{Issue: due.pull.Number},
	}
}

// ladderOf answers for follow-ups with the rules that judge a typed command.
type ladderOf struct{ *inquiry }

func (c ladderOf) Counts(ctx context.Context, person github.User, verb command.Verb) (bool, error) {
	return c.Trust.Counts(ctx, person, verb)
}

func (c ladderOf) MayRun(ctx context.Context, person github.User, verb command.Verb) (bool, error) {
	trace := c.Trust.Explain(ctx, person, verb)
	return trace.Allowed, trace.Err
}

func (c ladderOf) MayRead(ctx context.Context, issue github.Issue, verb command.Verb) (bool, error) {
	asIfTyped := &inquiry{github: c.github, log: c.log}
	asIfTyped.Decision = Decision{Config: c.Config, Trust: c.Trust, Issue: issue, Command: command.Command{Verb: verb}}
	if err := asIfTyped.textIsTrusted(ctx); err != nil {
		return false, err
	}
	return asIfTyped.Verdict == Undecided, asIfTyped.Traces[len(asIfTyped.Traces)-1].Err
}
