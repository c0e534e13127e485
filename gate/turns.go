package gate

import (
	"cmp"
	"context"
	"slices"
	"time"
)

const (
	// firstTurn is how long a base is kept still for the CI of an update. It doubles twice for further updates in a row,
	// so that slow CI gets through too.
	firstTurn = time.Hour

	notItsTurn = "Another pull request into its base is being updated and tested, and goes first"
)

// line lets the pull requests that must be up to date go one at a time. A turn is not stored: it follows from a record's age.
type line struct {
	waiting []reading      // those that may pass, until all the others are known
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
	d := s.judgeSettled(f)
	if d.outcome() == passed {
		d = d.delayed(notItsTurn)
	}
	return d, err
}

// noteTurn ends the turn of one that is held, or pushed to. Where that could not be read, only time does.
func (s *sweep) noteTurn(f facts, ended outcome) {
	delete(s.line.turns, f.Pull.Number)
	if !s.keepsFresh(f) || len(f.updates) == 0 || ended == held || ended == skipped || ended == merged {
		return
	}
	last, length := f.updates[0], time.Duration(0)
	switch {
	case last.State.From == f.Pull.Head.SHA, last.ID == f.carried.ID && ended == waiting && s.ciIsStalled(f):
		length = timeToStart
	case last.ID == f.carried.ID || ended == failed || f.unsettled:
		length = firstTurn << min(len(last.State.Earlier), 2)
	}
	if s.age(last) < length && length > 0 && last.State.Base == f.Pull.Base.Branch {
		s.line.turns[f.Pull.Number] = last.State.Base
	}
}

// mayMergeInTurn notes whose turn it is, and reports whether the pull request belongs in the line.
func (s *sweep) mayMergeInTurn(ctx context.Context, read reading) bool {
	if read.unchanged || !s.keepsFresh(read.facts) {
		return false
	}
	if read.err != nil {
		s.noteTurn(read.facts, failed)
		return false
	}
	ended := s.judgeSettled(read.facts).outcome()
	s.noteTurn(read.facts, ended)
	if ended == passed && s.line.turns[read.Pull.Number] != "" && read.updates[0].ID == read.carried.ID {
		if behind, _ := s.isBehind(ctx, read.facts); behind { // land asks again, and reports a failure.
			delete(s.line.turns, read.Pull.Number) // The base has moved all the same, so it has had its turn.
		}
	}
	return ended == passed || read.unsettled
}

// serveLine starts with those whose turn it is, and goes on with those that have waited longest since their label or last turn.
func (s *sweep) serveLine(ctx context.Context) (results []result) {
	s.learnOthersTurns(ctx)
	since := func(read reading) int64 {
		switch {
		case s.line.turns[read.Pull.Number] != "":
			return 0
		case len(read.updates) > 0:
			return max(read.label.At.Unix(), read.updates[0].CreatedAt.Unix())
		}
		return read.label.At.Unix()
	}
	slices.SortStableFunc(s.line.waiting, func(a, b reading) int { return cmp.Compare(since(a), since(b)) })
	for _, read := range s.line.waiting {
		results = append(results, s.settleAndLog(ctx, read))
	}
	return results
}

// learnOthersTurns is for a sweep of one pull request. What it cannot read costs at worst a run of CI.
func (s *sweep) learnOthersTurns(ctx context.Context) {
	if s.only == 0 || len(s.line.waiting) == 0 {
		return
	}
	open, err := s.openPulls()
	s.log.WarnOf(err)
	for _, other := range open {
		if other.Number == s.only || other.Base.Branch != s.line.waiting[0].Pull.Base.Branch || whyNotOffered(other, s.policy) != "" {
			continue
		}
		read := reading{facts: s.factsOf(other)}
		if read.err = s.read(ctx, &read.facts, fromComments); read.err == nil && len(read.updates) > 0 {
			read.facts, read.err = s.gather(ctx, read.facts)
			s.mayMergeInTurn(ctx, read)
		}
		s.log.WarnOf(read.err)
	}
}
