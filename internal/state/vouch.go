package state

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/github"
)

// These keep a vouch within the size of a comment.
const (
	maxTexts    = 200
	maxComments = 200
)

// Vouch is in the comment that says which of a stranger's texts a trusted person has handed to the agent.
// It holds digests, so it covers no text but the one that was read.
type Vouch struct {
	Voucher string `json:"voucher"`
	// Texts are the title and body that were vouched for, and then each that we have made of them.
	Texts    []string         `json:"texts"`
	Comments map[int64]string `json:"comments,omitempty"` // the author's, by id
	Head     string           `json:"head,omitempty"`     // a fork's commit, which is its author's text too
}

// VouchFor is a vouch for the issue as it is.
func VouchFor(issue github.Issue, voucher github.User) Vouch {
	return Vouch{Voucher: voucher.Login, Texts: []string{textOf(issue)}, Comments: map[int64]string{}}
}

// AddThread adds what the author had written before the command, and has not edited since.
func (v Vouch) AddThread(author github.User, comments []github.Comment, command Trigger) {
	for _, comment := range slices.Backward(comments) {
		asItStood := command.Follows(comment) && (!comment.Edited() || comment.UpdatedAt.Before(command.At))
		if asItStood && IsBy(author, comment) && len(v.Comments) < maxComments {
			v.Comments[comment.ID] = digest(comment.Body)
		}
	}
}

// IsBy holds for no deleted account, since all of those share one name.
func IsBy(author github.User, comment github.Comment) bool {
	return comment.Author.Is(author.Login) && !author.Is("ghost")
}

// Covers reports whether the issue's text is one that the vouch is for.
func (v Vouch) Covers(issue github.Issue) bool { return slices.Contains(v.Texts, textOf(issue)) }

// Extended also covers a text that we have made of a covered one.
func (v Vouch) Extended(to github.Issue) Vouch {
	v.Texts = append(slices.Clone(v.Texts[max(0, len(v.Texts)-maxTexts):]), textOf(to))
	return v
}

// Repeats reports whether the earlier vouch says all that this one does.
func (v Vouch) Repeats(earlier Vouch) bool {
	return v.Voucher == earlier.Voucher && v.Head == earlier.Head && slices.Contains(earlier.Texts, v.Texts[0]) &&
		(len(v.Comments) == 0 || maps.Equal(v.Comments, earlier.Comments))
}

// Vouches are what the vouches on an issue come to, for one verb.
type Vouches struct {
	Valid  []Vouch
	Edited bool // someone vouched for another text than the present one
}

// Holds reports whether the issue's title and body are vouched for.
func (s Vouches) Holds() bool { return len(s.Valid) > 0 }

// HasComment reports whether the comment is vouched for as it is.
func (s Vouches) HasComment(comment github.Comment) bool {
	return slices.ContainsFunc(s.Valid, func(v Vouch) bool { return v.Comments[comment.ID] == digest(comment.Body) })
}

// HasHead reports whether a fork's commit is vouched for.
func (s Vouches) HasHead(commit string) bool {
	return slices.ContainsFunc(s.Valid, func(v Vouch) bool { return v.Head == commit })
}

// textOf leaves out the blanks at the end, which GitHub may drop from a body that we write.
func textOf(issue github.Issue) string {
	return digest(fmt.Sprintf("%d %q %q", issue.Number, issue.Title, strings.TrimRight(issue.Body, " \r\n")))
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
