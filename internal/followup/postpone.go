package followup

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	moneyTopic   = "money"
	refusalTopic = "refused"
)

// Postpone takes the place of Claim when there is no money until that time. It says so once, and the round stays due.
func (r Round) Postpone(ctx context.Context, api state.Conversations, why string, until time.Time) error {
	notice := Notice{*r.conversation(api), state.Notice{Topic: moneyTopic, Of: until.Format(time.DateOnly)}, markdown.Paragraphs(
		mention(r.For)+" ⏸️ **A follow-up is waiting:** "+markdown.Line(why)+".",
		"**Next:** It runs at the first pass that finds money, and has used no round. To have it sooner, raise that limit.",
	)}
	return notice.Post(ctx, api)
}

// Refuse takes the place of Claim when the command would be refused. It says each reason once, and the round stays due.
// why is Markdown that is safe to post.
func (r Round) Refuse(ctx context.Context, api state.Conversations, why string) (isNews bool, _ error) {
	topic := state.Notice{Topic: refusalTopic, Of: fmt.Sprintf("%.8x", sha256.Sum256([]byte(why)))}
	posted, err := state.NoticeMarker.Once(ctx, r.conversation(api), topic, markdown.Paragraphs(
		mention(r.For)+" 🚫 **A follow-up was refused:** "+why,
		"**Next:** It runs at the first pass after that is mended, and has used no round.",
	), state.Equal(topic))
	return posted.ID != 0, err
}

// WasPutOff holds from a refusal or a postponement until the next round, or until the limit on money starts anew.
func (f Facts) WasPutOff() bool {
	claims, today := claimsIn(f.Self, f.Comments), f.Now.UTC().Format(time.DateOnly)
	return slices.ContainsFunc(state.NoticeMarker.Find(f.Self, f.Comments), func(posted state.Found[state.Notice]) bool {
		stands := posted.State.Topic == refusalTopic || posted.State.Topic == moneyTopic && posted.State.Of > today
		return stands && (len(claims) == 0 || claims[len(claims)-1].ID < posted.ID)
	})
}
