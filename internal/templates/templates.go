// Package templates holds the files that `init` writes. Each .yml file is what it writes for a repository that has
// no config and a workflow named CI, so people can also copy it. To change one, edit its .tmpl file and run the tests with UPDATE_DOCS=1.
package templates

import _ "embed" // For the directives below.

// Action is the `uses:` reference in the workflows.
const Action = "org/autoducks-action@v1"

// The files that are the same for every repository.
var (
	//go:embed autoducks.json
	Config string
	//go:embed security-guidelines.md
	Guidelines string
)
