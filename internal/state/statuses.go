package state

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
)

// Statuses lists the commands that have run, in the order in which they began. Each has a comment of its own, or is in an overview.
// Only the last that has ended in an overview has a text.
func Statuses(self Self, comments []github.Comment) []Found[Status] {
	all := StatusMarker.Find(self, comments)
	for _, comment := range comments {
		overview, _ := readOverview(self, comment)
		comment.Body = overview.Report
		for _, status := range slices.Backward(overview.Statuses) {
			status.InOverview = true
			if all = append(all, Found[Status]{comment, status}); status.Outcome != "" {
				comment.Body = ""
			}
		}
		slices.Reverse(all[len(all)-len(overview.Statuses):])
	}
	all = slices.DeleteFunc(slices.Clone(all), func(old Found[Status]) bool { return wasMoved(old, all) })
	slices.SortStableFunc(all, func(a, b Found[Status]) int {
		return cmp.Compare(cmp.Or(a.State.After, a.ID-1), cmp.Or(b.State.After, b.ID-1))
	})
	return all
}

// wasMoved holds for a status that has been posted anew, by a job that could not take the old one away.
func wasMoved(old Found[Status], all []Found[Status]) bool {
	return slices.ContainsFunc(all, func(moved Found[Status]) bool {
		now := moved.State
		return now.Replaces != 0 && now.Replaces == old.ID && now.After == old.State.After && now.TriggerID == old.State.TriggerID
	})
}

// DeleteMovedStatuses deletes the comments that such jobs have left.
func DeleteMovedStatuses(ctx context.Context, api Conversations, self Self, comments []github.Comment) (failures error) {
	all := StatusMarker.Find(self, comments)
	for _, status := range all {
		if wasMoved(status, all) {
			failures = errors.Join(failures, api.DeleteComment(ctx, status.ID))
		}
	}
	return failures
}

// BeganAfter reports whether the comment was there when the command began. For a status of an earlier release it goes by its comment.
func BeganAfter(status Found[Status], comment github.Comment) bool {
	if status.State.After != 0 {
		return status.State.After >= comment.ID
	}
	return status.ID > comment.ID || status.UpdatedAt.After(comment.CreatedAt)
}

// OpenQuestion is the question that the trigger would answer, or nil. In a review thread, only a question that was asked there counts.
func OpenQuestion(self Self, comments []github.Comment, answer Trigger) *Resumption {
	statuses := slices.DeleteFunc(Statuses(self, comments), func(status Found[Status]) bool {
		s := status.State
		return s.TriggerID == answer.ID() || s.Question == nil && (s.OnlyTalks || LeavesQuestionsOpen(s.Verb, s.Outcome))
	})
	if len(statuses) == 0 {
		return nil
	}
	last := statuses[len(statuses)-1]
	question, thread := last.State.Question, answer.ReplyTo.Thread
	answerWaits := slices.ContainsFunc(WaitMarker.Find(self, comments), func(wait Found[Wait]) bool {
		return wait.ID > last.ID && CommandOf(answer).After(wait.State.Command)
	})
	cameFirst := answer.Follows(last.Comment) && (answer.Kind != ByComment || last.State.After < answer.Key)
	if question == nil || thread != 0 && thread != question.Thread || answerWaits || !cameFirst {
		return nil
	}
	return question
}

// LeavesQuestionsOpen holds for a command that could change the branch, and yet does not go on with the work.
func LeavesQuestionsOpen(verb command.Verb, outcome string) bool {
	return verb == command.Resolve || outcome == Refused
}
