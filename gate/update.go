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
	"time"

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

const (
	// firstTurn is how long a base is kept still for the CI of an update. It doubles twice for further updates in a row,
	// so that slow CI gets through too.
	firstTurn = time.Hour

	notItsTurn = "Another pull request into its base is being updated and tested, and goes first"
)

// A line lets the pull requests that must be up to date be updated and tested one at a time.
// Whose turn it is follows from the age of the last update's record, so nothing else is stored.
type line struct {
	waiting []reading      // those that may merge, which are handled after all others have been read
	turns   map[int]string // the base of each pull request whose turn it is
}

// isTakenFrom reports whether another pull request has the turn on the same base.
func (l *line) isTakenFrom(f facts) bool {
	for number, base := range l.turns {
		if number != f.Pull.Number && base == f.Pull.Base.Branch {
			return l.turns[f.Pull.Number] == ""
		}
	}
	return false
}

func (s *sweep) awaitTurn(ctx context.Context, f facts) (decision, error) {
	f, err := s.reread(ctx, f)
	d := s.judge(f)
	if d.outcome() == rules.Passed {
		d = d.delayed(notItsTurn)
	}
	return d, err
}

// noteTurn works out whether it is this pull request's turn. A hold or a push ends a turn. After an error, only time ends it.
func (s *sweep) noteTurn(d decision, ended rules.Outcome) {
	delete(s.line.turns, d.Pull.Number)
	if !s.UpdatesBranches(d.Branch) || len(d.Updates) == 0 || ended == rules.Held || ended == rules.Skipped || ended == merged {
		return
	}
	last, length := d.Updates[0], time.Duration(0)
	switch {
	case last.State.From == d.Pull.Head.SHA, last.ID == d.Carried.ID && ended == rules.Waiting && d.verdict.CIStalled:
		length = rules.UpdateDelay
	case last.ID == d.Carried.ID || ended == failed || d.stale:
		length = firstTurn << min(len(last.State.Earlier), 2)
	}
	if s.now().Sub(time.Unix(last.State.At, 0)) < length && length > 0 && last.State.Base == d.Pull.Base.Branch {
		s.line.turns[d.Pull.Number] = last.State.Base
	}
}

// mayMergeInTurn notes whose turn it is, and reports whether the pull request belongs in the line.
func (s *sweep) mayMergeInTurn(ctx context.Context, read *reading) bool {
	if read.unchanged || !s.UpdatesBranches(read.Branch) {
		return false
	}
	if read.err != nil {
		s.noteTurn(decision{facts: read.facts}, failed)
		return false
	}
	d := s.judge(read.facts)
	ended := d.outcome()
	s.noteTurn(d, ended)
	read.labelledAt = d.verdict.Standing.Label.At
	if ended == rules.Passed && s.line.turns[read.Pull.Number] != "" && read.Updates[0].ID == read.Carried.ID {
		if behind, _ := s.isBehind(ctx, read.facts); behind { // land asks again, and reports a failure.
			delete(s.line.turns, read.Pull.Number) // The base moved during its turn, so the turn is over.
		}
	}
	return ended == rules.Passed || read.stale
}

// serveLine starts with those whose turn it is, and goes on with those that have waited longest since their label or last turn.
func (s *sweep) serveLine(ctx context.Context) (results []result) {
	s.learnOthersTurns(ctx)
	since := func(read reading) int64 {
		switch {
		case s.line.turns[read.Pull.Number] != "":
			return 0
		case len(read.Updates) > 0:
			return max(read.labelledAt.Unix(), read.Updates[0].CreatedAt.Unix())
		}
		return read.labelledAt.Unix()
	}
	slices.SortStableFunc(s.line.waiting, func(a, b reading) int { return cmp.Compare(since(a), since(b)) })
	for _, read := range s.line.waiting {
		results = append(results, s.settleAndLog(ctx, read))
	}
	return results
}

// learnOthersTurns lets a sweep of one pull request respect the turns of the others. An error here wastes at worst a run of CI.
func (s *sweep) learnOthersTurns(ctx context.Context) {
	if s.only == 0 || len(s.line.waiting) == 0 {
		return
	}
	open, err := s.openPulls()
	s.log.WarnOf(err)
	for _, other := range open {
		if other.Number == s.only || other.Base.Branch != s.line.waiting[0].Pull.Base.Branch || s.WhyNotOffered(other) != "" {
			continue
		}
		read := reading{facts: s.factsOf(other)}
		if read.err = s.read(ctx, &read.facts, fromComments); read.err == nil && len(read.Updates) > 0 {
			read.facts, read.err = s.gather(ctx, read.facts)
			s.mayMergeInTurn(ctx, &read)
		}
		s.log.WarnOf(read.err)
	}
}
