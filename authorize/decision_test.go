package authorize_test

import (
	"testing"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/command"
)

func TestTheChainOutputNamesEveryVerbByItsOwnName(t *testing.T) {
	for comment, want := range map[string]string{
		"/review":                     "review",
		"/Design #auto:tactics+run":   "architect+engineer+execute",
		"/architect and then execute": "architect",
		"Thanks!":                     "",
	} {
		parsed, _ := command.Grammar{}.Parse(comment)
		if got := (authorize.Decision{Command: parsed}).Outputs()["chain"]; got != want {
			t.Errorf("%q: chain = %q, want %q", comment, got, want)
		}
	}
}
