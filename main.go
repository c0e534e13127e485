// Command autoducks is the action when it has no arguments, and its command line tool otherwise.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/org/autoducks-action/internal/cli"
	"github.com/org/autoducks-action/internal/sandbox"
)

func main() {
	sandbox.TakeOver()
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM) // It listens until the exit.
	os.Exit(cli.Main(ctx, cli.Process{Args: os.Args[1:], Environ: os.Environ(), Stdout: os.Stdout, Stderr: os.Stderr}))
}
