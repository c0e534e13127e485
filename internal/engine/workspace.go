package engine

import "context"

// Workspace is one worker's clone and the things that can be done in it, one at a time.
type Workspace interface {
	// Setup says what was installed, and which checks were found.
	Setup() Setup
	// Ask launches the agent CLI.
	Ask(ctx context.Context, job Job) (Answer, error)
	// Shell runs a script and returns the end of its output.
	Shell(ctx context.Context, script string) (output string, passed bool, err error)
	// Patch is everything that has changed since the checkout.
	Patch(ctx context.Context) ([]byte, error)
	Close() error
}
