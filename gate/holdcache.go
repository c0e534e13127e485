package gate

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// maxListedFiles is where GitHub's list of files ends. Short of that, a gap in it may close by itself.
const maxListedFiles = 3000

// holdStands reports whether the comment still says all that matters. What it reads stays in f.
func (s *sweep) holdStands(ctx context.Context, f *facts) (bool, error) {
	if s.only != 0 || s.dryRun || !f.Pull.Labels.Has(s.Merge.HoldLabel) || whyNotOffered(f.Pull, s.policy) != "" {
		return false, nil
	}
	if err := s.read(ctx, f, fromComments); err != nil {
		return false, err
	}
	was := f.notice.State.Cache
	watch := source(was.Watch)
	if watch == "" || len(f.duplicates) > 0 || touchedSinceNotice(*f) {
		return false, nil
	}
	f.carried = first(f.updates, func(u recordedUpdate) bool { return u.ID == was.Carried }) // gather does not take our word for it.
	err := s.read(ctx, f, watch)
	if err == nil && watch == fromThreads { // An approval ends such a hold too.
		err = s.read(ctx, f, fromReviews)
	}
	if err == nil && (watch == fromReviews || watch == fromThreads) {
		err = s.readApprovers(ctx, f)
	}
	f.replies = s.chat.repliesTo(ctx, *f)
	return err == nil && basisOf(*f, watch, s.policy) == was.Basis && !s.chat.owesNotice(*f), err
}

// touchedSinceNotice sees what leaves no other trace, such as a label taken off and put on again.
// It is a hint and no more: CI does not move that time.
func touchedSinceNotice(f facts) bool {
	return f.Pull.UpdatedAt.After(f.notice.UpdatedAt) && f.Pull.UpdatedAt.Unix() != f.notice.State.Cache.Touched
}

// holdCacheOf is zero for a decision that the next sweep must make anew.
func holdCacheOf(d decision, rules policy) state.HoldCache {
	heldAsUnread := !d.content.isFinal() && d.verdict.at(contentGate).outcome() == held
	filesAreSure := d.filesErr == nil && !heldAsUnread && len(d.files) == min(d.Pull.ChangedFiles, maxListedFiles)
	watch := sourceToWatch(d.verdict)
	if d.outcome() != held || watch == "" || !filesAreSure {
		return state.HoldCache{}
	}
	now := state.HoldCache{Watch: string(watch), Basis: basisOf(d.facts, watch, rules), Touched: d.notice.State.Cache.Touched}
	if d.notice.ID != 0 && touchedSinceNotice(d.facts) {
		now.Touched = d.Pull.UpdatedAt.Unix()
	}
	now.Gates, now.Carried = d.verdict.bitsOfHolds(), d.carried.ID
	return now
}

func (v verdict) bitsOfHolds() (bits uint) {
	for _, g := range gates {
		if v.at(g.name).outcome() == held {
			bits |= g.bit
		}
	}
	return bits
}

// sourceToWatch prefers CI, the one thing that changes without a trace on the pull request.
func sourceToWatch(v verdict) source {
	for _, c := range slices.Concat(v.at(ciGate).causes, v.causes) {
		switch {
		case c.watch != "":
			return c.watch
		case c.needsApproval():
			return fromReviews
		}
	}
	return ""
}

func basisOf(f facts, watch source, rules policy) string {
	now := f.standing(rules)
	seen := map[source]any{
		fromReviews: []any{f.Reviews, f.approvers, now.ObjectionsOf(state.RequestedChanges)},
		fromThreads: []any{f.Reviews, f.approvers, now.ObjectionsOf(state.OpenedThread)},
		fromChecks:  f.ci.Checks, fromStatuses: f.ci.Statuses, fromRuns: f.ci.Runs,
		fromMergeBox: f.box, fromRules: f.branch, fromSettings: f.methods, fromIssue: f.IssueDropped, fromEvents: f.label.ID,
	}[watch]
	labels := where(f.Pull.Labels, func(label string) bool { return !strings.EqualFold(label, rules.Merge.HoldLabel) })
	comments := where(f.Comments, func(comment github.Comment) bool { // Writing the hold must not change what it rests on.
		_, _, isHold := state.HoldMarker.Read(rules.self, comment.Author, comment.Body)
		return !isHold
	})
	return digest(
		seen, f.Pull.Head, f.Pull.Base.Branch, f.Pull.Body, labels, comments,
		f.replies.approval.by, f.replies.approval.untested, f.replies.approval.at,
		f.replies.rejection.ID, f.replies.unread, rules.Merge, rules.Review,
	)
}

func digest(values ...any) string { return wholeDigest(values...)[:16] }

func wholeDigest(values ...any) string {
	encoded, _ := json.Marshal(values) // They are plain data.
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

func describeCached(cache state.HoldCache) string {
	var names []string
	for _, g := range gates {
		if cache.Gates&g.bit != 0 {
			names = append(names, "["+string(g.name)+"]")
		}
	}
	return strings.Join(names, " ") + " Unchanged; its comment has the details."
}
