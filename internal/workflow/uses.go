package workflow

import (
	"path"
	"strings"
)

// SlimFolder holds the slim action for a mode. It is empty if the mode has none.
func SlimFolder(mode string) string {
	return map[string]string{"authorize": "authorize", "gated-merge": "gate"}[mode]
}

// SlimReference is the reference to the mode's slim action, given the root action's. An image has no folders, and stands for itself.
func SlimReference(root, mode string) string {
	name, version, _ := strings.Cut(root, "@")
	if strings.HasPrefix(root, "docker://") {
		return root
	}
	return path.Join(name, SlimFolder(mode)) + "@" + version
}

// RootReference undoes Slim.
func RootReference(reference, mode string) string {
	name, version, remote := strings.Cut(reference, "@")
	root, found := strings.CutSuffix(strings.TrimRight(name, "/"), "/"+SlimFolder(mode))
	if !found || !remote || !strings.Contains(root, "/") || strings.HasPrefix(root, "docker://") {
		return reference
	}
	return root + "@" + version
}

// ModeOf is what a step does, given its `mode` input. Without one, only our own name counts:
// someone else's folder may well be called gate, and must not pass for ours.
func ModeOf(reference, input string) string {
	if input != "" {
		return strings.ToLower(input)
	}
	name, _, _ := strings.Cut(strings.ToLower(reference), "@")
	for _, mode := range []string{"authorize", "gated-merge"} {
		if strings.HasSuffix(strings.TrimRight(name, "/"), "/autoducks-action/"+SlimFolder(mode)) && !strings.HasPrefix(name, "docker://") {
			return mode
		}
	}
	return ""
}
