package github

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/redact"
)

const maxReplyBytes = 32 << 20

var (
	// ErrTooLarge is in the error of a request whose reply is over the limit.
	ErrTooLarge  = fmt.Errorf("the reply is over the limit of %d MB", maxReplyBytes>>20)
	errMalformed = errors.New("the reply is malformed")
)

// transport is the one way out to GitHub's API. It signs, redacts, times and repeats requests.
type transport struct {
	origin     string // the token is for that scheme and host alone
	repository string // its address in the API
	token      tokenSource
	timeout    time.Duration
	redactor   *redact.Redactor
	remaining  atomic.Int64
	reset      atomic.Int64 // in Unix seconds
	retries    *RetryPolicy // nil until OutlastFaults
	repeatsAll bool         // every request may be sent twice
	newTokens  *newTokens
	names      sync.Map // what namesOf has learned
}

// A tokenSource is asked at each use. It replaces the token that GitHub has refused, if it can.
type tokenSource func(ctx context.Context, refused string) (string, error)

func fixed(token string) tokenSource {
	return func(context.Context, string) (string, error) { return token, nil }
}

func newTransport(origin string, token tokenSource, timeout time.Duration, redactor *redact.Redactor) *transport {
	t := &transport{origin: origin, token: token, timeout: timeout, redactor: redactor, newTokens: new(newTokens)}
	t.remaining.Store(-1)
	return t
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := t.outgoingBody(request)
	if err != nil {
		return nil, err
	}
	again := t.retrier(request)
	response, err := t.withToken(request, body)
	for again(response, err) {
		response, err = t.withToken(request, body)
	}
	if err != nil {
		return nil, err
	} else if request.Context().Err() != nil && response.StatusCode >= http.StatusBadRequest {
		return nil, context.Cause(request.Context())
	}
	if t.retries != nil { // If go-github saw these headers, it would refuse the next request before we could wait.
		response.Header.Del("X-RateLimit-Reset")
		response.Header.Del("Retry-After")
	}
	if err := t.neverIntoAnotherRepository(request, response); err != nil {
		return nil, err
	}
	return response, nil
}

// withToken makes one attempt, and a second if the token was refused and there is another. A refused request had no effect.
func (t *transport) withToken(request *http.Request, body []byte) (*http.Response, error) {
	if originOf(request.URL) != t.origin { // A redirect can lead anywhere.
		return t.attempt(request, body, "")
	}
	token, err := t.token(request.Context(), "")
	if err != nil {
		return nil, err
	}
	response, err := t.attemptOnceAccepted(request, body, token)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	if another, err := t.token(request.Context(), token); err != nil {
		return nil, err
	} else if another != token {
		return t.attemptOnceAccepted(request, body, another)
	}
	return response, nil
}

// attempt reads the whole reply within the deadline, so that a cut one can be asked for again.
func (t *transport) attempt(request *http.Request, body []byte, token string) (*http.Response, error) {
	ctx, cancel := context.WithTimeoutCause(request.Context(), t.timeout, fmt.Errorf("no answer within %s", t.timeout))
	defer cancel()
	request = request.Clone(ctx)
	request.Body, request.GetBody, request.ContentLength = nil, nil, int64(len(body))
	if len(body) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("no answer came, so try again later: %w", err)
	} else if err != nil {
		return nil, context.Cause(ctx)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the reply was cut short: %w", err)
	case len(reply) > maxReplyBytes:
		return nil, ErrTooLarge
	case promisesJSON(request, response) && !isObjectOrList(reply):
		return nil, fmt.Errorf("%w: it is not JSON of the kind that GitHub sends", errMalformed)
	case promisesJSON(request, response):
		reply = WithoutCustomProperties(reply)
	}
	isREST := cmp.Or(response.Header.Get("X-RateLimit-Resource"), "core") == "core" // GraphQL and search have allowances of their own.
	if left, err := strconv.ParseInt(response.Header.Get("X-RateLimit-Remaining"), 10, 64); err == nil && isREST {
		reset, _ := strconv.ParseInt(response.Header.Get("X-RateLimit-Reset"), 10, 64)
		t.remaining.Store(left)
		t.reset.Store(reset)
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(reply)), int64(len(reply))
	return response, nil
}

var customProperties = lazy.Regexp(`"custom_properties"\s*:`) // In valid JSON only a key can match.

// WithoutCustomProperties hides that key from go-github, which fails on a property that is a list. Nothing here reads one.
func WithoutCustomProperties(document []byte) []byte {
	if !bytes.Contains(document, []byte(`"custom_properties"`)) {
		return document
	}
	return customProperties().ReplaceAllLiteral(document, []byte(`"-":`))
}

func originOf(address *url.URL) string { return address.Scheme + "://" + address.Host }

func promisesJSON(request *http.Request, response *http.Response) bool {
	wantsRawFile := strings.Contains(request.Header.Get("Accept"), "raw")
	return !wantsRawFile && (response.StatusCode == http.StatusOK || response.StatusCode == http.StatusCreated)
}

// isObjectOrList keeps out null, which would decode as an empty list: no objection, no failed check.
func isObjectOrList(reply []byte) bool {
	return json.Valid(reply) && bytes.IndexAny(bytes.TrimSpace(reply), "{[") == 0
}

// MaxTextBytes is the most that a comment or a body holds; longer text is cut.
const MaxTextBytes = 65_000

// outgoingBody is the request's JSON with every string redacted, then cut to size.
// Cutting first could leave half of a secret that the redactor no longer knows.
func (t *transport) outgoingBody(request *http.Request) ([]byte, error) {
	if request.Body == nil || request.Body == http.NoBody {
		return nil, nil
	}
	defer request.Body.Close()
	decoder := json.NewDecoder(request.Body)
	decoder.UseNumber()
	var document any
	if err := decoder.Decode(&document); err != nil {
		return nil, fmt.Errorf("redact the request: %w", err)
	}
	if request.Context().Value(verbatimKey{}) == nil {
		return json.Marshal(t.redactAndCut(document))
	}
	fields, _ := document.(map[string]any)
	if err := t.holdsNoSecret(fmt.Sprint(fields)); err != nil {
		return nil, err
	}
	return json.Marshal(document)
}

// verbatimKey marks the context of a request that must arrive unchanged or not at all.
type verbatimKey struct{}

// holdsNoSecret looks only for this job's own secrets. Any other token in a person's text is on GitHub already.
func (t *transport) holdsNoSecret(text string) (found error) {
	err := t.redactor.Scan(strings.NewReader(text), func(finding redact.Finding) {
		if finding.Known {
			found = errors.New("the text holds one of this job's secrets; take it out, and replace that secret")
		}
	})
	return errors.Join(found, err)
}

func (t *transport) redactAndCut(value any) any {
	switch value := value.(type) {
	case string:
		return markdown.Cut(t.redactor.String(value), MaxTextBytes)
	case []any:
		for i := range value {
			value[i] = t.redactAndCut(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = t.redactAndCut(value[key])
		}
	}
	return value
}
