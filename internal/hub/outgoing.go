package hub

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/org/autoducks-action/internal/markdown"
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
	return json.Marshal(t.fitToSend(document))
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
