package cloud

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/org/autoducks-action/internal/actions"
)

const mostModelsNamed = 4

// A provider is what differs between the clouds.
type provider interface {
	// modelID is the cloud's name for the model. It is safe to put in a path, and empty if the model is not one of Claude's.
	modelID(model string) string
	regional(modelID string) bool
	// exchange trades the job's OIDC token for a credential.
	exchange(ctx context.Context, job *login) (credential, error)
	// request addresses and signs the call.
	request(ctx context.Context, asked call, signer credential) (*http.Request, error)
	// translate turns a good reply into the Messages API's.
	translate(asked call, reply *http.Response) error
	diagnose(refused *refusal) cause
	// fix says what to do about it.
	fix(why cause) string
}

// An Account takes Messages calls, as an http.RoundTripper, and answers as the Messages API would.
type Account struct {
	provider provider
	login    *login

	lock    sync.Mutex
	refused []string // models, in the order in which the cloud turned them down
}

// Open makes no request. It returns nil if the step's inputs name no cloud. It passes each later token to hide before using it.
func Open(env actions.Env, network http.RoundTripper, hide func(secrets ...string)) (*Account, error) {
	settings := read(env)
	chosen, err := Choose(func(input string) bool { return settings[input] != "" })
	if err != nil || chosen.Name == "" {
		return nil, err
	}
	if settings, err = settings.cleaned(chosen); err != nil {
		return nil, err
	}
	given, err := settings.secret(chosen)
	if err != nil {
		return nil, err
	}
	providers := map[string]provider{"bedrock": bedrock{settings}, "vertex": vertex{settings}, "foundry": foundry{settings}}
	return &Account{
		provider: providers[chosen.Name],
		login:    &login{Choice: chosen, settings: settings, network: network, hide: hide, current: given},
	}, nil
}

// Regional reports that the model is served from one geography, which costs more.
func (a *Account) Regional(model string) bool { return a.provider.regional(a.provider.modelID(model)) }

// RoundTrip returns an error only where the model may have run. It answers every other failure with a message for the maintainer.
func (a *Account) RoundTrip(r *http.Request) (*http.Response, error) {
	asked, err := readCall(r)
	if err != nil {
		return answer(http.StatusBadRequest, err.Error()), nil
	}
	if asked.model = a.provider.modelID(asked.model); asked.model == "" {
		return answer(http.StatusBadRequest, "autoducks: that is no id of a Claude model on "+a.login.Title+
			": use opus, sonnet, haiku or an id such as claude-sonnet-5-6"), nil
	}
	for renewed := false; ; renewed = true {
		signer, err := a.login.credential(r.Context(), a.provider)
		if err != nil {
			return failed(err), nil
		}
		reply, err := a.send(r.Context(), asked, signer)
		refused, isRefusal := errors.AsType[*refusal](err)
		if !isRefusal {
			return reply, err
		}
		why := a.provider.diagnose(refused)
		if why == badCredential && a.login.Federated && !renewed {
			a.login.discard(signer)
			continue
		}
		return a.explain(asked, refused, why), nil
	}
}

func (a *Account) send(ctx context.Context, asked call, signer credential) (*http.Response, error) {
	request, err := a.provider.request(ctx, asked, signer)
	if err != nil {
		return nil, err
	}
	reply, err := a.login.do(request)
	if err != nil {
		return nil, err
	}
	if err := a.provider.translate(asked, reply); err != nil {
		return nil, errors.Join(err, reply.Body.Close())
	}
	return reply, nil
}

func (a *Account) explain(asked call, refused *refusal, why cause) *http.Response {
	title, fix := a.login.Title, a.provider.fix(why)
	switch {
	case refused.status == 0:
		return failed(a.login.giveUp(a.login.noSuchPlace()))
	case why == badCredential:
		return failed(a.login.giveUp(fmt.Errorf("%s refused the login as expired or wrong: %s. It said: %w", title, fix, refused)))
	case why == noPermission:
		return failed(fmt.Errorf("%s does not let this login call %s: %s. It said: %w", title, a.noteRefused(asked.model), fix, refused))
	case why == noModel:
		return failed(fmt.Errorf("%s does not serve %s here, or has retired it: %s. It said: %w",
			title, a.noteRefused(asked.model), fix, refused))
	}
	// Any other refusal keeps its status and message, since the CLI acts on them, as for an overload or a prompt that is too long.
	reply := answer(refused.status, refused.message)
	if refused.retryAfter != "" {
		reply.Header.Set("Retry-After", refused.retryAfter)
	}
	return reply
}

// noteRefused records the model, and names all that were refused so far.
// The CLI tries older ones of a family, and shows only the last error.
func (a *Account) noteRefused(model string) string {
	a.lock.Lock()
	defer a.lock.Unlock()
	if !slices.Contains(a.refused, model) {
		a.refused = append(a.refused[max(0, len(a.refused)-mostModelsNamed+1):], model)
	}
	return strings.Join(a.refused, " or ")
}

// failed avoids 401, 403 and 404, since for those the CLI replaces the message with advice of its own.
func failed(err error) *http.Response {
	status := http.StatusPaymentRequired
	if isTransient(err) {
		status = http.StatusServiceUnavailable
	}
	return answer(status, "autoducks: "+err.Error())
}
