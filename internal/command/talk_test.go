package command_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/testkit"
)

func TestMentions(t *testing.T) {
	grammar := command.Grammar{}.As("pond-ducks[bot]")
	for comment, want := range map[string]string{
		"@autoducks fix the typo":                     "fix: the typo",
		"@AutoDucks, please fix the typo\r\nin a.go.": "fix: the typo\nin a.go.",
		"@autoducks could you review":                 "review: ",
		"@autoducks /stop.":                           "stop: ",
		"@pond-ducks[bot] resolve":                    "resolve: ",
		"That is wrong. @pond-ducks fix it":           "fix: That is wrong.\nit",
		"> old words\n\n@autoducks fix it":            "fix: > old words\nit",
		"@autoducks why is it slow?":                  "ask: @autoducks why is it slow?",
		"Should @autoducks close this?":               "ask: Should @autoducks close this?",
		"@autoducks close the file handle":            "ask: @autoducks close the file handle",
		"@autoducks stop logging here":                "ask: @autoducks stop logging here",
		"@autoducks design looks fine":                "ask: @autoducks design looks fine",
		"@autoducks close this, please":               "close: this, please",
		"ok @autoducks stop, that is wrong":           "stop: ok\nthat is wrong",
		"@autoducks work on this":                     "execute: on this",
		"**@autoducks** can you review?":              "review: ",
		"Looks wrong @autoducks /fix it":              "fix: Looks wrong\nit",
		"@autoducks close?":                           "ask: @autoducks close?",

		"> @autoducks fix it": "", "> a quote\n@autoducks fix it": "", "Type ` @autoducks fix`.": "", "```\n@autoducks fix\n```": "",
		"    @autoducks fix": "", "Hm <!-- @autoducks fix -->": "", "<pre>\n@autoducks fix\n</pre>": "", "me@autoducks fix": "",
		"@autoducks-two fix": "", "@autoducks/team fix": "", "@mia fix it": "", "<!-- ours -->\n\n@autoducks fix": "", "@autoducks": "",
	} {
		given, err := grammar.Parse(comment)
		got := fmt.Sprint(given.Verb, ": ", given.Steering)
		if errors.Is(err, command.ErrNotACommand) {
			got = ""
		}
		testkit.Equal(t, comment, got, want)
	}
}

func TestOnlyAnAppsLoginIsAName(t *testing.T) {
	for login, name := range map[string]string{"mia": "mia", "github-actions[bot]": "github-actions"} {
		if given, _ := (command.Grammar{}).As(login).Parse("@" + name + " fix it"); given.Verb != "" {
			t.Errorf("as %s, @%s is a command", login, name)
		}
	}
}

func TestSlips(t *testing.T) {
	const help, silent = "`/fix`: Goes on", ""
	for namespace, comments := range map[string]map[string]string{
		"": {
			"/exectue": "meant `/execute`", " /Exeucte model:opus\r\n": "meant `/execute`", "/fix: the typo": "meant `/fix`",
			"CSV, please.\r\n\r\n/execute": "must begin", "/help": help, "@autoducks": help, "@autoducks help": help, "@autoducks /exectue": help,
			"/running late": silent, "/running": silent, "/closed as a duplicate": silent, "/lgtm": silent, "/usr/bin": silent, "/approve": silent,
			"No.\n> /execute": silent, "See:\n```\n/execute\n```": silent, "See:\n\n    /execute": silent, "It is in\n/work/main": silent,
		},
		"quack": {
			"/quack exectue": "meant `/quack execute`", "/quack": "`/quack fix`", "Go.\n/quack fix": "must begin",
			"/exectue": silent, "/help": silent, "Go.\n/execute": silent,
		},
	} {
		grammar := command.Grammar{Namespace: namespace}
		for comment, want := range comments {
			slip, slipped := grammar.SlipIn(comment)
			if advice := grammar.Advice(slip, false); slipped != (want != silent) || slipped && !strings.Contains(advice, want) {
				t.Errorf("%q: a slip: %t, with %q", comment, slipped, advice)
			}
			if slipped && !command.MayBeForUs(comment) {
				t.Errorf("%q is a slip that nobody would look at", comment)
			}
		}
	}
	testkit.NeverSays(t, command.Grammar{}.Advice(command.Slip{Meant: command.Execute}, true), "/execute")
}

func BenchmarkParseALongComment(b *testing.B) {
	for name, last := range map[string]string{"plain": "Thanks.", "mention": "@autoducks fix it"} {
		comment := strings.Repeat("It fails in `a.go`, as @mia says in [a note](https://example.com).\n\n", 900) + last
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = command.Grammar{}.Parse(comment)
			}
		})
	}
}
