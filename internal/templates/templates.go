// Package templates holds the files that `init` writes. Each works as it stands, so people can also copy it.
package templates

import _ "embed" // For the directives below.

// Action is the `uses:` reference in the workflows.
const Action = "org/autoducks-action@v1"

// The files, as they are for a repository that has no config.
var (
	//go:embed autoducks.json
	Config string
	//go:embed security-guidelines.md
	Guidelines string
	//go:embed autoducks.yml
	Workflow string
	//go:embed autoducks-matrix.yml
	MatrixWorkflow string
	//go:embed autoducks-merge.yml
	MergeWorkflow string
)
