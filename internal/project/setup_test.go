package project

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/redact"
)

const secret = "what-the-ducks-must-never-learn"

func TestToolchainsAreKeptForAWeekAndForOneChannel(t *testing.T) {
	key := func(spec, channel string, days int) string {
		mirrors := Mirrors(actions.Env{"CONDA_CHANNEL_ALIAS": channel}, redact.New())
		monday := time.Date(2026, time.March, 2, 1, 0, 0, 0, time.UTC)
		return toolchainsKey([]Tool{{Name: "go", Specs: []string{spec}}}, mirrors, monday.AddDate(0, 0, days))
	}
	usual := key("go=1.25", "https://pond.test", 0)
	if key("go=1.25", "https://olive:another-password@pond.test", 6) != usual {
		t.Error("the key changed within the week")
	}
	for cause, other := range map[string]string{
		"week": key("go=1.25", "https://pond.test", 7), "version": key("go=1.26", "https://pond.test", 0),
		"channel": key("go=1.25", "https://lake.test", 0),
	} {
		if other == usual {
			t.Errorf("another %s has the same key", cause)
		}
	}
}

func TestAMirrorLosesItsCredentials(t *testing.T) {
	for setting, want := range map[string]string{
		"https://olive:p@ss:w/rd@pond.test:8443/go,https://key@lake.test|direct": "https://pond.test:8443/go,https://lake.test|direct",
		"https://pond.test/simple https://a:b@lake.test/simple?token=c":          "https://pond.test/simple https://lake.test/simple",
		"https://pond.test/t/key/conda":                                          "https://pond.test/conda",
		"https://key:@pond.test https://olive:/key@lake.test":                    "https://pond.test https://lake.test",
		"olive:key@pond.test":                                                    "pond.test",
		"https://pond.test/" + secret:                                            "",
	} {
		got := strings.Join(Mirrors(actions.Env{"GOPROXY": setting}, redact.New(secret)), "")
		if strings.TrimPrefix(got, "GOPROXY=") != want {
			t.Errorf("%s became %s, want %s", setting, got, want)
		}
	}
}

func TestAPatternIsNeverLearntAsARegistry(t *testing.T) {
	var learnt Registries
	for _, host := range []string{"*", "*.test", "", "pond.test", "pond.test"} {
		learnt.Add(host)
	}
	if got := learnt.List(); !slices.Equal(got, []string{"pond.test"}) {
		t.Errorf("learnt %q", got)
	}
}

func TestASummaryStartsAtTheFirstError(t *testing.T) {
	for output, want := range map[string]string{
		"fetching\nnpm error code E404\n  not found": "npm error code E404 not found",
		"one\ntwo\nthree\nfour":                      "two three four",
		"":                                           "it gave no reason",
	} {
		if got := Summarize(output); got != want {
			t.Errorf("%q gave %q, want %q", output, got, want)
		}
	}
}
