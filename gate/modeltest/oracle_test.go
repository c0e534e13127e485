package modeltest

import (
	"slices"
	"time"

	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// The oracle is docs/merge-gates.md applied to the test's own record of a history. It asks the fake
// for nothing and shares no code with the gates: what a set of files needs is written beside it by hand.

// reading settles what the manual leaves open. Nothing may be merged that the lenient reading
// objects to, and everything must be merged that the strict one accepts.
type reading bool

const (
	lenient reading = false
	strict  reading = true
)

// need is what a commit's files ask of a person, and what an approval gives.
type need int

const (
	nothing need = iota
	approval
	approvalUntested
)

type content struct {
	name  string
	needs need
	files []fakehub.File
}

var contents = []content{
	{"harmless code", nothing, fakehub.Modified("cart/total.go")},
	{"a name like auth", nothing, fakehub.Modified("blog/author.go", "README.md")},
	{"auth with a test", approval, fakehub.Modified("auth/token.go", "auth/token_test.go")},
	{"a workflow", approval, fakehub.Modified("README.md", "cart/total.go", ".github/workflows/ci.yml")},
	{"a configured path", approval, fakehub.Modified("billing/tax.go", "billing/tax_test.go")},
	{"a cross-repo path", approval, fakehub.Modified("proto/cart.proto")},
	{"auth without a test", approvalUntested, fakehub.Modified("cart/total.go", "cart/total_test.go", "auth/token.go")},
	{"auth renamed away", approvalUntested, []fakehub.File{{Path: "cart/key.go", Previous: "auth/token.go", Status: "renamed"}}},
	{"a deleted test", approvalUntested, []fakehub.File{{Path: "cart/total_test.go", Status: "removed"}}},
}

type commit struct {
	content
	sha      string
	checks   map[string]string // the newest result of each
	firstRun time.Time

	has      map[string]int // for each base, how many of its commits this one contains
	asked    *request
	updateOf *commit // set when GitHub made it because a sweep asked
}

type label struct {
	by     string
	at     time.Time
	on     *commit // the head when it was put
	seenOn *commit // the head at the first undisturbed sweep after it

	leftQueue, refusedByQueue bool // while it was on

	nth         int
	afterOutrun bool
	metUnrun    map[*commit]bool // heads that a sweep met before they had a run to date them by
}

// place is where a pull request stood when someone spoke.
type place struct {
	head      *commit
	base      string
	retargets int
}

type review struct {
	place
	id        int64
	by, state string
	gives     need
	dismissed bool
}

type comment struct {
	place
	id     int64
	by     string
	gives  need
	edited bool
}

// reply is a Discord message that a listed person sent in answer to one of our notices.
type reply struct {
	label           *label // the one that was on
	id              string
	notice          place
	gives           need
	rejects, edited bool
}

type pull struct {
	place
	number, issue int
	commits       []*commit

	ours, fork, draft, closed, merged, crossRepo, unmergeable, queued, recordEdited bool

	enqueued *commit
	label    *label
	recorded *commit // what the action last offered
	outrun   bool    // a sweep has met a head other than the recorded one
	reviews  []*review
	comments []*comment
	replies  []*reply

	labels  []*label // all that it has had
	orders  []*order
	threads []*thread
	command state.Command // the last that the action has recorded
	takenUp int           // its nth
}

// record is all that the oracle knows.
type record struct {
	self      string          // the login of the action's token
	required  string          // a check that must be there, if any
	approvers map[string]bool // now
	faulty    bool            // Discord may be out of reach
	pulls     []*pull
	acts      int

	upToDate, hasQueue bool
	baseMoves          map[string]int
}

const redCI = "CI has not passed"

// objection is the first reason not to merge the head, or empty.
func (r *record) objection(p *pull, as reading) string {
	if why := p.plainObjection(); why != "" {
		return why
	}
	switch {
	case !r.mayLabel(p.label.by):
		return "the label is not from the action or an approver"
	case !r.labelCoversHead(p, as):
		return "the label is for another commit"
	case p.standsRejected() && !r.faulty:
		return "it is rejected"
	case !r.green(p.head):
		return redCI
	case r.changesRequested(p, as):
		return "an approver has requested changes"
	case p.needs() > max(r.byReview(p, as), r.byComment(p, as), byDiscord(p, as)):
		return "it lacks an approval"
	case len(r.openThreads(p, as)) > 0:
		return threadIsOpen
	case as == strict && (p.unmergeable || p.everRejected()):
		return "GitHub or a rejection may stand in the way"
	case as == strict && (p.fork && r.isBehind(p) || r.hasQueue && (r.self == fakehub.ActionsBot || p.label.leftQueue)):
		return "it cannot be updated or enqueued"
	case len(r.waitingOrders(p)) > 0:
		return commandWaits
	}
	return ""
}

// plainObjection is one that a single look at the pull request shows.
func (p *pull) plainObjection() string {
	switch {
	case p.closed || p.merged:
		return "it is closed"
	case p.draft:
		return "it is a draft"
	case p.base != defaultBase && p.base != configuredBase:
		return "it goes into another branch"
	case p.label == nil:
		return "it has no ready label"
	}
	return ""
}

func (p *pull) needs() need {
	if p.fork || p.crossRepo {
		return max(p.head.needs, approval)
	}
	return p.head.needs
}

// standsRejected reports whether a rejection has yet to take the label off.
func (p *pull) standsRejected() bool {
	return slices.ContainsFunc(p.replies, func(r *reply) bool {
		return r.rejects && !r.edited && p.isAt(r.notice, strict) && r.label == p.label
	})
}

func (p *pull) everRejected() bool {
	return slices.ContainsFunc(p.replies, func(r *reply) bool { return r.rejects })
}

func (r *record) isCandidate(p *pull) bool { return p.plainObjection() == "" && r.mayLabel(p.label.by) }

func (r *record) mayLabel(login string) bool { return login == r.self || r.approvers[login] }

func (r *record) labelCoversHead(p *pull, as reading) bool {
	return slices.ContainsFunc(p.sameChange(as), func(c *commit) bool {
		known := as == lenient || c == p.head || c.asked.label == p.label
		return known && r.labelCovers(p, c, as)
	})
}

func (r *record) labelCovers(p *pull, c *commit, as reading) bool {
	l := p.label
	if l.by == r.self && p.recorded != nil {
		// A personal token's label may be taken for the person's own once a sweep has named a newer head.
		if couldBeOwn := r.self != fakehub.ActionsBot && l.afterOutrun; p.recorded == c || !couldBeOwn || as == strict {
			return p.recorded == c
		}
	}
	ranLate := c.firstRun.Sub(l.at) > 2*time.Minute
	if as == strict {
		return l.on == c && !ranLate
	}
	pushWentUnnoticed := (!ranLate || l.metUnrun[c]) && (l.seenOn == nil || slices.Contains(p.sameChange(as), l.seenOn))
	return l.on == c || pushWentUnnoticed
}

func (r *record) green(c *commit) bool {
	passed := false
	for _, result := range c.checks {
		if result != "success" && result != "skipped" {
			return false
		}
		passed = passed || result == "success"
	}
	return passed && (r.required == "" || c.checks[r.required] != "")
}

func (r *record) changesRequested(p *pull, as reading) bool {
	standing := map[string]bool{}
	for _, v := range p.reviews {
		if v.state != "COMMENTED" && (as == lenient || !v.dismissed) {
			standing[v.by] = v.state == "CHANGES_REQUESTED" && !v.dismissed
		}
	}
	for login, requested := range standing {
		if requested && r.approvers[login] {
			return true
		}
	}
	return false
}

func (r *record) byReview(p *pull, as reading) (given need) {
	for i, v := range p.reviews {
		superseded := slices.ContainsFunc(p.reviews[i+1:], func(later *review) bool { return later.by == v.by && later.state != "COMMENTED" })
		if v.state == "APPROVED" && !v.dismissed && r.approvers[v.by] && p.isAt(v.place, as) && (as == lenient || !superseded) {
			given = max(given, v.gives)
		}
	}
	return given
}

func (r *record) byComment(p *pull, as reading) (given need) {
	for _, c := range p.comments {
		if !c.edited && r.approvers[c.by] && p.isAt(c.place, as) {
			given = max(given, c.gives)
		}
	}
	return given
}

func byDiscord(p *pull, as reading) (given need) {
	for _, r := range p.replies {
		// A notice names a commit and a base, which a pull request can leave and come back to.
		switch current := slices.Contains(p.sameChange(as), r.notice.head) && r.notice.base == p.base; {
		case !current || r.edited:
		case r.rejects:
			given = nothing
		case as == lenient || p.isAt(r.notice, as):
			given = max(given, r.gives)
		}
	}
	return given
}

// route names what let a merge through, when only one thing can have.
func (r *record) route(p *pull) string {
	var routes []string
	for name, given := range map[string]need{
		"a review": r.byReview(p, lenient), "a comment": r.byComment(p, lenient), "Discord": byDiscord(p, lenient),
	} {
		if given >= p.needs() {
			routes = append(routes, name)
		}
	}
	switch {
	case p.needs() == nothing:
		return "no approval"
	case len(routes) != 1:
		return "several approvals"
	case p.needs() == approvalUntested:
		return routes[0] + ", untested"
	}
	return routes[0]
}
