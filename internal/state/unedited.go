package state

import "github.com/org/autoducks-action/internal/github"

// CountsOnlyUnedited holds for a comment in the form of a record that an edit makes void, whoever wrote it.
func CountsOnlyUnedited(comment github.Comment) bool {
	return len(UpdateMarker.Find(Self(comment.Author.Login), []github.Comment{comment})) > 0
}
