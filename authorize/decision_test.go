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

func TestOnlyAnAuthorizedCommandNamesAJob(t *testing.T) {
	for verdict, want := range map[authorize.Verdict]string{authorize.Authorized: "develop", authorize.Denied: "", authorize.Undecided: ""} {
		if got := (authorize.Decision{Verdict: verdict, Command: command.Command{Verb: command.Fix}}).Outputs()["job"]; got != want {
			t.Errorf("%v: job = %q, want %q", verdict, got, want)
		}
	}
}
