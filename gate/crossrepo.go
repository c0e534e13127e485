package gate

import (
	"slices"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

func judgeCrossRepo(f facts, rules policy) []cause {
	return slices.Concat(dependenciesAreDeclared(f.Pull), otherRepositoriesAreUntouched(f.files, rules.Config))
}

// dependenciesAreDeclared holds a pull request that says it needs a change elsewhere.
func dependenciesAreDeclared(pull github.Pull) []cause {
	return slices.Concat(
		cause{
			release: byApproval, reason: "It has the label `" + state.CrossRepoLabel + "`",
			remedy: "Take the cross-repo label off once the other repository is ready.",
		}.when(pull.Labels.Has(state.CrossRepoLabel)),
		cause{
			release: byApproval, reason: "It depends on",
			remedy: "Take the dependency out of the description once that change has landed.",
		}.about(dependencies(pull.Body)),
	)
}

// otherRepositoriesAreUntouched holds a change whose other half no gate here can see.
func otherRepositoriesAreUntouched(files changes, cfg config.Config) []cause {
	submodules := changes(where(files, func(file github.ChangedFile) bool {
		return file.Submodule || fold(file.Path) == ".gitmodules" || fold(file.OldPath) == ".gitmodules"
	}))
	listed := where(files.paths(), func(file string) bool {
		return selected(cfg.Merge.CrossRepoPaths, config.ReadHoldingPattern, file, false)
	})
	return slices.Concat(
		cause{release: byApproval, reason: "A submodule changes"}.about(submodules.paths()),
		cause{release: byApproval, reason: "Listed in `merge.cross_repo_paths`"}.about(listed),
	)
}
