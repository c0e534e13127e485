package manifest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

var (
	oddLineEnd = lazy.Regexp(`[\r\v\f\x1c-\x1e\x{85}\x{2028}\x{2029}]`)
	encoding   = lazy.Regexp(`(?i)^(?:.*\n)?\s*#.*?coding[:=]\s*([\w.-]+)`)
)

// splitLines refuses text that a package manager could break into other lines than these.
func splitLines(text []byte) ([]string, error) {
	if oddLineEnd().Match(text) {
		return nil, errors.New("it has a line end that only some programs see")
	}
	if m := encoding().FindSubmatch(text); m != nil && !strings.EqualFold(strings.ReplaceAll(string(m[1]), "-", ""), "utf8") {
		return nil, errors.New("it declares an encoding other than UTF-8")
	}
	return strings.Split(string(text), "\n"), nil
}

// eachLine reads a format of one entry a line, with comments that start with #.
func eachLine(entry func(r *reading, text string, line int) (ok bool)) reader {
	return func(r *reading, text []byte) error {
		lines, err := splitLines(text)
		for i, line := range lines {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !entry(r, line, i+1) {
				return errLine(i + 1)
			}
		}
		return err
	}
}

func errLine(line int) error { return fmt.Errorf("line %d is not understood", line) }

// parsePairs reads key=value lines. A line that ends in a backslash is joined to the next, under a key that no table knows.
func parsePairs(text []byte) (*node, error) {
	lines, err := splitLines(text)
	root := &node{}
	for i := 0; i < len(lines); i++ {
		start, line := i, strings.TrimSpace(lines[i])
		if line == "" || line[0] == '#' {
			continue
		}
		key, value, _ := strings.Cut(line, "=")
		for strings.HasSuffix(lines[i], `\`) && i+1 < len(lines) {
			i++
		}
		if key = strings.TrimSpace(key); i > start || strings.ContainsAny(key, " \t\\") {
			key, value = "", strings.Join(lines[start:i+1], " ")
		}
		root.children = append(root.children, &node{key: key, text: strings.TrimSpace(value), line: start + 1})
	}
	return root, err
}

// parseINI reads as Python's configparser does. A value is the list of its lines.
func parseINI(text []byte) (*node, error) {
	lines, err := splitLines(text)
	root := &node{}
	var section, option *node
	optionIndent := 0
	for i, raw := range lines {
		line := strings.TrimSpace(raw)
		indent, separator := len(raw)-len(strings.TrimLeft(raw, " \t")), strings.IndexAny(line, "=:")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
			continue
		case option != nil && indent > optionIndent:
		case line[0] == '[' && strings.HasSuffix(line, "]"):
			section, option = &node{key: line[1 : len(line)-1], line: i + 1}, nil
			root.children = append(root.children, section)
			continue
		case section == nil || separator < 1 || line[0] == '[':
			return nil, errLine(i + 1)
		default:
			key := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(line[:separator])), "-", "_")
			option, optionIndent = &node{key: key, ordered: true, line: i + 1}, indent
			section.children = append(section.children, option)
			line = strings.TrimSpace(line[separator+1:])
		}
		if line != "" {
			option.children = append(option.children, &node{text: line, line: i + 1})
		}
	}
	return root, err
}
