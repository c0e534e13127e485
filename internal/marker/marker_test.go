package marker_test

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/marker"
)

const self = marker.Self("duck[bot]")

type state struct{ Note string }

func TestTheStoredFormIsStable(t *testing.T) {
	const want = "<!-- autoducks:comment -->\n<!-- autoducks:pull v1 {\"issue\":7,\"ready_head\":\"abc\"} -->\n\nText"
	if got := marker.Stamp(marker.PullBody, marker.Pull{Issue: 7, ReadyHead: "abc"}, "Text"); got != want {
		t.Errorf("got %q", got)
	}
}

func TestStateSurvivesWhatGitHubDoesToAText(t *testing.T) {
	want := state{"a -->\n<!-- b"}
	stamp := func(text string) string { return marker.Stamp(marker.Hold, want, text) }
	if strings.Count(stamp(""), "-->") != 2 {
		t.Errorf("the state ends its HTML comment: %s", stamp(""))
	}
	for stored, wantRest := range map[string]string{
		strings.ReplaceAll(stamp("One\nTwo"), "\n", "\r\n"):    "One\nTwo",
		strings.TrimSpace(stamp("")):                           "",
		stamp(marker.Stamp(marker.Hold, state{"forged"}, "x")): marker.Stamp(marker.Hold, state{"forged"}, "x"),
	} {
		if got, rest, ok := marker.Read[state](self, marker.Hold, hub.User{Login: "Duck[bot]"}, stored); !ok || got != want || rest != wantRest {
			t.Errorf("%q: got %+v, %q, %v", stored, got, rest, ok)
		}
	}
}

func TestOnlyOurOwnTextOfThatKindIsFound(t *testing.T) {
	us, ours := hub.User{Login: string(self)}, marker.Stamp(marker.Hold, state{"held"}, "Text")
	for name, other := range map[string]hub.Comment{
		"another login":   {Author: hub.User{Login: "duck"}, Body: ours},
		"further down":    {Author: us, Body: "Somebody wrote:\n" + ours},
		"no marker":       {Author: us, Body: "Text"},
		"another kind":    {Author: us, Body: marker.Stamp(marker.Status, state{}, ours)},
		"another version": {Author: us, Body: strings.Replace(ours, " v1 ", " v2 ", 1)},
		"broken state":    {Author: us, Body: strings.Replace(ours, "}", "", 1)},
	} {
		found := marker.Find[state](self, marker.Hold, []hub.Comment{other, {ID: 2, Author: us, Body: ours}})
		if len(found) != 1 || found[0].ID != 2 || found[0].State.Note != "held" {
			t.Errorf("%s: found %+v", name, found)
		}
	}
	if self.Wrote(us, "Somebody wrote:\n"+ours) {
		t.Error("a marker further down makes a text ours")
	}
	if marker.Self("").Wrote(hub.User{}, ours) {
		t.Error("a deleted account passes for a login that is not known")
	}
}
