package setup

import (
	"fmt"
	"path"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/templates"
	"github.com/org/autoducks-action/internal/workflow"
)

// None of these characters means anything to YAML, JSON or an expression.
var (
	repositoryAction = lazy.Regexp(`^(\w[\w-]*/[\w.-]+)((?:/[\w.-]+)*)@(\w[\w.+-]*(?:/[\w.+-]+)*)$`)
	imageAction      = lazy.Regexp(`^docker://\w[\w./:@-]*\w$`)
)

// schemaURL checks a `uses:` reference, and gives the address of that version's JSON Schema.
func schemaURL(action string) (string, error) {
	parts := repositoryAction().FindStringSubmatch(action)
	switch {
	case imageAction().MatchString(action): // An image names no repository.
		return schemaURL(templates.Action)
	case strings.HasPrefix(action, "./"):
		return "", fmt.Errorf("--action is %.80q, but the workflows check nothing out, so they cannot run a local action; "+
			"give owner/repository@ref", action)
	case workflow.ModeOf(action, "") != "":
		return "", fmt.Errorf("--action is %.80q, which has one mode; give the root action, such as %s", action, templates.Action)
	case parts == nil || strings.Contains(action, ".."):
		return "", fmt.Errorf("--action is %.80q; give owner/repository@ref, such as %s, or docker://image", action, templates.Action)
	}
	repository, folder, ref := parts[1], parts[2], parts[3]
	return "https://raw.githubusercontent.com/" + path.Join(repository, ref, folder, "docs/autoducks.schema.json"), nil
}
