package engine

import _ "embed" // For the directive below.

// StageScript is the bash that Patch runs first. It lists what it leaves out in .git/left-out.
//
//go:embed stage.sh
var StageScript string
