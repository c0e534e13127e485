package state

import (
	"sync"
	"time"

	"github.com/org/autoducks-action/internal/github"
)

// Heard is what a running command's workers were given of all that people say. It is safe for concurrent use.
type Heard struct {
	lock    sync.Mutex
	since   time.Time
	after   int64
	given   map[TriggerID]bool
	reviews time.Time
}

// Begin takes the start of the command from GitHub's own clock: the newest of the trigger and the comments.
func (h *Heard) Begin(trigger Trigger, comments []github.Comment) {
	h.lock.Lock()
	defer h.lock.Unlock()
	if trigger.Kind != ByFollowUp { // The claim of its round is among the comments.
		h.since = trigger.At
	}
	for _, comment := range comments {
		if h.after = max(h.after, comment.ID); comment.CreatedAt.After(h.since) {
			h.since = comment.CreatedAt
		}
	}
}

// Since is when the command began.
func (h *Heard) Since() time.Time {
	h.lock.Lock()
	defer h.lock.Unlock()
	return h.since
}

// Note records that a comment or a review was considered for a prompt. A stranger's is considered, and left out.
func (h *Heard) Note(kind TriggerKind, id int64) {
	h.lock.Lock()
	defer h.lock.Unlock()
	if h.given == nil {
		h.given = map[TriggerID]bool{}
	}
	h.given[TriggerID{id, kind}] = true
}

// Missed reports whether something was said during the command, and no worker has had it.
func (h *Heard) Missed(kind TriggerKind, id int64, at time.Time) bool {
	h.lock.Lock()
	defer h.lock.Unlock()
	return !h.given[TriggerID{id, kind}] && !at.Before(h.since) && (kind != ByComment || id > h.after)
}

// NoteReviews records that a developer was given all that may be given of the reviews.
func (h *Heard) NoteReviews(reviews []github.Review) {
	h.lock.Lock()
	defer h.lock.Unlock()
	for _, review := range reviews {
		if review.At.After(h.reviews) {
			h.reviews = review.At
		}
	}
}

// ReviewsUpTo is the time of the latest of those, in Unix seconds.
func (h *Heard) ReviewsUpTo() int64 {
	h.lock.Lock()
	defer h.lock.Unlock()
	return max(h.reviews.Unix(), 0)
}
