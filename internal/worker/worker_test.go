package worker

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/sandbox"
)

const secret = "what-the-ducks-must-never-learn"

func TestAWorkerInheritsOnlyListedVariablesThatHoldNoSecret(t *testing.T) {
	w := NewWorkshop(Options{Redactor: redact.New(secret), Env: actions.Env{
		"PATH": "/opt/bin", "GOROOT": "/opt/go", "JAVA_HOME": "/opt/" + secret, "UNLISTED": "private", "HTTPS_PROXY": "http://private.test",
	}}, config.Config{})
	env := w.workerEnv(new(sandbox.Box), "gitconfig", "http://egress")
	for _, want := range []string{"PATH=home/.local/bin:/opt/bin", "GOROOT=/opt/go", "HTTPS_PROXY=http://egress"} {
		if !slices.Contains(env, want) {
			t.Errorf("%s is missing from %q", want, env)
		}
	}
	if all := strings.Join(env, " "); strings.Contains(all, secret) || strings.Contains(all, "private") {
		t.Errorf("the worker got %s", all)
	}
}

func TestAKeyWithALineBreakIsNamedAndNotQuoted(t *testing.T) {
	const wrapped = secret + "\nmore"
	for engine, input := range map[string]string{"claude": "claude-code-oauth-token", "codex": "openai-api-key"} {
		_, err := accountFor(engine, Options{Key: wrapped, OpenAIKey: wrapped, Redactor: redact.New()})
		if err == nil || !strings.Contains(err.Error(), input) || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: %v", engine, err)
		}
	}
}

func TestTheTailIsShortAndShowsNoPieceOfASecret(t *testing.T) {
	var output tail
	for range 100 {
		_, _ = output.Write([]byte(strings.Repeat("é", tailBytes)))
	}
	_, _ = output.Write([]byte(secret + strings.Repeat(".", tailBytes-20) + "the end"))
	text := output.text(redact.New(secret))
	if len(text) > tailBytes || len(output.kept) > 8*tailBytes || strings.Contains(text, "learn") || !strings.HasSuffix(text, "the end") {
		t.Errorf("kept %d bytes and showed %d: %.40q", len(output.kept), len(text), text)
	}
}

func TestProgressIsAFewShortLines(t *testing.T) {
	var log strings.Builder
	redactor := redact.New(secret)
	progress := NewWorkshop(Options{Log: actions.NewLog(&log, redactor), Redactor: redactor}, config.Config{}).options.progress("developer")
	progress("one\ntwo " + strings.Repeat("x", progressRunes-30) + secret + strings.Repeat("y", 999))
	for range maxProgressLines {
		progress("more")
	}
	first, _, _ := strings.Cut(log.String(), "\n")
	if !strings.HasPrefix(first, "developer: one two") || len(first) > 2*progressRunes || strings.Contains(first, "ducks") {
		t.Errorf("the first line is %q", first)
	}
	if lines := strings.Count(log.String(), "\n"); lines != maxProgressLines {
		t.Errorf("%d lines", lines)
	}
}

func TestAMistakeInTheInputsIsNamed(t *testing.T) {
	for want, options := range map[string]Options{
		"anthropic-api-key":  {},
		"anthropic-base-url": {Key: secret, BaseURL: "gateway.test/v1"},
		"https://host/path":  {Key: secret, BaseURL: "htps://gateway.test"},
		"agent-path must":    {Key: secret, AgentPath: t.TempDir() + "/missing"},
		"agent-path names":   {Key: secret, AgentPath: t.TempDir()},
	} {
		w := NewWorkshop(options, config.Config{})
		if _, err := w.Open(t.Context(), Checkout{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if err := w.Close(); err != nil {
			t.Error(err)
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
		got := strings.Join(Options{Redactor: redact.New(secret), Env: actions.Env{"GOPROXY": setting}}.mirrors(), "")
		if strings.TrimPrefix(got, "GOPROXY=") != want {
			t.Errorf("%s became %s, want %s", setting, got, want)
		}
	}
}

func TestAPatternIsNeverLearntAsARegistry(t *testing.T) {
	var learnt registries
	for _, host := range []string{"*", "*.test", "", "pond.test", "pond.test"} {
		learnt.note(host)
	}
	if got := learnt.list(); !slices.Equal(got, []string{"pond.test"}) {
		t.Errorf("learnt %q", got)
	}
}
