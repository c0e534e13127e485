// Package state owns what the action stores on GitHub, and says what it all means for a pull request.
//
// records.go has each marker's format, and names.go the labels, trailers and branch names. What a release has stored must open in
// every later one, so a format may gain optional fields and nothing else. write.go posts records. Start at standing.go for their meaning.
package state

import (
	"encoding/json"
	"strings"

	"github.com/org/autoducks-action/internal/github"
)

const (
	tagStart  = "<!-- autoducks:"
	tagEnd    = " -->"
	signature = tagStart + "comment" + tagEnd + "\n"
	version   = "v1"
)

// A Marker is a kind of hidden record at the start of a comment or a body that we wrote.
type Marker[Record any] string

func (m Marker[Record]) start() string { return signature + tagStart + string(m) + " " + version + " " }

// Stamp puts the record in front of the text.
func (m Marker[Record]) Stamp(record Record, text string) string {
	encoded, err := json.Marshal(record) // It escapes < and >, so no value can end the HTML comment.
	if err != nil {
		panic("a record cannot be stored: " + err.Error())
	}
	return m.start() + string(encoded) + tagEnd + "\n\n" + text
}

// Read returns the record and the rest of a text of ours that has this marker.
func (m Marker[Record]) Read(self Self, author github.User, text string) (record Record, rest string, ok bool) {
	if !self.Wrote(author, text) { // This comes first, so that a stranger's long texts cost nothing.
		return record, "", false
	}
	stored, isKind := strings.CutPrefix(withUnixLineEnds(text)+"\n", m.start())
	encoded, rest, closed := strings.Cut(stored, tagEnd+"\n")
	if !isKind || !closed || json.Unmarshal([]byte(encoded), &record) != nil {
		return *new(Record), "", false
	}
	return record, strings.TrimSpace(rest), true
}

// Found is a comment of ours with its record.
type Found[Record any] struct {
	github.Comment
	State Record
}

// Find returns our comments that have this marker, in the order given.
func (m Marker[Record]) Find(self Self, comments []github.Comment) []Found[Record] {
	var found []Found[Record]
	for _, comment := range comments {
		if record, _, ok := m.Read(self, comment.Author, comment.Body); ok {
			found = append(found, Found[Record]{comment, record})
		}
	}
	return found
}

// Self is the login that our token acts as.
type Self string

// Wrote reports whether a text is ours: our login wrote it, and it starts with our marker. Neither is enough alone.
// Anyone can type a marker, a personal token's login is also a person's, and all workflows share one login.
func (s Self) Wrote(author github.User, text string) bool {
	return author.Is(string(s)) && Marked(text)
}

// Marked reports whether the text claims to be ours. Only Wrote says whether it is.
func Marked(text string) bool { return strings.HasPrefix(withUnixLineEnds(text), signature) }

// Split cuts a text after its marker and record, if it has them.
func Split(text string) (head, rest string) {
	if !Marked(text) {
		return "", text
	}
	lines := strings.SplitAfterN(text, "\n", 3)
	if len(lines) < 3 || !strings.HasPrefix(lines[1], tagStart) {
		return lines[0], text[len(lines[0]):]
	}
	return lines[0] + lines[1], lines[2]
}

// withUnixLineEnds undoes what an edit in the browser does to every line.
func withUnixLineEnds(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
