package gate

import (
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/hub"
)

func judgeCrossRepo(f facts, rules policy) []cause {
	return slices.Concat(dependenciesAreDeclared(f.pull), otherRepositoriesAreUntouched(f.files, rules.Config))
}

// dependenciesAreDeclared holds a pull request that says it needs a change elsewhere.
func dependenciesAreDeclared(pull hub.Pull) []cause {
	return slices.Concat(
		cause{
			release: byApproval, reason: "It has the label `" + config.CrossRepoLabel + "`",
			remedy: "Take the cross-repo label off once the other repository is ready.",
		}.when(pull.Labels.Has(config.CrossRepoLabel)),
		cause{
			release: byApproval, reason: "It depends on",
			remedy: "Remove the `Depends-On:` line once that change has landed.",
		}.about(dependencies(pull.Body)),
	)
}

// dependencies reads Depends-On lines as people type them: in a list, in bold, or left blank in a template.
func dependencies(body string) []string {
	const decoration = " \t\u00a0\ufeff-+*_>`"
	var found []string
	lines := strings.FieldsFunc(body, func(r rune) bool { return r == '\n' || r == '\r' })
	for i, line := range lines {
		key, value, isField := strings.Cut(line, ":")
		if !isField || !slices.Equal(words(strings.TrimLeft(key, decoration+"0123456789.[]xX")), []string{"depends", "on"}) {
			continue
		}
		value = strings.Trim(value, decoration)
		if value == "" && i+1 < len(lines) && isListItem(lines[i+1]) {
			value = strings.Trim(lines[i+1], decoration)
		}
		if value != "" && !oneOf("none n/a nothing", fold(strings.TrimSuffix(value, "."))) {
			found = append(found, value)
		}
	}
	return found
}

func isListItem(line string) bool {
	bullet, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	return oneOf("- * + 1.", bullet)
}

// otherRepositoriesAreUntouched holds a change whose other half no gate here can see.
func otherRepositoriesAreUntouched(files changes, cfg config.Config) []cause {
	submodules := changes(where(files, func(file hub.ChangedFile) bool {
		return file.Submodule || fold(file.Path) == ".gitmodules" || fold(file.OldPath) == ".gitmodules"
	}))
	listed := where(files.paths(), func(file string) bool { return selected(cfg.Merge.CrossRepoPaths, file, false) })
	return slices.Concat(
		cause{release: byApproval, reason: "A submodule changes"}.about(submodules.paths()),
		cause{release: byApproval, reason: "Listed in `merge.cross_repo_paths`"}.about(listed),
	)
}
