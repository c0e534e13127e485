package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	// maxRecordedChecks keeps a record within the size of a comment.
	maxRecordedChecks = 50

	beingUpdated = "It is behind its base, and GitHub was asked to update it"
)

func (s *sweep) isBehind(ctx context.Context, f facts) (bool, error) {
	if !s.UpdatesBranches(f.Branch) {
		return false, nil
	}
	far, err := s.github.Distance(ctx, f.Pull.Base.Branch, f.Pull.Head.SHA)
	return far.Behind > 0, err
}

// update has GitHub merge the base into a pull request that has passed the gates.
func (s *sweep) update(ctx context.Context, d decision) (decision, error) {
	if err := s.recordUpdate(ctx, &d.facts, d.verdict); err != nil {
		return d, err
	}
	failure := s.github.UpdateBranch(ctx, d.Pull.Number, d.Pull.Head.SHA)
	for round := 1; ; round++ {
		now, err := s.reread(ctx, d.facts)
		switch {
		case err != nil:
			return d, errors.Join(failure, err)
		case now.Pull.Head != d.Pull.Head:
			return s.tryAgain(now, beingUpdated), nil
		case failure != nil:
			d.Pull.UpdatedAt = now.Pull.UpdatedAt // Our record has moved it.
			return updateRefused(d, failure)
		case round == maxRounds:
			return d.delayed(beingUpdated), nil
		}
		if err := s.rest(ctx); err != nil {
			return d, err
		}
	}
}

// recordUpdate writes one record for each commit, however often its update is asked for.
func (s *sweep) recordUpdate(ctx context.Context, f *facts, verdict rules.Verdict) error {
	var checks []string
	for _, check := range verdict.CI.Checks[ci.Succeeded] {
		checks = append(checks, rules.Shorten(check.String()))
	}
	checks, label := slices.Compact(slices.Sorted(slices.Values(checks))), verdict.Standing.Label.ID
	record := state.Update{
		From: f.Pull.Head.SHA, Earlier: f.CarriedFrom(), Base: f.Pull.Base.Branch, Change: changeDigest(f.Files), LabelEvent: label,
		Discord: cmp.Or(s.chat.firstNotice(*f), f.discord.notice), Checks: checks[:min(len(checks), maxRecordedChecks)], At: s.now().Unix(),
	}
	text := fmt.Sprintf("**Updating.** Commit `%.12s` passed the merge gates, but is behind %s. GitHub is asked to merge that in, "+
		"so that CI can run again. If the change stays the same, the ready label and approvals carry over.",
		record.From, markdown.Code(record.Base))
	if !s.CIFollowsUpdate(f.Facts) {
		text += "\n\nCI does not start by itself after an update with the workflow's token. " + rules.ApproveTheRun + "."
	}
	conversation := &state.Conversation{GitHub: s.github, Self: s.Self, Number: f.Pull.Number, Comments: f.Comments}
	_, err := state.UpdateMarker.Once(ctx, conversation, record, text, func(u recordedUpdate) bool {
		was := u.State
		return !u.Edited() && was.From == record.From && was.Base == record.Base && was.Change == record.Change && was.LabelEvent == label
	})
	if err == nil {
		f.Comments, f.Updates = conversation.Comments, state.UpdatesIn(s.Self, conversation.Comments)
	}
	return err
}

func updateRefused(d decision, failure error) (decision, error) {
	refusal, answered := errors.AsType[*github.Error](failure)
	remedy := "Update the branch yourself, then take the ready label off and put it on again."
	switch {
	case !answered || github.IsTemporary(failure):
		return d, failure
	case strings.Contains(refusal.Message, "refusing to allow"):
		remedy = "The base has changed a workflow, which the token may not push. " + remedy
	case d.Pull.Fork:
		remedy = "The token may not push to the fork. Have its owner update the branch, then put the ready label on anew and approve."
	case refusal.Status != http.StatusUnprocessableEntity:
		return d, failure
	}
	return d.heldByRefusal("It is behind its base, and GitHub refused to update it", refusal.Message, remedy), nil
}

// startCI runs the listed workflows on the commit of an update, once.
func (s *sweep) startCI(ctx context.Context, d decision) (err error) {
	if d.Carried.ID == 0 || d.outcome() != rules.Waiting {
		return nil
	}
	for _, file := range s.CIToStart(d.Facts) {
		started := func(run github.WorkflowRun) bool {
			return path.Base(run.Path) == file && run.State != "action_required"
		}
		if !slices.ContainsFunc(d.CI.Runs, started) {
			err = errors.Join(err, s.github.StartWorkflow(ctx, file, d.Pull.Head.Branch))
		}
	}
	return err
}
