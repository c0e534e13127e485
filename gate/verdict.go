package gate

import (
	"slices"

	"github.com/org/autoducks-action/internal/config"
)

// gate is one question that a pull request must answer, in the order of the report.
type gate int

const (
	crossRepoGate gate = iota
	sensitiveGate
	testsGate
	ciGate
	pullGate // what concerns the pull request rather than its change: label, fork, reviews, conflicts
)

func (g gate) String() string {
	return [...]string{"Cross-repo", "Sensitive paths", "Test coverage", "CI", "Pull request"}[g]
}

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
	gate    gate
	waits   bool // it delays the merge; any other cause holds it
	release release
	reason  string   // our own words, in Markdown
	items   []string // the files, checks or people concerned; anyone's text
	remedy  string   // what a person can do, in Markdown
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
	skip   string // why the pull request is no candidate; then no gate was asked
	causes []cause
}

// judge is the whole decision. It reads nothing but its arguments.
func judge(f facts, rules policy) verdict {
	if reason := whyNoCandidate(f, rules); reason != "" {
		return verdict{skip: reason}
	}
	ci := checksMustPass(f.ci, f.branch, rules)
	return verdict{causes: slices.Concat(
		dependenciesAreDeclared(f.pull), judgePaths(f.files, rules.Config), fileListIsComplete(f), ci,
		labelCoversHead(f, rules), forksAreHeld(f.pull), objectionsStand(f.objectors),
		githubWouldMerge(f.pull, f.branch, len(ci) == 0),
	)}
}

// judgePaths is the part of the first three gates that needs only the changed files.
func judgePaths(files changes, cfg config.Config) []cause {
	return slices.Concat(otherRepositoriesAreUntouched(files, cfg), sensitivePathsAreHeld(files, cfg), testsFollowChanges(files, cfg))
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
	return verdict{causes: where(v.causes, func(c cause) bool { return c.gate == g })}
}

func (c cause) holds() bool { return !c.waits }

func (c cause) needsPerson() bool { return c.release != byTime }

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

func where[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !keep(one) })
}
