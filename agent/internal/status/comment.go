// Package status tells people how a command is going: its reactions, its one comment, and the step's summary and outputs.
package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/org/autoducks-action/agent/internal/comment"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// maxCheckpointBytes leaves room in the comment for its text. With a longer one, a repeat asks its workers again.
const maxCheckpointBytes = 45_000

// Editor changes a comment that is known to be ours.
type Editor interface {
	EditComment(ctx context.Context, id int64, body string) error
	DeleteComment(ctx context.Context, id int64) error
}

// Comment is the status comment of one command.
type Comment struct {
	Subject
	Self      state.Self
	Poster    comment.Poster
	Threads   state.Replies
	Reactions state.Reactions
	Editor    Editor
	Log       *actions.Log

	lock        sync.Mutex // orders the writes
	stored      state.Status
	editInDoubt bool // an edit of the progress got no answer, and may still arrive
	id          int64
	handoff     *state.Handoff
	checkpoint  *state.Checkpoint
	pushed      bool
}

// Join finds what an earlier job of this run has left for the later ones, or nil.
func (c *Comment) Join(ctx context.Context) (*state.Handoff, error) {
	all, err := comment.Find(ctx, c.Poster, c.Issue, state.StatusMarker)
	for _, status := range all {
		if found := status.State.Handoff; found != nil && found.Run == c.RunID && status.State.TriggerID == c.Cause.ID() {
			c.handoff = found
		}
	}
	return c.handoff, err
}

// Begin shows that the command has started. The work does not depend on that, so most failures only warn.
func (c *Comment) Begin(ctx context.Context, trusts Trusts) (err error) {
	c.react(ctx, github.Started)
	c.checkpoint, err = c.lastCheckpoint(ctx, trusts)
	err = errors.Join(err, c.write(ctx, "", c.runningText()))
	if errors.Is(err, comment.ErrAnotherLogin) {
		return err
	}
	c.Log.WarnOf(err)
	return nil
}

// Trusts reports whether a person's words reach a worker.
type Trusts func(context.Context, github.User) (bool, error)

// lastCheckpoint is nil once a trusted person has commented since: the workers that it stands for have not heard that.
func (c *Comment) lastCheckpoint(ctx context.Context, trusts Trusts) (*state.Checkpoint, error) {
	earlier, err := comment.Find(ctx, c.Poster, c.Issue, state.StatusMarker)
	// This comment may take the place of one of those.
	c.pushed = slices.ContainsFunc(earlier, func(status state.Found[state.Status]) bool { return status.State.MayHavePushed() })
	if len(earlier) == 0 || earlier[len(earlier)-1].State.Checkpoint == nil {
		return nil, err
	}
	last := earlier[len(earlier)-1]
	since, err := c.Poster.OthersAfter(ctx, c.Issue, last.ID)
	if err != nil {
		return nil, err
	}
	for _, said := range since {
		if said.ID == c.Cause.ReplyTo.Comment {
			continue
		}
		if trusted, err := trusts(ctx, said.Author); trusted || err != nil {
			return nil, err
		}
	}
	return last.State.Checkpoint, nil
}

// Checkpoint is what Begin found of an earlier command's, or nil.
func (c *Comment) Checkpoint() *state.Checkpoint { return c.checkpoint }

// HandOff leaves a wave to other jobs. They go by this record: without it, the next would start again with a whole budget.
func (c *Comment) HandOff(ctx context.Context, handoff state.Handoff) error {
	handoff.Run = c.RunID
	c.handoff = &handoff
	return c.write(ctx, "", c.runningText())
}

// Finish turns the comment into the report.
func (c *Comment) Finish(ctx context.Context, report Report) {
	c.checkpoint, c.pushed = report.Checkpoint, c.pushed || len(report.Files) > 0
	if report.Kind == outcome.HandedOff {
		c.Log.WarnOf(c.write(ctx, "", report.commentText()))
		return
	}
	// A follow-up mentions its person even then, or a later pass would take it for a job that died.
	ownStop := report.Kind == outcome.Cancelled && report.HaltedBy == c.Commander.Login && c.Why == ""
	if c.Cause.ReplyTo.Thread != 0 || report.ConcernsCommander() && !c.Commander.Bot && !ownStop {
		c.Log.WarnOf(c.write(ctx, report.Kind, report.foldedText()))
		c.Log.WarnOf(c.mention(ctx, report))
	} else {
		c.Log.WarnOf(c.write(ctx, report.Kind, report.commentText()))
	}
	c.Acknowledge(ctx, report.Kind)
}

// mention is a new comment, since an edit notifies nobody. An inline command gets it in its thread, if that still takes replies.
func (c *Comment) mention(ctx context.Context, report Report) error {
	record, text := state.Mention{TriggerID: c.Cause.ID(), Run: c.RunID, To: c.Commander.Login}, "@"+c.Commander.Login+" "+report.mentionText()
	if thread := c.Cause.ReplyTo.Thread; thread != 0 {
		where := &state.Conversation{GitHub: state.InThread(c.Threads, thread), Self: c.Self, Number: c.Issue}
		var err error
		if c.Command.Verb == command.Fix && report.Kind.Succeeded() { // No later fix need answer the thread again.
			err = sayOnce(ctx, where, state.ReplyMarker, state.Reply{Answers: c.Cause.Key}, text)
		} else {
			err = sayOnce(ctx, where, state.MentionMarker, record, text)
		}
		if c.Log.WarnOf(err); err == nil {
			return nil
		}
	}
	_, err := comment.Post(ctx, c.Poster, comment.Draft[state.Mention]{
		On: c.Issue, Kind: state.MentionMarker, State: record, Text: text,
		Replaces: func(earlier state.Mention) bool { return earlier == record },
	})
	return err
}

// sayOnce lets a re-run answer again if it has something else to say.
func sayOnce[Record comparable](
	ctx context.Context, where *state.Conversation, marker state.Marker[Record], record Record, text string,
) error {
	_, err := marker.Once(ctx, where, record, text, func(earlier state.Found[Record]) bool {
		return earlier.State == record && strings.HasSuffix(strings.TrimSpace(earlier.Body), strings.TrimSpace(text))
	})
	return err
}

// Acknowledge reacts to the command with how it ended.
func (c *Comment) Acknowledge(ctx context.Context, ended outcome.Kind) {
	if ended.Succeeded() {
		c.react(ctx, github.Done)
	} else {
		c.react(ctx, github.Failed)
	}
}

func (c *Comment) runningText() string {
	return fmt.Sprintf("⏳ **`%s` is running.** [Follow the run](%s).", c.Name(), c.RunURL())
}

// write takes over the comment of a re-run, or of a run that died, so that none says "running" for ever.
func (c *Comment) write(ctx context.Context, ended outcome.Kind, text string) (err error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	record := state.Status{Verb: c.Command.Verb, TriggerID: c.Cause.ID(), Outcome: string(ended), Pushed: c.pushed}
	if c.Cause.Kind == state.ByDispatch {
		record.GivenAt = max(c.Cause.At.Unix(), 1) // An unknown time comes before every other command.
	}
	if ended == "" {
		record.Handoff = c.handoff
	}
	if stored, _ := json.Marshal(c.checkpoint); len(stored) <= maxCheckpointBytes {
		record.Checkpoint = c.checkpoint
	}
	if c.stored = record; c.editInDoubt {
		if err = c.move(ctx, text); err == nil {
			return nil
		}
		c.Log.WarnOf(err)
	}
	c.id, err = comment.Post(ctx, c.Poster, comment.Draft[state.Status]{
		On: c.Issue, ID: c.id, Kind: state.StatusMarker, State: record, Text: text,
		Replaces: func(earlier state.Status) bool {
			betweenJobs := earlier.Handoff != nil && earlier.Handoff.Run != c.RunID && time.Now().Before(earlier.Handoff.Deadline)
			dead := earlier.Outcome == "" && !betweenJobs && record.Verb != command.Stop // Only /stop runs beside another command.
			return dead || earlier.TriggerID == record.TriggerID && record.Key != 0
		},
	})
	return err
}

// move posts the status anew and deletes the old comment, so that a late edit has nothing to overwrite.
func (c *Comment) move(ctx context.Context, text string) error {
	old := c.id
	id, err := comment.Post(ctx, c.Poster, comment.Draft[state.Status]{
		On: c.Issue, Kind: state.StatusMarker, State: c.stored, Text: text, Replaces: func(state.Status) bool { return false },
	})
	if err != nil {
		return err
	}
	if c.id, c.editInDoubt = id, false; old != 0 {
		c.Log.WarnOf(c.Editor.DeleteComment(ctx, old))
	}
	return nil
}

func (c *Comment) react(ctx context.Context, reaction github.Reaction) {
	c.Log.WarnOf(c.Cause.ReplyTo.React(ctx, c.Reactions, reaction))
}

// LastUnfinished is what the previous command said, if it failed or asked something.
func LastUnfinished(self state.Self, comments []github.Comment) string {
	for _, status := range slices.Backward(state.StatusMarker.Find(self, comments)) {
		if slices.Contains([]command.Verb{command.Ask, command.Stop, command.Defer}, status.State.Verb) { // They leave the work where it was.
			continue
		}
		ended := outcome.Kind(status.State.Outcome)
		if ended.Succeeded() && ended != outcome.NeedsPerson && isAside(status.State.Verb) {
			continue
		}
		switch ended {
		case "", outcome.Refused:
			continue
		case outcome.Done:
			return ""
		default:
			_, text := state.Split(status.Body)
			return strings.TrimSpace(text)
		}
	}
	return ""
}

// isAside holds for a verb whose success says nothing of what an earlier command left undone.
func isAside(verb command.Verb) bool {
	return verb == command.Resolve || verb == command.Agent || verb == command.Defer
}
