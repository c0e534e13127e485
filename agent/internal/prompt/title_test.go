package prompt

import "testing"

func TestWhoSpeaksOfThePullRequestsTitle(t *testing.T) {
	for text, want := range map[string]TitleFault{
		"Start the title with feat:":                            {BySteering: true},
		"Rename it to feat: greet":                              {BySteering: true},
		"Give the pull request a title that passes.":            {true, true},
		"CI / lint: failure\nThe PR title has no type":          {true, true},
		"CI / title: failure\nexit 1":                           {ByCI: true},
		"Make the page title bold, and rename this variable.":   {},
		"CI / test: failure\nwant title Ducks, got title Geese": {},
	} {
		if got := *TitleFaultIn(text, Code("FAILING_CI", text)); got != want {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}
