package authorize

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
)

// applicant is one person being judged. Facts are asked for only by the rule that needs them.
type applicant struct {
	*Trust
	person github.User
	access config.Access
}

// A rule says what it makes of the person. An error is a fact that could not be had.
type rule func(context.Context) (Step, error)

// MayRun answers "may this person run it?", with each rule that was tried.
func (t *Trust) MayRun(ctx context.Context, person github.User, verb command.Verb) Trace {
	return t.policyMustAgree(func(t *Trust) Trace { return t.judge(ctx, person, verb, t.security.For(verb)) })
}

// judge is the ladder: the rules for one person, in order.
func (t *Trust) judge(ctx context.Context, person github.User, verb command.Verb, access config.Access) Trace {
	a := applicant{t, person, access}
	return a.firstMatch(ctx, verb,
		a.deletedAccountIsNobody,
		a.denyListBeatsAll,
		a.allowListAdmits,
		a.otherBotsAreDenied,
		a.associationAdmits,
		a.accessStandsInForAssociation,
		a.membershipStandsInForAssociation,
		a.codeOwnersAreTrusted,
		a.everyoneElseIsDenied,
	)
}

// judgeVouchedAuthor is all that is left of the ladder for an author whose text was handed over.
func (t *Trust) judgeVouchedAuthor(ctx context.Context, person github.User, verb command.Verb) Trace {
	a := applicant{t, person, t.security.For(verb)}
	if isDeleted(person) { // No list or team can name it.
		return a.firstMatch(ctx, verb, a.vouchAdmits)
	}
	return a.firstMatch(ctx, verb, a.denyListBeatsAll, a.vouchAdmits)
}

// firstMatch tries the rules in order, and the first that matches decides. After a failed look-up
// a later rule can still allow on its own evidence, but none can call the person a stranger.
func (a applicant) firstMatch(ctx context.Context, verb command.Verb, rules ...rule) Trace {
	trace := Trace{Person: a.person, Verb: verb}
	for _, try := range rules {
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

func (a applicant) deletedAccountIsNobody(context.Context) (Step, error) {
	if isDeleted(a.person) {
		return Step{ruleDeletedAccount, Deny, "the account no longer exists"}, nil
	}
	return Step{}, nil
}

// denyListBeatsAll also denies when a team cannot be read, as the person may be on it.
func (a applicant) denyListBeatsAll(ctx context.Context) (Step, error) {
	entry, err := a.findIn(ctx, a.access.Deny, a.isOnTeam)
	if err != nil {
		return Step{Rule: ruleUnreadableDeny, Outcome: Deny}, fmt.Errorf("the deny list cannot be checked: %w; %s", err, orgTokenAdvice)
	}
	return listed(ruleDenyList, Deny, entry), nil
}

func (a applicant) allowListAdmits(ctx context.Context) (Step, error) {
	entry, err := a.findIn(ctx, a.access.Allow, a.isOnVisibleTeam)
	if err != nil {
		return Step{Rule: ruleAllowList}, err
	}
	return listed(ruleAllowList, Allow, entry), nil
}

func (a applicant) otherBotsAreDenied(context.Context) (Step, error) {
	if a.person.Bot {
		return Step{ruleBot, Deny, "a bot must be on the allow list"}, nil
	}
	return Step{ruleBot, NoMatch, "not a bot"}, nil
}

func (a applicant) associationAdmits(context.Context) (Step, error) {
	trusted := cmp.Or(strings.Join(a.access.Associations, ", "), "nobody")
	detail := fmt.Sprintf("is %s; trusted: %s", cmp.Or(a.person.Association, "not given"), trusted)
	return Step{ruleAssociation, allowIf(a.trustsAny(a.person.Association)), detail}, nil
}

// accessStandsInForAssociation exists because events hide private members, and an
// organization's repository has no OWNER. Read access counts for nothing: everyone has it.
func (a applicant) accessStandsInForAssociation(ctx context.Context) (Step, error) {
	if !a.trustsAny(config.Owner, config.Member, config.Collaborator) {
		return Step{}, nil
	}
	permission, err := a.permissionOf(ctx, a.person)
	if err != nil {
		return Step{Rule: rulePermission}, err
	}
	enough := permission == github.Admin || permission.CanWrite() && a.trustsAny(config.Collaborator)
	return Step{rulePermission, allowIf(enough), "access to the repository: " + string(permission)}, nil
}

func (a applicant) membershipStandsInForAssociation(ctx context.Context) (Step, error) {
	if !a.trustsAny(config.Member) {
		return Step{}, nil
	}
	switch member, err := a.isVisibleMember(ctx, a.person); {
	case err != nil:
		return Step{Rule: ruleMembership}, err
	case member:
		return Step{ruleMembership, Allow, "a member of the organization"}, nil
	}
	return Step{ruleMembership, NoMatch, "not a member that the token can see"}, nil
}

func (a applicant) codeOwnersAreTrusted(ctx context.Context) (Step, error) {
	if !a.security.Codeowners {
		return Step{ruleCodeowners, NoMatch, "switched off"}, nil
	}
	owners, err := a.codeOwners(ctx)
	if err != nil {
		return Step{Rule: ruleCodeowners}, err
	}
	entry, err := a.findIn(ctx, owners, a.isOnVisibleTeam)
	if err != nil {
		return Step{Rule: ruleCodeowners}, err
	}
	return listed(ruleCodeowners, Allow, entry), nil
}

func (a applicant) vouchAdmits(context.Context) (Step, error) {
	return Step{ruleVouch, Allow, "a trusted person vouched for the text"}, nil
}

func (a applicant) everyoneElseIsDenied(context.Context) (Step, error) {
	return Step{ruleDefault, Deny, "no rule allows it"}, nil
}

// findIn returns the entry that names the person, or "". A match outweighs another entry's error.
func (a applicant) findIn(
	ctx context.Context, names []string, isOn func(context.Context, string, github.User) (bool, error),
) (string, error) {
	if at := slices.IndexFunc(names, a.person.Is); at >= 0 {
		return names[at], nil
	}
	var failure error
	for _, name := range names {
		covers := a.isAlsoKnownAs
		if strings.Contains(name, "/") {
			covers = isOn
		}
		covered, err := covers(ctx, name, a.person)
		if err == nil && covered {
			return name, nil
		}
		failure = cmp.Or(failure, err)
	}
	return "", failure
}

func (a applicant) trustsAny(associations ...string) bool {
	return slices.ContainsFunc(associations, func(name string) bool { return slices.Contains(a.access.Associations, name) })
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
func isDeleted(person github.User) bool { return person.Login == "" || person.Is("ghost") }
