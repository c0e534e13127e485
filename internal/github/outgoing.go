package github

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/redact"
)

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
	if request.Context().Value(verbatim{}) == nil {
		return json.Marshal(t.fitToSend(document))
	}
	fields, _ := document.(map[string]any)
	if err := t.holdsNoSecret(fmt.Sprint(fields)); err != nil {
		return nil, err
	}
	return json.Marshal(document)
}

// verbatim marks the context of a request that must arrive unchanged or not at all.
type verbatim struct{}

// holdsNoSecret lets the shape of a token pass: in a person's text it is on GitHub already.
func (t *transport) holdsNoSecret(text string) (found error) {
	err := t.redactor.Scan(strings.NewReader(text), func(finding redact.Finding) {
		if finding.Known {
			found = errors.New("the text holds one of this job's secrets; take it out, and replace that secret")
		}
	})
	return errors.Join(found, err)
}

func (t *transport) fitToSend(value any) any {
	switch value := value.(type) {
	case string:
		return markdown.Cut(t.redactor.String(value), MaxTextBytes)
	case []any:
		for i := range value {
			value[i] = t.fitToSend(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = t.fitToSend(value[key])
		}
	}
	return value
}
