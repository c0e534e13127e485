package prompt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	maxRejectedPulls = 3
	maxHunkBytes     = 2000
)

// Reviews is what trusted people and our own /review have said of a pull request. A dismissed review is left out.
func (s Sources) Reviews(ctx context.Context, pull int) (Passage, Awaited, error) {
	said, err := s.saidOf(ctx, pull)
	if err != nil {
		return Passage{}, Awaited{}, err
	}
	threads := numberThreads(s, said.people, said.remarks)
	people, given := s.fit(pull, said.people)
	threads = slices.DeleteFunc(threads, func(thread Thread) bool {
		return !slices.ContainsFunc(given, func(one statement) bool { return one.thread == thread.ID })
	})
	requests, noRequests := trustedRequests(ctx, s, said.reviews)
	ours, err := s.withoutHidden(ctx, said.ours)
	ourReview := ""
	if len(ours) > 0 {
		ourReview = ours[0].Body
	}
	return Code("REVIEWS", markdown.Paragraphs(ourReview, people)), Awaited{threads, requests}, errors.Join(noRequests, err)
}

// A discussion is what was said of a pull request.
type discussion struct {
	ours    []statement // our last review, if there is one
	people  []statement // those who are trusted
	reviews []github.Review
	remarks []github.ReviewComment
}

func (s Sources) saidOf(ctx context.Context, pull int) (discussion, error) {
	reviews, noReviews := s.GitHub.Reviews(ctx, pull)
	remarks, noRemarks := s.GitHub.ReviewComments(ctx, pull)
	open, noThreads := s.unresolved(ctx, pull, remarks)
	var comments []github.Comment
	var noComments error
	if pull != s.Issue.Number { // Otherwise Command has the conversation.
		comments, noComments = s.GitHub.Comments(ctx, pull)
	}
	if err := errors.Join(noComments, noReviews, noRemarks, noThreads); err != nil {
		return discussion{}, err
	}
	var ours []statement
	said := statements(comments)
	for _, given := range reviews {
		one := statement{Comment: github.Comment{ID: given.ID, NodeID: given.NodeID, Author: given.Author, Body: given.Body},
			kind: state.ByReview}
		if _, text, isOurs := state.ReviewMarker.Read(s.Self, given.Author, given.Body); isOurs {
			one.Body = text
			ours = []statement{one}
		} else if given.State != github.Dismissed {
			said = append(said, one)
		}
	}
	said, strangers, err := s.sift(ctx, append(said, open...))
	s.noteBystanders(pull, strangers)
	return discussion{ours, said, reviews, remarks}, err
}

func (s Sources) unresolved(ctx context.Context, pull int, remarks []github.ReviewComment) (open []statement, err error) {
	if len(remarks) == 0 {
		return nil, nil
	}
	resolved, err := s.GitHub.Resolved(ctx, pull)
	for _, remark := range remarks {
		if !resolved[remark.ID] && !resolved[remark.ReplyTo] {
			open = append(open, statementOf(remark))
		}
	}
	return open, s.unlessNoGraphQL(err)
}

func statementOf(remark github.ReviewComment) statement {
	one := statement{Comment: remark.AsComment(), kind: state.ByReviewComment, thread: remark.Thread()}
	switch {
	case remark.OnFile:
		one.place = fmt.Sprintf("On %s:\n", remark.Path)
	case remark.Line > 0 && remark.FirstLine > 0:
		one.place = fmt.Sprintf("On %s:%d-%d:\n", remark.Path, remark.FirstLine, remark.Line)
	case remark.Line > 0:
		one.place = fmt.Sprintf("On %s:%d:\n", remark.Path, remark.Line)
	default: // A hunk ends in the line that the remark is about.
		one.place = fmt.Sprintf("On code in %s that has changed since, and is shown below as it was:\n", remark.Path)
		one.code = endOfHunk(remark)
	}
	return one
}

func endOfHunk(remark github.ReviewComment) string {
	return strings.ToValidUTF8(remark.Hunk[max(0, len(remark.Hunk)-maxHunkBytes):], "")
}

// placeOfCommand is the code that an inline command was written on, and what may be given of its thread.
// The hunk is the pull request's text, and reaches a worker only when that does.
func (s Sources) placeOfCommand(ctx context.Context) (Passage, error) {
	at := s.Cause.ReplyTo
	if at.Thread == 0 {
		return Passage{}, nil
	}
	remarks, err := s.GitHub.ReviewComments(ctx, at.Issue)
	if err != nil {
		return Passage{}, err
	}
	command := slices.IndexFunc(remarks, func(remark github.ReviewComment) bool { return remark.ID == at.Remark })
	if command < 0 {
		return Passage{}, outcome.Overtaken("Comment {retry} again if you still want it.", "the comment that gave this command was deleted")
	}
	var said []statement
	finding := ""
	for _, remark := range remarks {
		if remark.Thread() != at.Thread {
			continue
		}
		said = append(said, statement{Comment: remark.AsComment(), kind: state.ByReviewComment})
		if _, text, isOurs := state.ReviewMarker.Read(s.Self, remark.Author, remark.Body); isOurs {
			finding = "An earlier review found:\n" + text
		}
	}
	said, strangers, err := s.sift(ctx, said)
	s.noteBystanders(at.Issue, strangers)
	code := statementOf(remarks[command]).place + endOfHunk(remarks[command])
	return Code("WHERE_THE_COMMAND_WAS_WRITTEN", markdown.Paragraphs(code, finding, s.render(at.Issue, said))), err
}

// rejected is what trusted people said of our earlier pull requests for the issue, which were closed without a merge.
// Their branches may be gone, so they are sought among all that were closed since our first comment on the issue.
func (s Sources) rejected(ctx context.Context, comments []github.Comment) (Passage, error) {
	since := time.Now()
	if first := slices.IndexFunc(comments, func(c github.Comment) bool { return s.Self.Wrote(c.Author, c.Body) }); first >= 0 {
		since = comments[first].CreatedAt
	}
	closed, err := s.GitHub.ClosedPulls(ctx, since)
	if err != nil {
		return Passage{}, err
	}
	closed = slices.DeleteFunc(closed, func(pull github.Pull) bool {
		record, ours := state.PullOf(s.Self, pull)
		return !ours || record.Issue != s.Issue.Number || pull.Merged
	})
	var all []string
	for _, pull := range slices.Backward(closed[:min(len(closed), maxRejectedPulls)]) {
		said, err := s.saidOf(ctx, pull.Number)
		if err != nil {
			return Passage{}, err
		}
		if people := s.render(pull.Number, said.people); people != "" {
			all = append(all, fmt.Sprintf("On #%d, an earlier try at this issue that was closed without being merged:", pull.Number), people)
		}
	}
	return Code("REJECTED", markdown.Paragraphs(all...)), nil
}
