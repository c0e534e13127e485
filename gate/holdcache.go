package gate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// The hold cache lets a sweep confirm a hold in two requests, where judging anew takes eight or more.
// The hold's comment names one source that must read differently before the pull request can merge, and has a digest of
// that source, the comments, the pull request, the base's halt and the config.
// It does the same for CI that awaits approval. The cache can only keep a hold or such a wait: every merge is judged from fresh facts.

// sourceOfKind says what must change before a cause of that kind can go. A cause that is not listed is judged in every sweep.
var sourceOfKind = map[rules.Kind]source{
	rules.FilesNotListed:   fromMergeBox,
	rules.NotMergeable:     fromMergeBox,
	rules.IssueDropped:     fromIssue,
	rules.BlockingLabel:    fromComments,
	rules.ChangesRequested: fromReviews,
	rules.OpenThread:       fromThreads,
	rules.QueueRequired:    fromRules,
	rules.LeftQueue:        fromEvents,
}

// holdStands reports whether the hold's comment is still true. What it reads stays in f, for gather.
func (s *sweep) holdStands(ctx context.Context, f *facts) (bool, error) {
	if s.only != 0 || s.dryRun || s.WhyNotOffered(f.Pull) != "" {
		return false, nil
	}
	if err := s.read(ctx, f, fromComments); err != nil {
		return false, err
	}
	was := f.Hold.State.Cache
	watch, labelAgrees := source(was.Watch), f.Pull.Labels.Has(s.Merge.HoldLabel) == (cachedOutcome(was) == rules.Held)
	if watch == "" || !labelAgrees || len(f.overview.Extra) > 0 || touchedSinceComment(*f) {
		return false, nil
	}
	if at := slices.IndexFunc(f.Updates, func(u recordedUpdate) bool { return u.ID == was.Carried }); at >= 0 {
		f.Carried = f.Updates[at] // This is trusted only to keep a hold. Before a merge, gather checks it with GitHub.
	}
	err := s.read(ctx, f, watch, fromBase)
	if err == nil && watch == fromThreads { // An approval ends such a hold too.
		err = s.read(ctx, f, fromReviews)
	}
	if err == nil && (watch == fromReviews || watch == fromThreads) {
		err = s.readApprovers(ctx, f)
	}
	s.readDiscord(ctx, f)
	return err == nil && basisOf(*f, f.Standing(s.Policy, s.now()), watch, s.Policy) == was.Basis && !s.chat.owesNotice(*f), err
}

// touchedSinceComment notices what leaves no other trace, such as a label that was taken off and put on again.
// It cannot replace the digest, since CI does not move a pull request's time of update.
func touchedSinceComment(f facts) bool {
	return f.Pull.UpdatedAt.After(f.Hold.UpdatedAt) && f.Pull.UpdatedAt.Unix() != f.Hold.State.Cache.Touched
}

// holdCacheOf is zero for a decision that the next sweep must make anew.
func (s *sweep) holdCacheOf(d decision) state.HoldCache {
	heldAsUnread := !d.Content.IsFinal() && d.verdict.At(rules.ContentGate).Outcome() == rules.Held
	filesAreSure := d.FilesErr == nil && !heldAsUnread && len(d.Files) == min(d.Pull.ChangedFiles, rules.MaxListedFiles)
	watch := cmp.Or(d.retryWhenChanged, sourceToWatch(d.verdict))
	if d.outcome() != rules.Held && !s.onlyAwaitsApproval(d) || watch == "" || !filesAreSure {
		return state.HoldCache{}
	}
	basis := basisOf(d.facts, d.verdict.Standing, watch, s.Policy)
	now := state.HoldCache{Watch: string(watch), Basis: basis, Touched: d.Hold.State.Cache.Touched}
	if d.Hold.ID != 0 && touchedSinceComment(d.facts) {
		now.Touched = d.Pull.UpdatedAt.Unix()
	}
	now.Gates, now.Carried = bitsOfHolds(d.verdict), d.Carried.ID
	return now
}

// onlyAwaitsApproval holds for a wait about which no sweep has anything to do until a person lets CI run.
func (s *sweep) onlyAwaitsApproval(d decision) bool {
	return d.outcome() == rules.Waiting && !d.postponed && len(d.verdict.CI.Checks[ci.AwaitsApproval]) > 0 &&
		len(d.verdict.Standing.ObjectionsOf(state.GaveCommand)) == 0 && !d.Pull.Labels.Has(state.QueuedLabel) &&
		s.line.turns[d.Pull.Number] == "" && (d.Carried.ID == 0 || len(s.CIToStart(d.Facts)) == 0)
}

func cachedOutcome(cache state.HoldCache) rules.Outcome {
	if cache.Gates == 0 {
		return rules.Waiting
	}
	return rules.Held
}

// bitsOfHolds has a bit for each gate that holds, by the gate's position.
func bitsOfHolds(v rules.Verdict) (bits uint) {
	for i, gate := range rules.Gates() {
		if v.At(gate).Outcome() == rules.Held {
			bits |= 1 << i
		}
	}
	return bits
}

// sourceToWatch prefers CI, the one thing that changes without a trace on the pull request.
// Any check that has not passed will do, as long as it is the same one each time.
func sourceToWatch(v rules.Verdict) source {
	for _, progress := range []ci.Progress{ci.Failed, ci.AwaitsApproval, ci.Unfinished} {
		if checks := v.CI.Checks[progress]; len(checks) > 0 {
			return map[ci.Kind]source{ci.CheckRun: fromChecks, ci.CommitStatus: fromStatuses, ci.WorkflowRun: fromRuns}[checks[0].Kind]
		}
	}
	for _, c := range v.Causes {
		if from, known := sourceOfKind[c.Kind]; known {
			return from
		} else if c.NeedsApproval() {
			return fromReviews
		}
	}
	return ""
}

// basisOf is a digest of all that a hold rests on.
func basisOf(f facts, now state.Standing, watch source, p rules.Policy) string {
	var trusted []bool
	for _, attempt := range f.Attempts() {
		trusted = append(trusted, attempt.Flaw == "" && f.Trusted[attempt.Question()])
	}
	seen := map[source]any{
		fromReviews: []any{f.Reviews, trusted, now.ObjectionsOf(state.RequestedChanges)},
		fromThreads: []any{f.Reviews, trusted, now.ObjectionsOf(state.OpenedThread)},
		fromChecks:  f.CI.Checks, fromStatuses: f.CI.Statuses, fromRuns: f.CI.Runs,
		fromMergeBox: f.box, fromRules: f.Branch, fromSettings: f.methods, fromIssue: f.IssueDropped, fromEvents: now.Label.ID,
	}[watch]
	labels := where(f.Pull.Labels, func(label string) bool { return !github.Labels{p.Merge.HoldLabel, state.InLineLabel}.Has(label) })
	comments := where(f.Comments, func(comment github.Comment) bool { // What a sweep writes must not change what the hold rests on.
		_, _, isNotice := state.NoticeMarker.Read(p.Self, comment.Author, comment.Body)
		return !isNotice && comment.ID != f.overview.ID && !slices.Contains(f.overview.Extra, comment.ID)
	})
	return digest(
		seen, f.Pull.Head, f.Pull.Base.Branch, f.Pull.Body, labels, comments,
		f.Replies, f.discord.rejection, f.Halt, p.Merge, p.Review,
	)
}

func digest(values ...any) string { return wholeDigest(values...)[:16] }

func wholeDigest(values ...any) string {
	encoded, _ := json.Marshal(values) // They are plain data.
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

func describeCached(cache state.HoldCache) string {
	var names []string
	for i, gate := range rules.Gates() {
		if cache.Gates&(1<<i) != 0 {
			names = append(names, "["+string(gate)+"]")
		}
	}
	return strings.Join(append(names, "Unchanged; its comment has the details."), " ")
}
