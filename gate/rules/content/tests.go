package content

import (
	"fmt"
	"slices"
)

// judgeTests weighs the change as a whole, so a test may move between files with its assertions and its skip.
func judgeTests(files []*file, options Options) []Finding {
	var findings []Finding
	var all, shrunk [2]tally
	for _, f := range files {
		scanners, known := scannersOf(f, options)
		if leavesCollection(f, scanners) {
			findings = append(findings, Finding{Tests, f.Path, 0, "was " + f.OldPath + ", and a test runner may not collect it under this name"})
			continue
		}
		found, ok := tallyFile(f, scanners)
		if !ok || !known {
			findings = append(findings, f.unreadable(Tests))
			continue
		}
		for _, side := range sides {
			all[side].add(found[side])
			if len(found[After].assertions) < len(found[Before].assertions) {
				shrunk[side].assertions = append(shrunk[side].assertions, found[side].assertions...)
			}
		}
	}
	findings = append(findings, newMarkers(all)...)
	findings = append(findings, noLongerTests(all)...)
	before, after := all[Before], all[After]
	switch lost := len(before.assertions) - len(after.assertions); {
	case lost > 0:
		reason := fmt.Sprintf("the change removes %d more assertions than it adds, such as", lost)
		if lost == 1 {
			reason = "the change removes one more assertion than it adds, such as"
		}
		findings = append(findings, unmatched(shrunk[Before].assertions, after.assertions, shrunk[After].assertions).finding(reason))
	case lost == 0 && len(after.tests(false)) < len(before.tests(false)) && len(after.tests(true)) < len(before.tests(true)):
		// A test that checks by way of a helper, or by not crashing, is itself the assertion.
		findings = append(findings, unmatched(before.tests(true), after.tests(true)).finding("removes a test"))
	case len(after.runs) < len(before.runs):
		findings = append(findings, unmatched(before.runs, after.runs).finding("removes what makes tests run"))
	}
	return findings
}

// scannersOf goes by the file's names, and by its text where a name such as testparser.py leaves open whether it is a test.
func scannersOf(f *file, options Options) (scanners [2]scanner, ok bool) {
	var asTests [2]scanner
	for _, side := range sides {
		name := f.path(side)
		s := scanner{language: languageOf(name), path: f.Path, testFile: options.isTest(name), uncollected: f.Added && testRank(name) == 0}
		scanners[side] = s
		s.testFile = s.testFile || s.language != nil && s.framework != nil && options.mayBeTest(name)
		asTests[side] = s
	}
	if asTests == scanners {
		return scanners, true
	}
	if f.hunks != nil && testRank(f.Path) >= testRank(f.OldPath) {
		if found, settled := tallyHunks(asTests, f.hunks, f.patchIsWhole()); settled && slices.Equal(found[Before].keys(), found[After].keys()) {
			return scanners, true // The answer would change nothing, so it is not worth a request.
		}
	}
	var all hunk
	if f.Lines == 0 && f.OldPath != "" { // It only moved, so one request shows both sides.
		var text string
		text, ok = f.read(After)
		all = hunk{newExcerpt(text, 1), newExcerpt(text, 1)}
	} else {
		all, ok = f.whole()
	}
	for side, s := range asTests {
		if s.language != nil && s.framework.matches(mask(all[side].plain(s.language).text, s.spans, false).code) {
			return asTests, ok
		}
	}
	return scanners, ok
}

func leavesCollection(f *file, scanners [2]scanner) bool {
	was, is := testRank(f.OldPath), testRank(f.Path)
	return scanners[Before].testFile && (is < was || was > 0 && !scanners[After].testFile && scanners[After].language != &rust)
}

// unmatched picks an example of what was lost: an entry of before that is missing from one of the other lists, which are tried in order.
// The last of those lists is shorter than before, so there is one.
func unmatched(before []occurrence, afters ...[]occurrence) occurrence {
	for _, after := range afters {
		left := map[string]int{}
		for _, s := range after {
			left[s.key]++
		}
		for _, s := range before {
			if left[s.key]--; left[s.key] < 0 {
				return s
			}
		}
	}
	return before[0]
}

// newMarkers gives each marker that the same test did not have before. A test that is renamed keeps its markers.
func newMarkers(all [2]tally) []Finding {
	seen := [2]map[string]bool{{}, {}}
	for _, side := range sides {
		for _, d := range all[side].declarations {
			seen[side][d.key] = true
		}
	}
	key := func(m marked) [2]string {
		if m.named && (!seen[Before][m.owner] || !seen[After][m.owner]) {
			return [2]string{m.key}
		}
		return [2]string{m.key, m.owner}
	}
	had := map[[2]string]int{}
	for _, m := range all[Before].markers {
		had[key(m)]++
	}
	var findings []Finding
	for _, m := range all[After].markers {
		onNewTest := (m.reason == expectsPanic || m.reason == hides) && m.named &&
			!seen[Before][m.owner] // A new base class may be abstract, for example.
		if had[key(m)]--; had[key(m)] < 0 && !onNewTest {
			findings = append(findings, m.finding(m.reason))
		}
	}
	return findings
}

// noLongerTests finds a former test that is still there, by its name or its first line, but that no runner collects and nothing calls.
func noLongerTests(all [2]tally) []Finding {
	lostNames, lostBodies, plain := map[string]int{}, map[string]int{}, map[string]int{}
	for side, weight := range [...]int{Before: 1, After: -1} {
		for _, d := range all[side].declarations {
			if d.test {
				lostNames[d.key] += weight
				lostBodies[d.body] += weight
			} else if Side(side) == Before {
				plain[d.key]++
			}
		}
	}
	var findings []Finding
	for _, d := range all[After].declarations {
		if d.test {
			continue
		}
		plain[d.key]--
		if plain[d.key] < 0 && all[After].words[d.key] < 2 && (lostNames[d.key] > 0 || d.body != "" && lostBodies[d.body] > 0) {
			findings = append(findings, d.finding("is no longer collected as a test"))
		}
	}
	return findings
}

// tallyFile goes by the patch where that settles the matter, and else reads the file.
func tallyFile(f *file, scanners [2]scanner) (found [2]tally, ok bool) {
	now := scanners[After]
	if scanners[Before].language == nil && now.language == nil {
		return found, true
	}
	if f.Lines == 0 && f.OldPath != "" && scanners[Before].language == now.language && !scanners[Before].testFile && !now.testFile {
		// A file that only moved is not worth a second request unless it has tests.
		if text, ok := f.read(After); ok && !now.inline.matches(newExcerpt(text, 1).plain(now.language).text) {
			return found, true
		}
	}
	if f.hunks != nil {
		if found, settled := tallyHunks(scanners, f.hunks, f.patchIsWhole()); settled {
			return found, true
		}
	}
	all, ok := f.whole()
	found, _ = tallyHunks(scanners, []hunk{all}, true)
	return found, ok
}

// tallyHunks tallies a patch. The result is not settled if the whole file is needed: when the change may lie in a comment or a string
// that the hunks show only in part, or may weaken code that the hunks do not show to be tests.
func tallyHunks(scanners [2]scanner, hunks []hunk, whole bool) (found [2]tally, settled bool) {
	for i, h := range hunks {
		var views [2]view
		for _, side := range sides {
			views[side] = scanners[side].scan(h[side], side, h[After].first, whole, i)
			found[side].add(views[side].tally)
		}
		before, after := views[Before], views[After]
		weaker := len(after.assertions) < len(before.assertions) || len(after.markers) > len(before.markers)
		if !whole && (before.hasTests || after.hasTests) &&
			(before.start != after.start || before.end != after.end || before.inStrings != after.inStrings ||
				weaker && (before.guessed || after.guessed)) {
			return found, false
		}
	}
	return found, true
}
