package gate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

const (
	// firstTurn is how long a base is kept still for the CI of an update. It doubles twice for further updates in a row,
	// so that slow CI gets through too.
	firstTurn   = time.Hour
	longestTurn = firstTurn << 2

	notItsTurn = "Another pull request into its base is being updated and tested, and goes first"
)

// A line lets the pull requests that must be up to date be updated and tested one at a time.
// Whose turn it is follows from the age of the last update's record. The others get a label, and are not read until the turn is free,
// so that a merge costs the same however long the line is.
type line struct {
	waiting []reading      // those that may merge, which are handled after all others have been read
	turns   map[int]string // the base of each pull request whose turn it is
	mayMove bool           // something has happened that may let the next one go
}

// owed is how many pull requests' worth of requests it takes to serve those that have been read: one update, and a label for each.
func (l *line) owed() int { return min(len(l.waiting), 2+len(l.waiting)/8) }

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
		d.awaitsTurn = true
	}
	return d, err
}

// noteTurn works out whether it is this pull request's turn. A hold or a push ends a turn. After an error, only time ends it.
func (s *sweep) noteTurn(d decision, ended rules.Outcome) {
	delete(s.line.turns, d.Pull.Number)
	defer func() { s.line.mayMove = s.line.mayMove || len(d.Updates) > 0 && s.line.turns[d.Pull.Number] == "" }()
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
	if read.unchanged || read.awaitsCI || !s.UpdatesBranches(read.Branch) {
		return false
	}
	if read.err != nil {
		s.noteTurn(decision{facts: read.facts}, failed)
		return false
	}
	d := s.judge(read.facts)
	ended := d.outcome()
	s.noteTurn(d, ended)
	if read.since = d.verdict.Standing.Label.At; len(read.Updates) > 0 && read.Updates[0].CreatedAt.After(read.since) {
		read.since = read.Updates[0].CreatedAt
	}
	if ended == rules.Passed && len(read.Updates) > 0 && read.Updates[0].ID == read.Carried.ID {
		if behind, _ := s.isBehind(ctx, read.facts); behind { // land asks again, and reports a failure.
			delete(s.line.turns, read.Pull.Number) // The base moved during its turn, so the turn is over.
		} else {
			read.since = time.Unix(1, 0) // Its turn may have run out, but it can merge at once, and another's update would undo its CI.
		}
	}
	return ended == rules.Passed || read.stale
}

// waitsUnread holds for a pull request that a whole sweep need not read until its turn comes.
func (s *sweep) waitsUnread(pull github.Pull) bool {
	return !s.dryRun && pull.Labels.Has(state.InLineLabel) && !pull.Labels.Has(s.Merge.HoldLabel) && s.WhyNotOffered(pull) == ""
}

// serveLine starts with those whose turn it is, and goes on with those that have waited longest.
func (s *sweep) serveLine(ctx context.Context, done []result) (results []result) {
	if len(s.line.waiting) == 0 && (!s.line.mayMove || s.only != 0) {
		return nil
	}
	s.learnOfOthers(ctx, done)
	place := func(read reading) int64 {
		if s.line.turns[read.Pull.Number] != "" {
			return 0
		}
		return read.since.Unix()
	}
	slices.SortStableFunc(s.line.waiting, func(a, b reading) int { return cmp.Compare(place(a), place(b)) })
	for _, read := range s.line.waiting {
		switch isTaken := s.line.isTakenFrom(read.facts); {
		case read.unread && isTaken && s.waitsUnread(read.Pull):
			results = append(results, unread(read.Pull, notItsTurn+"."))
		case ctx.Err() != nil || s.affordable() == 0 && (read.unread || s.spare() < 2 || !isTaken):
			results = append(results, unread(read.Pull, notLookedAt))
		case read.unread:
			results = append(results, s.settleAndLog(ctx, s.examine(ctx, read.Pull)))
		default:
			results = append(results, s.settleAndLog(ctx, read))
		}
	}
	return results
}

// learnOfOthers goes through the pull requests that this sweep has not read, for those in the line and for one that has the turn.
// An error here wastes at worst a run of CI, or leaves the line to a later sweep.
func (s *sweep) learnOfOthers(ctx context.Context, done []result) {
	seen := map[int]bool{}
	for _, r := range done {
		seen[r.number] = true
	}
	for _, read := range s.line.waiting {
		seen[read.Pull.Number] = true
	}
	open, err := s.openPulls()
	s.log.WarnOf(err)
	others := where(open, func(other github.Pull) bool { return !seen[other.Number] && s.WhyNotOffered(other) == "" })
	for _, other := range others {
		if f := s.factsOf(other); other.Labels.Has(state.InLineLabel) && s.only == 0 {
			s.line.waiting = append(s.line.waiting, reading{facts: f, unread: true, since: f.inLineSince()})
		}
	}
	for _, other := range others {
		read := reading{facts: s.factsOf(other)}
		if len(s.line.waiting) == 0 || !s.mayHaveTheTurn(read.facts) || s.affordable() == 0 {
			continue
		}
		read.err = s.read(ctx, &read.facts, fromComments)
		if len(read.Updates) > 0 && s.now().Sub(time.Unix(read.Updates[0].State.At, 0)) < longestTurn {
			read.facts, read.err = s.gather(ctx, read.facts)
			s.mayMergeInTurn(ctx, &read)
		}
		s.log.WarnOf(read.err)
	}
}

// mayHaveTheTurn goes by what a list of pull requests shows.
func (s *sweep) mayHaveTheTurn(f facts) bool {
	return s.Merge.UpToDate && !f.isAsWeLeftIt() && !f.Pull.Labels.Has(s.Merge.HoldLabel) && !f.Pull.Labels.Has(state.InLineLabel)
}

func (f facts) isAsWeLeftIt() bool { return f.ours.ReadyHead == f.Pull.Head.SHA }

// inLineSince also goes by the list. One that may have had a turn counts from its last change, so that it cannot keep the others waiting.
func (f facts) inLineSince() time.Time {
	if f.isAsWeLeftIt() {
		return f.Pull.CreatedAt
	}
	return f.Pull.UpdatedAt
}
