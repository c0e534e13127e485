package manifest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

// A node is a value of any format: text, or children. The items of a list have no key.
type node struct {
	key, text string
	children  []*node
	ordered   bool // a list, or an XML element
	line      int
	label     string // what tells an XML element from its namesakes
}

// get is the child of that key, or an empty node.
func (n *node) get(key string) *node {
	for _, child := range n.children {
		if child.key == key {
			return child
		}
	}
	return &node{line: n.line}
}

// without is a copy that lacks the children whose keys are among the words.
func (n *node) without(words string) *node {
	rest, keys := *n, strings.Fields(words)
	rest.children = slices.DeleteFunc(slices.Clone(n.children), func(child *node) bool { return slices.Contains(keys, child.key) })
	return &rest
}

// String is the same for two nodes that differ only in layout and in the order of an object's keys.
func (n *node) String() string {
	if len(n.children) == 0 {
		return n.text
	}
	var out strings.Builder
	n.write(&out)
	return out.String()
}

func (n *node) write(out *strings.Builder) {
	if n.text != "" {
		out.WriteString(strconv.Quote(n.text))
	}
	if len(n.children) == 0 {
		return
	}
	children := n.children
	if !n.ordered {
		children = slices.SortedStableFunc(slices.Values(children), func(a, b *node) int { return cmp.Compare(a.key, b.key) })
	}
	separator := "{"
	for _, child := range children {
		out.WriteString(separator)
		if child.key != "" {
			out.WriteString(strconv.Quote(child.key) + ": ")
		}
		child.write(out)
		separator = ", "
	}
	out.WriteString("}")
}

// A part says what some places of a tree are. Places are paths of keys, separated by spaces; a * in a key stands for any text.
type part struct {
	places string
	is     meaning
}

// A meaning adds a node to a reading. The name is the node's place, as a finding says it.
type meaning func(r *reading, name string, n *node)

// tree reads a format by a table. The first part that fits a place counts, and a place that none fits means rest.
func tree(parse func([]byte) (*node, error), rest meaning, parts ...part) reader {
	return func(r *reading, text []byte) error {
		root, err := parse(text)
		if err == nil {
			table(rest, parts...)(r, "", root)
		}
		return err
	}
}

type route struct {
	keys []string
	is   meaning
}

func table(rest meaning, parts ...part) meaning {
	var routes []route
	for _, p := range parts {
		for place := range strings.FieldsSeq(p.places) {
			routes = append(routes, route{strings.Split(place, "/"), p.is})
		}
	}
	return func(r *reading, name string, n *node) { follow(r, name, n, routes, rest) }
}

func follow(r *reading, name string, n *node, routes []route, rest meaning) {
	if n.text != "" { // text where the table expects children
		rest(r, name, &node{text: n.text, line: n.line})
	}
	for _, child := range n.children {
		var deeper []route
		is := rest
		for _, way := range routes {
			if !fits(way.keys[0], child.key) {
				continue
			}
			if len(way.keys) == 1 {
				is = way.is
				break
			}
			deeper = append(deeper, route{way.keys[1:], way.is})
		}
		if deeper != nil {
			follow(r, within(name, child), child, deeper, is)
		} else {
			is(r, within(name, child), child)
		}
	}
}

// fits matches a pattern that may have a * at either end.
func fits(pattern, key string) bool {
	core, anyStart := strings.CutPrefix(pattern, "*")
	core, anyEnd := strings.CutSuffix(core, "*")
	switch {
	case anyStart && anyEnd:
		return strings.Contains(key, core)
	case anyStart:
		return strings.HasSuffix(key, core)
	case anyEnd:
		return strings.HasPrefix(key, core)
	}
	return key == core
}

// within names a child. A key with a dot is quoted, so that it cannot pass for two.
func within(name string, child *node) string {
	key := child.key
	if strings.ContainsAny(key, `."`) {
		key = strconv.Quote(key)
	}
	return bounded(strings.Trim(name+"."+key+child.label, "."))
}

// bounded keeps text short and still distinct, so that repeating it for each of many children stays linear.
func bounded(text string) string {
	if len(text) <= 300 {
		return text
	}
	return fmt.Sprintf("%s %x", strings.ToValidUTF8(text[:200], ""), sha256.Sum256([]byte(text)))
}

func harmless(*reading, string, *node) {}

// executed is a part that steers what CI or an install runs.
func executed(r *reading, name string, n *node) { r.setAll(Build, name, n) }

// sourcing is a part that steers where dependencies come from.
func sourcing(r *reading, name string, n *node) { r.setAll(Dependencies, name, n) }

func (r *reading) setAll(rule, name string, n *node) {
	if n.ordered || len(n.children) == 0 {
		r.set(setting{rule: rule, name: name, value: n.String(), line: n.line})
		return
	}
	for _, child := range n.children {
		r.setAll(rule, within(name, child), child)
	}
}

// member is one project of a workspace. A new one is a dependency, and one that goes is no longer built or tested.
func member(r *reading, name string, n *node) {
	r.depend(dependency{name: n.String(), source: "the workspace", line: n.line})
	r.set(setting{rule: Build, name: n.String() + " in " + name, line: n.line, mayBeAdded: true})
}

// versionOnly is harmless as long as it holds a plain version.
func versionOnly(r *reading, name string, n *node) {
	if !plainVersion().MatchString(n.String()) {
		executed(r, name, n)
	}
}

// sourceBeside is a dependency's source where it is written as a version, or as a table whose other keys name the source.
func sourceBeside(n *node, plainKeys string) string {
	if len(n.children) == 0 {
		return unlessRange(n.text)
	}
	return n.without("version "+plainKeys).String() + unlessRange(n.get("version").String())
}

// unlessRange is empty for a range of versions, and else the text itself.
func unlessRange(spec string) string {
	if versionRange().MatchString(spec) && !archive().MatchString(spec) {
		return ""
	}
	return spec
}

// withoutVersion puts a * for the version in an address, though never in its host.
func withoutVersion(address, version string) string {
	if !plainVersion().MatchString(version) {
		return address
	}
	host := schemeAndHost().FindString(address)
	return host + strings.ReplaceAll(address[len(host):], version, "*")
}

var (
	plainVersion  = lazy.Regexp(`^v?\d[\w.+!-]*$`)
	versionRange  = lazy.Regexp(`^([\w^~<>=!*\[(][\w .,^~<>=!|*+\[\]()-]*)?$`)
	archive       = lazy.Regexp(`(?i)\.(tgz|tar|gz|bz2|xz|zip|whl)\s*$`)
	schemeAndHost = lazy.Regexp(`^[\w+]+://[^/]*`)
)
