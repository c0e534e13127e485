package state

import (
	"slices"
	"sync"
	"time"

	"github.com/org/autoducks-action/internal/github"
)

// Heard is what a running command's developers were given of all that people say. It is safe for concurrent use.
type Heard struct {
	lock    sync.Mutex
	began   time.Time   // by GitHub's clock
	since   time.Time   // what is said from then on must be read
	said    []TriggerID // gathered for a prompt, which may be a reviewer's
	given   int         // how many of those a developer has had
	reviews time.Time
}

// Begin takes the conversation as the job finds it. A typed command counts from when it was given, and a round from its claim.
func (h *Heard) Begin(trigger Trigger, comments []github.Comment) {
	h.lock.Lock()
	defer h.lock.Unlock()
	var newest github.Comment
	if len(comments) > 0 {
		newest = comments[len(comments)-1]
	}
	h.began, h.since = later(newest.CreatedAt, trigger.At), trigger.At
	if trigger.Kind == ByFollowUp {
		h.began, h.since = newest.CreatedAt, newest.CreatedAt
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Began is the latest time that is known to lie before the job.
func (h *Heard) Began() time.Time {
	h.lock.Lock()
	defer h.lock.Unlock()
	return h.began
}

// Gather records that a comment or a review was considered for a prompt. A stranger's is considered, and left out.
func (h *Heard) Gather(kind TriggerKind, id int64) {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.said = append(h.said, TriggerID{id, kind})
}

// Give records that a developer gets all that has been gathered.
func (h *Heard) Give() {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.given = len(h.said)
}

// Missed reports whether something was said during the command, and no developer has had it.
func (h *Heard) Missed(kind TriggerKind, id int64, at time.Time) bool {
	h.lock.Lock()
	defer h.lock.Unlock()
	return !at.Before(h.since) && !slices.Contains(h.said[:h.given], TriggerID{id, kind})
}

// NoteReviews records that a developer gets all that may be given of the reviews.
func (h *Heard) NoteReviews(reviews []github.Review) {
	h.lock.Lock()
	defer h.lock.Unlock()
	for _, review := range reviews {
		h.reviews = later(h.reviews, review.At)
	}
}

// ReviewsUpTo is the time of the latest of those, in Unix seconds.
func (h *Heard) ReviewsUpTo() int64 {
	h.lock.Lock()
	defer h.lock.Unlock()
	return max(h.reviews.Unix(), 0)
}
