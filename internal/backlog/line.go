// Package backlog keeps the commands that no job is seeing to: those that wait for money or requests, and those whose job died.
//
// A command that waits is a comment with a record, and its issue has a label so that a pass can find it in one request.
// The record grants nothing. next.go reads the command again and has its person judged again.
package backlog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/clock"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/ledger"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	// requestsToStart is about what a command takes. A pass asks for twice that, so that what it starts does not wait again.
	requestsToStart = 60
	// requestsToJoin is about what a command takes until it has its money, or its place in the line.
	requestsToJoin = 15
	// shortPause is what a job sits out itself, since the next pass may be hours away.
	shortPause = 10 * time.Minute
)

// GitHub is what a Line asks of the repository.
type GitHub interface {
	github.Allowance
	ledger.Reader
	state.Comments
	state.Issues
	AddLabels(ctx context.Context, number int, labels ...string) error
	RemoveLabel(ctx context.Context, number int, label string) error
	RateLimitReset() time.Time
}

// A Line is a repository's waiting commands.
type Line struct {
	GitHub GitHub
	Self   state.Self
	Config config.Config
}

// Waiting is a command in the line.
type Waiting = state.Found[state.Wait]

// ErrFewRequests is why a command waits though there is money.
var ErrFewRequests = errors.New("the token has too few requests left this hour")

// LacksRequests reports whether a command would run out of them halfway.
func (l Line) LacksRequests() bool { return l.hasFewerRequestsThan(requestsToStart) }

func (l Line) hasFewerRequestsThan(needed int) bool {
	left, known := l.GitHub.RateLimitRemaining()
	return known && left < needed && time.Until(l.GitHub.RateLimitReset()).Abs() > shortPause
}

// SitOut waits for the end of the hour, if that is near and the token has too few requests even to say that a command waits.
func SitOut(ctx context.Context, token GitHub, log *actions.Log) (waited bool) {
	left, known := token.RateLimitRemaining()
	pause := time.Until(token.RateLimitReset()) + time.Second
	if !known || left >= requestsToJoin || pause <= 0 || pause > shortPause {
		return false
	}
	log.Infof("Waiting %s, because %v.", pause.Round(time.Second), ErrFewRequests)
	return clock.Sleep(ctx, pause)
}

// Join puts a command in the line, or leaves it in its place. The label comes last, so that no pass takes it for a stray one.
func (l Line) Join(ctx context.Context, number int, wait state.Wait, text string) error {
	where := l.conversation(number)
	posted, err := state.WaitMarker.Once(ctx, where, wait, text, func(earlier Waiting) bool {
		return earlier.State.Command == wait.Command && !earlier.Edited() && !l.hasStarted(earlier, where.Comments)
	})
	if err == nil {
		err = errors.Join(l.Self.Posted(posted), l.Mark(ctx, number))
	}
	if err != nil && posted.ID != 0 {
		return errors.Join(err, l.GitHub.DeleteComment(ctx, posted.ID))
	}
	return err
}

// Mark makes the end of any command call for a pass, until one has looked at the issue.
func (l Line) Mark(ctx context.Context, number int) error {
	return l.GitHub.AddLabels(ctx, number, state.BacklogLabel)
}

// Leave takes a command out of the line, and the label off its issue if it was the last.
func (l Line) Leave(ctx context.Context, number int, wait Waiting) error {
	if err := l.GitHub.DeleteComment(ctx, wait.ID); err != nil {
		return err
	}
	return l.tidy(ctx, number)
}

func (l Line) tidy(ctx context.Context, number int) error {
	if waiting, _, err := l.waitingOn(ctx, number); err != nil || len(waiting) > 0 {
		return err
	}
	if err := l.GitHub.RemoveLabel(ctx, number, state.BacklogLabel); err != nil {
		return err
	}
	if joinedSince, _, err := l.waitingOn(ctx, number); err == nil && len(joinedSince) == 0 {
		return nil
	}
	return l.Mark(ctx, number)
}

// Withdraw takes out the commands of one queue that were given before the stop.
func (l Line) Withdraw(ctx context.Context, queue int, stop state.Command) error {
	issues, failures := l.marked(ctx)
	for _, issue := range issues {
		if state.QueueOf(l.Self, issue) != queue {
			continue
		}
		waiting, _, err := l.waitingOn(ctx, issue.Number)
		for _, wait := range waiting {
			if stop.After(wait.State.Command) {
				err = errors.Join(err, l.withdraw(ctx, issue.Number, wait, markdown.Code(stop.By)+" stopped it.", false))
			}
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// CanMove reports whether work waits, and the limits now have room for that person's. With no person it leaves their limit out.
func (l Line) CanMove(ctx context.Context, person string) (bool, error) {
	issues, err := l.marked(ctx)
	if err != nil || len(issues) == 0 {
		return false, err
	}
	hasRoomFor, err := l.room(ctx)
	return hasRoomFor(person), err
}

func (l Line) room(ctx context.Context) (hasRoomFor func(person string) bool, _ error) {
	room, err := ledger.RoomNow(ctx, l.GitHub, l.Config.Limits, time.Now())
	return func(person string) bool {
		return err == nil && room.IsEnoughFor(person) && !l.hasFewerRequestsThan(2*requestsToStart)
	}, err
}

func (l Line) marked(ctx context.Context) ([]github.Issue, error) {
	return l.GitHub.Issues(ctx, github.IssueFilter{Label: state.BacklogLabel, ClosedToo: true})
}

// waitingOn deletes the comments of the commands that have started, and returns the rest with all of the issue's comments.
func (l Line) waitingOn(ctx context.Context, number int) (waiting []Waiting, comments []github.Comment, err error) {
	comments, err = l.GitHub.Comments(ctx, number)
	for _, wait := range state.WaitMarker.Find(l.Self, comments) {
		if l.hasStarted(wait, comments) {
			err = errors.Join(err, l.GitHub.DeleteComment(ctx, wait.ID))
		} else {
			waiting = append(waiting, wait)
		}
	}
	return waiting, comments, err
}

func (l Line) hasStarted(wait Waiting, comments []github.Comment) bool {
	return slices.ContainsFunc(state.Statuses(l.Self, comments), state.Starts(wait))
}

// withdraw says why a command has left the line. It mentions the commander unless a person meant it to.
func (l Line) withdraw(ctx context.Context, number int, wait Waiting, why string, isNews bool) error {
	text := fmt.Sprintf("%s is no longer waiting. %s", markdown.Code(l.Config.Grammar.Spell(wait.State.Verb)), why)
	if isNews {
		text = wait.State.Person().Mention() + " " + text
	}
	record := state.Denial{Actor: wait.State.By, Topic: "withdrawn", TriggerID: wait.State.ID()}
	if _, err := state.DenialMarker.Once(ctx, l.conversation(number), record, text, state.Equal(record)); err != nil {
		return err
	}
	return l.Leave(ctx, number, wait)
}

func (l Line) conversation(number int) *state.Conversation {
	return &state.Conversation{GitHub: l.GitHub, Self: l.Self, Number: number}
}
