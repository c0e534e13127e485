package gate

import (
	"slices"
	"time"

	"github.com/org/autoducks-action/gate/rules/content"
)

// release is what could lift a cause while the commit stays as it is.
type release int

const (
	byRemedy           release = iota // nobody's word: the cause itself must go
	byTime                            // it goes by itself
	byApproval                        // a person's judgement of this commit
	byUntestedApproval                // the same, knowing that tests are missing
)

// cause is one reason not to merge.
type cause struct {
	gate     gate
	rule     content.Rule // for a cause of the content gate
	waits    bool         // it delays the merge; any other cause holds it
	release  release
	refused  bool      // by GitHub, when we asked
	since    time.Time // no older approval releases it
	dequeues bool      // the merge queue must not go on, though the wait may end by itself
	watch    source    // while this reads the same, the cause stands; empty if no one source proves that
	reason   string    // our own words, in Markdown
	items    []string  // the files, checks or people concerned; anyone's text
	remedy   string    // what a person can do, in Markdown
}

// outcome is what became of a pull request.
type outcome string

const (
	skipped outcome = "skipped"
	held    outcome = "held"
	waiting outcome = "waiting"
	passed  outcome = "would merge"
	merged  outcome = "merged"
	failed  outcome = "error"
)

// verdict is the judgement of one head commit. With no cause in it, the commit may be merged.
type verdict struct {
	skip     string // why the pull request is no candidate; then no gate was asked
	delayed  bool   // it would not stand still, so the gates have no say yet
	asked    []gateRow
	causes   []cause
	released []cause // by the approval
	approval approval
}

// judge is the whole decision. It reads nothing but its arguments.
func judge(f facts, rules policy) verdict {
	if reason := whyNoCandidate(f, rules); reason != "" {
		return verdict{skip: reason}
	}
	asked := gatesFor(f, rules)
	v := approvalReleases(approvalOf(f), ask(asked, f, rules))
	v.asked = asked
	return v
}

// approvalReleases lifts the causes that are a matter of judgement, and no others.
func approvalReleases(given approval, causes []cause) verdict {
	v := verdict{approval: given}
	for _, c := range causes {
		if given.releases(c) {
			v.released = append(v.released, c)
		} else {
			v.causes = append(v.causes, c)
		}
	}
	return v
}

func (v verdict) outcome() outcome {
	switch {
	case v.skip != "":
		return skipped
	case slices.ContainsFunc(v.causes, cause.holds):
		return held
	case len(v.causes) > 0:
		return waiting
	}
	return passed
}

// at is the part of the verdict that one gate gave.
func (v verdict) at(g gate) verdict {
	here := func(c cause) bool { return c.gate == g }
	return verdict{causes: where(v.causes, here), released: where(v.released, here), approval: v.approval}
}

// rows are the gates to report on, which leaves out one that does not apply.
func (v verdict) rows() []gateRow {
	if v.asked == nil {
		return gatesFor(facts{}, policy{})
	}
	return v.asked
}

// needs is the least approval that releases all that an approval can, or byRemedy if there is nothing of the kind.
func (v verdict) needs() release {
	needed := byRemedy
	for _, c := range where(v.causes, cause.needsApproval) {
		needed = max(needed, c.release)
	}
	return needed
}

func (c cause) holds() bool { return !c.waits }

func (c cause) needsPerson() bool { return c.release != byTime }

func (c cause) needsApproval() bool {
	return c.release == byApproval || c.release == byUntestedApproval
}

// about is the cause with its items, or no cause when there are none.
func (c cause) about(items []string) []cause {
	c.items = slices.Compact(slices.Sorted(slices.Values(items)))
	return c.when(len(items) > 0)
}

func (c cause) when(applies bool) []cause {
	if !applies {
		return nil
	}
	return []cause{c}
}

func where[T any](all []T, keep func(T) bool) (kept []T) {
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}
