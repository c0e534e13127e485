package gate

import (
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/redact"
)

func TestBlockingLabelsAsPeopleNameThem(t *testing.T) {
	merge := config.Default().Merge
	merge.HoldLabel, merge.BlockingLabels = "on-hold", append(merge.BlockingLabels, "🚫")
	for want, labels := range map[bool][]string{
		true: {
			"DO NOT MERGE", "do-not-merge/hold", "do_not_merge", "DoNotMerge", "dont-merge", "Don’t merge ⛔", "🚧 WIP", "[WIP]",
			":no_entry: do not merge", "status: blocked", "On Hold", "do not merge (yet)", "🚫",
		},
		false: {"bug", "wipe", "unblocked", "not blocked", "threshold", "merge", "🦆", "on-hold", readyLabel},
	} {
		for _, label := range labels {
			if got := len(blockingLabelsHold(hub.Labels{label}, merge)) > 0; got != want {
				t.Errorf("%q blocks = %v", label, got)
			}
		}
	}
}

func TestNoApprovalReleasesABlockingLabel(t *testing.T) {
	w := newWorld(t)
	w.options.Config.Merge.BlockingLabels = []string{"do not merge"}
	w.ready(harmless)
	w.onNth(1, "/pulls/1", func() { w.Label(1, "tri", "Do-Not-Merge") })
	w.approve("mia", "approve untested")
	w.expect(held, "blocking label: `Do-Not-Merge`")
	w.expect(held, "Unchanged")
	w.Unlabel(1, "tri", "Do-Not-Merge")
	w.expect(merged)
}

// drop closes an issue as not planned, as mia.
func (w *world) drop(number int) {
	token := w.AddPerson(fakehub.Person{Login: "mia", Role: fakehub.Write})
	repo, err := hub.Open(hub.Options{APIURL: w.URL, Repository: w.Repo, Token: token, Redactor: redact.New()})
	must(w.t, err)
	must(w.t, repo.CloseIssue(w.t.Context(), number, hub.NotPlanned))
}

func TestWorkForADroppedIssueIsHeldUntilItIsReopened(t *testing.T) {
	w := forAnIssue(newWorld(t))
	w.approve("mia", "")
	w.drop(2)
	w.expect(held, "#2 was closed as not planned")
	if w.expect(held, "Unchanged"); w.cost() > 2 {
		t.Errorf("the sweep asked %v", w.Requests())
	}
	w.options.DryRun = true
	w.expect(held, "not planned")
	w.options.DryRun = false
	w.SetState(2, "mia", "open")
	w.expect(merged)
}

func TestAnIssueThatCannotBeReadStopsTheMerge(t *testing.T) {
	for status, want := range map[int]outcome{403: failed, 404: held, 410: held} {
		w := forAnIssue(newWorld(t))
		w.approve("mia", "")
		w.Inject(fakehub.Fault{Match: "GET .*/issues/2$", Status: status})
		w.expect(want)
	}
}

func TestAnAllowedBaseIsACandidate(t *testing.T) {
	w := newWorld(t)
	w.ci(w.open(fakehub.Pull{Base: "release/2"}, fakehub.Modified(harmless)...), "success")
	w.expect(skipped)
	w.options.Config.Defaults.AllowedBases = []string{"release/2"}
	w.expect(merged)
}

func TestDependenciesInAnyWording(t *testing.T) {
	const link = "https://github.example/acme/api/pull/4"
	for want, bodies := range map[bool][]string{
		true: {
			"Depends on acme/api#4", "depends on #4", "**Depends on** acme/api#4", "DEPENDS UPON GH-4", "Tidy. This depends on api#4.",
			"Depends-On:\r\n" + link, "Depends-On:\n\n" + link, "Depends on:\nthe next API release", "`Depends-On:` the API",
			"## Depends on\n\n- the API change", "### Dependencies\n\n1. [ ] acme/api#4", "> ⚠️ Blocked by [the API change](" + link + ")",
			"- [x] Blocked-by: the API", "Requires " + link, "It also requires PR #4", "Needs <" + link + ">", "Dependent on acme/api@1a2b3c",
			"Depends on the new endpoint in acme/api#4", "This PR depends on the API change (acme/api#4)", "Depends\u00a0on\u00a0#4",
			"Do not merge until acme/api#4 lands", "Waiting for `acme/api#4`", "Depends on acme/api PR 4", "Depends on\nacme/api#4",
			"<b>Depends on</b> #4", "_Depends on_ #4", "Depends_On: #4",
		},
		false: {
			"The result depends on the locale.", "The result depends on the locale (see #4).", "It depends on the locale. Refs #4",
			"Depends on the locale, as #4 shows.", "Requires: Go 1.26", "Requires Go 1.26.\n\nCloses #4", "Update dependencies (#4)",
			"<!-- Write Depends on #123 if it does. -->", "Depends-On: <!-- a link -->\n\nCloses #4", "Depends-On:\nReviewer: mia",
			"## Dependencies\n\nNone.\n\nRefs #4", "Blocked by: nothing", "This unblocks #4", "The colour depends on CSS#id",
			"This requires no migration (see #4).",
		},
	} {
		for _, body := range bodies {
			if got := dependencies(body); len(got) > 0 != want {
				t.Errorf("dependencies(%q) = %q", body, got)
			}
		}
	}
}
