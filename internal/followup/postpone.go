package followup

import (
	"context"
	"slices"
	"time"

	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const moneyTopic = "money"

// Postpone takes the place of Claim when there is no money until that time. It says so once, and the round stays due.
func (r Round) Postpone(ctx context.Context, github state.Conversations, why string, until time.Time) error {
	notice := Notice{*r.conversation(github), state.Notice{Topic: moneyTopic, Of: until.Format(time.DateOnly)}, markdown.Paragraphs(
		mention(r.For)+" ⏸️ **A follow-up is waiting:** "+markdown.Line(why)+".",
		"**Next:** It runs at the first pass that finds money, and has used no round. To have it sooner, raise that limit.",
	)}
	return notice.Post(ctx, github)
}

// WaitsForMoney holds from a postponement until its limit starts anew, or a round finds money sooner.
func (f Facts) WaitsForMoney() bool {
	claims, today := claimsIn(f.Self, f.Comments), f.Now.UTC().Format(time.DateOnly)
	return slices.ContainsFunc(state.NoticeMarker.Find(f.Self, f.Comments), func(posted state.Found[state.Notice]) bool {
		return posted.State.Topic == moneyTopic && posted.State.Of > today && (len(claims) == 0 || claims[len(claims)-1].ID < posted.ID)
	})
}
