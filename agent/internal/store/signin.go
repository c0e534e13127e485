package store

import (
	"context"
	"encoding/base64"
	"fmt"

	"github.com/org/autoducks-action/internal/lazy"
)

// tokenRefused matches what git and Git LFS say to a 401.
var tokenRefused = lazy.Regexp(`Authentication failed|could not read Username|Authorization error|credentials`)

var (
	forbidden = lazy.Regexp(`(error:|HTTP) 403|Authorization error`)
	notFound  = lazy.Regexp(`repository '.*' not found|Repository or object not found`)
)

// mayBeTooNew holds for what GitHub says, for some seconds, to an installation token that was just made.
// The API has shown us the repository, so only a 403 is likely to last, and only once the token has worked.
func (s *gitDir) mayBeTooNew(token, complaint string) bool {
	if s.foreign {
		return false
	}
	if forbidden().MatchString(complaint) {
		_, hasWorked := s.accepted.Load(token)
		return !hasWorked
	}
	return tokenRefused().MatchString(complaint) || notFound().MatchString(complaint)
}

// signedIn runs a git that talks to the repository. A refused token is replaced once, if there is another, and then given time.
func (s *gitDir) signedIn(ctx context.Context, args []string) (string, error) {
	token, err := s.options.Token(ctx, "")
	if err != nil {
		return "", err
	}
	for backoff, first := s.retries.Start(), true; ; first = false {
		out, err := s.output(ctx, call{args: args, env: s.options.credentials(token)})
		if err == nil {
			s.accepted.Store(token, true)
			return out, nil
		}
		if first && tokenRefused().MatchString(err.Error()) {
			if another, err := s.options.Token(ctx, token); err != nil {
				return "", err
			} else if another != token {
				token = another
				continue
			}
		}
		if !s.mayBeTooNew(token, err.Error()) || !backoff.Wait(ctx, 0, err.Error()) {
			return out, err
		}
	}
}

func (o Options) credentials(token string) []string {
	credential := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	return []string{
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http." + o.URL + ".extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic " + credential,
		"GIT_HTTP_LOW_SPEED_LIMIT=1", fmt.Sprintf("GIT_HTTP_LOW_SPEED_TIME=%.0f", max(o.Stall.Seconds(), 1)),
	}
}
