package gate

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestSquashCommitKeepsASummaryAndPeople(t *testing.T) {
	w := newWorld(t)
	const body = "Refs #1\r\nCloses #1\r\n\r\nGreets with a <b>bold</b> `Vec<T>` &amp; @mia.<!-- hidden -->\n\n---\n" +
		"<details><summary>Log</summary>noise</details>\n\nSigned-off-by&#58; Max <max@example.com>\nCo-authored-by: Max <max@example.com>"
	_, err := w.OpenPull(fakehub.Pull{Body: body}, fakehub.Put("hello.txt", "one\n"))
	testkit.Must(t, err)
	head, err := w.PushToPull(1, "Louder\n\nSigned-off-by: Mia <mia@example.com>", fakehub.Put("hello.txt", "two\n"))
	testkit.Must(t, err)
	w.offer(1, head)
	w.ci(1, "success")
	w.Inject(fakehub.Fault{Match: "/1/commits", Status: 403, Times: 1})
	w.expect(failed) // A sign-off that is lost cannot be added later.
	w.expect(merged)
	want := "Greets with a bold `Vec<T>` & @ mia.\n\nSigned-off-by - Max <max@example.com>\nCo-authored-by - Max <max@example.com>\n\n" +
		"Refs #1\n\nJudged-commit: " + head + "\nCo-authored-by: acme <author@example.com>\nSigned-off-by: Mia <mia@example.com>"
	if got := w.Merges()[0].Message; got != want || w.cost() > 14 {
		t.Errorf("after %d requests:\n%s\nwant:\n%s", w.cost(), got, want)
	}
}

func TestALongDescriptionIsCut(t *testing.T) {
	if got := summaryOf(strings.Repeat("é ", 30_000)); len(got) > maxSummaryBytes || !strings.HasSuffix(got, "(cut)") {
		t.Errorf("%d bytes", len(got))
	}
}

func TestOnlyPeopleAreCredited(t *testing.T) {
	us, mia := github.Identity{Name: state.CommitName, Email: "us@example.com"}, github.Identity{Name: "Mia", Email: "mia@example.com"}
	const both = "Work\n\nsigned-off-by:  Mia <mia@example.com>\r\nCo-Authored-By: Max <max@example.com>"
	signed, helped := "Signed-off-by: "+mia.String(), "Co-authored-by: Max <max@example.com>"
	for name, c := range map[string]struct {
		commit github.Commit
		want   []string
	}{
		"a person's":        {github.Commit{Message: both, Author: mia}, []string{signed, helped, "Co-authored-by: " + mia.String()}},
		"the opener's":      {github.Commit{Message: both, Author: mia, Account: github.User{Login: "opener"}}, []string{signed, helped}},
		"ours":              {github.Commit{Message: both, Author: us, Committer: us}, nil},
		"ours, signed anew": {github.Commit{Message: both, Author: us, Committer: mia}, []string{signed}},
		"ours, signed by GitHub": {github.Commit{
			Message:   "Work\n\nSigned-off-by: GitHub <noreply@github.com>\n" + helped + "\n\nAutoducks-Issue: 1",
			Author:    github.Identity{Name: "ducks[bot]", Email: "d@example.com"},
			Committer: github.Identity{Name: "GitHub", Email: "noreply@github.com"},
		}, nil},
		"a bot's":    {github.Commit{Author: github.Identity{Name: "tidy[bot]", Email: "t@example.com"}}, nil},
		"a merge":    {github.Commit{Author: mia, IsMerge: true}, nil},
		"no address": {github.Commit{Message: "Signed-off-by: me"}, nil},
		"a live name": {
			github.Commit{Author: github.Identity{Name: "[skip ci]", Email: "e@example.com"}}, []string{"Co-authored-by: (skip ci) <e@example.com>"},
		},
	} {
		if got := creditsOf([]github.Commit{c.commit, c.commit}, github.User{Login: "opener"}); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAMergeThatStartsNoWorkflowIsWarnedOf(t *testing.T) {
	for _, personal := range []bool{false, true} {
		w := newWorld(t)
		if personal {
			w.login, w.token = "mia", w.AddPerson(fakehub.Person{Login: "mia", Role: fakehub.Write})
		}
		w.ready(harmless)
		for _, text := range []string{w.expect(merged).Summary(), w.log.String()} {
			if strings.Contains(text, "starts no CI or deploy") == personal {
				t.Errorf("with a personal token: %v\n%s", personal, text)
			}
		}
	}
}

func TestASquashCommitHasOnlyTheStory(t *testing.T) {
	const (
		checks   = "**Checks** that the action ran for 3f9c2ab71e04: ✅ passed.\n\n"
		evidence = "**Evidence** for 3f9c2ab71e04, from the action's own runs of the tests:\n- 🛑 None.\n- More.\n\n"
		approval = "**Approval:** the merge gates hold 3f9c2ab71e04 for a person.\n- A path."
		code     = "```sh\n# Run it\n# twice\n```"
	)
	tagged := state.ChecksTag + "\nA.\n\n" + state.EvidenceTag + "\nB:\n- C.\n\n" + state.ApprovalTag + "\nD.\n- E.\n\n"
	for name, c := range map[string]struct{ body, want string }{
		"tagged":         {"It greets.\n\n" + tagged + "- Mine.", "It greets.\n\n- Mine."},
		"edited on a PC": {strings.ReplaceAll("It greets.\n\n"+tagged, "\n", "\r\n"), "It greets."},
		"without tags":   {"It greets.\n\n" + checks + evidence + approval, "It greets."},
		"a template": {
			"It greets.\n\n## Kind\nTick one:\n\n- [x] Feature\n  or so\n- [ ] Bug\n\n## Why C#\nDucks.\n\n## Checklist\n* [X] Tested\n",
			"It greets.\n\nWhy C#\n\nDucks.",
		},
		"a later push": {
			"It greets.\n\n## Checklist\n- [x] Tested\n\n" + checks + "**Changed in 3f9c2ab71e04:** Shout\n\nIt is louder.",
			"It greets.\n\n* Shout\n\nIt is louder.",
		},
		"code":        {code, code},
		"a long line": {strings.Repeat("quack ", 13), strings.Repeat("quack ", 11) + "quack\nquack"},
	} {
		testkit.Equal(t, name, summaryOf(c.body), c.want)
	}
}
