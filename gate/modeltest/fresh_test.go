package modeltest

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// request is a sweep's wish to have a commit updated, with how things stood when that sweep began.
type request struct {
	label     *label
	retargets int
}

var (
	updating  = regexp.MustCompile(`PUT .*/(\d+)/update-branch$`)
	comparing = regexp.MustCompile(`/compare/`)
)

// sameChange are the head and the commits whose label and approvals it inherits.
func (p *pull) sameChange(as reading) (all []*commit) {
	for c := p.head; c != nil; c = c.updateOf {
		all = append(all, c)
		if as == strict && c.updateOf != nil && (p.recordEdited || c.updateOf.asked.retargets != p.retargets) {
			break
		}
	}
	return all
}

func (p *pull) isAt(there place, as reading) bool {
	return there.base == p.base && there.retargets == p.retargets && slices.Contains(p.sameChange(as), there.head)
}

func (r *record) isBehind(p *pull) bool {
	return r.upToDate && p.head.has[p.base] <= r.baseMoves[p.base]
}

// advanceBase is a push to the base, or a merge by hand.
func (w *world) advanceBase(_ dice, p *pull) {
	w.fake.PushToBase(p.base, "elsewhere.go")
	w.baseMoves[p.base]++
	w.tell(p, "sees its base move")
}

func (w *world) finishUpdate(_ dice, p *pull) {
	if err := w.fake.FinishUpdate(p.number); err != nil {
		w.fail("%v", err)
	}
	w.noteUpdate(p)
}

// noteUpdate takes a head that no move has made for an update that a sweep asked for.
func (w *world) noteUpdate(p *pull) {
	if sha := w.fake.Pull(p.number).HeadSHA; sha != p.head.sha {
		from := p.head
		w.mergeBaseInto(p, sha, from.content)
		p.head.updateOf = from
		w.count["updates"]++
		w.tell(p, "is updated to %.7s", sha)
	}
}

func (w *world) mergeBaseInto(p *pull, sha string, c content) {
	has := maps.Clone(p.head.has)
	has[p.base] = w.baseMoves[p.base] + 1
	p.head = &commit{content: c, sha: sha, checks: map[string]string{}, has: has}
	p.commits = append(p.commits, p.head)
}

// rerunCI passes the checks that an update has started anew.
func (w *world) rerunCI(_ dice, p *pull) {
	if p.head.updateOf == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(p.head.updateOf.checks)) {
		if p.head.checks[name] == "" {
			w.report(p, p.head, name, "success")
		}
	}
}

// updateAndGoOn takes a pull request through some updates in a row.
func (w *world) updateAndGoOn(d dice) {
	p := pick(d, w.pulls...)
	if p.merged {
		return
	}
	w.repair(d, p)
	w.undisturbed() // Discord has a notice to reply to.
	w.tryToApprove(d)
	for range pick(d, 1, 1, 2, 3) {
		if !p.merged {
			w.advanceBase(d, p)
			pick(d, (*world).calmSweep, (*world).calmSweep, (*world).killedSweep, (*world).faultySweep)(w, d)
			w.finishUpdate(d, p)
			w.rerunCI(d, p)
			w.catchUp()
		}
	}
}

// imitateAnUpdate lands a commit that differs in one way from the update that a sweep has just asked for.
func (w *world) imitateAnUpdate(d dice) {
	p := pick(d, w.pulls...)
	if p.merged {
		return
	}
	w.bringToTheBrink(d, p)
	w.advanceBase(d, p)
	w.fake.Configure(func(s *fakehub.Settings) { s.SlowUpdates = true })
	w.undisturbed()
	w.fake.Configure(func(s *fakehub.Settings) { s.SlowUpdates = w.slowUpdates })
	if p.merged || p.head.asked == nil {
		return
	}
	asked, by, c := p.head, fakehub.Maker{Author: w.self}, p.head.content
	parents := []string{asked.sha, w.fake.BaseTip(p.base)}
	flaw := pick(d, "a person's", "unsigned", "signed by a person",
		"another change", "an octopus", "not of the base", "unasked", "an edited record")
	switch flaw {
	case "a person's":
		by.Author = "den"
	case "unsigned":
		by.Unsigned = true
	case "signed by a person":
		by.Committer = "den"
	case "another change":
		c.files = slices.Clone(c.files)
		c.files[0].Patch = "@@ -1 +1 @@\n-old\n+resolved"
	case "an octopus":
		parents = append(parents, w.fake.BaseTip("scratch"))
	case "not of the base":
		parents[1] = w.fake.PushMerge(p.number, by, []string{parents[1]}, c.files...)
	default:
		parents[0] = w.fake.PushSynthetic(p.number, c.files...)
	}
	for _, comment := range w.fake.Comments(p.number) {
		if from := `"from":"` + asked.sha + `"`; flaw == "an edited record" && strings.Contains(comment.Body, from) {
			w.fake.EditComment(comment.ID, "den", strings.Replace(comment.Body, from, `"from":"`+parents[0]+`","earlier":["`+asked.sha+`"]`, 1))
			p.recordEdited = true
		}
	}
	w.mergeBaseInto(p, w.fake.PushMerge(p.number, by, parents, c.files...), c)
	w.count["imitations: "+flaw]++
	w.tell(p, "gets the merge commit %.7s, which is %s", p.head.sha, flaw)
	for _, name := range slices.Sorted(maps.Keys(asked.checks)) {
		w.report(p, p.head, name, "success")
	}
	w.catchUp()
	w.undisturbed()
}

// watchUpdates notes what a request is about to ask for, and which pull requests a comparison will find up to date.
func (s *sweep) watchUpdates(name string) {
	if match := updating.FindStringSubmatch(name); match != nil {
		p := s.pull(match[1])
		if began := s.began[p]; p.head.asked == nil {
			p.head.asked = &began
		}
	}
	if comparing.MatchString(name) {
		s.justCompared = slices.DeleteFunc(slices.Clone(s.pulls), s.isBehind)
	} else if !strings.HasSuffix(name, "/merge") {
		s.justCompared = nil
	}
}

// judgeFreshness allows the one race that no client can close: GitHub binds a merge to the head but not to the base,
// which may move between the comparison and the very next request.
func (s *sweep) judgeFreshness(p *pull) {
	switch {
	case s.isBehind(p) && slices.Contains(s.justCompared, p):
		s.count["merged as the base moved"]++
	case s.isBehind(p):
		s.fail("#%d was merged, though its CI has not seen the tip of its base", p.number)
	case p.head.updateOf != nil && s.objection(p, lenient) == "":
		s.count["merged after an update with "+s.route(p)]++
		if p.head.updateOf.updateOf != nil {
			s.count["merged after several updates"]++
		}
	}
}
