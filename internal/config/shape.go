package config

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

// node is a JSON value at its place in the file.
type node struct {
	value    hujson.Value
	key      string
	findings *findings
}

func (n node) failf(format string, args ...any) {
	n.findings.add(&n.findings.mistakes, n.value.StartOffset, n.key, fmt.Sprintf(format, args...))
}

func (n node) warnf(format string, args ...any) {
	n.findings.add(&n.findings.warnings, n.value.StartOffset, n.key, fmt.Sprintf(format, args...))
}

// literal is the value if it is of one of the kinds, which hujson names by their first character.
func (n node) literal(kinds string) (hujson.Literal, bool) {
	literal, ok := n.value.Value.(hujson.Literal)
	return literal, ok && strings.ContainsRune(kinds, rune(literal.Kind()))
}

// isUnset reports null or "".
func (n node) isUnset() bool {
	literal, ok := n.literal(`n"`)
	return ok && (literal.Kind() == 'n' || literal.String() == "")
}

// shape is what a key may hold: how to read it into its field, and how to describe it.
type shape struct {
	read    func(node)
	kind    string // for the manual
	schema  schema
	initial any   // the default; nil when there is none to show
	keys    []key // of a block
	strict  bool  // of a block

	build func() shape // set by onDemand
}

// onDemand is a strict block of many entries that few configs have. Building it only for those keeps each step's start short.
func onDemand(build func() shape) shape {
	return shape{strict: true, build: build, read: func(n node) { build().read(n) }}
}

func (s shape) built() shape {
	if s.build != nil {
		return s.build()
	}
	return s
}

func text(field *string, clean check) shape {
	return shape{kind: "text", schema: schema{"type": "string"}, initial: *field, read: func(n node) {
		literal, ok := n.literal(`"`)
		if !ok {
			n.failf("must be text; put it in double quotes")
		} else if strings.ContainsRune(literal.String(), utf8.RuneError) { // As a glob it would match nothing, silently.
			n.failf("has a character that cannot be read; save the file as UTF-8")
		} else if value, err := clean(strings.TrimSpace(literal.String())); err != nil {
			n.failf("%.60q is not valid; %v", literal.String(), err)
		} else {
			*field = value
		}
	}}
}

func choice(field *string, choices ...string) shape {
	chosen := text(field, oneOf(choices))
	chosen.kind, chosen.schema["enum"] = "`"+strings.Join(choices, "`, `")+"`", choices
	return chosen
}

func flag(field *bool) shape {
	return shape{kind: "boolean", schema: schema{"type": "boolean"}, initial: *field, read: func(n node) {
		if literal, ok := n.literal("tf"); ok {
			*field = literal.Bool()
		} else {
			n.failf("must be true or false, without quotes")
		}
	}}
}

func count(field *int, most int) shape {
	return shape{
		kind: fmt.Sprintf("1 to %d", most), schema: schema{"type": "integer", "minimum": 1, "maximum": most}, initial: *field,
		read: func(n node) {
			literal, ok := n.literal("0")
			if value := literal.Float(); ok && value == math.Trunc(value) && value >= 1 && value <= float64(most) {
				*field = int(value)
			} else {
				n.failf("must be a whole number from 1 to %d, without quotes", most)
			}
		},
	}
}

func amount(field *float64, most float64) shape {
	return shape{
		kind: fmt.Sprintf("over 0, up to %g", most), schema: schema{"type": "number", "exclusiveMinimum": 0, "maximum": most}, initial: *field,
		read: func(n node) {
			literal, ok := n.literal("0")
			if value := literal.Float(); ok && value > 0 && value <= most {
				*field = value
			} else {
				n.failf("must be a number over 0 and up to %g, without quotes", most)
			}
		},
	}
}

// spendLimit refuses 0, which some write for no limit and others for no spend.
func spendLimit(field *float64, most float64) shape {
	limit := optional(amount(field, most))
	read := limit.read
	limit.read = func(n node) {
		if literal, ok := n.literal("0nf"); ok && literal.Float() <= 0 {
			n.failf("must be a number over 0; for no limit, leave the key out")
		} else {
			read(n)
		}
	}
	return limit
}

// optional is a shape without a default.
func optional(s shape) shape {
	s.initial = nil
	return s
}

// list reads each entry with the shape that entry makes. An empty list is not nil.
func list[T any](field *[]T, entry func(*T) shape) shape {
	sample := entry(new(T))
	return shape{
		kind: "list", schema: schema{"type": "array", "items": sample.schema}, initial: append([]T{}, *field...), keys: sample.keys,
		read: func(n node) {
			array, ok := n.value.Value.(*hujson.Array)
			if !ok {
				n.failf("must be a list; put the entries in [ ]")
				return
			}
			*field = make([]T, len(array.Elements))
			for i, element := range array.Elements {
				entry(&(*field)[i]).read(node{element, fmt.Sprintf("%s[%d]", n.key, i), n.findings})
			}
		},
	}
}

func texts(field *[]string, clean check) shape {
	return list(field, func(entry *string) shape { return text(entry, clean) })
}

// then adds a step for what a key must agree with. It runs if the key itself is right.
func (s shape) then(step func(node)) shape {
	read := s.read
	s.read = func(n node) {
		before := len(n.findings.mistakes)
		if read(n); len(n.findings.mistakes) == before {
			step(n)
		}
	}
	return s
}
