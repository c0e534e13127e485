package config

import (
	"encoding/json"
	"maps"
)

// Schema is the config's JSON Schema, for editors. Parse has the last word.
func Schema() []byte {
	root := newDraft().keys().schema
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", Path
	root["allowComments"], root["allowTrailingCommas"] = true, true
	encoded, _ := json.MarshalIndent(root, "", "  ") // It holds only maps, lists and plain values.
	return append(encoded, '\n')
}

func blockSchema(isStrict bool, keys []key) schema {
	properties := schema{}
	for _, k := range keys {
		property := maps.Clone(k.shape.schema)
		if k.description != "" {
			property["description"] = k.description
		}
		if k.shape.initial != nil {
			property["default"] = k.shape.initial
		}
		properties[k.name] = property
	}
	return schema{"type": "object", "properties": properties, "additionalProperties": !isStrict}
}
