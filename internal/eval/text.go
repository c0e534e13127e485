package eval

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/redact"
)

// describe gives the task its text: the issue that the commit closed, or else the commit's message.
func (e *evaluation) describe(ctx context.Context, task *Task) error {
	message, err := e.Checkout.Message(ctx, task.Commit)
	if err != nil {
		return err
	}
	text := strings.TrimSpace(message)
	if _, title, found := strings.Cut(text, "\n\n"); found && strings.HasPrefix(text, "Merge pull request ") {
		text = title
	}
	title, body, _ := strings.Cut(text, "\n")
	if task.Title, task.Body = strings.TrimSpace(title), strings.TrimSpace(body); e.issues == nil {
		return nil
	}
	issue, err := e.issues.closedBy(ctx, message)
	if err != nil {
		return fmt.Errorf("%w; without a token, each task is its commit's message", err)
	} else if issue.Number != 0 {
		task.Issue, task.Title, task.Body = issue.Number, issue.Title, issue.Body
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
