package cloud_test

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/proxy"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/testkit/fakecloud"
	"github.com/org/autoducks-action/internal/testkit/fakemodel"
)

// given is inputs, and variables where the name is in capitals.
type given = map[string]string

var clouds = []string{"bedrock", "vertex", "foundry"}

func federated(cloud string, changes given) given {
	all := fakecloud.Federated(cloud)
	maps.Copy(all, actions.ParseEnv(fakecloud.IDTokenVariables()))
	maps.Copy(all, changes)
	return all
}

func withSecret(cloud string) given {
	return map[string]given{
		"bedrock": {"bedrock-region": "us-east-1", "bedrock-api-key": fakecloud.Secret},
		"vertex":  {"vertex-project": fakecloud.Project, "vertex-access-token": fakecloud.Secret},
		"foundry": {"foundry-resource": fakecloud.Resource, "foundry-api-key": fakecloud.Secret},
	}[cloud]
}

func with(base given, name, value string) given {
	base[name] = value
	return base
}

func environ(settings given) (pairs []string) {
	for name, value := range settings {
		if name == strings.ToLower(name) {
			name = "INPUT_" + strings.ToUpper(name)
		}
		pairs = append(pairs, name+"="+value)
	}
	return pairs
}

// A rig is the real model proxy, a cloud's account behind it, and the fakes behind that.
type rig struct {
	*fakecloud.Server
	model    *fakemodel.Server
	account  *cloud.Account
	metered  proxy.Model
	budget   *proxy.Budget
	redactor *redact.Redactor
	hidden   []string
	// unreachable is a host to which no connection is made.
	unreachable string
	// cutAt is how many bytes of a reply arrive, unless it is 0.
	cutAt int64
}

func (r *rig) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Host == r.unreachable {
		return nil, errors.New("dial " + r.unreachable + ": connection refused")
	}
	reply, err := r.Transport.RoundTrip(request)
	if err == nil && r.cutAt > 0 {
		reply.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(reply.Body, r.cutAt), reply.Body}
	}
	return reply, err
}

func newRig(t *testing.T, settings given) *rig {
	t.Helper()
	model, err := fakemodel.Start("model-key", func(r fakemodel.Request) fakemodel.Reply {
		if r.Prompt == "long" {
			return fakemodel.Error(http.StatusBadRequest, "prompt is too long: 1000001 tokens > 1000000 maximum")
		}
		return fakemodel.Text("Quack <&>\n.")
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { model.Close() })
	r := &rig{
		Server: fakecloud.Start(t, model.URL, "model-key"), model: model,
		budget: proxy.NewBudget(100), redactor: redact.New(redact.SecretsIn(environ(settings))...),
	}
	account, err := cloud.Open(actions.ParseEnv(environ(settings)), r, func(tokens ...string) { r.hidden = append(r.hidden, tokens...) })
	if err != nil {
		t.Fatal(err)
	}
	r.account = account
	r.metered = proxy.Model{API: proxy.MessagesAPI(), Transport: account, Regional: account.Regional, Budget: r.budget, Redactor: r.redactor}
	return r
}

const hello = `"max_tokens":1000,"messages":[{"role":"user","content":"Hi"}]`

// waits stands for the status of a call that the proxy would repeat. Its body is the reason.
const waits = -1

type answer struct {
	status      int
	retry, body string
}

func (r *rig) post(path, body string, betas ...string) answer {
	request, recorder := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header = http.Header{"X-Api-Key": {"throwaway"}, "Anthropic-Beta": betas, "Anthropic-Version": {"2023-06-01"}}
	ctx, hangUp := context.WithCancel(request.Context())
	defer hangUp()
	metered := r.metered
	metered.Waiting = func(cause, said string) func() {
		recorder.Code = waits
		recorder.Body.WriteString(cause + ": " + said)
		hangUp()
		return func() {}
	}
	metered.Handler("throwaway").ServeHTTP(recorder, request.WithContext(ctx))
	text, _ := io.ReadAll(recorder.Body)
	return answer{recorder.Code, recorder.Header().Get("X-Should-Retry"), string(text)}
}

func (r *rig) ask(model string) answer {
	return r.post("/v1/messages?beta=true", `{"model":"`+model+`","stream":true,`+hello+`}`)
}

func (r *rig) count(part string) int {
	return len(slices.DeleteFunc(r.Requests(), func(request string) bool { return !strings.Contains(request, part) }))
}

func (a answer) expect(t *testing.T, status int, words ...string) {
	t.Helper()
	if a.status != status || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(a.body, word) }) {
		t.Errorf("got %d %s\nwant %d and %q", a.status, a.body, status, words)
	}
	for _, name := range fakecloud.Private() {
		if strings.Contains(a.body, name) {
			t.Errorf("%s is in %s", name, a.body)
		}
	}
}
