// Command autoducks is the action when it has no arguments, and its command line tool otherwise.
package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/org/autoducks-action/internal/cli"
	"github.com/org/autoducks-action/internal/sandbox"
)

func main() {
	sandbox.TakeOver()
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM) // It listens until the exit.
	_, source, _, _ := runtime.Caller(0)
	os.Exit(cli.Main(ctx, cli.Process{
		Args: os.Args[1:], Environ: os.Environ(), Source: filepath.Dir(source), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}))
}
