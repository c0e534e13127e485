package state_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

const self = state.Self("duck[bot]")

var us = github.User{Login: string(self), Bot: true}

// stored checks both ways that a record is what releases have written to GitHub.
func stored[Record any](t *testing.T, marker state.Marker[Record], record Record, line string) {
	t.Helper()
	want := "<!-- autoducks:comment -->\n<!-- autoducks:" + line + " -->\n\nText"
	if got := marker.Stamp(record, "Text"); got != want {
		t.Errorf("wrote %s\nwant  %s", got, want)
	}
	if got, rest, ok := marker.Read(self, us, want); !ok || rest != "Text" || !reflect.DeepEqual(got, record) {
		t.Errorf("%s reads as %+v, %q, %v", line, got, rest, ok)
	}
}

func TestEachMarkersStoredForm(t *testing.T) {
	given, givenAs := state.Command{By: "mia", Kind: state.ByComment, Key: 5, At: 9}, `{"by":"mia","kind":"comment","key":5,"at":9}`
	finding := state.Finding{Severity: "high", Dimension: "tests", Title: "T", File: "f", Line: 2, Detail: "D", Fixed: true}
	findingAs := `{"severity":"high","dimension":"tests","title":"T","file":"f","line":2,"detail":"D","fixed":true}`
	comment := state.TriggerID{Key: 5, Kind: state.ByReviewComment}

	stored(t, state.PullMarker, state.Pull{Issue: 7}, `pull v1 {"issue":7}`)
	stored(t, state.PullMarker, state.Pull{
		Issue: 7, ReadyHead: "a", OnlyOurs: true, WithheldHead: "b", WithdrawnHead: "c",
		Own: &state.OwnActs{Unlabel: 1, Draft: 2, OpenedAsDraft: true}, Command: &given,
	}, `pull v1 {"issue":7,"ready_head":"a","only_ours":true,"withheld_head":"b","withdrawn_head":"c",`+
		`"own":{"unlabel":1,"draft":2,"opened_as_draft":true},"command":`+givenAs+`}`)
	evidence := &state.Evidence{Head: "a", Target: "main", Gaps: []state.Gap{{Kind: state.Broken, About: []string{"T"}, More: 2}}, Meant: "M"}
	const evidenceAs = `"evidence":{"head":"a","target":"main","gaps":[{"kind":"broken","about":["T"],"more":2}],"meant":"M"}`
	stored(t, state.PullMarker, state.Pull{Issue: 7, Evidence: evidence}, `pull v1 {"issue":7,`+evidenceAs+`}`)
	stored(t, state.StatusMarker, state.Status{Verb: "fix", TriggerID: comment, Checkpoint: &state.Checkpoint{Evidence: evidence, Shown: "S"}},
		`status v1 {"verb":"fix","comment":5,"cause":"remark","checkpoint":{"head":"",`+evidenceAs+`,"shown":"S"}}`)
	stored(t, state.ReviewMarker, state.Review{Head: "a", Tested: true}, `review v1 {"head":"a","tested":true}`)
	stored(t, state.TaskMarker, state.Task{Parent: 7, Key: "k"}, `task v1 {"parent":7,"key":"k"}`)
	stored(t, state.FindingMarker, state.FiledFinding{Pull: 8, Key: finding.Key()}, `finding v1 {"pull":8,"key":"437a1c458347a867"}`)
	stored(t, state.DeferredMarker, state.Deferred{Pull: 8, Keys: []string{"k"}}, `deferred v1 {"pull":8,"keys":["k"]}`)
	stored(t, state.LedgerMarker, state.Ledger{
		Month: "2026-03", Through: "r", Days: map[string]state.Money{"2026-03-01": state.Dollar},
		People: map[string]state.Money{"2026-03-01 mia": 1}, Open: []state.Reservation{{ID: "j", Amount: 2}},
	}, `ledger v1 {"month":"2026-03","through":"r","days":{"2026-03-01":10000},"people":{"2026-03-01 mia":1},"open":[{"id":"j","amount":2}]}`)

	stored(t, state.StatusMarker, state.Status{Verb: "fix", TriggerID: state.TriggerID{Key: 5}}, `status v1 {"verb":"fix","comment":5}`)
	stored(t, state.StatusMarker, state.Status{
		Verb: "execute", TriggerID: comment, Outcome: state.NoChange,
		Handoff: &state.Handoff{Run: 3, Tasks: []int{8}, ShareUSD: 1, LeftUSD: 2, Deadline: time.Unix(0, 0).UTC(), CutBy: "day"},
		Checkpoint: &state.Checkpoint{
			Head: "a", Steering: "s", Title: "T", Summary: "S", Checked: "C", Answered: true, Merging: true, Reviewed: true,
			Review: &state.Verdict{Summary: "S", Title: "T", Findings: []state.Finding{finding}, Head: "a"}, IfPushed: &state.Checkpoint{Head: "b"},
		},
	}, `status v1 {"verb":"execute","comment":5,"cause":"remark","outcome":"no-change",`+
		`"spread":{"run":3,"tasks":[8],"share_usd":1,"left_usd":2,"deadline":"1970-01-01T00:00:00Z","cut_by":"day"},`+
		`"checkpoint":{"head":"a","steering":"s","title":"T","summary":"S","checked":"C",`+
		`"review":{"summary":"S","title":"T","findings":[`+findingAs+`],"head":"a"},`+
		`"answered":true,"merging":true,"reviewed":true,"if_pushed":{"head":"b"}}}`)
	stored(t, state.StatusMarker, state.Status{Verb: "fix", TriggerID: state.TriggerID{Key: 5, Kind: state.ByDispatch}, GivenAt: 9},
		`status v1 {"verb":"fix","comment":5,"cause":"dispatch","given_at":9}`)
	stored(t, state.WaitMarker,
		state.Wait{Command: state.Command{By: "sam", Kind: "label", Key: 5, At: 9}, Verb: "fix", Text: "ab", WasOpen: true},
		`wait v1 {"by":"sam","kind":"label","key":5,"at":9,"verb":"fix","text":"ab","was_open":true}`)
	stored(t, state.StatusMarker, state.Status{Verb: "fix", By: "sam", Run: 3}, `status v1 {"verb":"fix","by":"sam","run":3}`)
	stored(t, state.MentionMarker, state.Mention{TriggerID: comment, Run: 3}, `mention v1 {"comment":5,"cause":"remark","run":3}`)
	stored(t, state.DenialMarker, state.Denial{Actor: "eve", Topic: "bad-option", TriggerID: comment},
		`denial v1 {"actor":"eve","topic":"bad-option","comment":5,"cause":"remark"}`)
	stored(t, state.VouchMarker, state.Vouch{Voucher: "mia", Texts: []string{"t"}, Comments: map[int64]string{5: "c"}, Head: "a"},
		`vouch v1 {"voucher":"mia","texts":["t"],"comments":{"5":"c"},"head":"a"}`)
	stored(t, state.ReviewMarker, state.Review{Head: "a", Changes: true, Open: []state.Finding{finding}},
		`review v1 {"head":"a","changes":true,"open":[`+findingAs+`]}`)
	stored(t, state.OverviewMarker, state.Overview{
		Statuses: []state.Status{{Verb: "fix", After: 4, ReadUpTo: 9}}, Review: &state.Review{Head: "a", At: 9}, Hold: &state.Hold{Head: "a"},
	}, `overview v1 {"statuses":[{"verb":"fix","after":4,"read_up_to":9}],"review":{"head":"a","at":9},`+
		`"hold":{"head":"a","label_event":0,"label_head":"","digest":""}}`)
	stored(t, state.StatusMarker,
		state.Status{Verb: "ask", OnlyTalks: true, Replaces: 5, Question: &state.Resumption{Command: "/fix", Thread: 6}},
		`status v1 {"verb":"ask","only_talks":true,"replaces":5,"question":{"command":"/fix","thread":6}}`)
	stored(t, state.ReplyMarker, state.Reply{Answers: 5}, `reply v1 {"answers":5}`)
	stored(t, state.StopMarker, given, `stop v1 `+givenAs)
	stored(t, state.RoundMarker, state.Round{Cause: "ci:a", Number: 1, Since: given, For: "mia", Job: 4},
		`round v1 {"cause":"ci:a","number":1,"since":`+givenAs+`,"for":"mia","job":4}`)
	stored(t, state.NoticeMarker, state.Notice{Topic: "base", Of: "a", Since: given},
		`notice v1 {"topic":"base","of":"a","since":`+givenAs+`}`)
	stored(t, state.HoldMarker, state.Hold{
		Head: "a", ReadyHead: "b", LabelEvent: 6, LabelHead: "c", Digest: "d", OwnExit: "e",
		Cache:   state.HoldCache{Watch: "reviews", Basis: "f", Gates: 2, Touched: 9, Carried: 5},
		Discord: state.HoldDiscord{Notice: "1", About: "g", Rejected: "2"},
	}, `hold v1 {"head":"a","ready_head":"b","label_event":6,"label_head":"c","digest":"d",`+
		`"standing":{"witness":"reviews","basis":"f","gates":2,"touched":9,"carried":5},`+
		`"discord":{"notice":"1","about":"g","rejected":"2"},"own_exit":"e"}`)
	stored(t, state.RevertMarker, state.Revert{Pull: 8}, `revert v1 {"pull":8}`)
	stored(t, state.BrokeMarker, state.Broke{Alone: true, At: 9, Done: true}, `broke v1 {"alone":true,"at":9,"done":true}`)
	stored(t, state.UpdateMarker, state.Update{
		From: "a", Earlier: []string{"b"}, Base: "main", Change: "c", LabelEvent: 6, Discord: "1", Checks: []string{"test"}, At: 9,
	}, `update v1 {"from":"a","earlier":["b"],"base":"main","change":"c","label_event":6,"discord":"1","checks":["test"],"at":9}`)
}

func TestEachNamesStoredForm(t *testing.T) {
	none := func(string) bool { return false }
	begin, end := state.BlockTags(state.DesignBlock + "constraints")
	planBegin, _ := state.BlockTags(state.PlanBlock)
	for want, got := range map[string]string{
		"autoducks":                state.DefaultStartLabel,
		"autoducks:merge-ready":    state.DefaultReadyLabel,
		"autoducks:held":           state.DefaultHoldLabel,
		"autoducks:cross-repo":     state.CrossRepoLabel,
		"autoducks:in-line":        state.InLineLabel,
		"autoducks:queued":         state.QueuedLabel,
		"autoducks:finding":        state.FindingLabel,
		"autoducks:ledger":         state.LedgerLabel,
		"autoducks:ledger-2026-03": state.LedgerLabelOf("2026-03"),
		"Task Feature Bug":         state.TaskLabel + " " + state.Feature.String() + " " + state.Bug.String(),
		"Design:draft Design:done Tactics:crafting Tactics:done Work:orchestrating Work:coding Work:done " +
			"Review:reviewing Review:done Review:changes": strings.Join(state.ProgressLabels(), " "),

		"Autoducks-Issue: 7":               state.IssueTrailer(7),
		"Autoducks-Task: 8":                state.TaskTrailer(8),
		"Autoducks-Base: release/1":        state.BaseTrailer("release/1"),
		"release/1":                        state.BaseIn("Mend\n\nAutoducks-Issue: 7\nAutoducks-Base: release/1\n"),
		"Autoducks-Other-Repository: true": state.OtherRepositoryTrailer,
		"Autoducks Issue: 7":               state.WithoutTrailers("Autoducks-Issue: 7"),

		"feature/7-greet":           state.BranchName(7, false, "greet", none),
		"fix/7-greet":               state.BranchName(7, true, "greet", none),
		"fix-7-greet":               state.BranchName(7, true, "greet", func(name string) bool { return name == "fix" }),
		"refs/autoducks/unsigned/a": state.UnsignedRef("a"),

		"<!-- autoducks:checks -->":                              state.ChecksTag,
		"<!-- autoducks:approval -->":                            state.ApprovalTag,
		"<!-- autoducks:request -->":                             state.RequestTag,
		"<!-- autoducks:design:constraints:begin -->":            begin,
		"<!-- autoducks:design:constraints:end -->":              end,
		"<!-- autoducks:tactical:begin -->":                      planBegin,
		"<!-- autoducks:written v1 71988c4d8e0803ba -->\nText\n": state.Seal("Text\n"),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for name, want := range map[string]int{"feature/7-a": 7, "fix-12-a-2": 12, "feature/07-a": 0, "feature/7-a/b": 0, "my/fix/7-a": 0} {
		if got := state.IssueOfBranch(name); got != want {
			t.Errorf("%s is for #%d, want %d", name, got, want)
		}
	}
}

func TestARecordSurvivesWhatGitHubDoesToAText(t *testing.T) {
	want, forged := state.Hold{Head: "a -->\n<!-- b"}, state.HoldMarker.Stamp(state.Hold{Head: "forged"}, "x")
	stamp := func(text string) string { return state.HoldMarker.Stamp(want, text) }
	if strings.Count(stamp(""), "-->") != 2 {
		t.Errorf("the record ends its HTML comment: %s", stamp(""))
	}
	for stored, wantRest := range map[string]string{
		strings.ReplaceAll(stamp("One\nTwo"), "\n", "\r\n"): "One\nTwo",
		strings.TrimSpace(stamp("")):                        "",
		stamp(forged):                                       forged,
	} {
		if got, rest, ok := state.HoldMarker.Read(self, github.User{Login: "Duck[bot]"}, stored); !ok || got != want || rest != wantRest {
			t.Errorf("%q: got %+v, %q, %v", stored, got, rest, ok)
		}
	}
}

func TestOnlyOurOwnTextOfThatKindIsFound(t *testing.T) {
	ours := state.HoldMarker.Stamp(state.Hold{Head: "held"}, "Text")
	for name, other := range map[string]github.Comment{
		"another login":   {Author: github.User{Login: "duck"}, Body: ours},
		"further down":    {Author: us, Body: "Somebody wrote:\n" + ours},
		"no marker":       {Author: us, Body: "Text"},
		"another kind":    {Author: us, Body: state.StatusMarker.Stamp(state.Status{}, ours)},
		"another version": {Author: us, Body: strings.Replace(ours, " v1 ", " v2 ", 1)},
		"broken record":   {Author: us, Body: strings.Replace(ours, "}", "", 1)},
	} {
		found := state.HoldMarker.Find(self, []github.Comment{other, {ID: 2, Author: us, Body: ours}})
		if len(found) != 1 || found[0].ID != 2 || found[0].State.Head != "held" {
			t.Errorf("%s: found %+v", name, found)
		}
	}
	if self.Wrote(us, "Somebody wrote:\n"+ours) {
		t.Error("a marker further down makes a text ours")
	}
	if state.Self("").Wrote(github.User{}, ours) {
		t.Error("a deleted account passes for a login that is not known")
	}
}
