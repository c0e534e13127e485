package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

var (
	errNoToken    = errors.New("the App has no token")
	errOutOfReach = fmt.Errorf("%w, as its installation lacks the repository or a permission", errNoToken)
)

// A lease is a run of an App's tokens, each for one repository alone.
type lease struct {
	installation *Installation
	repository   string // without its owner

	lock        sync.Mutex
	permissions map[string]string
	issued      []issued // the last one is in use
	renewAt     time.Time
}

type issued struct {
	Token     string
	ExpiresAt time.Time `json:"expires_at"`
}

// token renews at half of a token's life, so that what it returns outlasts a long transfer, and a failed renewal can wait.
func (l *lease) token(ctx context.Context, refused string) (string, error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	current := l.current()
	usable := current.Token != refused && time.Now().Before(current.ExpiresAt)
	if usable && time.Now().Before(l.renewAt) {
		return current.Token, nil
	}
	if err := l.renew(ctx, l.permissions); err != nil && !usable {
		return "", withoutToken(err)
	} else if err != nil {
		l.renewAt = halfwayTo(current.ExpiresAt)
	}
	return l.current().Token, nil
}

// withoutToken does not wrap the cause, whose 404 must not pass for the answer to another request.
func withoutToken(cause error) error {
	kind := errNoToken
	if Status(cause) == http.StatusUnprocessableEntity {
		kind = errOutOfReach
	}
	return fmt.Errorf("%w: %s", kind, cause.Error())
}

func (l *lease) current() (last issued) {
	if len(l.issued) > 0 {
		last = l.issued[len(l.issued)-1]
	}
	return last
}

func (l *lease) renew(ctx context.Context, permissions map[string]string) error {
	if len(permissions) == 0 { // GitHub would give all that the App has.
		return errors.New("no permission was asked for")
	}
	i, made := l.installation, issued{}
	err := i.ask(ctx, http.MethodPost, fmt.Sprintf("app/installations/%d/access_tokens", i.facts.ID),
		map[string]any{"repositories": []string{l.repository}, "permissions": permissions}, &made)
	if err = needing("token", made.Token != "" && !made.ExpiresAt.IsZero(), err); err != nil {
		return explainAsApp(err, "make a token for the App "+i.facts.Slug)
	}
	i.minted(made.Token)
	i.repo.traffic.newTokens.add(made.Token, l.repository)
	l.permissions, l.issued, l.renewAt = permissions, append(l.issued, made), halfwayTo(made.ExpiresAt)
	return nil
}

func halfwayTo(end time.Time) time.Time { return time.Now().Add(time.Until(end) / 2) }

// Revoke ends every token that has not expired. They go side by side, since a cancelled job has little time.
func (i *Installation) Revoke(ctx context.Context) error {
	var revoking errgroup.Group
	all := slices.Concat(i.forRepo.surrender(), i.forMembers.surrender())
	for _, other := range i.forOthers.Range {
		all = append(all, other.(*lease).surrender()...)
	}
	for _, made := range all {
		if time.Now().After(made.ExpiresAt) {
			continue
		}
		revoking.Go(func() error {
			client, _ := i.repo.connect(fixed(made.Token))
			_, err := client.Apps.RevokeInstallationToken(ctx)
			if err = explain(err, "", "revoke the App's token, which expires within an hour"); Status(err) != http.StatusUnauthorized {
				return err
			}
			return nil // It has ended already.
		})
	}
	return revoking.Wait()
}

// surrender gives up the tokens, and the means to make more.
func (l *lease) surrender() []issued {
	l.lock.Lock()
	defer l.lock.Unlock()
	all := l.issued
	l.issued, l.permissions = nil, nil
	return all
}
