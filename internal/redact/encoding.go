package redact

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
)

// An encoding spends a fixed number of characters on each byte.
type encoding struct {
	alphabet string
	// chars characters hold bytes bytes.
	chars, bytes int
	// offset is how many bytes of something else come first in a base64 group.
	offset int
	encode func([]byte) string
	// decode returns what it could read before any error.
	decode func(string) ([]byte, error)
}

func encodings() []*encoding {
	const hexDigits = digits + "abcdefABCDEF"
	upperHex := func(b []byte) string { return strings.ToUpper(hex.EncodeToString(b)) }
	var all []*encoding
	for _, encode := range []func([]byte) string{hex.EncodeToString, upperHex} {
		all = append(all,
			&encoding{hexDigits, 2, 1, 0, encode, hex.DecodeString},
			&encoding{hexDigits + "%", 3, 1, 0, withPercents(encode), decodePercents})
	}
	for offset := range 3 {
		all = append(all,
			&encoding{alphanumeric + "+/", 4, 3, offset, base64.RawStdEncoding.EncodeToString, base64.RawStdEncoding.DecodeString},
			&encoding{alphanumeric + "-_", 4, 3, offset, base64.RawURLEncoding.EncodeToString, base64.RawURLEncoding.DecodeString})
	}
	return all
}

func withPercents(encodeHex func([]byte) string) func([]byte) string {
	return func(b []byte) string {
		pairs, out := encodeHex(b), make([]byte, 0, 3*len(b))
		for i := range b {
			out = append(out, '%', pairs[2*i], pairs[2*i+1])
		}
		return string(out)
	}
}

func decodePercents(text string) ([]byte, error) {
	return hex.DecodeString(strings.ReplaceAll(text, "%", ""))
}

// width is the number of characters that the first n bytes have a part in.
func (e *encoding) width(n int) int { return (n*e.chars + e.bytes - 1) / e.bytes }

func (e *encoding) shifted(value string) string {
	return e.encode(append(make([]byte, e.offset), value...))
}

// core returns the characters of the encoded value that do not depend on its neighbours.
func (e *encoding) core(value string) string {
	return e.shifted(value)[e.width(e.offset) : (e.offset+len(value))*e.chars/e.bytes]
}

// measure is shape.measure for text that starts with the core of the shape's
// prefix. It decodes a window, and a wider one while the token fills it.
func (e *encoding) measure(s *shape, text []byte) (length int, open bool) {
	lead := e.shifted(s.prefix)[:e.width(e.offset)]
	for window := 96; ; window *= 2 {
		run, end := e.unwrap(text, window)
		decoded, _ := e.decode(lead + run)
		if len(decoded) < e.offset+len(s.prefix) || string(decoded[e.offset:][:len(s.prefix)]) != s.prefix {
			return 0, skipBreak(text, end) == len(text)
		}
		length, open = s.measure(decoded[e.offset:])
		if open && len(run) == window && window < reach {
			continue
		}
		open = open && skipBreak(text, end) == len(text)
		if length > 0 {
			_, length = e.unwrap(text, e.width(e.offset+length)-len(lead))
		}
		return length, open
	}
}

// unwrap returns up to limit encoded characters from the start of text, without
// line breaks, and where they end in text.
func (e *encoding) unwrap(text []byte, limit int) (run string, end int) {
	out := make([]byte, 0, limit)
	for len(out) < limit {
		next := skipBreak(text, end)
		if next == len(text) || strings.IndexByte(e.alphabet, text[next]) < 0 {
			break
		}
		out, end = append(out, text[next]), next+1
	}
	return string(out), end
}
