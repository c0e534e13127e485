package state

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
)

// Threads reads a pull request's inline comments.
type Threads interface {
	ReviewComments(ctx context.Context, number int) ([]github.ReviewComment, error)
	Resolved(ctx context.Context, number int) (map[int64]bool, error)
}

// ReadThreads takes one request, and another if a person has begun a thread.
func (f *Facts) ReadThreads(ctx context.Context, api Threads, self Self) (err error) {
	if f.ReviewComments, err = api.ReviewComments(ctx, f.Pull.Number); err == nil &&
		slices.ContainsFunc(f.ReviewComments, self.beginsAPersonsThread) {
		f.Resolved, err = api.Resolved(ctx, f.Pull.Number)
	}
	return err
}

// Issues reads issues and their comments.
type Issues interface {
	Issue(ctx context.Context, number int) (github.Issue, error)
	Issues(ctx context.Context, filter github.IssueFilter) ([]github.Issue, error)
	Comments(ctx context.Context, number int) ([]github.Comment, error)
}

// IssueOf is the issue whose commands reach a pull request, or 0. For a person's pull request, the name of its branch says.
func IssueOf(self Self, pull github.Pull) int {
	if record, ours := PullOf(self, pull); ours || pull.Fork {
		return record.Issue
	}
	return IssueOfBranch(pull.Head.Branch)
}

// ReadIssue reads the pull request's issue, and the comments on it and on the tasks of its plan.
func (f *Facts) ReadIssue(ctx context.Context, api Issues, self Self) (err error) {
	number := IssueOf(self, f.Pull)
	if number == 0 {
		return nil
	}
	record, ours := PullOf(self, f.Pull)
	f.Issue, err = api.Issue(ctx, number)
	f.IssueDropped, f.IssueComments = f.Issue.Dropped || github.IsGone(err), nil
	if github.IsGone(err) || f.IssueDropped && ours { // No comment could undo that.
		return nil
	}
	var tasks []github.Issue
	if plan, _ := BlockTags(PlanBlock); err == nil && strings.Contains(f.Issue.Body, plan) {
		since := time.Unix(cmp.Or(record.Command, &Command{At: f.Pull.CreatedAt.Unix()}).At, 0)
		tasks, err = api.Issues(ctx, github.IssueFilter{Label: TaskLabel, Author: string(self), Since: since, ClosedToo: true})
	}
	for _, on := range append(tasks, f.Issue) {
		if err == nil && (on.Number == number || QueueOf(self, on) == number) {
			var comments []github.Comment
			comments, err = api.Comments(ctx, on.Number)
			f.IssueComments = append(f.IssueComments, comments...)
		}
	}
	return err
}

// A Question asks whether a person's word counts for a verb, or for command.Approve whether they are an approver.
type Question struct {
	Person github.User
	Verb   command.Verb
}

// People answers questions.
type People interface {
	Counts(ctx context.Context, person github.User, verb command.Verb) (bool, error)
}

// Ask looks up the people that the standing depends on, and no others. It comes after the other facts are read.
func (f *Facts) Ask(ctx context.Context, people People, rules Rules) error {
	answers := map[Question]bool{}
	maps.Copy(answers, f.Trusted) // Copies of the facts share the old map.
	f.Trusted = answers
	for {
		unasked := Of(*f, rules, time.Time{}).unasked
		if len(unasked) == 0 {
			return nil
		}
		for _, question := range unasked {
			counts, err := people.Counts(ctx, question.Person, question.Verb)
			if err != nil {
				return err
			}
			answers[question] = counts
		}
	}
}

func (r *reading) trusts(person github.User, verb command.Verb, ifUnasked bool) bool {
	question := Question{person, verb}
	answer, asked := r.Trusted[question]
	if asked {
		return answer
	}
	if !slices.Contains(r.unasked, question) {
		r.unasked = append(r.unasked, question)
	}
	return ifUnasked
}
