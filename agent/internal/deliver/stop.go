package deliver

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/clock"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

const (
	// maxLookBack bounds what the re-run of an old command reads.
	maxLookBack = 24 * time.Hour
	// maxStrangers bounds the look-ups that strangers can cause. Past it, only the record that /stop leaves counts.
	maxStrangers = 20
)

// RecentComments is what it takes to look for a comment anywhere in the repository.
type RecentComments interface {
	Issue(ctx context.Context, number int) (github.Issue, error)
	RecentComments(ctx context.Context, after github.CommentCursor) ([]github.IssueComment, github.CommentCursor, error)
}

// StopWatch lets a running command notice a /stop on its issue, its tasks or its pull request. It reads comments, so it needs
// no permission over workflow runs, and it works where the workflow makes /stop wait in the queue. It is safe for concurrent use.
type StopWatch struct {
	GitHub  RecentComments
	Self    state.Self
	Trigger state.Trigger
	Queue   int
	Grammar command.Grammar
	Trust   *authorize.Trust
	Log     *actions.Log

	lock      sync.Mutex
	read      github.CommentCursor
	queues    map[int]int
	strangers map[string]bool
	found     error
}

// Check returns the stop, if there is one. When GitHub fails it only warns, and the next check reads the same comments.
func (w *StopWatch) Check(ctx context.Context) error {
	w.lock.Lock()
	defer w.lock.Unlock()
	if w.queues == nil {
		if w.Trigger.At.IsZero() {
			w.Trigger.At = time.Now()
		}
		w.read.Since = time.Unix(max(w.Trigger.At.Unix()-1, time.Now().Add(-maxLookBack).Unix()), 0)
		w.queues, w.strangers = map[int]int{}, map[string]bool{}
	}
	if w.found == nil {
		if err := w.look(ctx); ctx.Err() == nil {
			w.Log.WarnOf(err)
		}
	}
	return w.found
}

// Every returns a context that ends with the stop as its cause.
func (w *StopWatch) Every(ctx context.Context, interval time.Duration) (context.Context, context.CancelFunc) {
	ctx, end := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for clock.Sleep(ctx, interval) {
			if stop := w.Check(ctx); stop != nil {
				end(stop)
			}
		}
	})
	return ctx, func() {
		end(nil)
		watching.Wait()
	}
}

func (w *StopWatch) look(ctx context.Context) error {
	comments, next, failures := w.GitHub.RecentComments(ctx, w.read)
	for _, comment := range comments {
		by, err := w.stopper(ctx, comment)
		if by != "" {
			w.found = report.HaltedBy(by)
			return nil
		}
		failures = errors.Join(failures, err)
	}
	if failures == nil {
		w.read = next
	}
	return failures
}

// stopper is who stops this command with the comment, or "".
func (w *StopWatch) stopper(ctx context.Context, comment github.IssueComment) (string, error) {
	stop, _, recorded := state.StopMarker.Read(w.Self, comment.Author, comment.Body)
	if !recorded {
		stop = state.CommandOf(state.Trigger{Kind: state.ByComment, Actor: comment.Author, Key: comment.ID, At: comment.CreatedAt})
	}
	if !stop.After(state.CommandOf(w.Trigger)) {
		return "", nil
	}
	if !recorded {
		if trusted, err := w.isATrustedStop(ctx, comment.Comment); !trusted {
			return "", err
		}
	}
	if _, known := w.queues[comment.Issue]; !known {
		issue, err := w.GitHub.Issue(ctx, comment.Issue)
		if err != nil {
			return "", err
		}
		w.queues[comment.Issue] = state.QueueOf(w.Self, issue)
	}
	if w.queues[comment.Issue] != w.Queue {
		return "", nil
	}
	return stop.By, nil
}

// isATrustedStop is false for an edited comment, which keeps its author whoever wrote the words.
func (w *StopWatch) isATrustedStop(ctx context.Context, comment github.Comment) (bool, error) {
	given, mistake := w.Grammar.Parse(comment.Body)
	if mistake != nil || given.Verb != command.Stop || comment.Edited() || len(w.strangers) >= maxStrangers {
		return false, nil //nolint:nilerr // A comment that is no command is no failure.
	}
	trusted, err := w.Trust.MayRun(ctx, comment.Author, command.Stop).Result()
	if !trusted && err == nil {
		w.strangers[comment.Author.Login] = true
	}
	return trusted, err
}
