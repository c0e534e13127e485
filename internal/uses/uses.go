// Package uses reads and writes the `uses:` references of the action, and of the two slim actions in its folders.
package uses

import (
	"path"
	"strings"
)

// Folder holds the slim action for a mode. It is empty if the mode has none.
func Folder(mode string) string {
	return map[string]string{"authorize": "authorize", "gated-merge": "gate"}[mode]
}

// Slim is the reference to the mode's slim action, given the root action's. An image has no folders, and stands for itself.
func Slim(root, mode string) string {
	name, version, _ := strings.Cut(root, "@")
	if strings.HasPrefix(root, "docker://") {
		return root
	}
	return path.Join(name, Folder(mode)) + "@" + version
}

// Root undoes Slim.
func Root(reference, mode string) string {
	name, version, remote := strings.Cut(reference, "@")
	root, found := strings.CutSuffix(strings.TrimRight(name, "/"), "/"+Folder(mode))
	if !found || !remote || !strings.Contains(root, "/") || strings.HasPrefix(root, "docker://") {
		return reference
	}
	return root + "@" + version
}

// Mode is what a step does, given its `mode` input. Without one, only our own name counts:
// someone else's folder may well be called gate, and must not pass for ours.
func Mode(reference, input string) string {
	if input != "" {
		return strings.ToLower(input)
	}
	name, _, _ := strings.Cut(strings.ToLower(reference), "@")
	for _, mode := range []string{"authorize", "gated-merge"} {
		if strings.HasSuffix(strings.TrimRight(name, "/"), "/autoducks-action/"+Folder(mode)) && !strings.HasPrefix(name, "docker://") {
			return mode
		}
	}
	return ""
}
