package engine

import (
	"bytes"
	_ "embed" // For the directives below.
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	//go:embed config.toml
	settings string
	//go:embed start.sh
	startScript string
)

// Codex is the engine.
type Codex struct{}

// Command starts Codex without a sandbox of its own, since ours is the boundary.
func (Codex) Command(job Job, launch Launch) (Command, error) {
	const configFile, schemaFile = "codex.toml", "result.schema.json"
	schema, err := strictSchema(job.Schema)
	config := fmt.Sprintf("%smodel_providers.autoducks.base_url = %s\nmodel_reasoning_effort = %s\ndeveloper_instructions = %s\n",
		settings, quote(launch.ModelURL), quote(effortFor(job)), quote(job.Instructions+"\n\n"+toolNotes(job)))
	return Command{
		Args: []string{
			"bash", "-ec", startScript, filepath.Join(launch.FilesDir, configFile),
			launch.Program, "exec", "--json", "--ephemeral", "--strict-config", "--ignore-rules", "--skip-git-repo-check",
			"--dangerously-bypass-approvals-and-sandbox", "--model", job.Model, "--output-schema", filepath.Join(launch.FilesDir, schemaFile), "-",
		},
		Env:   []string{"AUTODUCKS_MODEL_KEY=" + launch.ThrowawayKey},
		Stdin: strings.ReplaceAll(strings.ToValidUTF8(job.Prompt, "\uFFFD"), "$", hiddenDollar),
		Files: map[string]string{configFile: config, schemaFile: string(schema)},
	}, err
}

// hiddenDollar stands for "$" while a prompt passes through Codex. For "$name", even inside a fence, Codex adds the clone's
// skill of that name as if we had written it, and no setting turns that off. Unicode keeps this character for such uses.
const hiddenDollar = "\uFDD0"

// RestoreDollars is for the proxy, so that the model reads the prompt as it was written.
func RestoreDollars(request []byte) []byte {
	return bytes.ReplaceAll(request, []byte(hiddenDollar), []byte("$"))
}

// toolNotes maps the tools that the prompts name to those that Codex has.
func toolNotes(job Job) string {
	notes := "You have no StructuredOutput tool: your final message is your result, as JSON in the given schema, " +
		"with null for a field that does not apply. You have no Read tool: look at a picture with view_image."
	if job.ReadOnly {
		notes += " Edit no file in the clone: nothing that you change there is kept."
	}
	return notes
}

func effortFor(job Job) string {
	lacksMaxEffort := regexp.MustCompile(`gpt-5\.[2-5]\b`)
	if job.Effort == "max" && lacksMaxEffort.MatchString(job.Model) {
		return "xhigh"
	}
	return job.Effort
}

// quote writes a TOML string, which is one of JSON's with DEL escaped too.
func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}
