package authorize

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/codeowners"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/lazy"
)

const orgTokenAdvice = "check the name, and give the org-token input (or AUTODUCKS_ORG_TOKEN) a token with read:org"

// Facts is what the rules can ask about a person. A caller can pass invented answers to see what the rules would decide.
type Facts interface {
	File(ctx context.Context, path string) ([]byte, error)
	AccountID(ctx context.Context, login string) (int64, error)
	Permission(ctx context.Context, login string) (github.Permission, error)
	IsOrgMember(ctx context.Context, login string) (bool, error)
	IsTeamMember(ctx context.Context, org, slug, login string) (bool, error)
}

// lookups remembers each answer, a failure too, so that one run sees one set of facts.
type lookups struct {
	facts   Facts
	log     *actions.Log
	answers sync.Map
	warned  sync.Map
	met     sync.Map // of accounts
}

type account struct {
	id    int64
	login string
}

// Meet notes that GitHub has shown the account under this login. A review bot has one on its review, and another on its remarks.
func (l *lookups) Meet(person github.User) {
	l.met.Store(account{person.ID, strings.ToLower(person.Login)}, true)
}

// isAlsoKnownAs reports whether the login is another one of the person's account. GitHub is asked only about a bot
// that does not go by its name[bot], and only for such names, since it cannot look up the others.
func (l *lookups) isAlsoKnownAs(ctx context.Context, login string, person github.User) (bool, error) {
	if person.ID == 0 {
		return false, nil
	}
	_, met := l.met.Load(account{person.ID, strings.ToLower(login)})
	if met || !person.Bot || strings.HasSuffix(person.Login, "[bot]") || !strings.HasSuffix(login, "[bot]") {
		return met, nil
	}
	id, err := remember(l, "id "+login, func() (int64, error) { return l.facts.AccountID(ctx, login) })
	if github.IsNotFound(err) {
		return false, nil
	}
	return id == person.ID, err
}

func remember[T any](l *lookups, question string, ask func() (T, error)) (T, error) {
	return lazy.Remember(&l.answers, strings.ToLower(question), ask)
}

func (l *lookups) permissionOf(ctx context.Context, person github.User) (github.Permission, error) {
	return remember(l, "permission "+person.Login, func() (github.Permission, error) { return l.facts.Permission(ctx, person.Login) })
}

func (l *lookups) isOnTeam(ctx context.Context, team string, person github.User) (bool, error) {
	org, slug, _ := strings.Cut(team, "/")
	return remember(l, "team "+team+" "+person.Login, func() (bool, error) { return l.facts.IsTeamMember(ctx, org, slug, person.Login) })
}

// isOnVisibleTeam is for lists that grant trust, where a hidden team can safely count as empty.
func (l *lookups) isOnVisibleTeam(ctx context.Context, team string, person github.User) (bool, error) {
	member, err := l.isOnTeam(ctx, team, person)
	return member && err == nil, l.skipHidden("the team @"+team, err)
}

func (l *lookups) isVisibleMember(ctx context.Context, person github.User) (bool, error) {
	member, err := remember(l, "member "+person.Login, func() (bool, error) { return l.facts.IsOrgMember(ctx, person.Login) })
	return member && err == nil, l.skipHidden("the organization's members", err)
}

// skipHidden turns what the token may not see into one warning. An outage stays an error.
func (l *lookups) skipHidden(what string, err error) error {
	refusal, ok := errors.AsType[*github.Error](err)
	if !ok || refusal.RateLimited || refusal.Status != http.StatusForbidden && refusal.Status != http.StatusNotFound {
		return err
	}
	if _, again := l.warned.LoadOrStore(what, true); !again {
		l.log.Warnf("Skipped %s, which the token cannot see; %s.", what, orgTokenAdvice)
	}
	return nil
}

func (l *lookups) codeOwners(ctx context.Context) ([]string, error) {
	return remember(l, "codeowners", func() ([]string, error) {
		file, err := codeowners.Load(ctx, l.facts)
		if len(file.BadLines) > 0 {
			first := file.BadLines[0]
			l.log.Warnf("%s:%d: %s (lines skipped in all: %d)", file.Path, first.Number, first.Reason, len(file.BadLines))
		}
		return file.Owners(), err
	})
}
