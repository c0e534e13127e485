package report

import (
	"cmp"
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

// Status shows one command's progress and outcome.
type Status struct {
	Subject
	// InOverview says that it is part of the pull request's overview. Otherwise it has a comment of its own.
	InOverview bool
	Heard      *state.Heard
	Self       state.Self
	GitHub     GitHub
	Log        *actions.Log

	lock        sync.Mutex // orders the writes
	stored      state.Status
	editInDoubt bool // an edit of the progress got no answer, and may still arrive
	id, after   int64
	handoff     *state.Handoff
	checkpoint  *state.Checkpoint
	pushed      bool
}

// Join finds what an earlier job of this run has left for the later ones, or nil.
func (s *Status) Join(ctx context.Context) (*state.Handoff, error) {
	comments, err := s.GitHub.Comments(ctx, s.Issue)
	for _, status := range state.Statuses(s.Self, comments) {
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
	err = errors.Join(err, s.write(ctx, s.recordOf(""), s.runningText(), ""))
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

// look notes how far the conversation has come, and what earlier commands have done.
func (s *Status) look(ctx context.Context) ([]github.Comment, error) {
	comments, err := s.GitHub.Comments(ctx, s.Issue)
	if err != nil {
		return nil, err
	}
	s.Log.WarnOf(state.DeleteMovedStatuses(ctx, s.GitHub, s.Self, comments))
	s.after = 1
	for _, comment := range comments {
		s.after = max(s.after, comment.ID)
	}
	for _, earlier := range state.Statuses(s.Self, comments) { // This status may take the place of one of those.
		s.after, s.pushed = max(s.after, earlier.State.After), s.pushed || earlier.State.MayHavePushed()
	}
	return comments, nil
}

// lastCheckpoint is nil once a trusted person has commented since: the workers that made it did not read that comment.
func (s *Status) lastCheckpoint(ctx context.Context, trust *authorize.Trust) (*state.Checkpoint, error) {
	comments, err := s.look(ctx)
	s.Heard.Begin(s.Trigger, comments)
	earlier := state.Statuses(s.Self, comments)
	if len(earlier) == 0 || earlier[len(earlier)-1].State.LeftOver() == nil {
		return nil, err
	}
	last := earlier[len(earlier)-1]
	read := cmp.Or(last.State.After, last.ID)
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
	return s.write(ctx, s.recordOf(""), s.runningText(), "")
}

func (s *Status) runningText() string {
	return fmt.Sprintf("⏳ **`%s` is running.** [Follow the run](%s).", s.Name(), s.RunURL())
}

func (s *Status) recordOf(ended Kind) state.Status {
	record := state.Status{Verb: s.Command.Verb, TriggerID: s.Trigger.ID(), Outcome: string(ended), Pushed: s.pushed}
	record.After, record.OnlyTalks, record.ReadUpTo = s.after, s.Command.OnlyTalks(), s.Heard.ReviewsUpTo()
	if s.Trigger.Kind == state.ByDispatch {
		record.GivenAt = max(s.Trigger.At.Unix(), 1) // An unknown time comes before every other command.
	}
	if ended == "" {
		record.Handoff, record.By, record.Run = s.handoff, s.Commander.Login, s.RunID
	}
	room := maxCheckpointBytes
	if s.InOverview { // That also holds a review.
		room /= 2
	}
	if stored, _ := json.Marshal(s.checkpoint); len(stored) <= room {
		record.Checkpoint = s.checkpoint
	}
	return record
}

// write takes over the status of a re-run, or of a run that died, so that none says "running" for ever.
func (s *Status) write(ctx context.Context, record state.Status, text, standing string) (err error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.editInDoubt {
		if err = s.move(ctx, record, text, standing); err == nil {
			return nil
		}
		s.Log.WarnOf(err)
	}
	if s.stored = record; s.InOverview {
		if err = s.edit(ctx, text, standing); err == nil || record.Outcome == "" {
			return err
		}
		s.Log.WarnOf(err)
		return s.move(ctx, record, text, standing) // An edit of the overview takes a reading too, and the record must not be lost.
	} else if s.id != 0 {
		if err := s.edit(ctx, text, standing); !github.IsNotFound(err) {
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

// edit shows the stored record with the text. An overview keeps the report of unfinished work while the next command runs, which reads it.
func (s *Status) edit(ctx context.Context, text, standing string) error {
	if !s.InOverview {
		return s.GitHub.EditComment(ctx, s.id, state.StatusMarker.Stamp(s.stored, text))
	}
	id, err := state.EditOverview(ctx, s.GitHub, s.Self, s.Issue, func(o *state.OverviewComment) {
		if last := len(o.Statuses) - 1; last < 0 || o.Statuses[last].Outcome == state.Done {
			o.Report = ""
		}
		if o.Put(s.stored); s.stored.Outcome == "" {
			o.Running = text
		} else {
			o.Running, o.Report = "", text
		}
		o.Tell(cmp.Or(standing, o.Standing))
	})
	s.id = cmp.Or(id, s.id)
	return err
}

// move posts the status anew and then takes the old one away. That notifies people, and leaves a late edit nothing to overwrite.
// The caller holds the lock.
func (s *Status) move(ctx context.Context, record state.Status, text, standing string) error {
	record.Replaces = s.id
	posted, err := s.GitHub.CreateComment(ctx, s.Issue, state.StatusMarker.Stamp(record, text))
	if err != nil {
		return err
	}
	if s.InOverview {
		_, err = state.EditOverview(ctx, s.GitHub, s.Self, s.Issue, func(o *state.OverviewComment) {
			o.Statuses = slices.DeleteFunc(o.Statuses, func(status state.Status) bool { return status.Outcome == "" })
			o.Running, o.Report = "", ""
			o.Tell(strings.TrimSpace(standing + " " + s.link("See why", s.Issue, posted.ID)))
		})
	} else if s.id != 0 {
		err = s.GitHub.DeleteComment(ctx, s.id)
	}
	s.Log.WarnOf(err)
	s.id, s.stored, s.editInDoubt, s.InOverview = posted.ID, record, false, false
	return nil
}

// LastUnfinished is what the previous command said, if it failed or asked something.
func LastUnfinished(self state.Self, comments []github.Comment) string {
	for _, status := range slices.Backward(state.Statuses(self, comments)) {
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
