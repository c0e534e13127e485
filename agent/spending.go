package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/backlog"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/ledger"
)

// reserve narrows the grant to what the limits on a day, a month and a person have left, and sets that aside in the ledger.
// Only the first call reserves, which a follow-up makes before it claims its round.
func (d *dispatcher) reserve(ctx context.Context) error {
	asked, limits := d.decision.Command, d.decision.Config.Limits
	switch {
	case d.account != nil || !slices.ContainsFunc(asked.Verbs(), command.Verb.CallsModel):
		return nil
	case d.Round == nil && d.line().LacksRequests(): // A follow-up has left the commands' share alone.
		return backlog.ErrFewRequests
	case !ledger.IsEnabled(limits):
		return nil
	}
	d.account = &ledger.Charge{GitHub: d.GitHub, Limits: limits, Person: d.decision.Actor.Login, Verb: asked.JoinedVerbs(),
		On: d.issue.Number}
	usd, by, err := d.account.Reserve(ctx, d.grant.usd, time.Now())
	if _, spent := errors.AsType[*ledger.SpentError](err); spent {
		return err
	} else if github.IsRateLimited(err) && d.Round == nil {
		return backlog.ErrFewRequests // Other jobs have taken them since.
	} else if err != nil {
		return fmt.Errorf("nothing runs without the ledger of spend: %w", err)
	}
	if d.grant.usd = usd; by.Key != "" {
		d.grant.cutBy = by.Key
		d.record.Note(fmt.Sprintf("This run could spend only $%.2f, which was the rest of `%s`. That limit starts anew at %s.",
			usd, by.Key, by.RenewsAt()))
	}
	return nil
}

// settle must follow reserve, even one that failed. If it fails itself, the job counts at its reservation.
func (d *dispatcher) settle(ctx context.Context) error {
	if d.account == nil {
		return nil
	}
	ctx, stop := context.WithTimeout(ctx, timeToPublish) // The deadline says how long a rate limit may be waited out.
	defer stop()
	return d.account.Settle(ctx, d.report.CostUSD+d.report.SharesUSD, d.report.Changes.Pull)
}

// notOnTheLedger keeps every verb, and so every worker's text, away from the ledger's title and body.
func notOnTheLedger(on github.Issue) error {
	if ledger.IsLedger(on) {
		return report.Refuse("Comment on another issue.", "this issue is the ledger of spend")
	}
	return nil
}
