package authorize

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/hub"
)

// climb is one person on the ladder. Facts are asked for only by the rung that needs them.
type climb struct {
	*Trust
	person hub.User
	access config.Access
}

// A rung says what one rule makes of the person. An error is a fact that could not be had.
type rung func(context.Context) (Step, error)

// judge is the ladder.
func (t *Trust) judge(ctx context.Context, person hub.User, verb command.Verb, access config.Access) Trace {
	c := climb{t, person, access}
	return c.firstMatch(ctx, verb,
		c.deletedAccountIsNobody,
		c.denyListBeatsAll,
		c.allowListAdmits,
		c.otherBotsAreDenied,
		c.associationAdmits,
		c.accessStandsInForAssociation,
		c.membershipStandsInForAssociation,
		c.codeOwnersAreTrusted,
		c.everyoneElseIsDenied,
	)
}

// explainVouchedAuthor is all that is left of the ladder for an author whose text was handed over.
func (t *Trust) explainVouchedAuthor(ctx context.Context, person hub.User, verb command.Verb) Trace {
	c := climb{t, person, t.security.For(verb)}
	if isDeleted(person) { // No list or team can name it.
		return c.firstMatch(ctx, verb, c.vouchAdmits)
	}
	return c.firstMatch(ctx, verb, c.denyListBeatsAll, c.vouchAdmits)
}

// firstMatch tries the rules in order, and the first that matches decides. After a failed look-up
// a later rule can still allow on its own evidence, but none can call the person a stranger.
func (c climb) firstMatch(ctx context.Context, verb command.Verb, rungs ...rung) Trace {
	trace := Trace{Person: c.person, Verb: verb}
	for _, try := range rungs {
		step, err := try(ctx)
		if err != nil {
			step.Outcome, step.Detail = cmp.Or(step.Outcome, Unknown), err.Error()
			trace.Err = cmp.Or(trace.Err, err)
		}
		if step.Outcome != "" {
			trace.Steps = append(trace.Steps, step)
		}
		if step.Outcome == Allow {
			trace.Allowed, trace.Err = true, nil
		}
		if step.Outcome == Allow || step.Outcome == Deny {
			trace.Rule = step.Rule
			break
		}
	}
	return trace
}

func (c climb) deletedAccountIsNobody(context.Context) (Step, error) {
	if isDeleted(c.person) {
		return Step{ruleDeletedAccount, Deny, "the account no longer exists"}, nil
	}
	return Step{}, nil
}

// denyListBeatsAll also denies when a team cannot be read, as the person may be on it.
func (c climb) denyListBeatsAll(ctx context.Context) (Step, error) {
	entry, err := c.findIn(ctx, c.access.Deny, c.isOnTeam)
	if err != nil {
		return Step{Rule: ruleUnreadableDeny, Outcome: Deny}, fmt.Errorf("the deny list cannot be checked: %w; %s", err, orgTokenAdvice)
	}
	return listed(ruleDenyList, Deny, entry), nil
}

func (c climb) allowListAdmits(ctx context.Context) (Step, error) {
	entry, err := c.findIn(ctx, c.access.Allow, c.isOnVisibleTeam)
	if err != nil {
		return Step{Rule: ruleAllowList}, err
	}
	return listed(ruleAllowList, Allow, entry), nil
}

func (c climb) otherBotsAreDenied(context.Context) (Step, error) {
	if c.person.Bot {
		return Step{ruleBot, Deny, "a bot must be on the allow list"}, nil
	}
	return Step{ruleBot, NoMatch, "not a bot"}, nil
}

func (c climb) associationAdmits(context.Context) (Step, error) {
	trusted := cmp.Or(strings.Join(c.access.Associations, ", "), "nobody")
	detail := fmt.Sprintf("is %s; trusted: %s", cmp.Or(c.person.Association, "not given"), trusted)
	return Step{ruleAssociation, allowIf(c.trustsAny(c.person.Association)), detail}, nil
}

// accessStandsInForAssociation exists because events hide private members, and an
// organization's repository has no OWNER. Read access counts for nothing: everyone has it.
func (c climb) accessStandsInForAssociation(ctx context.Context) (Step, error) {
	if !c.trustsAny(config.Owner, config.Member, config.Collaborator) {
		return Step{}, nil
	}
	permission, err := c.permissionOf(ctx, c.person)
	if err != nil {
		return Step{Rule: rulePermission}, err
	}
	enough := permission == hub.Admin || permission.CanWrite() && c.trustsAny(config.Collaborator)
	return Step{rulePermission, allowIf(enough), "access to the repository: " + string(permission)}, nil
}

func (c climb) membershipStandsInForAssociation(ctx context.Context) (Step, error) {
	if !c.trustsAny(config.Member) {
		return Step{}, nil
	}
	switch member, err := c.isVisibleMember(ctx, c.person); {
	case err != nil:
		return Step{Rule: ruleMembership}, err
	case member:
		return Step{ruleMembership, Allow, "a member of the organization"}, nil
	}
	return Step{ruleMembership, NoMatch, "not a member that the token can see"}, nil
}

func (c climb) codeOwnersAreTrusted(ctx context.Context) (Step, error) {
	if !c.security.Codeowners {
		return Step{ruleCodeowners, NoMatch, "switched off"}, nil
	}
	owners, err := c.codeOwners(ctx)
	if err != nil {
		return Step{Rule: ruleCodeowners}, err
	}
	entry, err := c.findIn(ctx, owners, c.isOnVisibleTeam)
	if err != nil {
		return Step{Rule: ruleCodeowners}, err
	}
	return listed(ruleCodeowners, Allow, entry), nil
}

func (c climb) vouchAdmits(context.Context) (Step, error) {
	return Step{ruleVouch, Allow, "the commander vouched for the text"}, nil
}

func (c climb) everyoneElseIsDenied(context.Context) (Step, error) {
	return Step{ruleDefault, Deny, "no rule allows it"}, nil
}

// findIn returns the entry that names the person, or "". A match outweighs another team's error.
func (c climb) findIn(ctx context.Context, names []string, isOn func(context.Context, string, hub.User) (bool, error)) (string, error) {
	if at := slices.IndexFunc(names, c.person.Is); at >= 0 {
		return names[at], nil
	}
	var failure error
	for _, team := range names {
		if !strings.Contains(team, "/") {
			continue
		}
		member, err := isOn(ctx, team, c.person)
		if err == nil && member {
			return team, nil
		}
		failure = cmp.Or(failure, err)
	}
	return "", failure
}

func (c climb) trustsAny(associations ...string) bool {
	return slices.ContainsFunc(associations, func(name string) bool { return slices.Contains(c.access.Associations, name) })
}

func listed(rule string, outcome Outcome, entry string) Step {
	if entry == "" {
		return Step{rule, NoMatch, "not listed"}
	}
	return Step{rule, outcome, "listed as " + entry}
}

func allowIf(holds bool) Outcome {
	if holds {
		return Allow
	}
	return NoMatch
}

// isDeleted knows the two ways in which GitHub shows a deleted account.
func isDeleted(person hub.User) bool { return person.Login == "" || person.Is("ghost") }
