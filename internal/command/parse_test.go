package command

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	grammar := Grammar{Aliases: map[string]Verb{"ship": Execute}}
	for comment, want := range map[string]Command{
		"/rework":                          {Verb: Fix},
		"/agent Notes: opus":               {Verb: Agent, Agent: "notes", Model: "opus"},
		"/agent --vouch haiku turns:3 Go":  {Verb: Agent, Agent: "haiku", Vouch: true, Turns: 3, Steering: "Go"},
		"/agent ../notes":                  {Verb: Agent},
		"/run fable xhigh":                 {Verb: Execute, Model: "fable", Effort: "xhigh"},
		"/run model:opus[1m] effort:ultra": {Verb: Execute, Model: "opus[1m]", Effort: "ultra"},
		"/run model:best":                  {Verb: Execute, Model: "best"},
		"/fix minimal":                     {Verb: Fix, Steering: "minimal"},
		"/fix default":                     {Verb: Fix, Steering: "default"},
		"/design":                          {Verb: Architect},
		"\uFEFF\r\n /SHIP\u00A0Opus  HIGH": {Verb: Execute, Model: "opus", Effort: "high"},
		"\t    \n   /fix":                  {Verb: Fix},
		"/fix\rone\r\ntwo":                 {Verb: Fix, Steering: "one\ntwo"},
		"/run high Priority":               {Verb: Execute, Steering: "high Priority"},
		"/run haiku\nBe brief.":            {Verb: Execute, Model: "haiku", Steering: "Be brief."},
		"/run max_turns=1000 Go --vouch":   {Verb: Execute, Turns: 1000, Steering: "Go --vouch"},
		"/run\n--vouch":                    {Verb: Execute, Steering: "--vouch"},
		"/run —vouch mode: waves":          {Verb: Execute, Vouch: true, Mode: "waves"},
		"/run low effort: keep it":         {Verb: Execute, Steering: "low effort: keep it"},
		"/run model:claude-opus-4-1[1m]":   {Verb: Execute, Model: "claude-opus-4-1[1m]"},
		"/architect #auto:tactics+execute": {Verb: Architect, Chain: []Verb{Engineer, Execute}},
	} {
		got, err := grammar.Parse(comment)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", comment, err, diff)
		}
	}
}

func TestOrdinaryCommentsAreNotCommands(t *testing.T) {
	for namespace, comments := range map[string][]string{
		"": {
			"", "/", "execute", "/closed", "> /execute", "`/execute`", "Try\n/execute", "/ execute",
			"/approve abc", "/run/x", "    /run", "\r\n \t/run",
		},
		"quack": {"/execute", "/quack", "/quack\nexecute", "/quacks execute"},
	} {
		for _, comment := range comments {
			if _, err := (Grammar{Namespace: namespace}).Parse(comment); !errors.Is(err, ErrNotACommand) {
				t.Errorf("%q in namespace %q: %v", comment, namespace, err)
			}
		}
	}
}

func TestBadValuesListTheGoodOnes(t *testing.T) {
	for comment, want := range map[string]string{
		"/run model:opsu":              "opus, sonnet, haiku",
		"/run model:--claude-x":        "opus, sonnet, haiku",
		"/run model:claude-$(id)":      "opus, sonnet, haiku",
		"/run --vouch effort:":         "low, medium, high, xhigh, max",
		"/run turns:0":                 "1 to 1000",
		"/run turns=1001":              "1 to 1000",
		"/run mode:fast":               "waves, sequential",
		"/run #auto:close":             "architect, engineer, execute or review",
		"/run #auto:execute":           "none twice",
		"/run #auto:review+review now": "none twice",
		"/close #auto:execute":         "nothing can follow",
	} {
		got, err := Grammar{}.Parse(comment)
		if err == nil || !strings.Contains(err.Error(), want) || got.Verb == "" || got.Vouch {
			t.Errorf("%q: got %+v, %v; want %q", comment, got, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"/run opus high", "\uFEFF/design #auto:run turns=3\r\nx", "/fix model: claude-x", "/\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, comment string) {
		got, err := Grammar{}.Parse(comment)
		if !Possible(comment) && !errors.Is(err, ErrNotACommand) {
			t.Error("Possible ruled out a command")
		}
		if strings.HasPrefix(got.Model, "-") || strings.ContainsAny(got.Model, " \n'\"$;") || got.Turns > MaxTurns || len(got.Chain) > 4 {
			t.Errorf("unsafe command %+v", got)
		}
	})
}
