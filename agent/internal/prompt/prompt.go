// Package prompt decides which outside text a worker is given, and fences it.
package prompt

import (
	"crypto/rand"
	"embed"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/markdown"
)

//go:embed texts
var texts embed.FS

// Role is a kind of worker. texts/ has its instructions as ROLE.md, and the form of its answer as ROLE.json.
type Role string

// A Brief is what one launch is asked. Only Task is in our own words; all else is fenced.
type Brief struct {
	Role     Role
	Task     string
	Passages []Passage
	Files    map[string]string // handed over beside the clone
	Rules    string            // further instructions from the default branch
	// AlsoAs names another folder under .autoducks/custom/agents/ whose instructions apply, beside the role's own.
	AlsoAs string
}

// With returns a brief with more to it.
func (b Brief) With(task string, passages ...Passage) Brief {
	b.Task = strings.TrimSpace(b.Task + " " + task)
	b.Passages = slices.Concat(b.Passages, passages)
	return b
}

// Text is the prompt, with a nonce of its own.
func (b Brief) Text() (string, error) {
	fenced, nonce, err := fence(rand.Reader, b.Passages)
	return strings.NewReplacer("{task}", b.Task, "{nonce}", nonce, "{passages}", fenced).Replace(embedded("fence.md")), err
}

// Instructions are the role's own, then what is known of this sandbox, then the maintainers'.
func (b Brief) Instructions(sandbox, guidance string) string {
	return markdown.Paragraphs(embedded(string(b.Role)+".md"), embedded("workplace.md"), sandbox, guidance, b.Rules)
}

// Schema is the form of the answer.
func (b Brief) Schema() []byte { return []byte(embedded(string(b.Role) + ".json")) }

// EvidenceRules tells a developer how its change will be tested, and is "" when that gate is off.
func EvidenceRules(on bool) string {
	if !on {
		return ""
	}
	return embedded("evidence.md")
}

func embedded(name string) string {
	text, err := texts.ReadFile("texts/" + name)
	if err != nil {
		panic(err) // Roles are constants.
	}
	return string(text)
}
