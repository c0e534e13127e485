package workflow

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"gopkg.in/yaml.v3"
)

// Place is a spot in a file. What is not known is zero.
type Place struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// Where is file:line:column, as far as it is known.
func (p Place) Where() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, max(p.Column, 1))
}

// Node is a YAML value at its place. One that is absent is empty, at the place of its parent.
type Node struct {
	Place Place // of its key, if it has one
	value *yaml.Node
}

// parseYAML gives the line of an error, if yaml.v3 names one.
func parseYAML(file string, content []byte) (root Node, err error) {
	var document yaml.Node
	if err = yaml.Unmarshal(content, &document); err == nil && len(document.Content) == 0 {
		return Node{Place: Place{File: file}}, nil
	} else if err == nil {
		err = document.Decode(new(any)) // This refuses repeated keys, and anchors that loop or multiply.
	}
	if err == nil {
		return Node{Place: Place{File: file}}.child(document.Content[0], document.Content[0]), nil
	}
	reason := strings.TrimPrefix(err.Error(), "yaml: ")
	if several, ok := errors.AsType[*yaml.TypeError](err); ok {
		reason = several.Errors[0]
	}
	root.Place.File = file
	_, _ = fmt.Sscanf(reason, "line %d:", &root.Place.Line) // Else it stays 0.
	return root, fmt.Errorf("not valid YAML (%.200s); check the quotes, and indent with plain spaces", reason)
}

func (n Node) child(at, value *yaml.Node) Node {
	if value.Alias != nil {
		value = value.Alias
	}
	return Node{Place{n.Place.File, at.Line, at.Column}, value}
}

// Exists reports whether the value is written at all.
func (n Node) Exists() bool { return n.value != nil }

func (n Node) is(kind yaml.Kind) bool { return n.Exists() && n.value.Kind == kind }

// Text is a scalar's text, and "" for any other value.
func (n Node) Text() string {
	if !n.is(yaml.ScalarNode) || n.value.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(n.value.Value)
}

// MayBeTrue holds for a switch that is set to anything but false, such as an expression.
func (n Node) MayBeTrue() bool { return n.Text() != "" && !strings.EqualFold(n.Text(), "false") }

// Pairs are the entries of a mapping.
func (n Node) Pairs() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		for i := 0; n.is(yaml.MappingNode) && i < len(n.value.Content); i += 2 {
			if key := n.value.Content[i]; !yield(key.Value, n.child(key, n.value.Content[i+1])) {
				return
			}
		}
	}
}

// Get ignores letter case, as the runner does for inputs.
func (n Node) Get(key string) Node {
	for name, value := range n.Pairs() {
		if strings.EqualFold(name, key) {
			return value
		}
	}
	return Node{Place: n.Place}
}

// Items are the entries of a list.
func (n Node) Items() (items []Node) {
	if n.is(yaml.SequenceNode) {
		for _, item := range n.value.Content {
			items = append(items, n.child(item, item))
		}
	}
	return items
}

// Names reads what may be one name, a list of them, or the keys of a mapping.
func (n Node) Names() (names []string) {
	for _, item := range append(n.Items(), n) {
		if item.Text() != "" {
			names = append(names, item.Text())
		}
	}
	for name := range n.Pairs() {
		names = append(names, name)
	}
	return names
}

// Walk visits every scalar at or below the node, with the key that it is under.
func (n Node) Walk(key string, visit func(key string, scalar Node)) {
	if n.is(yaml.ScalarNode) {
		visit(key, n)
	}
	for _, item := range n.Items() {
		item.Walk(key, visit)
	}
	for name, value := range n.Pairs() {
		value.Walk(name, visit)
	}
}

// Comment is the one at the end of a scalar's line, such as the version after a pinned action.
func (n Node) Comment() string {
	if !n.Exists() {
		return ""
	}
	comment, _, _ := strings.Cut(n.value.LineComment, "\n")
	return comment
}
