// Package cli is the binary's front: the action when there are no arguments, and the subcommands otherwise.
package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/rehearse"
	"github.com/org/autoducks-action/internal/step"
)

// Process is what the operating system gave us.
type Process struct {
	Args, Environ  []string
	Stdout, Stderr io.Writer
}

// Main returns the exit code.
func Main(ctx context.Context, process Process) int {
	if len(process.Args) == 0 {
		_, exitCode := step.Run(ctx, step.Runner{Environ: process.Environ, Log: process.Stdout})
		return exitCode
	}
	root := &cobra.Command{
		Use: "autoducks", Short: "Run coding agents from slash commands, safely",
		SilenceUsage: true, SilenceErrors: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(&cobra.Command{
		Use: "rehearse", Short: "Play the whole story offline, with this repository's config", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return rehearse.Run(cmd.Context(), rehearse.Options{Dir: ".", Path: actions.ParseEnv(process.Environ)["PATH"], Out: process.Stdout})
		},
	})
	root.SetArgs(process.Args)
	root.SetOut(process.Stdout)
	root.SetErr(process.Stderr)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(process.Stderr, "autoducks:", err)
		return step.ExitFailed
	}
	return step.ExitOK
}
