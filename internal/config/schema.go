package config

import "maps"

// schema is a piece of the JSON Schema that editors use. Parse has the last word.
type schema = map[string]any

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
