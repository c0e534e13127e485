package report

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// maxCheckpointBytes leaves room in the comment for its text. With a longer one, a repeat asks its workers again.
const maxCheckpointBytes = 45_000

// ErrTaken means that another job has started the command that waited.
var ErrTaken = errors.New("another job has started the command")

// GitHub is what a Status asks of the repository.
type GitHub interface {
	state.Comments
	state.Replies
	state.Reactions
}

// Status is the status comment of one command.
type Status struct {
	Subject
	Self   state.Self
	GitHub GitHub
	Log    *actions.Log

	lock        sync.Mutex // orders the writes
	stored      state.Status
	editInDoubt bool // an edit of the progress got no answer, and may still arrive
	id          int64
	handoff     *state.Handoff
	checkpoint  *state.Checkpoint
	pushed      bool
}

// Join finds what an earlier job of this run has left for the later ones, or nil.
func (s *Status) Join(ctx context.Context) (*state.Handoff, error) {
	comments, err := s.GitHub.Comments(ctx, s.Issue)
	for _, status := range state.StatusMarker.Find(s.Self, comments) {
		if found := status.State.Handoff; found != nil && found.Run == s.RunID && status.State.TriggerID == s.Trigger.ID() {
			s.handoff = found
		}
	}
	return s.handoff, err
}

// Begin shows that the command has started. The work does not depend on that, so most failures only warn.
// It returns the checkpoint that an earlier command has left, if any. waited is nil unless the command comes from the backlog.
func (s *Status) Begin(ctx context.Context, trust *authorize.Trust, waited *state.Found[state.Wait]) (_ *state.Checkpoint, err error) {
	s.react(ctx, github.Started)
	s.checkpoint, err = s.lastCheckpoint(ctx, trust)
	if waited != nil {
		s.Log.WarnOf(err)
		return s.checkpoint, s.claim(ctx, *waited)
	}
	err = errors.Join(err, s.write(ctx, "", s.runningText()))
	if errors.Is(err, state.ErrAnotherLogin) {
		return s.checkpoint, err
	}
	s.Log.WarnOf(err)
	return s.checkpoint, nil
}

// claim lets one job alone start a command that waited, however many passes have found it.
func (s *Status) claim(ctx context.Context, waited state.Found[state.Wait]) error {
	s.stored = s.recordOf("")
	where := &state.Conversation{GitHub: s.GitHub, Self: s.Self, Number: s.Issue}
	posted, err := state.StatusMarker.Once(ctx, where, s.stored, s.runningText(), state.Starts(waited))
	if s.id = posted.ID; s.id == 0 && err == nil {
		return ErrTaken
	}
	return err
}

// lastCheckpoint is nil once a trusted person has commented since: the workers that made it did not read that comment.
func (s *Status) lastCheckpoint(ctx context.Context, trust *authorize.Trust) (*state.Checkpoint, error) {
	comments, err := s.GitHub.Comments(ctx, s.Issue)
	earlier := state.StatusMarker.Find(s.Self, comments)
	// This comment may take the place of one of those.
	s.pushed = slices.ContainsFunc(earlier, func(status state.Found[state.Status]) bool { return status.State.MayHavePushed() })
	if len(earlier) == 0 || earlier[len(earlier)-1].State.LeftOver() == nil {
		return nil, err
	}
	last := earlier[len(earlier)-1]
	read := last.ID
	if last.State.Kind == "" { // A comment gave that command, which may have taken over the older status of a job that died.
		read = max(read, last.State.Key)
	}
	for _, said := range comments {
		if said.ID <= read || said.ID == s.Trigger.ReplyTo.Comment || s.Self.Wrote(said.Author, said.Body) {
			continue
		}
		if trusted, err := trust.TrustsAuthor(ctx, said.Author, s.Command.Verb); trusted || err != nil {
			return nil, err
		}
	}
	return last.State.LeftOver(), nil
}

// HandOff leaves a wave to other jobs. They go by this record: without it, the next would start again with a whole budget.
func (s *Status) HandOff(ctx context.Context, handoff state.Handoff) error {
	handoff.Run = s.RunID
	s.handoff = &handoff
	return s.write(ctx, "", s.runningText())
}

// Finish turns the comment into the report.
func (s *Status) Finish(ctx context.Context, r Report) {
	s.checkpoint, s.pushed = r.Changes.Checkpoint, s.pushed || len(r.Changes.Files) > 0
	if r.Kind == HandedOff {
		s.Log.WarnOf(s.write(ctx, "", r.CommentText()))
		return
	}
	// A follow-up mentions its person even then, or a later pass would take it for a job that died.
	ownStop := r.Kind == Cancelled && r.HaltedBy == s.Commander.Login && s.Why == ""
	if s.Trigger.ReplyTo.Thread != 0 && r.Kind != Waiting || r.ConcernsCommander() && !s.Commander.Bot && !ownStop {
		// While the status says "running", another job tells the commander if this one is killed. So that comes last if it can.
		tell := sync.OnceFunc(func() { s.Log.WarnOf(s.mention(ctx, r)) })
		if s.id != 0 && !s.editInDoubt {
			tell()
		}
		s.Log.WarnOf(s.write(ctx, r.Kind, r.foldedText()))
		tell()
	} else {
		s.Log.WarnOf(s.write(ctx, r.Kind, r.CommentText()))
	}
	s.Acknowledge(ctx, r.Kind)
}

// mention is a new comment, since an edit notifies nobody. An inline command gets it in its thread, if that still takes replies.
func (s *Status) mention(ctx context.Context, r Report) error {
	record, text := state.Mention{TriggerID: s.Trigger.ID(), Run: s.RunID, To: s.Commander.Login}, "@"+s.Commander.Login+" "+r.mentionText()
	if thread := s.Trigger.ReplyTo.Thread; thread != 0 {
		where := &state.Conversation{GitHub: state.InThread(s.GitHub, thread), Self: s.Self, Number: s.Issue}
		var err error
		if s.Command.Verb == command.Fix && r.Kind.Succeeded() { // No later fix need answer the thread again.
			err = sayOnce(ctx, where, state.ReplyMarker, state.Reply{Answers: s.Trigger.Key}, text)
		} else {
			err = sayOnce(ctx, where, state.MentionMarker, record, text)
		}
		if s.Log.WarnOf(err); err == nil {
			return nil
		}
	}
	_, err := state.MentionMarker.Upsert(ctx, s.GitHub, s.Self, s.Issue, record, text, func(earlier state.Mention) bool {
		return earlier == record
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
func (s *Status) Acknowledge(ctx context.Context, ended Kind) {
	switch {
	case ended == Waiting:
		s.react(ctx, github.Started)
	case ended.Succeeded():
		s.react(ctx, github.Done)
	default:
		s.react(ctx, github.Failed)
	}
}

func (s *Status) runningText() string {
	return fmt.Sprintf("⏳ **`%s` is running.** [Follow the run](%s).", s.Name(), s.RunURL())
}

func (s *Status) recordOf(ended Kind) state.Status {
	record := state.Status{Verb: s.Command.Verb, TriggerID: s.Trigger.ID(), Outcome: string(ended), Pushed: s.pushed}
	if s.Trigger.Kind == state.ByDispatch {
		record.GivenAt = max(s.Trigger.At.Unix(), 1) // An unknown time comes before every other command.
	}
	if ended == "" {
		record.Handoff, record.By, record.Run = s.handoff, s.Commander.Login, s.RunID
	}
	if stored, _ := json.Marshal(s.checkpoint); len(stored) <= maxCheckpointBytes {
		record.Checkpoint = s.checkpoint
	}
	return record
}

// write takes over the comment of a re-run, or of a run that died, so that none says "running" for ever.
func (s *Status) write(ctx context.Context, ended Kind, text string) (err error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	record := s.recordOf(ended)
	if s.stored = record; s.editInDoubt {
		if err = s.move(ctx, text); err == nil {
			return nil
		}
		s.Log.WarnOf(err)
	}
	if s.id != 0 {
		if err := s.GitHub.EditComment(ctx, s.id, state.StatusMarker.Stamp(record, text)); !github.IsNotFound(err) {
			return err
		}
	}
	s.id, err = state.StatusMarker.Upsert(ctx, s.GitHub, s.Self, s.Issue, record, text, func(earlier state.Status) bool {
		betweenJobs := earlier.Handoff != nil && earlier.Handoff.Run != s.RunID && time.Now().Before(earlier.Handoff.Deadline)
		dead := earlier.Outcome == "" && !betweenJobs && record.Verb != command.Stop // Only /stop runs beside another command.
		return dead || earlier.TriggerID == record.TriggerID && record.Key != 0
	})
	return err
}

// move posts the status anew and deletes the old comment, so that a late edit has nothing to overwrite.
func (s *Status) move(ctx context.Context, text string) error {
	old := s.id
	posted, err := s.GitHub.CreateComment(ctx, s.Issue, state.StatusMarker.Stamp(s.stored, text))
	if err != nil {
		return err
	}
	if s.id, s.editInDoubt = posted.ID, false; old != 0 {
		s.Log.WarnOf(s.GitHub.DeleteComment(ctx, old))
	}
	return nil
}

func (s *Status) react(ctx context.Context, reaction github.Reaction) {
	s.Log.WarnOf(s.Trigger.ReplyTo.React(ctx, s.GitHub, reaction))
}

// LastUnfinished is what the previous command said, if it failed or asked something.
func LastUnfinished(self state.Self, comments []github.Comment) string {
	for _, status := range slices.Backward(state.StatusMarker.Find(self, comments)) {
		if slices.Contains([]command.Verb{command.Ask, command.Stop, command.Defer}, status.State.Verb) { // They leave the work where it was.
			continue
		}
		ended := Kind(status.State.Outcome)
		if ended.Succeeded() && ended != NeedsPerson && isAside(status.State.Verb) {
			continue
		}
		switch ended {
		case "", Refused, Waiting:
			continue
		case Done:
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
