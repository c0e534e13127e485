package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/command"
)

func TestWhichModelRunsAndWhichReviews(t *testing.T) {
	const perVerb = `"defaults": {"per_agent": {"developer": {"model": "opus", "effort": "max"}, "review": {"model": "haiku"}}}`
	codex := command.DefaultModel(command.Codex)
	for _, c := range []struct{ keys, typed, worker, reviewer string }{
		{``, "/execute", "claude sonnet high", "claude sonnet high"},
		{``, "/execute model:opus", "claude opus high", "claude opus high"},
		{``, "/execute Engine:Codex", "codex " + codex + " high", "codex " + codex + " high"},
		{``, "/execute model:gpt-6", "codex gpt-6 high", "codex gpt-6 high"},
		{`"defaults": {"engine": "codex"}`, "/execute", "codex " + codex + " high", "codex " + codex + " high"},
		{`"defaults": {"engine": "codex"}`, "/execute opus low", "claude opus low", "claude opus low"},
		{`"defaults": {"model": "gpt-6"}`, "/execute engine:claude", "claude sonnet high", "claude sonnet high"},
		{`"review": {"engine": "codex"}`, "/execute model:opus", "claude opus high", "codex " + codex + " high"},
		{`"review": {"engine": "codex"}`, "/review model:opus", "claude opus high", "claude opus high"},
		{`"review": {"engine": "claude"}, "defaults": {"model": "opus"}`, "/fix engine:codex", "codex " + codex + " high", "claude opus high"},
		{perVerb, "/execute", "claude opus max", "claude haiku max"},
		{perVerb, "/execute effort:low model:sonnet", "claude sonnet low", "claude haiku low"},
		{perVerb, "/fix", "claude sonnet high", "claude haiku high"},
	} {
		cfg, _, err := Parse([]byte("{"+c.keys+"}"), nil)
		asked, typo := cfg.Grammar.Parse(c.typed)
		if err != nil || typo != nil {
			t.Fatal(err, typo)
		}
		spell := func(c Choice) string { return c.Engine + " " + c.Model + " " + c.Effort }
		worker, reviewer := cfg.ChoiceFor(asked, asked.Verb), cfg.ReviewerFor(asked, asked.Verb)
		if spell(worker) != c.worker || spell(reviewer) != c.reviewer {
			t.Errorf("%s with {%s}: %v is reviewed by %v", c.typed, c.keys, worker, reviewer)
		}
		if engines := cfg.EnginesFor(asked); !slices.Contains(engines, worker.Engine) || !slices.Contains(engines, reviewer.Engine) {
			t.Errorf("%s with {%s} expects only %v", c.typed, c.keys, engines)
		}
	}
}

func TestAMistakeInAChoiceOrAPriceIsNamed(t *testing.T) {
	for keys, want := range map[string]string{
		`"defaults": {"engine": "gemini"}`:                                         "codex",
		`"defaults": {"per_agent": {"close": {"model": "opus"}}}`:                  "close",
		`"defaults": {"per_agent": {"fix": {"engine": "codex", "model": "opus"}}}`: "runs on claude",
		`"limits": {"prices": {"gpt-9": {"input": 1}}}`:                            `"output"`,
		`"limits": {"prices": {"gpt-9": {"input": -1, "output": 1}}}`:              "input",
		`"limits": {"prices": {"gpt-9": {"input": 2e-6, "output": 1e-5}}}`:         "one token",
		`"limits": {"prices": {"opus": {"input": 1, "output": 1}}}`:                "full one",
		`"limits": {"prices": {"Claude Opus 5": {"input": 1, "output": 1}}}`:       "full one",
		`"limits": {"prices": {"claude-*": {"input": 1, "output": 1}}}`:            "full one",
	} {
		if _, _, err := Parse([]byte("{"+keys+"}"), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("{%s}: got %v, want %q", keys, err, want)
		}
	}
	if _, warnings, _ := Parse([]byte(`{"review": {"model": "gpt-5.5"}}`), nil); !strings.Contains(fmt.Sprint(warnings),
		"per_agent.review") {
		t.Errorf("a reviewer's model in the wrong place got %v", warnings)
	}
	if _, err := Default().Grammar.Parse("/execute engine:codex model:opus"); err == nil {
		t.Error("a command took another engine's model")
	}
}

func TestARepositoryCannotCheapenItsPolicysPrices(t *testing.T) {
	const dear = `"limits": {"prices": {"gpt-9": {"input": 9, "output": 9}}}, "review": {"engine": "codex"}`
	got, _ := extending(t, dear, `"limits": {"prices": {"gpt-9": {"input": 1, "output": 1}}}, "review": {"engine": "claude"}`)
	expectConfig(t, got, dear)
}
