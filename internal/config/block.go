package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/org/autoducks-action/internal/command"
)

// key is one row of the table of keys. One without a description is left out of the manual.
type key struct {
	name        string
	shape       shape
	description string
}

// strict is a block in which a slip could weaken a guard, so that nothing in it is passed over.
func strict(keys ...key) shape { return block(true, keys) }

// shared is a block that the shell version of autoducks reads too, and keeps keys of its own in.
func shared(keys ...key) shape { return block(false, keys) }

func block(isStrict bool, keys []key) shape {
	made := shape{kind: "object", keys: keys, strict: isStrict, schema: blockSchema(isStrict, keys)}
	made.read = made.readBlock
	return made
}

func (s shape) readBlock(n node) {
	object, ok := n.value.Value.(*hujson.Object)
	if !ok {
		n.failf(`must be an object; write { "key": value }`)
		return
	}
	seen := map[string]bool{}
	for _, member := range object.Members {
		literal, _ := member.Name.Value.(hujson.Literal)
		name := literal.String()
		path := strings.TrimPrefix(n.key+"."+printable(name), ".")
		label, value := node{member.Name, path, n.findings}, node{member.Value, path, n.findings}
		known, found := s.find(name)
		switch {
		case !found:
			s.reportUnknown(label, name)
		case seen[name]:
			label.failf("repeated key; join the two into one")
		case s.strict || known.strict || !value.isUnset():
			known.read(value)
		}
		seen[name] = true
	}
}

func (s shape) find(name string) (shape, bool) {
	at := slices.IndexFunc(s.keys, func(k key) bool { return k.name == name })
	if at < 0 {
		return shape{}, false
	}
	return s.keys[at].shape, true
}

func (s shape) reportUnknown(label node, name string) {
	var names []string
	for _, k := range s.keys {
		names = append(names, k.name)
	}
	meant, near := command.NearMiss(name, names)
	target, _ := s.find(meant)
	outer, inner, _ := strings.Cut(name, ".")
	switch {
	case s.strict || target.strict:
		label.failf("unknown key; %s", suggest(name, names))
	case label.key == "review.model" || label.key == "review.effort": // It is natural next to review.engine.
		label.warnf(`ignored here; move it into "defaults.per_agent.review"`)
	case slices.Contains(names, outer): // That is how the manual and our messages name a key.
		label.warnf("ignored; write it as %q: { %.60q: … }", outer, inner)
	case near:
		label.warnf("unknown key, ignored; did you mean %q?", meant)
	default:
		reportMisplaced(label, name)
	}
}

// reportMisplaced warns of a key that belongs in another block. Inside a block it looks only for the keys of strict blocks,
// because the shell version has keys of its own there whose names we use elsewhere.
func reportMisplaced(label node, name string) {
	depth := strings.Count(label.key, ".")
	if depth > 1 || strings.HasPrefix(label.key, "triggers.") {
		return
	}
	var homes []string
	for _, k := range label.findings.top {
		_, inside := k.shape.find(name)
		if k.name == name && k.shape.strict {
			homes = append(homes, "the top level")
		} else if inside && (k.shape.strict || depth == 0 && k.name != "triggers") {
			homes = append(homes, strconv.Quote(k.name))
		}
	}
	if homes != nil {
		label.warnf("ignored here; move it into %s", strings.Join(homes, " or "))
	}
}

// table is an object whose keys the user chooses.
func table[T any](field *map[string]T, example string, cleanKey check, entry func(*T) shape) shape {
	return shape{kind: "object", schema: schema{"type": "object", "additionalProperties": entry(new(T)).schema}, read: func(n node) {
		object, ok := n.value.Value.(*hujson.Object)
		if !ok {
			n.failf("must be an object; write %s", example)
			return
		}
		*field = map[string]T{}
		for _, member := range object.Members {
			literal, _ := member.Name.Value.(hujson.Literal)
			at := node{member.Value, n.key + "." + printable(literal.String()), n.findings}
			name, err := cleanKey(literal.String())
			switch value, repeated := (*field)[name]; {
			case err != nil:
				at.failf("%v", err)
			case repeated:
				at.failf("repeated key; keep one")
			default:
				entry(&value).read(at)
				(*field)[name] = value
			}
		}
	}}
}

// printable keeps a key from the file short and on one line.
func printable(name string) string {
	quoted := fmt.Sprintf("%.60q", name)
	return quoted[1 : len(quoted)-1]
}

// schema is a piece of the JSON Schema that editors use. Parse has the last word.
type schema = map[string]any

func blockSchema(isStrict bool, keys []key) schema {
	return schema{"type": "object", "properties": keySchemas(keys), "additionalProperties": !isStrict}
}

// keySchemas are put together only when the schema is written, so that no step waits for them.
type keySchemas []key

func (keys keySchemas) MarshalJSON() ([]byte, error) {
	properties := schema{}
	for _, k := range keys {
		property := maps.Clone(k.shape.built().schema)
		if k.description != "" {
			property["description"] = k.description
		}
		if k.shape.initial != nil {
			property["default"] = k.shape.initial
		}
		properties[k.name] = property
	}
	return json.Marshal(properties)
}
