package cloud

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// A cause is a kind of refusal that a maintainer can fix.
type cause int

const (
	unknown       cause = iota
	noTrust             // The cloud does not take the job's OIDC token.
	badCredential       // The key or token is wrong, or has expired.
	noPermission
	noModel
)

// A refusal is a reply other than 200. Its status is 0 for a host that does not exist.
type refusal struct {
	status                    int
	code, message, retryAfter string
}

// Error has the first line alone: AWS goes on to quote the request, and Entra to list its traces.
func (r *refusal) Error() string {
	line, _, _ := strings.Cut(r.message, "\n")
	return strings.Join(strings.Fields(fmt.Sprintln(r.status, r.code, line)), " ")
}

// readRefusal knows the shapes of AWS's JSON and XML, Google's, Azure's, OAuth's and Anthropic's.
func readRefusal(reply *http.Response, settings values) *refusal {
	body, _ := io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes))
	body = bytes.Trim(body, "[] \r\n") // Vertex puts a stream's error in a list.
	var flat struct {
		Message, Error string
		Description    string `json:"error_description"`
	}
	var nested struct {
		Error struct{ Code, Status, Type, Message string }
	}
	// A field of another type is skipped and the others still arrive.
	_, _, _ = json.Unmarshal(body, &flat), json.Unmarshal(body, &nested), xml.Unmarshal(body, &nested)
	fromAWS, _, _ := strings.Cut(reply.Header.Get("X-Amzn-Errortype"), ":")
	return &refusal{
		status: reply.StatusCode, retryAfter: reply.Header.Get("Retry-After"),
		code:    cmp.Or(fromAWS, nested.Error.Code, nested.Error.Status, nested.Error.Type, flat.Error),
		message: withoutAccount(cmp.Or(nested.Error.Message, flat.Message, flat.Description, http.StatusText(reply.StatusCode)), settings),
	}
}

func (r *refusal) says(words string) bool { return strings.Contains(strings.ToLower(r.message), words) }

// transient marks a failure to sign in that is worth another attempt.
type transient struct{ error }

func isTransient(err error) bool {
	if refused, isRefusal := errors.AsType[*refusal](err); isRefusal {
		return isBusy(refused.status) || refused.code == "IDPCommunicationError" || refused.code == "Throttling" // AWS gives these a 400.
	}
	return errors.As(err, new(transient))
}

func isBusy(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// withoutAccount takes out what names the account, since a worker reads the text and a public comment may quote it.
func withoutAccount(text string, settings values) string {
	patterns := []string{
		`arn:aws[^\s"']*`, `projects/[^\s/"']+`, `[\w.-]+@[\w.-]+\.[a-z]{2,}`, `\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`, `\b\d{11,}\b`,
	}
	for _, name := range settings.private() {
		patterns = append(patterns, `\b`+regexp.QuoteMeta(name)+`\b`)
	}
	return regexp.MustCompile(`(?i)`+strings.Join(patterns, "|")).ReplaceAllString(text, "…")
}

// answer is an error of the Messages API. The CLI repeats the request only where that can help.
func answer(status int, message string) *http.Response {
	return &http.Response{
		StatusCode: status,
		Header:     http.Header{"Content-Type": {"application/json"}, "X-Should-Retry": {strconv.FormatBool(isBusy(status))}},
		Body:       io.NopCloser(bytes.NewReader(apiError(status, message))),
	}
}

func apiError(status int, message string) []byte {
	kind := "invalid_request_error"
	if isBusy(status) {
		kind = cmp.Or(map[int]string{429: "rate_limit_error", 529: "overloaded_error"}[status], "api_error")
	}
	return encode(map[string]any{"type": "error", "error": map[string]string{"type": kind, "message": message}})
}
