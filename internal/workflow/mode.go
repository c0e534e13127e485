package workflow

import (
	"path"
	"strings"
)

// Mode is the action's input of that name.
type Mode string

// The action's modes.
const (
	Authorize  Mode = "authorize"
	RunAgent   Mode = "run-agent"
	GatedMerge Mode = "gated-merge"
	FillCache  Mode = "fill-cache"
)

// Modes lists the action's modes.
func Modes() []Mode { return []Mode{Authorize, RunAgent, GatedMerge, FillCache} }

// slimFolders hold the slim actions, each of which has only one mode.
var slimFolders = map[Mode]string{Authorize: "authorize", GatedMerge: "gate"}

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
