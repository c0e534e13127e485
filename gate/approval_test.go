package gate

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func (w *world) approve(login, body string) int64 {
	return w.Review(1, fakehub.Review{Author: login, State: "APPROVED", Body: body})
}

func (w *world) say(login, text string) int64 {
	head := w.head(1)
	ids := strings.NewReplacer("HEAD", head, "UPPER", strings.ToUpper(head), "TWELVE", head[:12], "ELEVEN", head[:11])
	return w.Comment(1, login, ids.Replace(text))
}

func TestApprovals(t *testing.T) {
	comment := func(text string) func(*world) { return func(w *world) { w.say("mia", text) } }
	for name, c := range map[string]struct {
		act     func(*world)
		want    rules.Outcome
		mention string
	}{
		"review":            {func(w *world) { w.approve("mia", "") }, merged, "Approved by `mia`"},
		"comment":           {comment("/approve HEAD"), merged, "Approved by `mia`"},
		"as people type it": {comment("\r\n /Approve\u00a0 UPPER \r\nThanks!"), merged, ""},
		"twelve digits":     {comment("/approve TWELVE"), merged, ""},
		"eleven digits":     {comment("/approve ELEVEN"), held, ""},
		"no commit":         {comment("/approve"), held, ""},
		"with a condition":  {comment("/approve HEAD unless CI fails"), held, "at most"},
		"another commit":    {comment("/approve " + strings.Repeat("0", 40)), held, "another commit"},
		"no text":           {comment(" "), held, ""},
		"another word":      {comment("Revert HEAD"), held, ""},
		"quoted":            {comment("> /approve HEAD"), held, ""},
		"further down":      {comment("Do not paste:\n/approve HEAD"), held, ""},
		"a triager":         {func(w *world) { w.say("tri", "/approve HEAD"); w.approve("tri", "") }, held, "no approver"},
		"edited by another": {func(w *world) { w.EditComment(w.say("mia", "Hm."), "max", "/approve "+w.head(1)) }, held, "was edited"},
		"dismissed":         {func(w *world) { w.DismissReview(1, w.approve("mia", "")) }, held, ""},
		"older review": {
			func(w *world) { w.Review(1, fakehub.Review{Author: "mia", State: "APPROVED", Commit: "0ld"}) }, held, "another commit",
		},
		"our own review": {func(w *world) { w.approve("mia", state.ReviewMarker.Stamp(state.Review{}, "Fine.")) }, held, ""},
		"access lost": {func(w *world) {
			w.approve("mia", "")
			w.say("mia", "/approve HEAD")
			w.AddPerson(fakehub.Person{Login: "mia", Role: fakehub.Read})
		}, held, "no approver"},
		"retargeted": {func(w *world) {
			w.approve("mia", "")
			w.say("mia", "/approve HEAD")
			w.Retarget(1, "max", "develop")
		}, held, "base was changed"},
		"after the retarget": {func(w *world) { w.Retarget(1, "max", "develop"); w.approve("mia", "") }, merged, ""},
		"CI failed":          {func(w *world) { w.ci(1, "failure"); w.say("mia", "/approve HEAD untested") }, held, "✅ approved"},
		"an objection": {func(w *world) {
			w.Review(1, fakehub.Review{Author: "max", State: "CHANGES_REQUESTED"})
			w.say("mia", "/approve HEAD untested")
		}, held, "requested by"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.options.Config.Defaults.BaseBranch = "develop"
			w.tested()
			w.expect(held)
			c.act(w)
			w.expect(c.want)
			contains(t, w.Comments(1)[0].Body, c.mention)
		})
	}
}

func TestUntestedChangeNeedsTheWord(t *testing.T) {
	for body, want := range map[string]rules.Outcome{
		"": held, "I would never approve untested code": held, "<!--\napprove untested\n-->": held,
		"Looks right.\r\nApprove untested\r\n": merged,
	} {
		w := newWorld(t)
		w.ready(risky)
		w.approve("mia", body)
		w.expect(want)
	}
}

func TestApprovalReleasesForksAndOtherRepositories(t *testing.T) {
	w := newWorld(t)
	w.ci(w.open(fakehub.Pull{Fork: "eve", Labels: []string{state.CrossRepoLabel}}, fakehub.Modified(harmless)...), "success")
	w.expect(held, "fork", "Cross-repo")
	w.approve("mia", "")
	w.expect(merged)
	contains(t, w.Merges()[0].Message, "\nApproved-by: mia")
}

func TestAMergeThatNeededNoApprovalNamesNoApprover(t *testing.T) {
	w := newWorld(t)
	w.ready(harmless)
	if w.expect(merged); strings.Contains(w.Merges()[0].Message, "Approved") {
		t.Error(w.Merges()[0].Message)
	}
}

func TestSoloMaintainerPastesTheLine(t *testing.T) {
	w := newWorld(t)
	w.login, w.token = "mia", w.AddPerson(fakehub.Person{Login: "mia", Role: fakehub.Write})
	w.ready(risky)
	w.expect(held)
	w.options.PullRequest = 1
	w.expect(held) // The line is in a comment under an approver's name, and approves nothing there.
	w.Comment(1, "mia", strings.Split(w.notice(), "```")[1])
	w.expect(merged)
}
