package engine

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// schema has the keywords that our results use and OpenAI's strict mode takes. Any other is an error.
type schema struct {
	Type        string         `json:"type"`
	Description string         `json:"description,omitempty"`
	Enum        []string       `json:"enum,omitempty"`
	Minimum     *int           `json:"minimum,omitempty"`
	MinItems    *int           `json:"minItems,omitempty"`
	MaxItems    *int           `json:"maxItems,omitempty"`
	Items       jsontext.Value `json:"items,omitzero"`
	Properties  jsontext.Value `json:"properties,omitzero"` // not a map, since the model writes them in this order
	Required    []string       `json:"required,omitempty"`
	Additional  *bool          `json:"additionalProperties,omitempty"`
}

// strictSchema meets strict mode's rules: each value has a type, and each property is required, so an optional one may be null.
func strictSchema(loose []byte) (_ []byte, err error) {
	var s schema
	if err := json.Unmarshal(loose, &s, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("the result's schema does not suit Codex: %w", err)
	}
	switch {
	case s.Enum != nil:
		s.Type = "string"
	case s.Items != nil:
		s.Items, err = strictSchema(s.Items)
	case s.Properties != nil:
		err = s.requireAll()
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(s)
}

func (s *schema) requireAll() error {
	var names []string
	var members [][]byte
	properties := jsontext.NewDecoder(bytes.NewReader(s.Properties))
	_, _ = properties.ReadToken() // They were read as JSON just now.
	for properties.PeekKind() == '"' {
		key, _ := properties.ReadToken()
		name := key.String()
		loose, _ := properties.ReadValue()
		property, err := strictSchema(loose)
		if err != nil {
			return err
		}
		if !slices.Contains(s.Required, name) {
			property = fmt.Appendf(nil, `{"anyOf":[%s,{"type":"null"}]}`, property)
		}
		names, members = append(names, name), append(members, fmt.Appendf(nil, "%q:%s", name, property))
	}
	s.Properties, s.Required, s.Additional = fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), names, new(false)
	return nil
}
