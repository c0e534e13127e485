package config

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/org/autoducks-action/internal/lazy"
)

var (
	lineEnd      = lazy.Regexp(`\r\n|\r|\n`)
	indentedLine = lazy.Regexp(`(?m)^([ \t]+)["/]`)
)

// Setting is a key of one of the config's blocks, with its value in JSON.
type Setting struct{ Block, Key, Value string }

func (s Setting) String() string { return fmt.Sprintf("%q: {%s}", s.Block, s.member()) }

func (s Setting) member() string { return fmt.Sprintf("%q: %s", s.Key, s.Value) }

// Sets reports whether a valid config gives the key a value.
func Sets(content []byte, block, key string) bool {
	_, root, _ := parseJSON(content)
	value := root.Find("/" + block + "/" + key)
	return value != nil && !node{value: *value}.isUnset()
}

// Add gives a valid config the setting. Every other byte stays as it is.
// hujson's Patch would not indent what it adds, and its Format would rewrite the whole file, so it only finds the place.
func Add(content []byte, setting Setting) ([]byte, error) {
	charset, mark := charsetOf(content)
	text, err := charset.NewDecoder().Bytes(content[len(mark):])
	if err != nil {
		return nil, err
	}
	file := source{string(text), plainCopy(text)}
	root, err := hujson.Parse([]byte(file.plain))
	if err != nil {
		return nil, err
	}
	text, err = charset.NewEncoder().Bytes([]byte(file.with(&root, setting)))
	return slices.Concat(mark, text), err
}

// charsetOf recognises the same byte order marks as parseJSON.
func charsetOf(content []byte) (charset encoding.Encoding, mark []byte) {
	for mark, charset := range map[string]encoding.Encoding{
		"\xEF\xBB\xBF": encoding.Nop,
		"\xFF\xFE":     unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"\xFE\xFF":     unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		if bytes.HasPrefix(content, []byte(mark)) {
			return charset, []byte(mark)
		}
	}
	return encoding.Nop, nil
}

// plainCopy has the same offsets as the text, and none of what parseJSON accepts but hujson does not:
// a comment that is not UTF-8, or that ends with a lone CR or with the file.
func plainCopy(text []byte) string {
	plain := bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	for i, b := range plain {
		if b > '~' {
			plain[i] = '?'
		}
	}
	return string(plain) + "\n"
}

// source is a config's text, and its plainCopy.
type source struct{ text, plain string }

func (s source) with(root *hujson.Value, setting Setting) string {
	block, value := root.Find("/"+setting.Block), root.Find("/"+setting.Block+"/"+setting.Key)
	switch {
	case block == nil:
		return s.appendTo(root, setting.String())
	case node{value: *block}.isUnset():
		return s.replace(block, "{"+setting.member()+"}")
	case value == nil:
		return s.appendTo(block, setting.member())
	}
	return s.replace(value, setting.Value)
}

func (s source) replace(old *hujson.Value, with string) string {
	return s.text[:old.StartOffset] + with + s.text[old.EndOffset:]
}

// appendTo puts the member after the object's last comment, so that each comment stays beside what it is about.
func (s source) appendTo(value *hujson.Value, member string) string {
	object, isObject := value.Value.(*hujson.Object)
	if !isObject {
		return s.text
	}
	brace := value.EndOffset - 1
	end := len(strings.TrimRight(s.plain[:brace], " \t\n"))
	comma, commaAt, gap, indent := "", end, "", s.indentAt(brace)+s.oneIndent()
	if len(object.Members) > 0 {
		last := object.Members[len(object.Members)-1]
		gap, indent = " ", s.indentAt(last.Name.StartOffset)
		if hasTrailingComma := last.Value.AfterExtra != nil; hasTrailingComma {
			member += ","
		} else {
			comma, commaAt = ",", last.Value.EndOffset
		}
	}
	if blanks := strings.IndexByte(s.plain[end:brace], '\n'); blanks >= 0 {
		end += blanks
		gap = lineEnd().FindString(s.text[end:]) + indent
	}
	return s.text[:commaAt] + comma + s.text[commaAt:end] + gap + member + s.text[end:]
}

func (s source) indentAt(offset int) string {
	line := s.plain[strings.LastIndexByte(s.plain[:offset], '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (s source) oneIndent() string {
	if found := indentedLine().FindStringSubmatch(s.plain); found != nil {
		return found[1]
	}
	return "  "
}
