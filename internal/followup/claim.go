package followup

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/state"
)

// ErrOvertaken means that another job has the round, or that a person has just stopped follow-ups.
var ErrOvertaken = errors.New("the round is no longer due")

// Ledger is the comments in which rounds and notices are kept.
type Ledger interface {
	Conversations
	DeleteComment(ctx context.Context, id int64) error
}

// A Round is one unasked command.
type Round struct {
	Verb   command.Verb
	For    hub.User
	Review int64     // the review that it answers, or 0
	From   time.Time // a stop that is typed after this ends the round, even before the job of that stop has run
	Why    string    // Markdown that is safe to post

	pull, issue int
	claim       state.Round
}

func claimsIn(self state.Self, comments []hub.Comment) []state.Found[state.Round] {
	return state.RoundMarker.Find(self, comments)
}

func excludes(c, other state.Round) bool {
	return c.Cause == other.Cause || c.Since == other.Since && c.Number == other.Number
}

// Claim must succeed before anything is spent. It writes first and reads then: GitHub puts comments in one order,
// so of two jobs that race, both see whose came first. A job that dies afterwards has used the round.
func (r Round) Claim(ctx context.Context, github Ledger, self state.Self) error {
	r.claim.Job = rand.Uint32()
	posted, err := github.CreateComment(ctx, r.pull, state.RoundMarker.Stamp(r.claim, r.Why))
	if err != nil {
		return err
	}
	if err = r.cameFirst(ctx, github, self, posted); err != nil { // Nothing was spent, so a later pass may try again.
		return errors.Join(err, github.DeleteComment(ctx, posted.ID))
	}
	return nil
}

func (r Round) cameFirst(ctx context.Context, github Ledger, self state.Self, posted hub.Comment) error {
	onPull, noPull := github.Comments(ctx, r.pull)
	onIssue, noIssue := github.Comments(ctx, r.issue)
	beaten := slices.ContainsFunc(claimsIn(self, before(posted, onPull)),
		func(earlier state.Found[state.Round]) bool { return excludes(earlier.State, r.claim) })
	switch err := errors.Join(noPull, noIssue); {
	case err != nil:
		return err
	case beaten || Stopped(self, slices.Concat(onPull, onIssue), r.claim.Since):
		return ErrOvertaken
	case !slices.ContainsFunc(claimsIn(self, onPull), func(found state.Found[state.Round]) bool { return found.ID == posted.ID }):
		return fmt.Errorf("the comments on #%d came back malformed or without the round's claim, so it could not be counted", r.pull)
	}
	return nil
}

func before(posted hub.Comment, comments []hub.Comment) []hub.Comment {
	return slices.DeleteFunc(slices.Clone(comments), func(comment hub.Comment) bool { return comment.ID >= posted.ID })
}
