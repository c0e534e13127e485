package gate

import (
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	approveCommand  = "/approve"
	minCommitDigits = 12
)

// approval is a person's word for the current head and base. The zero value is none.
type approval struct {
	by       string
	untested bool
	at       time.Time // of the latest that counts
}

func (a approval) releases(c cause) bool {
	return a.by != "" && !a.at.Before(c.since) && (c.release == byApproval || c.release == byUntestedApproval && a.untested)
}

// or is the wider of two approvals, and of equals the first.
func (a approval) or(b approval) approval {
	if b.at.After(a.at) {
		a.at = b.at
	}
	if a.by == "" || b.untested && !a.untested {
		a.by, a.untested = b.by, b.untested
	}
	return a
}

// claim is a review or a comment that means to approve, whoever wrote it.
type claim struct {
	author   github.User
	at       time.Time
	untested bool
	flaw     string // what is wrong with the text itself
}

// approvalOf is the widest approval that counts.
func approvalOf(f facts) approval {
	var widest approval
	for _, c := range claimsOf(f) {
		if whyVoid(c, f) == "" {
			widest = widest.or(approval{c.author.Login, c.untested, c.at})
		}
	}
	return widest.or(f.replies.approval)
}

// whyVoid is "" for a claim that counts.
func whyVoid(c claim, f facts) string {
	switch {
	case c.flaw != "":
		return c.flaw
	case !f.isApprover(c.author):
		return "they are no approver"
	case changeWasSwappedSince(c.at, f.Events):
		return "the base was changed or the branch force-pushed after it"
	}
	return ""
}

// changeWasSwappedSince catches what the commit in an approval does not: it names no base, GitHub
// can move a review to a force-pushed commit, and a short id can fit two commits.
func changeWasSwappedSince(approved time.Time, events []github.Event) bool {
	return slices.ContainsFunc(events, func(event github.Event) bool {
		swaps := event.Kind == github.Retargeted || event.Kind == github.AutoRetargeted || event.Kind == github.ForcePushed
		return swaps && !event.At.Before(approved)
	})
}

// claimsOf leaves out our own texts, whose login may be an approver's.
func claimsOf(f facts) []claim {
	var claims []claim
	for _, review := range standingReviews(f.Reviews) {
		if review.State == github.Approved && !state.Marked(review.Body) {
			claims = append(claims, reviewClaim(review, f))
		}
	}
	for _, comment := range f.Comments {
		if said := firstLine(comment.Body); len(said) > 0 && said[0] == approveCommand {
			claims = append(claims, commentClaim(comment, said[1:], f))
		}
	}
	return claims
}

func reviewClaim(review github.Review, f facts) claim {
	c := claim{author: review.Author, at: review.At}
	for line := range strings.Lines(markdown.Visible(review.Body)) {
		c.untested = c.untested || keywords(line) == "approve untested"
	}
	if !f.headIs(review.Commit) {
		c.flaw = "it is for another commit"
	}
	return c
}

func commentClaim(comment github.Comment, arguments []string, f facts) claim {
	c := claim{author: comment.Author, at: comment.CreatedAt, untested: len(arguments) == 2 && arguments[1] == "untested"}
	switch {
	case comment.Edited(): // Anyone with write access can edit anyone's comment.
		c.flaw = "the comment was edited"
	case len(arguments) != 1 && !c.untested || len(arguments[0]) < minCommitDigits:
		c.flaw = "its first line must be `/approve`, at least 12 digits of the commit and, at most, `untested`"
	case !f.headIs(arguments[0]):
		c.flaw = "it is for another commit"
	}
	return c
}

// firstLine is the words that a comment starts with. Those of ours start with the marker.
func firstLine(text string) []string {
	line := strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	return strings.Fields(strings.ToLower(line))
}

// keywords evens out letter case and spacing, and nothing else.
func keywords(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), " ") }
