package evidence

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// These keep the record and the description short.
const (
	maxNames  = 10
	maxPlaces = 20
)

// Report is what the tests showed. The merge gates read its Evidence, and people read its Text.
type Report struct {
	state.Evidence
	OldTests []Run // on the new code

	onlyProse, onlyAddsTests, oldTestsPass bool
	failedBefore, unbuilt                  []string // without the change
	showing                                string   // the tree on which they did, if any
	failEitherWay                          []string
	unrepeated                             bool
	unneeded                               []string // places
	untried                                int      // hunks
	about                                  map[state.GapKind][]string
}

// addGap keeps one gap of each kind, in the order in which they were found.
func (r *Report) addGap(kind state.GapKind, about ...string) {
	if r.about == nil {
		r.about = map[state.GapKind][]string{}
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.about[kind], about))))
	r.about[kind] = all
	gap := state.Gap{Kind: kind, More: max(len(all)-maxNames, 0)}
	for _, name := range all[:len(all)-gap.More] {
		gap.About = append(gap.About, rules.Shorten(name))
	}
	r.Gaps = append(slices.DeleteFunc(r.Gaps, func(earlier state.Gap) bool { return earlier.Kind == kind }), gap)
}

func (r *Report) hasGapBut(kinds ...state.GapKind) bool {
	return slices.ContainsFunc(r.Gaps, func(gap state.Gap) bool { return !slices.Contains(kinds, gap.Kind) })
}

// Mendable reports whether there are gaps, and a developer could close them all.
func (r *Report) Mendable() bool {
	return len(r.Gaps) > 0 && !r.hasGapBut(state.Broken, state.NotShown)
}

// Text is one short block of Markdown. Only the names in it, and the quotation, are a worker's.
func (r *Report) Text() string {
	heading := fmt.Sprintf("**Evidence** for %.12s, from the action's own runs of the tests:", r.Head)
	var lines []string
	say := func(applies bool, line string) {
		if applies {
			lines = append(lines, "- "+line)
		}
	}
	list := func(reason string, items []string, limit int) {
		say(len(items) > 0, rules.Cause{Reason: reason, Items: items}.Sentence(limit, markdown.Code))
	}
	say(r.onlyProse, "None is needed, since only prose changes.")
	say(r.onlyAddsTests && len(r.Gaps) == 0, "None is needed, since the change only adds tests.")
	say(r.oldTestsPass, "✅ The old tests, unedited, do as well on the new code as before.")
	// A test that is flaky, or was edited to fit a fault, can fail on the old code too. It earns no tick.
	showing := without(r.failedBefore, slices.Concat(r.about[state.Broken], r.about[state.Flaky]))
	list("✅ Failed before the change, and passes now", showing, maxNames)
	list("✅ Did not compile or load on the old code, which counts as failing", r.unbuilt, maxNames)
	for _, gap := range rules.Gaps(r.Evidence) {
		say(true, "🛑 "+gap.Sentence(maxNames, markdown.Code))
	}
	say(r.Meant != "", "💬 The developer says that this is meant: "+markdown.Line(r.Meant))
	list("👀 No test needs these parts, so read them", r.unneeded, maxPlaces)
	list("⚠️ Fails on the base too, so it says nothing of the change", r.failEitherWay, maxNames)
	say(r.unrepeated, "⚠️ There was no time to repeat that run, which would show a flaky test.")
	say(r.untried > 0, "⚠️ There was no time to see whether a test needs "+markdown.Count(r.untried, "part")+" of the source.")
	return heading + "\n" + strings.Join(lines, "\n")
}
