package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// A call is a new comment for someone who must act, since an edit of the overview notifies nobody.
type call struct {
	about state.Notice
	whom  github.User
	text  string
}

// callPeople makes each call once.
func (s *sweep) callPeople(ctx context.Context, d decision) error {
	if d.outcome() != rules.Waiting && d.outcome() != rules.Held {
		return nil
	}
	approvers, failures := s.callsForShortApprovals(ctx, d)
	conversation := &state.Conversation{GitHub: s.github, Self: s.Self, Number: d.Pull.Number, Comments: d.Comments}
	for _, c := range slices.Concat(s.callsForLostCommands(d), s.callForAHold(d), approvers) {
		if c.whom.Login != "" && !c.whom.Bot {
			c.text = c.whom.Mention() + " " + c.text
		}
		_, err := state.NoticeMarker.Once(ctx, conversation, c.about, c.text, state.Equal(c.about))
		failures = errors.Join(failures, err)
	}
	return failures
}

// callsForLostCommands are for whoever gave a command that the sweep waits for and that no job is carrying out.
func (s *sweep) callsForLostCommands(d decision) (calls []call) {
	for _, o := range d.verdict.Standing.ObjectionsOf(state.GaveCommand) {
		if o.Overdue && d.issueRead { // Without the issue's comments, a running job could look overdue.
			text := "🙋 **This needs a person.** " + s.DescribeCommand(o) + " was not carried out, so the merge gates leave this pull request alone."
			text = markdown.Paragraphs(text, "**Next:** "+s.HowToLift(o))
			calls = append(calls, call{state.Notice{Topic: "command", Since: o.Command}, o.By, text})
		}
	}
	return calls
}

// callForAHold is for the commander, if the sweep has found what nobody else tells them or sees to.
func (s *sweep) callForAHold(d decision) []call {
	peoplesOwn := []rules.Kind{rules.IssueDropped, rules.BlockingLabel, rules.ChangesRequested, rules.OpenThread}
	isNews := func(c rules.Cause) bool {
		switch {
		case !c.NeedsPerson(), slices.Contains(peoplesOwn, c.Kind):
			return false
		case c.Gate == rules.CIGate:
			failed := len(d.verdict.CI.Checks[ci.Failed]) > 0
			return failed && !s.FollowUp.CI || !failed && s.Self != github.WorkflowLogin
		case c.Kind == rules.NotMergeable && d.Pull.Conflicts():
			return !s.FollowUp.Conflicts
		}
		return c.Gate == rules.PullGate || !strings.Contains(d.Pull.Body, state.ApprovalTag)
	}
	if d.ours.Command == nil || d.overview.ID == 0 || !slices.ContainsFunc(d.verdict.Causes, isNews) { // A new overview notifies by itself.
		return nil
	}
	text := fmt.Sprintf("🙋 The merge gates need a person for %.12s. [See why](%s).",
		d.Pull.Head.SHA, github.CommentURL(s.repositoryURL, d.Pull.Number, d.overview.ID))
	return []call{{state.Notice{Topic: "held", Of: d.Pull.Head.SHA}, d.ours.Command.Person(), text}}
}

// callsForShortApprovals answer each approver's last attempt with the line to paste.
func (s *sweep) callsForShortApprovals(ctx context.Context, d decision) (calls []call, failures error) {
	line, asked := d.verdict.Needs().Comment(d.Pull.Head.SHA), map[string]bool{}
	for _, a := range slices.Backward(d.Attempts()) {
		about := state.Notice{Topic: "approval", Of: fmt.Sprint(a.ID)}
		if isLatest := !asked[a.Author.Login]; line != "" && isLatest && a.IsShort &&
			!slices.ContainsFunc(state.NoticeMarker.Find(s.Self, d.Comments), state.Equal(about)) {
			isApprover, err := s.approvers.Counts(ctx, a.Author, a.Question().Verb)
			if failures = errors.Join(failures, err); isApprover {
				text := "An approval must name the whole commit, so that it counts for no other. If you have read this one, comment:"
				calls = append(calls, call{about, a.Author, markdown.Paragraphs(text, markdown.Block("", line))})
			}
		}
		asked[a.Author.Login] = true
	}
	return calls, failures
}
