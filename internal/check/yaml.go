package check

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"gopkg.in/yaml.v3"
)

// node is a YAML value at its place. One that is absent is empty, at the place of its parent.
type node struct {
	place Place // of its key, if it has one
	value *yaml.Node
}

// parseYAML gives the line of an error, if yaml.v3 names one.
func parseYAML(file string, content []byte) (root node, line int, err error) {
	var document yaml.Node
	if err = yaml.Unmarshal(content, &document); err == nil && len(document.Content) == 0 {
		return node{place: Place{File: file}}, 0, nil
	} else if err == nil {
		err = document.Decode(new(any)) // This refuses repeated keys, and anchors that loop or multiply.
	}
	if err == nil {
		return node{place: Place{File: file}}.child(document.Content[0], document.Content[0]), 0, nil
	}
	reason := strings.TrimPrefix(err.Error(), "yaml: ")
	if several, ok := errors.AsType[*yaml.TypeError](err); ok {
		reason = several.Errors[0]
	}
	_, _ = fmt.Sscanf(reason, "line %d:", &line) // Else it stays 0.
	return node{}, line, fmt.Errorf("not valid YAML (%.200s); check the quotes, and indent with plain spaces", reason)
}

func (n node) child(at, value *yaml.Node) node {
	if value.Alias != nil {
		value = value.Alias
	}
	return node{Place{n.place.File, at.Line, at.Column}, value}
}

func (n node) exists() bool { return n.value != nil }

func (n node) is(kind yaml.Kind) bool { return n.exists() && n.value.Kind == kind }

func (n node) text() string {
	if !n.is(yaml.ScalarNode) || n.value.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(n.value.Value)
}

func (n node) pairs() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		for i := 0; n.is(yaml.MappingNode) && i < len(n.value.Content); i += 2 {
			if key := n.value.Content[i]; !yield(key.Value, n.child(key, n.value.Content[i+1])) {
				return
			}
		}
	}
}

// get ignores letter case, as the runner does for inputs.
func (n node) get(key string) node {
	for name, value := range n.pairs() {
		if strings.EqualFold(name, key) {
			return value
		}
	}
	return node{place: n.place}
}

func (n node) items() (items []node) {
	if n.is(yaml.SequenceNode) {
		for _, item := range n.value.Content {
			items = append(items, n.child(item, item))
		}
	}
	return items
}

// names reads what may be one name, a list of them, or the keys of a mapping.
func (n node) names() (names []string) {
	for _, item := range append(n.items(), n) {
		if item.text() != "" {
			names = append(names, item.text())
		}
	}
	for name := range n.pairs() {
		names = append(names, name)
	}
	return names
}

// walk visits every scalar at or below the node, with the key that it is under.
func (n node) walk(key string, visit func(key string, scalar node)) {
	if n.is(yaml.ScalarNode) {
		visit(key, n)
	}
	for _, item := range n.items() {
		item.walk(key, visit)
	}
	for name, value := range n.pairs() {
		value.walk(name, visit)
	}
}
