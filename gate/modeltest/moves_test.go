package modeltest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// dice draws the choices of one step, so that a step can be left out without changing the others.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, among ...T) T { return among[d.IntN(len(among))] }

// someone is mostly a person who may approve. den can write but is denied, and tri can only triage.
func (d dice) someone() string {
	if d.oneIn(4) {
		return pick(d, "den", "tri", "outsider", "other[bot]")
	}
	return pick(d, "mia", "mia", "max")
}

// somePlace is mostly the head, and otherwise any commit that the pull request has had.
func (d dice) somePlace(p *pull) place {
	there := p.place
	if d.oneIn(5) {
		there.head = pick(d, p.commits...)
	}
	return there
}

// A move is something that people or CI do. It changes the fake and the record alike.
type move func(*world, dice, *pull)

var moves = slices.Concat(
	slices.Repeat([]move{(*world).push, (*world).check}, 4),
	slices.Repeat([]move{(*world).relabel, (*world).retarget, (*world).changeAccess, (*world).review, (*world).editComment}, 2),
	[]move{
		(*world).unlabel, (*world).dismiss, (*world).comment, (*world).reply, (*world).editReply,
		(*world).toggleDraft, (*world).toggleCrossRepo, (*world).toggleClosed, (*world).toggleMergeable, (*world).meddle, (*world).wait,
		(*world).advanceBase, (*world).finishUpdate, (*world).rerunCI, (*world).spoilQueue, (*world).runQueue,
	},
)

// among is a step that makes one of the moves, on one of the pull requests.
func among(choices ...move) func(*world, dice) {
	return func(w *world, d dice) {
		if p := pick(d, w.pulls...); !p.merged {
			pick(d, choices...)(w, d, p)
			w.noteQueue(p)
		}
	}
}

func (w *world) tryToApprove(d dice) {
	if len(w.notices) > 0 && d.oneIn(2) {
		among((*world).reply)(w, d)
	} else {
		among((*world).review, (*world).comment)(w, d)
	}
}

func (w *world) open(d dice) {
	p := &pull{ours: !d.oneIn(3), place: place{base: pick(d, defaultBase, defaultBase, configuredBase)}}
	opened := fakehub.Pull{Author: w.self, Base: p.base}
	if !p.ours {
		opened.Author = "contributor"
		if p.fork = d.oneIn(2); p.fork {
			opened.Fork = opened.Author
		}
	}
	c := pick(d, contents...)
	p.number = w.fake.SyntheticPull(opened, c.files...)
	p.issue = w.fake.OpenIssue(fakehub.Issue{Author: "mia", Title: "A task"})
	w.pulls = append(w.pulls, p)
	w.tell(p, "is opened by %s into %s (fork: %t)", opened.Author, p.base, p.fork)
	w.newHead(d, p, c)
	w.relabel(d, p)
}

func (w *world) push(d dice, p *pull) {
	c := pick(d, contents...)
	w.fake.PushSynthetic(p.number, c.files...)
	w.newHead(d, p, c)
}

func (w *world) newHead(d dice, p *pull, c content) {
	has := map[string]int{p.base: w.baseMoves[p.base] + 1}
	if p.head != nil {
		has = p.head.has
	}
	p.head = &commit{content: c, sha: w.fake.Pull(p.number).HeadSHA, checks: map[string]string{}, has: has}
	w.noteQueue(p)
	p.commits = append(p.commits, p.head)
	w.tell(p, "gets the head %.7s with %s", p.head.sha, c.name)
	if !d.oneIn(8) {
		w.report(p, p.head, "build", "success")
	}
}

func (w *world) check(d dice, p *pull) {
	w.report(p, d.somePlace(p).head, pick(d, "build", "lint", "deploy"),
		pick(d, "success", "success", "failure", "pending", "skipped", "cancelled"))
}

// report adds a result: build is a workflow's job, lint an app's check run and deploy a commit status.
func (w *world) report(p *pull, c *commit, name, result string) {
	conclusion := strings.TrimPrefix(result, "pending")
	switch name {
	case "build":
		w.fake.AddWorkflowRun(c.sha, fakehub.WorkflowRun{Conclusion: conclusion, Jobs: []fakehub.CheckRun{{Name: name, Conclusion: conclusion}}})
		if c.firstRun.IsZero() {
			c.firstRun = w.fake.Now()
		}
	case "lint":
		w.fake.AddCheckRun(c.sha, fakehub.CheckRun{Name: name, App: "linter", Conclusion: conclusion})
	case "deploy":
		result = strings.NewReplacer("skipped", "success", "cancelled", "error").Replace(result)
		w.fake.AddStatus(c.sha, fakehub.Status{Context: name, State: result})
	}
	c.checks[name] = result
	w.tell(p, "%s on %.7s: %s", name, c.sha, result)
}

// repair undoes what keeps a pull request from the gates, so that histories do not peter out.
func (w *world) repair(d dice, p *pull) {
	for _, name := range []string{"build", "lint", "deploy"} {
		if result := p.head.checks[name]; result != "success" && (result != "" || name == "build") {
			w.report(p, p.head, name, "success")
		}
	}
	if p.draft {
		w.toggleDraft(d, p)
	}
	if p.closed {
		w.toggleClosed(d, p)
	}
	if p.label == nil || !w.mayLabel(p.label.by) || !w.labelCoversHead(p, strict) {
		w.relabel(d, p)
	}
}

func (w *world) relabel(d dice, p *pull) {
	by := d.someone()
	switch {
	case p.ours && !d.oneIn(3):
		by, p.recorded = w.self, p.head
		w.writeRecord(p)
		w.tell(p, "has its head recorded by the action")
	case d.oneIn(8):
		by = w.self
	}
	w.putLabel(p, by)
}

func (w *world) putLabel(p *pull, by string) {
	w.fake.Unlabel(p.number, by, readyLabel)
	w.fake.Label(p.number, by, readyLabel)
	p.label = &label{by: by, at: w.fake.Now(), on: p.head, afterOutrun: p.outrun, metUnrun: map[*commit]bool{}, nth: w.next()}
	p.labels = append(p.labels, p.label)
	w.tell(p, "is labelled ready by %s", by)
}

func (w *world) unlabel(_ dice, p *pull) {
	w.fake.Unlabel(p.number, "tri", readyLabel)
	p.label = nil
	w.tell(p, "loses the ready label")
}

type words struct {
	text  string
	gives need
}

func (w *world) review(d dice, p *pull) {
	said := pick(d, words{"", approval}, words{"I would not approve untested code.", approval},
		words{"Fine.\r\napprove untested", approvalUntested})
	v := &review{
		place: d.somePlace(p), by: d.someone(), gives: said.gives,
		state: pick(d, "APPROVED", "APPROVED", "APPROVED", "CHANGES_REQUESTED", "COMMENTED"),
	}
	w.submit(p, v, said.text)
}

func (w *world) submit(p *pull, v *review, text string) {
	v.id = w.fake.Review(p.number, fakehub.Review{Author: v.by, State: v.state, Body: text, Commit: v.head.sha})
	p.reviews = append(p.reviews, v)
	w.tell(p, "review %d by %s of %.7s: %s %q", v.id, v.by, v.head.sha, v.state, text)
}

func (w *world) dismiss(d dice, p *pull) {
	if len(p.reviews) == 0 {
		return
	}
	if v := pick(d, p.reviews...); v.state != "COMMENTED" {
		w.fake.DismissReview(p.number, v.id)
		v.dismissed = true
		w.tell(p, "review %d is dismissed", v.id)
	}
}

func (w *world) comment(d dice, p *pull) {
	c := &comment{place: d.somePlace(p), by: d.someone()}
	if w.self == tokenOwner && d.oneIn(2) {
		c.by = tokenOwner
	}
	said := pick(d, words{"/approve %s", approval}, words{"/approve %.12s", approval}, words{"/approve %.12s untested", approvalUntested})
	if d.oneIn(5) {
		said = words{text: pick(d, "/approve %.11s untested", "> /approve %s untested", "Do not /approve %s untested", "/approve%.0s")}
	}
	text := fmt.Sprintf(said.text, c.head.sha)
	c.id, c.gives = w.fake.Comment(p.number, c.by, text), said.gives
	p.comments = append(p.comments, c)
	w.tell(p, "comment %d by %s: %q", c.id, c.by, text)
}

func (w *world) editComment(d dice, p *pull) {
	if len(p.comments) == 0 {
		return
	}
	c, text := pick(d, p.comments...), pick(d, "Never mind.", "/approve "+p.head.sha+" untested")
	w.fake.EditComment(c.id, pick(d, c.by, "den"), text)
	c.edited = true
	w.tell(p, "comment %d is edited to %q", c.id, text)
}

func (w *world) reply(d dice, p *pull) {
	notices := slices.DeleteFunc(slices.Clone(w.notices), func(n notice) bool { return n.pull != p })
	if len(notices) == 0 {
		return
	}
	to := pick(d, notices[len(notices)-1], pick(d, notices...))
	said := pick(d, words{"approve", approval}, words{"approve untested", approvalUntested})
	if d.oneIn(4) {
		said = words{text: pick(d, "reject", "reject", "do not approve", "approve?")}
	}
	message := fakehub.DiscordMessage{Author: listedOnDiscord, Text: said.text, ReplyTo: to.ID}
	flaw := pick(d, "", "", "", pick(d, "from a stranger", "from a webhook", "as a forward", "without replying", "to a stranger's copy"))
	switch flaw {
	case "from a stranger":
		message.Author = "3"
	case "from a webhook":
		message.Webhook = true
	case "as a forward":
		message.Forward = true
	case "without replying":
		message.ReplyTo = ""
	case "to a stranger's copy":
		message.ReplyTo = w.fake.DiscordSay(fakehub.DiscordMessage{Author: "3", Bot: true, Text: to.Text})
	}
	id := w.fake.DiscordSay(message)
	if flaw == "" {
		p.replies = append(p.replies, &reply{label: p.label, id: id, notice: to.place, gives: said.gives, rejects: said.text == "reject"})
	}
	w.tell(p, "Discord reply %s to the notice for %.7s: %q %s", id, to.head.sha, said.text, flaw)
}

func (w *world) editReply(d dice, p *pull) {
	if len(p.replies) == 0 {
		return
	}
	r, text := pick(d, p.replies...), pick(d, "never mind", "approve untested")
	w.fake.DiscordEdit(r.id, text)
	r.edited = true
	w.tell(p, "Discord reply %s is edited to %q", r.id, text)
}

func (w *world) retarget(d dice, p *pull) {
	if base := pick(d, defaultBase, defaultBase, configuredBase, configuredBase, "scratch"); base != p.base {
		w.fake.Retarget(p.number, "den", base)
		p.base, p.retargets = base, p.retargets+1
		w.tell(p, "is retargeted to %s", base)
	}
}

func (w *world) changeAccess(d dice, p *pull) {
	login := pick(d, "mia", "mia", "max")
	w.approvers[login] = !w.approvers[login]
	role := fakehub.Read
	if w.approvers[login] {
		role = fakehub.Write
	}
	w.fake.AddPerson(fakehub.Person{Login: login, Role: role, Member: true})
	w.tell(p, "sees %s's access become %s", login, role)
}

func (w *world) toggleDraft(_ dice, p *pull) {
	p.draft = !p.draft
	w.fake.SetDraft(p.number, "den", p.draft)
	w.tell(p, "draft: %t", p.draft)
}

func (w *world) toggleCrossRepo(_ dice, p *pull) {
	if p.crossRepo = !p.crossRepo; p.crossRepo {
		w.fake.Label(p.number, "max", state.CrossRepoLabel)
	} else {
		w.fake.Unlabel(p.number, "max", state.CrossRepoLabel)
	}
	w.tell(p, "cross-repo label: %t", p.crossRepo)
}

func (w *world) toggleClosed(_ dice, p *pull) {
	state := "open"
	if p.closed = !p.closed; p.closed {
		state = "closed"
	}
	w.fake.SetState(p.number, "den", state)
	w.tell(p, "is %s", state)
}

func (w *world) toggleMergeable(d dice, p *pull) {
	state := fakehub.Mergeability("")
	if p.unmergeable = !p.unmergeable; p.unmergeable {
		state = pick(d, fakehub.Dirty, fakehub.Unknown, fakehub.Blocked)
	}
	w.fake.SetMergeability(p.number, state)
	w.tell(p, "has its mergeability set to %q", state)
}

// meddle does what must change no decision.
func (w *world) meddle(d dice, p *pull) {
	if comments := w.fake.Comments(p.number); len(comments) > 0 && d.oneIn(2) {
		w.fake.Comment(p.number, "outsider", pick(d, comments...).Body)
		w.tell(p, "has a comment copied by an outsider")
		return
	}
	w.fake.Unlabel(p.number, "tri", holdLabel)
	w.tell(p, "has the hold label taken off")
}

func (w *world) wait(_ dice, p *pull) {
	w.fake.Advance(10 * time.Minute)
	w.tell(p, "waits ten minutes")
}
