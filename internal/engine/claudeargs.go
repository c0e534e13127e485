package engine

import (
	"slices"
	"strconv"
)

// Args is Claude Code's command line, without the program. It is here because claude.Job, an alias of Job,
// was released with this method; another CLI builds its command line in its own package.
func (j Job) Args(instructionsFile string) []string {
	tools := "Bash,Read,Edit,Write,Glob,Grep"
	if j.ReadOnly {
		tools = "Bash,Read,Glob,Grep"
	}
	return append([]string{
		"--print", "--output-format", "stream-json", "--verbose",
		"--dangerously-skip-permissions", // Nobody is there to ask, and the sandbox is the boundary.
		"--model", j.Model, "--effort", j.Effort, "--max-turns", strconv.Itoa(j.MaxTurns),
		// A repository's settings could run hooks, start servers and redirect the model's address.
		"--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence",
		"--tools", tools, "--append-system-prompt-file", instructionsFile, "--json-schema", string(j.Schema),
		"--disallowedTools",
	}, denyList(j.Protected)...)
}

// denyList catches slips and no more; that the worker holds no credential is the guarantee.
// The space after "push" matters: with a colon the pattern is accepted and blocks nothing.
func denyList(protected []string) []string {
	branches := append([]string{"main", "master"}, protected...)
	slices.Sort(branches)
	patterns := []string{"Bash(gh pr merge:*)"}
	for _, branch := range slices.Compact(branches) {
		patterns = append(patterns, "Bash(git push *origin*"+branch+"*)")
	}
	return patterns
}
