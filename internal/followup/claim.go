package followup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/ledger"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// maxUnused keeps a fault that never clears, such as a revoked key, from taking a runner at every pass.
const maxUnused = 3

// ErrOvertaken means that another job has the round, or that a person has just stopped follow-ups.
var ErrOvertaken = errors.New("the round is no longer due")

// A Round is one unasked command.
type Round struct {
	Verb command.Verb
	Why  string // Markdown that is safe to post
	// FailedRuns are the workflow runs that it is for, if it is for failed CI.
	FailedRuns []int64

	trigger state.Trigger
	facts   state.Facts // as they were when it fell due
	rules   state.Rules
	claim   state.Round
	posted  int64 // the claim's comment
}

// claimsIn lists those that count.
func claimsIn(self state.Self, comments []github.Comment) []state.Found[state.Round] {
	return slices.DeleteFunc(state.RoundMarker.Find(self, comments), func(claim state.Found[state.Round]) bool { return claim.State.Unused })
}

func excludes(p, other state.Round) bool {
	return !p.Unused && (p.Cause == other.Cause || p.Since == other.Since && p.Number == other.Number)
}

// Claims is what Claim asks of the repository.
type Claims interface {
	state.Conversations
	state.Issues
}

// Claim must succeed before anything is spent. A job that dies afterwards has used the round.
func (r *Round) Claim(ctx context.Context, api Claims, people state.People) error {
	r.claim.Job = rand.Uint32()
	onPull := r.conversation(api)
	posted, err := state.RoundMarker.Once(ctx, onPull, r.claim, r.Why,
		func(earlier state.Found[state.Round]) bool { return excludes(earlier.State, r.claim) })
	if r.posted = posted.ID; posted.ID == 0 {
		return cmp.Or(err, ErrOvertaken)
	}
	if r.facts.Comments = onPull.Comments; err == nil {
		err = r.isStillDue(ctx, api, people, posted)
	}
	if err != nil { // Nothing was spent, so a later pass may try again.
		return errors.Join(err, api.DeleteComment(ctx, posted.ID))
	}
	return nil
}

// GiveBack makes the claim count for nothing, unless that has been done too often for its cause.
func (r *Round) GiveBack(ctx context.Context, api state.Comments) (givenBack bool, err error) {
	unused := slices.DeleteFunc(state.RoundMarker.Find(r.rules.Self, r.facts.Comments), func(earlier state.Found[state.Round]) bool {
		return !earlier.State.Unused || earlier.State.Cause != r.claim.Cause
	})
	if len(unused) >= maxUnused {
		return false, nil
	}
	r.claim.Unused = true
	err = api.EditComment(ctx, r.posted, state.RoundMarker.Stamp(r.claim, r.Why+" It did not reach a model, and does not count."))
	return err == nil, err
}

func (r *Round) conversation(api state.Conversations) *state.Conversation {
	return &state.Conversation{GitHub: api, Self: r.rules.Self, Number: r.facts.Pull.Number, Comments: r.facts.Comments}
}

// isStillDue comes after the claim, so that a stop which came before that always wins.
func (r *Round) isStillDue(ctx context.Context, api Claims, people state.People, posted github.Comment) error {
	f := r.facts
	switch err := cmp.Or(f.ReadIssue(ctx, api, r.rules.Self), f.Ask(ctx, people, r.rules)); {
	case err != nil:
		return err
	case state.Of(f, r.rules, time.Now()).Stopped:
		return ErrOvertaken
	case !slices.ContainsFunc(claimsIn(r.rules.Self, f.Comments), func(found state.Found[state.Round]) bool { return found.ID == posted.ID }):
		return fmt.Errorf("the comments on #%d came back malformed or without the round's claim, so it could not be counted", f.Pull.Number)
	}
	return nil
}

const (
	moneyTopic   = "money"
	refusalTopic = "refused"
)

// Postpone takes the place of Claim when there is too little money. It says so once, and the round stays due.
func (r *Round) Postpone(ctx context.Context, api state.Conversations, spent *ledger.SpentError) (isNews bool, _ error) {
	return r.putOff(ctx, api, state.Notice{Topic: moneyTopic, Of: spent.Renews.Format(time.DateOnly)},
		"⏸️ **A follow-up is waiting:** "+markdown.Line(spent.Error())+".",
		"when a running command frees enough, or at the first pass after "+spent.RenewsAt())
}

// Refuse takes the place of Claim when the command would be refused. It says each reason once, and the round stays due.
// why is Markdown that is safe to post.
func (r *Round) Refuse(ctx context.Context, api state.Conversations, why string) (isNews bool, _ error) {
	return r.putOff(ctx, api, state.Notice{Topic: refusalTopic, Of: fmt.Sprintf("%.8x", sha256.Sum256([]byte(why)))},
		"🚫 **A follow-up was refused:** "+why, "at the first pass after that is mended")
}

func (r *Round) putOff(ctx context.Context, api state.Conversations, topic state.Notice, why, runsWhen string) (isNews bool, _ error) {
	text := markdown.Paragraphs(r.trigger.Actor.Mention()+" "+why, "**Next:** It runs "+runsWhen+", and has used no round.")
	posted, err := state.NoticeMarker.Once(ctx, r.conversation(api), topic, text, state.Equal(topic))
	return posted.ID != 0, err
}

// wasPutOff holds from a refusal, a postponement or an unused round until the next round, or until the limit on money starts anew.
func (f Facts) wasPutOff() bool {
	claims, today := state.RoundMarker.Find(f.Self, f.Comments), f.Now.UTC().Format(time.DateOnly)
	if len(claims) > 0 && claims[len(claims)-1].State.Unused {
		return true
	}
	return slices.ContainsFunc(state.NoticeMarker.Find(f.Self, f.Comments), func(posted state.Found[state.Notice]) bool {
		stands := posted.State.Topic == refusalTopic || posted.State.Topic == moneyTopic && posted.State.Of > today
		return stands && (len(claims) == 0 || claims[len(claims)-1].ID < posted.ID)
	})
}

// Stop ends follow-ups until a later command. The number is our pull request's or its issue's, which need not have one yet.
// The record is a comment of its own, since a running command may be rewriting the pull request's body.
func Stop(ctx context.Context, api state.Conversations, self state.Self, number int, stop state.Command) error {
	text := markdown.Code(stop.By) + " stopped follow-ups, until the next command that changes the branch."
	_, err := state.StopMarker.Once(ctx, &state.Conversation{GitHub: api, Self: self, Number: number}, stop, text,
		func(earlier state.Found[state.Command]) bool { return !stop.After(earlier.State) })
	return err
}
