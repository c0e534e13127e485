package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	approveCommand  = "/approve"
	minCommitDigits = 12
)

// An Approval is a person's consent to merge the current head into the current base. The zero value is none.
type Approval struct {
	By       string
	Untested bool
	At       time.Time // of the latest approval that counts
}

func (a Approval) releases(c Cause) bool {
	return a.By != "" && !a.At.Before(c.since) && (c.Release == ByApproval || c.Release == ByUntestedApproval && a.Untested)
}

// Or returns the approval that lifts more. Of two that lift the same, it keeps the first one's author.
func (a Approval) Or(b Approval) Approval {
	if b.At.After(a.At) {
		a.At = b.At
	}
	if a.By == "" || b.Untested && !a.Untested {
		a.By, a.Untested = b.By, b.Untested
	}
	return a
}

// approval combines the approvals that count, from GitHub and from Discord.
func (f Facts) approval() (widest Approval) {
	for _, attempt := range f.Attempts() {
		if f.WhyVoid(attempt) == "" {
			widest = widest.Or(Approval{attempt.Author.Login, attempt.untested, attempt.at})
		}
	}
	return widest.Or(f.Replies.Approval)
}

// An Attempt is a review or a comment that means to approve, whoever wrote it.
type Attempt struct {
	Author github.User
	Flaw   string // what is wrong with the text itself
	// IsShort marks a comment that names a commit with too few digits, or names none.
	IsShort bool
	ID      int64 // of that comment

	at       time.Time
	untested bool
}

// Question is what Facts.Trusted must answer with yes before the attempt counts.
func (a Attempt) Question() state.Question {
	return state.Question{Person: a.Author, Verb: command.Approve}
}

// WhyVoid is "" for an attempt that counts as an approval.
func (f Facts) WhyVoid(a Attempt) string {
	switch {
	case a.Flaw != "":
		return a.Flaw
	case !f.Trusted[a.Question()]:
		return "they are no approver"
	case changeWasSwappedSince(a.at, f.Events):
		return "the base was changed or the branch force-pushed after it"
	}
	return ""
}

// changeWasSwappedSince is needed because a commit id does not pin the change. It names no base,
// GitHub can move a review to a force-pushed commit, and a short id can fit two commits.
func changeWasSwappedSince(approved time.Time, events []github.Event) bool {
	return slices.ContainsFunc(events, func(event github.Event) bool {
		swaps := event.Kind == github.Retargeted || event.Kind == github.AutoRetargeted || event.Kind == github.ForcePushed
		return swaps && !event.At.Before(approved)
	})
}

// Attempts leaves out the action's own texts, since a personal token's login may be an approver's.
func (f Facts) Attempts() (attempts []Attempt) {
	for _, review := range github.StandingReviews(f.Reviews) {
		if review.State == github.Approved && !state.Marked(review.Body) {
			attempts = append(attempts, f.attemptByReview(review))
		}
	}
	for _, comment := range f.Comments {
		if said := firstLine(comment.Body); len(said) > 0 && said[0] == approveCommand {
			attempts = append(attempts, f.attemptByComment(comment, said[1:]))
		}
	}
	return attempts
}

func (f Facts) attemptByReview(review github.Review) Attempt {
	a := Attempt{Author: review.Author, at: review.At}
	for line := range strings.Lines(markdown.Visible(review.Body)) {
		a.untested = a.untested || Keywords(line) == "approve untested"
	}
	if !f.countsForHead(review.Commit) {
		a.Flaw = "it is for another commit"
	}
	return a
}

func (f Facts) attemptByComment(comment github.Comment, arguments []string) Attempt {
	a := Attempt{Author: comment.Author, at: comment.CreatedAt, untested: len(arguments) == 2 && arguments[1] == "untested"}
	switch {
	case comment.Edited(): // Anyone with write access can edit anyone's comment.
		a.Flaw = "the comment was edited"
	case len(arguments) != 1 && !a.untested || len(arguments[0]) < minCommitDigits:
		a.Flaw = "its first line must be `/approve`, at least 12 digits of the commit and, at most, `untested`"
		a.ID, a.IsShort = comment.ID, len(arguments) == 0 || len(arguments[0]) < minCommitDigits
	case !f.countsForHead(arguments[0]):
		a.Flaw = "it is for another commit"
	}
	return a
}

// CarriedFrom lists the earlier commits whose label and approvals count for the head too.
func (f Facts) CarriedFrom() []string {
	if f.Carried.ID == 0 {
		return nil
	}
	return append(slices.Clone(f.Carried.State.Earlier), f.Carried.State.From)
}

// countsForHead reports whether a label or an approval for that commit, which may be abbreviated, counts for the head.
func (f Facts) countsForHead(commit string) bool {
	return slices.ContainsFunc(append(f.CarriedFrom(), f.Pull.Head.SHA), func(same string) bool {
		return same == commit || len(commit) >= minCommitDigits && strings.HasPrefix(same, commit)
	})
}

// firstLine splits a comment's first line into words. The action's own comments start with their marker, so they approve nothing.
func firstLine(text string) []string {
	line := strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	return strings.Fields(strings.ToLower(line))
}

// Keywords evens out the letter case and the spacing of what an approver typed, and nothing else.
func Keywords(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), " ") }
