// Package fakecloud plays GitHub's OIDC issuer and the three clouds on loopback, under their real host names, in front of a fake model.
// It shares no code with internal/cloud or with a vendor's library, so that it can judge them.
package fakecloud

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// The one account that each cloud has.
const (
	Subject      = "repo:pond@12/ducks@34:ref:refs/heads/main"
	RequestToken = "the-runners-request-token"
	Secret       = "a-key-that-the-cloud-gave-out" // an API key, an access token, or the secret of AccessKeyID

	AWSAccount  = "123456789012"
	Role        = "arn:aws:iam::" + AWSAccount + ":role/Ducks"
	AccessKeyID = "LONGTERMKEYOFTHEUSER"

	Project        = "secret-pond"
	ProjectNumber  = "210987654321"
	Provider       = "projects/" + ProjectNumber + "/locations/global/workloadIdentityPools/github/providers/ducks"
	ServiceAccount = "quacker@" + Project + ".iam.gserviceaccount.com"

	Resource = "hidden-lake"
	Tenant   = "11111111-2222-3333-4444-555555555555"
	Client   = "66666666-7777-8888-9999-000000000000"
)

// Faults are what is wrong with the account. The zero value has none.
type Faults struct {
	Untrusted, Forbidden, Expired bool
	LoginDown, Throttled          bool
	Missing                       string // Models whose ids hold this are not on offer.
	BreakStream                   string // Bedrock ends each stream early, with this exception.
}

// A grant is a credential that the fake has given out.
type grant struct {
	audience, secret, session string
	ends                      time.Time
}

// Server is a running fake. It is safe for concurrent use.
type Server struct {
	network
	modelURL, modelKey string
	issuerKey          []byte

	lock     sync.Mutex
	faults   Faults
	grants   map[string]grant
	tokens   []string
	requests []string
}

// Start passes each call that a cloud would accept to the Messages API at modelURL.
func Start(t testing.TB, modelURL, modelKey string) *Server {
	s := &Server{modelURL: modelURL, modelKey: modelKey, issuerKey: []byte(rand.Text()), grants: map[string]grant{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET run.actions.githubusercontent.com/idtoken", s.issueIDToken)
	s.routeAWS(routes)
	s.routeGoogle(routes)
	s.routeAzure(routes)
	s.listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.lock.Lock()
		s.requests = append(s.requests, r.Host+r.URL.EscapedPath())
		s.lock.Unlock()
		routes.ServeHTTP(w, r)
	}))
	return s
}

// IDTokenVariables are what the runner gives a job that has id-token: write.
func IDTokenVariables() []string {
	return []string{
		"ACTIONS_ID_TOKEN_REQUEST_URL=https://run.actions.githubusercontent.com/idtoken?api-version=2.0",
		"ACTIONS_ID_TOKEN_REQUEST_TOKEN=" + RequestToken,
	}
}

// Federated is the action's inputs for signing in to that cloud with the job's OIDC token.
func Federated(cloud string) map[string]string {
	return map[string]map[string]string{
		"bedrock": {"bedrock-region": "us-east-1", "bedrock-role": Role},
		"vertex":  {"vertex-project": Project, "vertex-identity-provider": Provider, "vertex-service-account": ServiceAccount},
		"foundry": {"foundry-resource": Resource, "foundry-tenant-id": Tenant, "foundry-client-id": Client},
	}[cloud]
}

// Private lists what names the accounts.
func Private() []string {
	return []string{AWSAccount, Project, ProjectNumber, "quacker", Resource, Tenant, Client}
}

// Set replaces the faults.
func (s *Server) Set(faults Faults) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.faults = faults
}

// Revoke ends every credential given out so far.
func (s *Server) Revoke() {
	s.lock.Lock()
	defer s.lock.Unlock()
	for name, given := range s.grants {
		given.ends = time.Time{}
		s.grants[name] = given
	}
}

// Tokens lists every secret given out so far.
func (s *Server) Tokens() []string {
	s.lock.Lock()
	defer s.lock.Unlock()
	return slices.Clone(s.tokens)
}

// Requests lists the host and path of each request so far.
func (s *Server) Requests() []string {
	s.lock.Lock()
	defer s.lock.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) wrong() Faults {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.faults
}

func (f Faults) lacks(model string) bool {
	return f.Missing != "" && strings.Contains(model, f.Missing)
}

func (s *Server) newToken(token string) string {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.tokens = append(s.tokens, token)
	return token
}

func (s *Server) give(audience string) (name string, given grant) {
	name, given = s.newToken(rand.Text()), grant{audience: audience, ends: time.Now().Add(time.Hour)}
	if audience == "aws" {
		given.secret, given.session = s.newToken(rand.Text()), s.newToken(rand.Text())
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	s.grants[name] = given
	return name, given
}

func (s *Server) find(name string, audiences ...string) (given grant, isLive bool) {
	s.lock.Lock()
	defer s.lock.Unlock()
	given = s.grants[name]
	return given, slices.Contains(audiences, given.audience) && time.Now().Before(given.ends) && !s.faults.Expired
}

func (s *Server) isSecret(key string) bool { return key == Secret && !s.wrong().Expired }

func bearer(r *http.Request) string {
	if token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); isBearer {
		return token
	}
	return ""
}

func (s *Server) issueIDToken(w http.ResponseWriter, r *http.Request) {
	if bearer(r) != RequestToken || r.FormValue("api-version") != "2.0" {
		reply(w, http.StatusUnauthorized, object{"message": "Bad credentials"})
		return
	}
	claims := jwt.MapClaims{"sub": Subject, "aud": r.FormValue("audience"), "jti": rand.Text(), "exp": time.Now().Add(5 * time.Minute).Unix()}
	token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(s.issuerKey)
	reply(w, http.StatusOK, object{"value": s.newToken(token)})
}

func (s *Server) trusts(idToken, audience string) bool {
	_, err := jwt.Parse(idToken, func(*jwt.Token) (any, error) { return s.issuerKey, nil }, jwt.WithAudience(audience))
	return err == nil && !s.wrong().Untrusted
}

type object = map[string]any

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func readObject(body []byte) object {
	fields := object{}
	_ = json.Unmarshal(body, &fields) // What is no object has none of the fields that are required.
	return fields
}

// objection is what a cloud says of a body's fields and of its betas. It knows those that Claude Code itself sends to Bedrock and Vertex.
func objection(fields object, betas []string, alsoKnown ...string) string {
	known := strings.Fields("messages system max_tokens metadata tools tool_choice thinking output_config temperature stop_sequences")
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, name) && !slices.Contains(alsoKnown, name) {
			return name + ": Extra inputs are not permitted"
		}
	}
	if tools, _ := json.Marshal(fields["tools"]); bytes.Contains(tools, []byte(`"defer_loading":`)) {
		return "tools.0.custom.defer_loading: Extra inputs are not permitted"
	}
	known = strings.Fields("claude-code-20250219 interleaved-thinking-2025-05-14 effort-2025-11-24 context-1m-2025-08-07 " +
		"per-turn-control-2026-07-01 thinking-token-count-2026-05-13")
	for _, beta := range betas {
		if !slices.Contains(known, beta) && !slices.Contains(alsoKnown, beta) {
			return "invalid beta flag"
		}
	}
	return ""
}

func betasIn(r *http.Request) []string {
	return strings.FieldsFunc(r.Header.Get("Anthropic-Beta"), func(c rune) bool { return c == ',' })
}

// ask has the fake model answer. Its status is 502 when that is not there.
func (s *Server) ask(path string, fields object, betas []string) (status int, contentType string, answer []byte) {
	body, _ := json.Marshal(fields)
	request, _ := http.NewRequest(http.MethodPost, s.modelURL+path, bytes.NewReader(body))
	request.Header = http.Header{"X-Api-Key": {s.modelKey}, "Anthropic-Beta": {strings.Join(betas, ",")}}
	answered, err := http.DefaultClient.Do(request)
	if err != nil {
		return http.StatusBadGateway, "text/plain", fmt.Append(nil, err)
	}
	defer answered.Body.Close()
	answer, _ = io.ReadAll(answered.Body)
	return answered.StatusCode, answered.Header.Get("Content-Type"), answer
}

func (s *Server) relay(w http.ResponseWriter, path string, fields object, betas []string) {
	status, contentType, answer := s.ask(path, fields, betas)
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(answer)
}
