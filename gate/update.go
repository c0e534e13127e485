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

	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	// timeToStart is how long GitHub may take to make an update, and CI to notice it.
	timeToStart = 15 * time.Minute
	// maxRecordedChecks keeps a record within the size of a comment.
	maxRecordedChecks = 50

	beingUpdated = "It is behind its base, and GitHub was asked to update it"
)

// keepsFresh leaves a base with a merge queue to that, which tests against the tip too.
func (p policy) keepsFresh(f facts) bool { return p.Merge.UpToDate && !f.branch.MergeQueue }

func (s *sweep) isBehind(ctx context.Context, f facts) (bool, error) {
	if !s.keepsFresh(f) {
		return false, nil
	}
	far, err := s.github.Distance(ctx, f.Pull.Base.Branch, f.Pull.Head.SHA)
	return far.Behind > 0, err
}

func (d decision) delayed(reason string) decision {
	d.verdict = delay(reason)
	return d
}

// update has GitHub merge the base into a pull request that has passed the gates.
func (s *sweep) update(ctx context.Context, d decision) (decision, error) {
	if err := s.recordUpdate(ctx, &d.facts); err != nil {
		return d, err
	}
	failure := s.github.UpdateBranch(ctx, d.Pull.Number, d.Pull.Head.SHA)
	for round := 1; ; round++ {
		now, err := s.reread(ctx, d.facts)
		switch {
		case err != nil:
			return d, errors.Join(failure, err)
		case now.Pull.Head != d.Pull.Head:
			return tryAgain(now, beingUpdated), nil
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
func (s *sweep) recordUpdate(ctx context.Context, f *facts) error {
	checks := succeeded(*f, s.policy)
	record := state.Update{
		From: f.Pull.Head.SHA, Earlier: f.carriedFrom(), Base: f.Pull.Base.Branch, Change: changeDigest(f.files), LabelEvent: f.label.ID,
		Discord: cmp.Or(s.chat.firstNotice(*f), f.replies.notice), Checks: checks[:min(len(checks), maxRecordedChecks)], At: s.now().Unix(),
	}
	text := fmt.Sprintf("**Updating.** Commit `%.12s` passed the merge gates, but is behind %s. GitHub is asked to merge that in, "+
		"so that CI can run again. If the change stays the same, the ready label and approvals carry over.",
		record.From, markdown.Code(record.Base))
	if !s.ciFollowsUpdate(*f) {
		text += "\n\nCI does not start by itself after an update with the workflow's token. " + approveTheRun + "."
	}
	conversation := &state.Conversation{GitHub: s.github, Self: s.self, Number: f.Pull.Number, Comments: f.Comments}
	_, err := state.UpdateMarker.Once(ctx, conversation, record, text, func(u recordedUpdate) bool {
		was := u.State
		return !u.Edited() && was.From == record.From && was.Base == record.Base && was.Change == record.Change && was.LabelEvent == f.label.ID
	})
	if err == nil {
		f.Comments, f.updates = conversation.Comments, state.UpdatesIn(s.self, conversation.Comments)
	}
	return err
}

func updateRefused(d decision, failure error) (decision, error) {
	refusal, answered := errors.AsType[*github.Error](failure)
	remedy := "Update the branch yourself, then take the ready label off and put it on again."
	switch {
	case !answered || github.IsPassing(failure):
		return d, failure
	case strings.Contains(refusal.Message, "refusing to allow"):
		remedy = "The base has changed a workflow, which the token may not push. " + remedy
	case d.Pull.Fork:
		remedy = "The token may not push to the fork. Have its owner update the branch, then put the ready label on anew and approve."
	case refusal.Status != http.StatusUnprocessableEntity:
		return d, failure
	}
	held := cause{gate: pullGate, reason: "It is behind its base, and GitHub refused to update it", remedy: remedy}
	d.verdict.causes = held.refusalOf(d.facts).about([]string{refusal.Message})
	return d, nil
}

func succeeded(f facts, rules policy) (names []string) {
	for _, check := range f.ci.Judge(rules.ciOn(f.branch)).Checks[ci.Succeeded] {
		names = append(names, shortened(check.String()))
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// checksMustReturn keeps the quickest check, or none at all, from passing for all of CI just after an update.
// Some checks never run twice, so time ends the wait, unless there is cause to think that CI did not start.
func checksMustReturn(f facts, rules policy) []cause {
	asked := f.carried.State
	if f.carried.ID == 0 || asked.LabelEvent != f.label.ID || !rules.keepsFresh(f) {
		return nil
	}
	reported := func(name string) bool {
		for _, checks := range f.ci.Judge(rules.ciOn(f.branch)).Checks {
			if slices.ContainsFunc(checks, func(check ci.Check) bool { return shortened(check.String()) == name }) {
				return true
			}
		}
		return false
	}
	absent := cause{waits: true, release: byTime, reason: "Passed before the update, and not started since"}
	switch {
	case rules.ciIsStarting(f):
	case rules.self == github.WorkflowLogin || len(succeeded(f, rules)) == 0:
		absent.release = byRemedy
		absent.remedy = "Start those checks. To merge without them, take the ready label off and put it on again."
	default:
		return nil
	}
	return absent.about(slices.DeleteFunc(slices.Clone(asked.Checks), reported))
}

func (p policy) age(u recordedUpdate) time.Duration { return p.now().Sub(time.Unix(u.State.At, 0)) }

func (p policy) ciFollowsUpdate(f facts) bool {
	return p.self != github.WorkflowLogin || len(p.ciToStart(f)) > 0
}

// ciIsStarting is true just after an update, when it is too early to ask anyone to start CI.
func (p policy) ciIsStarting(f facts) bool {
	return f.carried.ID != 0 && p.age(f.carried) < timeToStart && p.ciFollowsUpdate(f)
}

// ciIsStalled is true when nothing runs, and nothing will until a person acts.
func (p policy) ciIsStalled(f facts) bool {
	return len(f.ci.Judge(p.ciOn(f.branch)).Checks[ci.Unfinished]) == 0 &&
		slices.ContainsFunc(slices.Concat(checksMustPass(f, p), checksMustReturn(f, p)), cause.needsPerson)
}

// ciToStart is empty where CI starts by itself, and where GitHub would not count a dispatched run.
func (p policy) ciToStart(f facts) []string {
	if p.self != github.WorkflowLogin || f.Pull.Fork || len(f.branch.RequiredChecks) > 0 {
		return nil
	}
	return p.Merge.CIWorkflows
}

// startCI runs the listed workflows on the commit of an update, once.
func (s *sweep) startCI(ctx context.Context, d decision) (err error) {
	if d.carried.ID == 0 || d.outcome() != waiting {
		return nil
	}
	for _, file := range s.ciToStart(d.facts) {
		started := func(run github.WorkflowRun) bool {
			return path.Base(run.Path) == file && run.State != "action_required"
		}
		if !slices.ContainsFunc(d.ci.Runs, started) {
			err = errors.Join(err, s.github.StartWorkflow(ctx, file, d.Pull.Head.Branch))
		}
	}
	return err
}
