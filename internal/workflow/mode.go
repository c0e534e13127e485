package workflow

import (
	"path"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

// Mode is the action's input of that name.
type Mode string

// The action's modes.
const (
	Authorize  Mode = "authorize"
	RunAgent   Mode = "run-agent"
	GatedMerge Mode = "gated-merge"
	FillCache  Mode = "fill-cache"
	Eval       Mode = "eval" // It runs the subcommand of that name, with the step's `args`.
)

// Modes lists the action's modes.
func Modes() []Mode { return []Mode{Authorize, RunAgent, GatedMerge, FillCache, Eval} }

// slimFolders hold the slim actions, each of which has only one mode.
var slimFolders = map[Mode]string{Authorize: "authorize", GatedMerge: "gate"}

// None of these characters means anything to YAML, JSON or an expression.
var repositoryAction = lazy.Regexp(`^(\w[\w-]*/[\w.-]+)((?:/[\w.-]+)*)@(\w[\w.+-]*(?:/[\w.+-]+)*)$`)

// SplitReference takes owner/repository/folder@ref apart. For any other reference, all parts are empty.
func SplitReference(reference string) (repository, folder, ref string) {
	parts := repositoryAction().FindStringSubmatch(reference)
	if parts == nil || strings.Contains(reference, "..") {
		return "", "", ""
	}
	return parts[1], strings.TrimPrefix(parts[2], "/"), parts[3]
}

// SlimReference is the reference to the mode's slim action, given the root action's. An image has no folders, so its reference stays.
func SlimReference(root string, mode Mode) string {
	name, version, _ := strings.Cut(root, "@")
	if strings.HasPrefix(root, "docker://") {
		return root
	}
	return path.Join(name, slimFolders[mode]) + "@" + version
}

// RootReference undoes SlimReference.
func RootReference(reference string, mode Mode) string {
	name, version, remote := strings.Cut(reference, "@")
	root, found := strings.CutSuffix(strings.TrimRight(name, "/"), "/"+slimFolders[mode])
	if !found || !remote || !strings.Contains(root, "/") || strings.HasPrefix(root, "docker://") {
		return reference
	}
	return root + "@" + version
}

// ModeOf is what a step does, given its `uses:` and its `mode` input. Without that input, only a slim action under our own name counts:
// someone else's folder may well be called gate, and must not pass for ours.
func ModeOf(reference, input string) Mode {
	if input != "" {
		return Mode(strings.ToLower(input))
	}
	name, _, _ := strings.Cut(strings.ToLower(reference), "@")
	for mode, folder := range slimFolders {
		if strings.HasSuffix(strings.TrimRight(name, "/"), "/autoducks-action/"+folder) && !strings.HasPrefix(name, "docker://") {
			return mode
		}
	}
	return ""
}
