package engine

import "github.com/org/autoducks-action/internal/config"

// Setup is what a command's set-up found in the repository and made ready. Its lines are plain text.
type Setup struct {
	Checks []config.Check // the detected test commands, to be run from the clone's root
	Notes  []string       // what failed, and what was installed in place of what the project asks for
	Tools  []string       // what was installed, and the further hosts that are open
	Stale  bool           // a step could not be repeated on the change, so what it made is of the base commit
}
