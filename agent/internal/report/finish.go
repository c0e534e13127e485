package report

import (
	"context"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// Finish says once how the command ended. An edit notifies nobody, so whoever must read it is mentioned in a new comment.
func (s *Status) Finish(ctx context.Context, r Report) {
	if s.after == 0 {
		_, err := s.look(ctx)
		s.Log.WarnOf(err)
	}
	s.checkpoint, s.pushed = r.Changes.Checkpoint, s.pushed || len(r.Changes.Files) > 0
	if r.Kind == HandedOff {
		s.Log.WarnOf(s.write(ctx, s.recordOf(""), r.CommentText(), ""))
		return
	}
	record := s.recordOf(r.Kind)
	if r.Asks {
		record.Question = &state.Resumption{Command: r.spellAgain(), Thread: s.Trigger.ReplyTo.Thread}
	}
	// A follow-up mentions its person even then, or a later pass would take it for a job that died.
	ownStop := r.Kind == Cancelled && r.HaltedBy == s.Commander.Login && s.Why == ""
	mentions := r.ConcernsCommander() && !s.Commander.Bot && !ownStop
	if inThread := s.Trigger.ReplyTo.Thread != 0 && r.Kind != Waiting; inThread || s.InOverview && !r.Asks {
		s.finishInPlace(ctx, r, record, mentions || inThread)
	} else {
		s.finishAsAReply(ctx, r, record, mentions)
	}
	s.Acknowledge(ctx, r.Kind)
}

// finishInPlace edits the status, and points to it from a short mention. A review thread gets the report itself if all went well.
// While the status says "running", another job tells the commander if this one is killed. So the edit comes last if it can.
func (s *Status) finishInPlace(ctx context.Context, r Report, record state.Status, mentions bool) {
	standing, text := r.standing(), r.CommentText()
	if s.InOverview && r.Kind == Done && standing != "" { // That has the next step.
		r.Next = ""
		text = r.CommentText()
	}
	writesFirst := s.id == 0 || s.editInDoubt
	var unwritten error
	if writesFirst {
		unwritten = s.write(ctx, record, text, standing)
	}
	switch short := strings.TrimSuffix(r.headline(), ".") + ". " + s.link("Read more", s.Issue, s.id); {
	case !mentions:
	case !writesFirst && (r.Kind == Done || r.Kind == NoChange) && s.replyInThread(ctx, r, text):
		text = markdown.Paragraphs(r.headline(), "The rest is in the review thread.", r.footer())
	case !s.replyInThread(ctx, r, short):
		s.mention(ctx, short)
	}
	if !writesFirst {
		unwritten = s.write(ctx, record, text, standing)
	}
	if s.Log.WarnOf(unwritten); unwritten != nil && mentions { // The link leads nowhere.
		s.mention(ctx, r.CommentText())
	}
}

// finishAsAReply is for a status with a comment of its own, and for a question, which must stay above its answer.
// It is posted anew to mention someone. If it changes where a pull request stands, that one's overview says so.
func (s *Status) finishAsAReply(ctx context.Context, r Report, record state.Status, mentions bool) {
	standing, pull := r.standing(), max(r.Changes.Pull, r.Changes.Withdrawn)
	if standing != "" && pull != 0 && !s.InOverview {
		if r.Kind != Done && pull != s.Issue {
			standing += fmt.Sprintf(" See #%d.", s.Issue)
		}
		id, err := state.EditOverview(ctx, s.GitHub, s.Self, pull, func(o *state.OverviewComment) {
			o.Report = ""
			o.Tell(standing)
		})
		if s.Log.WarnOf(err); err == nil && r.Kind == Done && s.Command.Job() == command.Develop {
			r.Headline, r.Next = r.Headline+" "+s.link("See what it waits for", pull, id), ""
		}
	}
	text := r.CommentText()
	if mentions {
		text = s.Commander.Mention() + " " + text
	}
	if mentions || s.InOverview {
		s.lock.Lock()
		err := s.move(ctx, record, text, standing)
		s.lock.Unlock()
		if s.Log.WarnOf(err); err == nil {
			return
		}
	}
	s.Log.WarnOf(s.write(ctx, record, text, standing))
}

func (s *Status) link(text string, on int, comment int64) string {
	return "[" + text + "](" + github.CommentURL(s.RepositoryURL, on, comment) + ")."
}

func (s *Status) mentionRecord() state.Mention {
	return state.Mention{TriggerID: s.Trigger.ID(), Run: s.RunID, To: s.Commander.Login}
}

// mention takes the place of one that this run has posted about the same command.
func (s *Status) mention(ctx context.Context, text string) {
	record := s.mentionRecord()
	_, err := state.MentionMarker.Upsert(ctx, s.GitHub, s.Self, s.Issue, record, s.Commander.Mention()+" "+text,
		func(earlier state.Mention) bool { return earlier == record })
	s.Log.WarnOf(err)
}

// replyInThread is false if the command was given in no review thread, or if that takes no more replies.
func (s *Status) replyInThread(ctx context.Context, r Report, text string) bool {
	if s.Trigger.ReplyTo.Thread == 0 {
		return false
	}
	where := &state.Conversation{GitHub: state.InThread(s.GitHub, s.Trigger.ReplyTo.Thread), Self: s.Self, Number: s.Issue}
	var err error
	if text = s.Commander.Mention() + " " + text; s.Command.Verb == command.Fix && r.Kind.Succeeded() { // No later fix need answer it again.
		err = sayOnce(ctx, where, state.ReplyMarker, state.Reply{Answers: s.Trigger.Key}, text)
	} else {
		err = sayOnce(ctx, where, state.MentionMarker, s.mentionRecord(), text)
	}
	s.Log.WarnOf(err)
	return err == nil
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

func (s *Status) react(ctx context.Context, reaction github.Reaction) {
	s.Log.WarnOf(s.Trigger.ReplyTo.React(ctx, s.GitHub, reaction))
}
