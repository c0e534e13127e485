package actions

import (
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/redact"
)

const draftHeading = "## The job ended before it could report\n\n" +
	"This is what its workers had made, newest first. Some may be published already."

// A Draft is the step summary while the step runs. The runner shows that file even if the step is killed.
// It is safe for concurrent use, and a nil one keeps nothing.
type Draft struct {
	path     string
	start    int64 // what the file held before stays
	redactor *redact.Redactor

	lock  sync.Mutex
	parts []draftPart
}

type draftPart struct {
	key  any
	text string
}

// NewDraft is nil without a summary, or with one that cannot be rewritten, such as a terminal.
func NewDraft(path string, redactor *redact.Redactor) *Draft {
	draft := &Draft{path: path, redactor: redactor}
	if found, err := os.Stat(path); err == nil && found.Mode().IsRegular() {
		draft.start = found.Size()
	} else if path == "" || err == nil {
		return nil
	}
	return draft
}

// Keep writes Markdown, in place of what was kept under the same key.
func (d *Draft) Keep(key any, text string) error {
	if d == nil {
		return nil
	}
	d.lock.Lock()
	defer d.lock.Unlock()
	d.parts = slices.DeleteFunc(d.parts, func(part draftPart) bool { return part.key == key })
	d.parts = slices.Insert(d.parts, 0, draftPart{key, markdown.Cut(d.redactor.String(text), maxSummaryBytes)})
	texts := []string{draftHeading}
	for _, part := range d.parts {
		texts = append(texts, part.text)
	}
	return d.write(markdown.Cut(markdown.Paragraphs(texts...), maxSummaryBytes))
}

// Discard makes room for the step's own summary.
func (d *Draft) Discard() error {
	if d == nil {
		return nil
	}
	return d.write("")
}

// write truncates last, so that the file is never empty between two drafts.
func (d *Draft) write(text string) error {
	file, err := os.OpenFile(d.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteAt([]byte(text), d.start)
	return errors.Join(err, file.Truncate(d.start+int64(len(text))), file.Close())
}
