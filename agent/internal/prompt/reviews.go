package prompt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/config"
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
	s.Heard.NoteReviews(said.reviews)
	threads := s.numberThreads(said.people, said.inline)
	people, given := s.fit(pull, said.people)
	threads = slices.DeleteFunc(threads, func(thread Thread) bool {
		return !slices.ContainsFunc(given, func(one statement) bool { return one.thread == thread.ID })
	})
	requests, noRequests := s.trustedRequests(ctx, said.reviews)
	ours, err := s.withoutHidden(ctx, said.ours)
	ourReview := ""
	if len(ours) > 0 {
		ourReview = ours[0].Body
	}
	return Code("REVIEWS", markdown.Paragraphs(ourReview, people)), Awaited{Threads: threads, Requests: requests}, errors.Join(noRequests, err)
}

// A discussion is what was said of a pull request.
type discussion struct {
	ours    []statement // our last review, if there is one
	people  []statement // those who are trusted
	reviews []github.Review
	inline  []github.ReviewComment
}

func (s Sources) saidOf(ctx context.Context, pull int) (discussion, error) {
	reviews, noReviews := s.GitHub.Reviews(ctx, pull)
	inline, noRemarks := s.GitHub.ReviewComments(ctx, pull)
	open, noThreads := s.unresolved(ctx, pull, inline)
	var comments []github.Comment
	var noComments error
	if pull != s.Issue.Number { // Otherwise Command has the conversation.
		comments, noComments = s.GitHub.Comments(ctx, pull)
	}
	if err := errors.Join(noComments, noReviews, noRemarks, noThreads); err != nil {
		return discussion{}, err
	}
	for _, comment := range inline {
		s.Trust.Meet(comment.Author)
	}
	var ours []statement
	said := statements(comments)
	for _, given := range reviews {
		s.Trust.Meet(given.Author)
		one := statement{Comment: given.AsComment(), kind: state.ByReview}
		if _, text, isOurs := state.ReviewMarker.Read(s.Self, given.Author, given.Body); isOurs {
			one.Body = text
			ours = []statement{one}
		} else if given.State != github.Dismissed {
			said = append(said, one)
		}
	}
	said, strangers, err := s.filterTrusted(ctx, append(said, open...))
	s.noteBystanders(pull, strangers)
	return discussion{ours, said, reviews, inline}, err
}

func (s Sources) unresolved(ctx context.Context, pull int, inline []github.ReviewComment) (open []statement, err error) {
	if len(inline) == 0 {
		return nil, nil
	}
	resolved, err := s.GitHub.Resolved(ctx, pull)
	for _, comment := range inline {
		if !resolved[comment.ID] && !resolved[comment.ReplyTo] {
			open = append(open, statementOf(comment))
		}
	}
	return open, s.unlessNoGraphQL(err)
}

func statementOf(comment github.ReviewComment) statement {
	one := statement{Comment: comment.AsComment(), kind: state.ByReviewComment, thread: comment.Thread()}
	switch {
	case comment.OnFile:
		one.place = fmt.Sprintf("On %s:\n", comment.Path)
	case comment.Line > 0 && comment.FirstLine > 0:
		one.place = fmt.Sprintf("On %s:%d-%d:\n", comment.Path, comment.FirstLine, comment.Line)
	case comment.Line > 0:
		one.place = fmt.Sprintf("On %s:%d:\n", comment.Path, comment.Line)
	default: // A hunk ends in the line that the review comment is about.
		one.place = fmt.Sprintf("On code in %s that has changed since, and is shown below as it was:\n", comment.Path)
		one.code = endOfHunk(comment)
	}
	return one
}

func endOfHunk(comment github.ReviewComment) string {
	return strings.ToValidUTF8(comment.Hunk[max(0, len(comment.Hunk)-maxHunkBytes):], "")
}

// placeOfCommand is the code that an inline command was written on, and what may be given of its thread.
// The hunk is the pull request's text, and reaches a worker only when that does.
func (s Sources) placeOfCommand(ctx context.Context) (Passage, error) {
	at := s.Trigger.ReplyTo
	if at.Thread == 0 {
		return Passage{}, nil
	}
	inline, err := s.GitHub.ReviewComments(ctx, at.Issue)
	if err != nil {
		return Passage{}, err
	}
	command := slices.IndexFunc(inline, func(comment github.ReviewComment) bool { return comment.ID == at.ReviewComment })
	if command < 0 {
		return Passage{}, report.Overtaken("Comment {retry} again if you still want it.", "the comment that gave this command was deleted")
	}
	var said []statement
	finding := ""
	for _, comment := range inline {
		if comment.Thread() != at.Thread {
			continue
		}
		said = append(said, statement{Comment: comment.AsComment(), kind: state.ByReviewComment})
		if _, text, isOurs := state.ReviewMarker.Read(s.Self, comment.Author, comment.Body); isOurs {
			finding = "An earlier review found:\n" + text
		}
	}
	said, strangers, err := s.filterTrusted(ctx, said)
	s.noteBystanders(at.Issue, strangers)
	code := statementOf(inline[command]).place + endOfHunk(inline[command])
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

// maxThreads keeps one run's replies within GitHub's limit of 80 new texts a minute.
const maxThreads = 50

// Awaited is who waits to hear what a worker made of the reviews that it was given.
type Awaited struct {
	Threads  []Thread
	Requests []github.Review // trusted people's last words that ask for changes
	CI       bool            // it fails on the branch's tip
	Title    *TitleFault     // nil unless the worker was told that it may mend the pull request's title
}

// Thread is an inline thread with a review comment that we have not answered.
type Thread struct {
	Number int   // as the worker knows it
	ID     int64 // its first review comment
	Last   int64 // the last review comment that the worker was given
}

// numberThreads writes a number before the review comments of each thread that awaits a reply. The command's own gets the status instead.
func (s Sources) numberThreads(said []statement, inline []github.ReviewComment) (threads []Thread) {
	answered := map[int64]int64{}
	for _, comment := range inline {
		if reply, _, isOurs := state.ReplyMarker.Read(s.Self, comment.Author, comment.Body); isOurs {
			answered[comment.Thread()] = max(answered[comment.Thread()], reply.Answers)
		}
	}
	numbers := map[int64]int{}
	for i, one := range slices.Backward(said) {
		isNew := one.kind == state.ByReviewComment && one.ID > answered[one.thread] && one.thread != s.Trigger.ReplyTo.Thread
		if isNew && numbers[one.thread] == 0 && len(threads) < maxThreads {
			threads = append(threads, Thread{len(threads) + 1, one.thread, one.ID})
			numbers[one.thread] = len(threads)
		}
		if number := numbers[one.thread]; number != 0 {
			said[i].place = fmt.Sprintf("Thread %d. %s", number, one.place)
		}
	}
	return threads
}

func (s Sources) trustedRequests(ctx context.Context, reviews []github.Review) (requests []github.Review, err error) {
	outsiders := 0
	for _, request := range github.StandingRequests(reviews) {
		if !config.IsInsider(request.Author) {
			if outsiders++; outsiders > maxOutsiders {
				continue
			}
		}
		if trusted, err := s.Trusts(ctx, request.Author); err != nil {
			return nil, err
		} else if trusted && !request.Author.Bot {
			requests = append(requests, request)
		}
	}
	return requests, nil
}
