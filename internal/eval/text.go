package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/redact"
)

// mergeLine is what git or GitHub writes for a merge, which says nothing of the change.
var mergeLine = lazy.Regexp(`^Merge (?:pull request|branch|remote-tracking branch|tag|commit) .*`)

// describe gives the task its text: the issue that the commit closed, or else the commit's message.
func (e *evaluation) describe(ctx context.Context, task *Task) error {
	messages, err := e.Checkout.Messages(ctx, task.Parent, task.Commit)
	if err != nil {
		return err
	}
	var issue github.Issue
	if e.issues != nil {
		if issue, err = e.issues.closedBy(ctx, strings.Join(messages, "\n")); err != nil {
			return fmt.Errorf("%w; without a token, each task is its commit's message", err)
		}
	}
	if issue.Number == 0 {
		for i, message := range messages {
			messages[i] = strings.TrimSpace(mergeLine().ReplaceAllString(strings.TrimSpace(message), ""))
		}
		issue.Title, issue.Body, _ = strings.Cut(markdown.Paragraphs(slices.Compact(messages)...), "\n")
	}
	task.Issue, task.Title = issue.Number, strings.TrimSpace(issue.Title)
	if task.Body, err = agent.RequestIn(issue.Body); err != nil {
		return miss{err}
	} else if task.Title == "" {
		return miss{errors.New("it has no message")}
	}
	return nil
}

// issues are all that eval has of the real GitHub, and can only be read.
type issues struct {
	read  func(ctx context.Context, number int) (github.Issue, error)
	trust *authorize.Trust
	url   string
}

func openIssues(o Options, cfg config.Config) (*issues, error) {
	repo, err := o.GitHub()
	if err != nil {
		return nil, err
	}
	trust := authorize.NewTrust(repo, cfg, actions.NewLog(io.Discard, redact.New()))
	return &issues{repo.Issue, trust, cmp.Or(o.Env["GITHUB_SERVER_URL"], "https://github.com") + "/" + repo.FullName()}, nil
}

// closedBy is the first issue by a trusted author that the message closes, or that the pull request in its subject does.
func (i *issues) closedBy(ctx context.Context, message string) (github.Issue, error) {
	subject, _, _ := strings.Cut(message, "\n")
	closed := markdown.ClosedBy(message, i.url)
	for _, number := range markdown.IssuesIn(subject, i.url) {
		if pull, err := i.read(ctx, number); isFault(err) {
			return pull, err
		} else if pull.IsPull {
			closed = append(closed, markdown.ClosedBy(pull.Body, i.url)...)
		}
	}
	for _, number := range closed {
		issue, err := i.read(ctx, number)
		trusted := err == nil && !issue.IsPull
		if trusted {
			trusted, err = i.trust.TrustsAuthor(ctx, issue.Author, command.Execute)
		}
		if trusted || isFault(err) {
			return issue, err
		}
	}
	return github.Issue{}, nil
}

// isFault is false for what the token may not see.
func isFault(err error) bool {
	unseen := []int{http.StatusForbidden, http.StatusNotFound, http.StatusGone}
	return err != nil && (github.IsRateLimited(err) || !slices.Contains(unseen, github.Status(err)))
}
