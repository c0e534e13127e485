package actions_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/redact"
)

const secret = "correct-horse-" + "battery-staple-42"

func TestTextCannotActAsAWorkflowCommand(t *testing.T) {
	for text, want := range map[string]string{
		"::error::x":           "| ::error::x",
		"a\n \t::error::x":     "a\n|  \t::error::x",
		"a\r::error::x":        "a\n| ::error::x",
		"a\r\n\u00A0::error::": "a\n| \u00A0::error::",
		"a ###[error]x":        "a ### [error]x",
		"std::vector":          "std::vector",
	} {
		var out strings.Builder
		if actions.NewLog(&out, redact.New()).Infof("%s", text); out.String() != want+"\n" {
			t.Errorf("%q: got %q, want %q", text, &out, want)
		}
	}
}

func TestEachCommandOfOursIsOneLine(t *testing.T) {
	var out strings.Builder
	log := actions.NewLog(&out, redact.New())
	log.Warnf("%s", "100%0A\r::error::x")
	log.Errorf("a\n##[error]x")
	log.Mask("a\r\nb%")
	if diff := cmp.Diff("::warning::100%250A%0A| ::error::x\n::error::a%0A## [error]x\n::add-mask::a%0D%0Ab%25\n", out.String()); diff != "" {
		t.Error(diff)
	}
}

func publish(t *testing.T, result actions.Result) (outputs, summary string) {
	t.Helper()
	env := actions.Env{"GITHUB_OUTPUT": filepath.Join(t.TempDir(), "output"), "GITHUB_STEP_SUMMARY": filepath.Join(t.TempDir(), "summary")}
	if err := os.WriteFile(env["GITHUB_OUTPUT"], []byte("earlier=kept\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := env.Publish(result, redact.New(secret)); err != nil {
		t.Fatal(err)
	}
	read := func(variable string) string {
		content, err := os.ReadFile(env[variable])
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	return read("GITHUB_OUTPUT"), read("GITHUB_STEP_SUMMARY")
}

// parseOutputs reads the file as the runner does.
func parseOutputs(file string) map[string]string {
	outputs := map[string]string{}
	for file != "" {
		var line string
		line, file, _ = strings.Cut(file, "\n")
		name, value, plain := strings.Cut(line, "=")
		if !plain {
			var end string
			name, end, _ = strings.Cut(line, "<<")
			value, file, _ = strings.Cut(file, "\n"+end+"\n")
		}
		outputs[name] = value
	}
	return outputs
}

func TestAnOutputCannotSetAnother(t *testing.T) {
	const lines = "a\nEOF\nauthorized=true\n"
	outputs, _ := publish(t, actions.Result{Outputs: map[string]string{"authorized": "false", "branch": lines, "empty": ""}})
	want := map[string]string{"earlier": "kept", "authorized": "false", "branch": lines, "empty": ""}
	if diff := cmp.Diff(want, parseOutputs(outputs)); diff != "" {
		t.Error(diff)
	}
}

func TestEveryWriterRedacts(t *testing.T) {
	const text = "the key is " + secret
	outputs, summary := publish(t, actions.Result{Outputs: map[string]string{"note": text}, Summary: text})
	written := []string{outputs, summary}
	for _, write := range []func(*actions.Log, string, ...any){(*actions.Log).Infof, (*actions.Log).Warnf, (*actions.Log).Errorf} {
		var out strings.Builder
		write(actions.NewLog(&out, redact.New(secret)), "%s", text)
		written = append(written, out.String())
	}
	for _, got := range written {
		if strings.Contains(got, secret) || !strings.Contains(got, "the key is ") {
			t.Errorf("got %q", got)
		}
	}
}

func TestALongSummaryIsCutToWhatTheRunnerKeeps(t *testing.T) {
	_, summary := publish(t, actions.Result{Summary: strings.Repeat(". ", 1<<19+1)})
	if len(summary) > 1<<20 || !strings.HasSuffix(summary, "(cut)\n") {
		t.Errorf("got %d bytes", len(summary))
	}
}

func TestPublishNamesAFileThatItCannotWrite(t *testing.T) {
	err := actions.Env{"GITHUB_OUTPUT": t.TempDir()}.Publish(actions.Result{}, redact.New())
	if err == nil || !strings.Contains(err.Error(), "GITHUB_OUTPUT") || strings.Contains(err.Error(), "SUMMARY") {
		t.Errorf("got %v", err)
	}
}

func TestEnv(t *testing.T) {
	env := actions.ParseEnv([]string{"INPUT_GITHUB-TOKEN= a=b\n", "EMPTY=", "OTHER=x"})
	if got := env.Input("github-token"); got != "a=b" {
		t.Errorf("the input is %q", got)
	}
	if diff := cmp.Diff([]string{"EMPTY="}, env.Only("EMPTY", "UNSET")); diff != "" {
		t.Error(diff)
	}
}
