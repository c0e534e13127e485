package cloud

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	timeToSignIn  = 30 * time.Second
	maxReplyBytes = 64 << 10 // of a token or an error
)

// A credential signs calls. Only AWS's has more than a secret.
type credential struct {
	id, secret, session string
	life                time.Duration
}

// login holds the credential that all of a command's workers share.
type login struct {
	Choice
	settings values
	network  http.RoundTripper
	hide     func(secrets ...string)

	lock    sync.Mutex
	current credential
	renewAt time.Time
	endsAt  time.Time
	subject string // of the job's last OIDC token
	final   error  // a failure that no further attempt can fix
}

// credential signs in when it must: at first, and then halfway through what is left of a credential's life.
func (l *login) credential(ctx context.Context, cloud provider) (credential, error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.final != nil || !l.Federated || time.Now().Before(l.renewAt) {
		return l.current, l.final
	}
	// This context drops the caller's values, or else the proxy would count the login's connection as a call to the model.
	own, cancel := context.WithTimeout(context.Background(), timeToSignIn)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	fresh, err := cloud.exchange(own, l)
	if err == nil && fresh.secret == "" {
		err = errors.New("the reply holds no token")
	}
	if err == nil {
		l.hide(fresh.id, fresh.secret, fresh.session)
		l.current, l.endsAt = fresh, time.Now().Add(fresh.life)
	} else if !time.Now().Before(l.endsAt) { // Until then, a failed renewal stops no work.
		return credential{}, l.explain(err, cloud)
	}
	l.renewAt = time.Now().Add(time.Until(l.endsAt) / 2)
	return l.current, nil
}

func (l *login) explain(err error, cloud provider) error {
	refused, isRefusal := errors.AsType[*refusal](err)
	switch {
	case !isRefusal || isTransient(err):
		return transient{fmt.Errorf("signing in to %s failed: %w", l.Title, err)}
	case l.subject == "":
		l.final = fmt.Errorf("GitHub gave the job no OIDC token: check that the job has id-token: write, and run it again. It said: %w", err)
	case refused.status == 0:
		l.final = l.noSuchPlace()
	default:
		l.final = fmt.Errorf("%s refused the job's OIDC token, whose subject is `%s`: %s. It said: %w",
			l.Title, l.subject, cloud.fix(noTrust), err)
	}
	return l.final
}

func (l *login) noSuchPlace() error {
	return fmt.Errorf("the address of %s does not exist: check the %s input, and that the runner can reach the cloud", l.Title, l.Place)
}

// discard makes the next call sign in again, unless another call has already replaced the credential.
func (l *login) discard(refused credential) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.current == refused {
		l.renewAt, l.endsAt = time.Time{}, time.Time{}
	}
}

// giveUp makes every later call fail with err, without reaching the cloud.
func (l *login) giveUp(err error) error {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.final = err
	return err
}

// idToken asks the runner for the job's OIDC token. A token lasts only minutes, so each exchange gets a new one.
func (l *login) idToken(ctx context.Context, audience string) (string, error) {
	l.subject = ""
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, l.settings[idTokenURL], nil)
	if err != nil {
		return "", err
	}
	query := request.URL.Query()
	query.Set("audience", audience)
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Authorization", "Bearer "+l.settings[idTokenToken])
	var token struct{ Value string }
	if err := l.fetch(request, &token, json.Unmarshal); err != nil {
		return "", err
	}
	var claims jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(token.Value, &claims); err != nil { // The cloud verifies it.
		return "", errors.New("GitHub's reply holds no OIDC token")
	}
	l.hide(token.Value)
	l.subject = claims.Subject
	return token.Value, nil
}

// oauthToken makes a request of an OAuth token endpoint.
func (l *login) oauthToken(ctx context.Context, address string, form url.Values) (credential, error) {
	var token struct {
		Value   string `json:"access_token"`
		Seconds int    `json:"expires_in"`
	}
	err := l.postForm(ctx, address, form, &token, json.Unmarshal)
	return credential{secret: token.Value, life: time.Duration(token.Seconds) * time.Second}, err
}

func (l *login) postForm(ctx context.Context, address string, form url.Values, into any, decode func([]byte, any) error) error {
	request, err := newPost(ctx, address, "application/x-www-form-urlencoded", []byte(form.Encode()))
	if err != nil {
		return err
	}
	return l.fetch(request, into, decode)
}

func (l *login) fetch(request *http.Request, into any, decode func([]byte, any) error) error {
	reply, err := l.do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes))
	if err != nil {
		return err
	}
	return decode(body, into)
}

// do returns a good reply or an error. It follows no redirect, which would take a token along.
func (l *login) do(request *http.Request) (*http.Response, error) {
	reply, err := l.network.RoundTrip(request)
	if lookup, failed := errors.AsType[*net.DNSError](err); failed && lookup.IsNotFound {
		return nil, &refusal{message: "no such host"}
	} else if err != nil {
		// The runner's own proxy, if there is one, answers in this way for a host that does not exist.
		return nil, fmt.Errorf("%s (if this lasts, check the %s input)", withoutAccount(err.Error(), l.settings), l.Place)
	}
	if reply.StatusCode != http.StatusOK {
		defer reply.Body.Close()
		return nil, readRefusal(reply, l.settings)
	}
	return reply, nil
}
