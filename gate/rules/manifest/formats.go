package manifest

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"
	"gopkg.in/yaml.v3"
)

// The parsers refuse what two programs could read in two ways: a key that is given twice, a YAML alias, an XML entity.

const (
	maxDepth    = 64
	maxBrackets = 200_000 // in JSON with comments, whose parser has no limit to its recursion
)

var errTooDeep = fmt.Errorf("it is nested more than %d deep", maxDepth)

// lineFinder gives the line of an offset.
func lineFinder(text []byte) func(offset int) int {
	var ends []int
	for i, c := range text {
		if c == '\n' {
			ends = append(ends, i)
		}
	}
	return func(offset int) int {
		index, _ := slices.BinarySearch(ends, offset)
		return index + 1
	}
}

func parseJSON(text []byte) (*node, error) {
	decoder, lineAt := jsontext.NewDecoder(bytes.NewBuffer(text)), lineFinder(text)
	root, err := jsonValue(decoder, lineAt)
	if err != nil {
		return nil, err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) || root.ordered || root.text != "" {
		return nil, errors.New("it is not one JSON object")
	}
	return root, nil
}

func jsonValue(decoder *jsontext.Decoder, lineAt func(int) int) (*node, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &node{line: lineAt(int(decoder.InputOffset())), ordered: token.Kind() == '['}
	if !n.ordered && token.Kind() != '{' {
		n.text = token.String()
		return n, nil
	}
	if decoder.StackDepth() > maxDepth {
		return nil, errTooDeep
	}
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		key := ""
		if !n.ordered {
			if token, err = decoder.ReadToken(); err != nil {
				return nil, err
			}
			key = token.String()
		}
		child, err := jsonValue(decoder, lineAt)
		if err != nil {
			return nil, err
		}
		child.key = key
		n.children = append(n.children, child)
	}
	_, err = decoder.ReadToken()
	return n, err
}

func parseJSONWithComments(text []byte) (*node, error) {
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return nil, fmt.Errorf("it has more than %d lists and objects", maxBrackets)
	}
	standard, err := hujson.Standardize(bytes.Clone(text))
	if err != nil {
		return nil, err
	}
	return parseJSON(standard)
}

// parseYAML joins the documents of a file, since pnpm writes two into one lockfile.
func parseYAML(text []byte) (*node, error) {
	root := &node{}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, err
		}
		n, err := yamlValue(document.Content[0], 0)
		if err != nil {
			return nil, err
		}
		if n.ordered || n.text != "" {
			return nil, errors.New("it is not a YAML mapping")
		}
		root.children = append(root.children, n.children...)
	}
}

func yamlValue(y *yaml.Node, depth int) (*node, error) {
	if y.Kind == yaml.AliasNode || y.Style&yaml.TaggedStyle != 0 {
		return nil, fmt.Errorf("line %d has a YAML alias or tag", y.Line)
	}
	if depth > maxDepth {
		return nil, errTooDeep
	}
	n := &node{text: y.Value, line: y.Line, ordered: y.Kind == yaml.SequenceNode}
	seen := map[string]bool{"<<": true}
	var key *node
	for _, item := range y.Content {
		child, err := yamlValue(item, depth+1)
		switch {
		case err != nil:
			return nil, err
		case n.ordered:
			n.children = append(n.children, child)
		case key != nil:
			child.key, child.line, key = key.text, key.line, nil
			n.children = append(n.children, child)
		case seen[child.text] || item.Kind != yaml.ScalarNode:
			return nil, fmt.Errorf("line %d repeats or merges a key", child.line)
		default:
			key, seen[child.text] = child, true
		}
	}
	return n, nil
}

// tomlTree builds nodes from the library's expressions, which have the lines that its decoder drops.
type tomlTree struct {
	lineAt func(int) int
	index  map[tomlKey]*node
}

type tomlKey struct {
	parent *node
	key    string
}

func parseTOML(text []byte) (*node, error) {
	t := tomlTree{lineFinder(text), map[tomlKey]*node{}}
	var parser unstable.Parser
	parser.Reset(text)
	root := &node{}
	section, depth := root, 0
	for parser.NextExpression() {
		var err error
		if e := parser.Expression(); e.Kind == unstable.KeyValue {
			err = t.assign(section, e, depth)
		} else if section, depth, err = t.place(root, e, 0); err == nil && e.Kind == unstable.ArrayTable {
			item := &node{line: t.lineAt(int(e.Child().Raw.Offset))}
			section.ordered, section.children = true, append(section.children, item)
			section = item
		}
		if err != nil {
			return nil, err
		}
	}
	return root, parser.Error()
}

// place finds or makes the node of an expression's dotted key.
func (t tomlTree) place(n *node, e *unstable.Node, depth int) (*node, int, error) {
	for keys := e.Key(); keys.Next(); depth++ {
		if depth > maxDepth {
			return nil, 0, errTooDeep
		}
		if n.ordered && len(n.children) > 0 {
			n = n.children[len(n.children)-1]
		}
		k, line := tomlKey{n, string(keys.Node().Data)}, t.lineAt(int(keys.Node().Raw.Offset))
		if t.index[k] == nil {
			t.index[k] = &node{key: k.key, line: line}
			n.children = append(n.children, t.index[k])
		} else if e.Kind == unstable.KeyValue && keys.IsLast() || t.index[k].text != "" {
			return nil, 0, fmt.Errorf("line %d repeats a key", line)
		}
		n = t.index[k]
	}
	return n, depth, nil
}

func (t tomlTree) assign(parent *node, e *unstable.Node, depth int) error {
	n, depth, err := t.place(parent, e, depth)
	if err != nil {
		return err
	}
	return t.fill(n, e.Value(), depth)
}

func (t tomlTree) fill(n *node, value *unstable.Node, depth int) (err error) {
	if depth > maxDepth {
		return errTooDeep
	}
	if n.ordered = value.Kind == unstable.Array; !n.ordered && value.Kind != unstable.InlineTable {
		n.text = string(value.Data)
		return nil
	}
	for items := value.Children(); err == nil && items.Next(); {
		if item := items.Node(); n.ordered {
			n.children = append(n.children, &node{line: max(n.line, t.lineAt(int(item.Raw.Offset)))})
			err = t.fill(n.children[len(n.children)-1], item, depth+1)
		} else {
			err = t.assign(n, item, depth)
		}
	}
	return err
}

// parseXML keeps the case of names, as Maven does. An attribute is a child whose key starts with @.
func parseXML(text []byte) (*node, error) {
	return xmlTree(text, func(name string) string { return name })
}

// parseCaselessXML is for MSBuild and NuGet.
func parseCaselessXML(text []byte) (*node, error) { return xmlTree(text, strings.ToLower) }

func xmlTree(text []byte, fold func(string) string) (*node, error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(charset string, input io.Reader) (io.Reader, error) {
		if !slices.Contains([]string{"iso-8859-1", "us-ascii", "windows-1252"}, strings.ToLower(charset)) {
			return nil, errors.New("not a superset of ASCII")
		}
		return input, nil
	}
	open, texts := []*node{{}}, [][]byte{nil}
	for len(open) <= maxDepth {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && len(open[0].children) == 1:
			return open[0].children[0], nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("it is not one XML element")
		case err != nil:
			return nil, err
		}
		top := len(open) - 1
		switch token := token.(type) {
		case xml.Directive:
			return nil, fmt.Errorf("line %d has a document type", line)
		case xml.CharData:
			texts[top] = append(texts[top], token...)
		case xml.StartElement:
			n := &node{key: fold(token.Name.Local), ordered: true, line: line}
			for _, a := range token.Attr {
				n.children = append(n.children, &node{key: "@" + fold(a.Name.Local), text: a.Value, line: line})
			}
			slices.SortStableFunc(n.children, func(a, b *node) int { return strings.Compare(a.key, b.key) })
			open[top].children = append(open[top].children, n)
			open, texts = append(open, n), append(texts, nil)
		case xml.EndElement:
			n := open[top]
			n.text = string(bytes.TrimSpace(texts[top]))
			if which := strings.TrimSpace(n.get("@condition").text + n.get("id").text); which != "" {
				n.label = "[" + which + "]"
			}
			open, texts = open[:top], texts[:top]
		}
	}
	return nil, errTooDeep
}
