package gate

import (
	"strings"
	"testing"
)

func TestAnExplanationHasOnlyWhatApplies(t *testing.T) {
	fork := []cause{{gate: pullGate, reason: "It is a fork"}}
	for _, v := range []verdict{{}, {causes: fork}, {released: fork}} {
		text, applies := v.explanation(), len(v.causes)+len(v.released) > 0
		if strings.Contains(text, "| Pull request |") != applies || strings.Contains(text, "What to do") {
			t.Errorf("%+v:\n%s", v, text)
		}
	}
}

func TestALongItemIsNeverCutInsideAWord(t *testing.T) {
	word := strings.Repeat("é", maxItemRunes)
	for item, want := range map[string]string{word: word, word + "s": "…", "docs/" + word: "docs/…"} {
		if got := shortened(item); got != want {
			t.Errorf("shortened(%q) = %q, want %q", item, got, want)
		}
	}
}
