package state

import "github.com/org/autoducks-action/internal/hub"

// CountsOnlyUnedited holds for a comment in the form of a record that an edit makes void, whoever wrote it.
func CountsOnlyUnedited(comment hub.Comment) bool {
	return len(UpdateMarker.Find(Self(comment.Author.Login), []hub.Comment{comment})) > 0
}
