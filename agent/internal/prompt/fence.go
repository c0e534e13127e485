package prompt

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/markdown"
)

const (
	nonceBytes = 8
	nonceDraws = 5
)

// A Passage is outside text on its way into a prompt.
type Passage struct{ name, text string }

// IsEmpty reports whether a prompt leaves the passage out.
func (p Passage) IsEmpty() bool { return p.text == "" }

// Prose is text that a person has read on GitHub. The model gets what they saw, and nothing that was hidden from them.
func Prose(name, text string) Passage { return Passage{name, markdown.Visible(text)} }

// Code is text in which every character counts, so what is invisible is shown and not removed.
func Code(name, text string) Passage { return Passage{name, markdown.Reveal(text)} }

// fence wraps each passage in markers that its text cannot contain, and so cannot close.
func fence(random io.Reader, passages []Passage) (fenced, nonce string, err error) {
	for range nonceDraws {
		drawn := make([]byte, nonceBytes)
		if _, err := io.ReadFull(random, drawn); err != nil {
			return "", "", fmt.Errorf("draw a nonce: %w", err)
		}
		nonce = hex.EncodeToString(drawn)
		if slices.ContainsFunc(passages, func(p Passage) bool { return strings.Contains(p.text, nonce) }) {
			continue
		}
		var all strings.Builder
		for _, p := range passages {
			if p.text != "" {
				fmt.Fprintf(&all, "<<<%[1]s_UNTRUSTED_%[2]s>>>\n%[3]s\n<<<END_%[1]s_UNTRUSTED_%[2]s>>>\n\n", p.name, nonce, p.text)
			}
		}
		return all.String(), nonce, nil
	}
	return "", "", errors.New("the text holds each nonce that was drawn for its fence, so it cannot be fenced")
}
