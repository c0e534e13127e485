// Package cli is the binary's front: the action when there are no arguments, and the subcommands otherwise.
// Each subcommand's file has its flags and its printing; the work is done in a package of its own.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/workflow"
)

// A release's build sets its version, and the owner/name of the repository that has it.
var version, releasedBy string

// Process is what the operating system gave us.
type Process struct {
	Args, Environ  []string
	Dir            string // the working folder; the process's own when empty
	Source         string // the folder that the binary was built in; not absolute after -trimpath
	Stdin          *os.File
	Stdout, Stderr io.Writer
}

// session is what a subcommand works with.
type session struct {
	env      actions.Env
	dir      string
	redactor *redact.Redactor
	out      *printer
	stderr   io.Writer
	process  Process
}

// exitCode ends a subcommand that has said all that it has to say.
type exitCode int

func (code exitCode) Error() string { return fmt.Sprint("exit code ", int(code)) }

// Main returns the exit code.
func Main(ctx context.Context, process Process) int {
	env := actions.ParseEnv(process.Environ)
	if strings.EqualFold(env.Input("mode"), string(workflow.Eval)) {
		process.Args = append([]string{"eval"}, process.Args...)
	}
	if isStep := len(process.Args) == 0 && len(env.Only("GITHUB_ACTIONS", "INPUT_MODE")) > 0; isStep {
		_, code := step.Run(ctx, step.Runner{Environ: process.Environ, Log: process.Stdout})
		return code
	}
	redactor := redact.New(redact.SecretsIn(process.Environ)...)
	stdout := redactor.Writer(process.Stdout)
	defer stdout.Close()
	s := &session{
		env: env, dir: process.Dir, stderr: process.Stderr, redactor: redactor, out: &printer{stdout, wantsColour(process.Stdout, env)},
		process: process,
	}
	root := s.root()
	root.SetArgs(append([]string{}, process.Args...)) // Given nil, cobra would read os.Args.
	root.SetOut(stdout)
	err := root.ExecuteContext(ctx)
	if code, said := errors.AsType[exitCode](err); said {
		return int(code)
	} else if err != nil {
		fmt.Fprintln(process.Stderr, "autoducks:", redactor.String(err.Error()))
		return step.ExitFailed
	}
	return step.ExitOK
}

func (s *session) root() *cobra.Command {
	root := &cobra.Command{
		Use: "autoducks", Short: "Set up and try out coding agents that run safely from slash commands", Version: versionOfThisBuild(),
		SilenceUsage: true, SilenceErrors: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		// A step that has lost its environment must not pass for an authorization.
		RunE: func(cmd *cobra.Command, _ []string) error { return errors.Join(cmd.Help(), exitCode(step.ExitFailed)) },
	}
	root.AddCommand(
		s.initCommand(), s.checkCommand(), s.explainCommand(), s.rehearseCommand(), s.smokeCommand(), s.usageCommand(), s.evalCommand())
	return root
}

func versionOfThisBuild() string {
	if info, known := debug.ReadBuildInfo(); known && version == "" {
		return info.Main.Version
	}
	return version
}

const repoUsage = "the repository, as owner/name (default: GITHUB_REPOSITORY, or the origin remote)"

// token is the user's own, in the variables that the gh CLI reads.
func (s *session) token() string {
	return strings.TrimSpace(cmp.Or(s.env["GH_TOKEN"], s.env["GITHUB_TOKEN"]))
}

// openRepo connects to the repository that --repo names, or else to the checkout's.
func (s *session) openRepo(ctx context.Context, name string) (*github.Repo, error) {
	token := s.token()
	if token == "" {
		return nil, errors.New("this needs a token: set GH_TOKEN, for example to the output of `gh auth token`")
	}
	if name = cmp.Or(name, s.env["GITHUB_REPOSITORY"]); name == "" {
		var host string
		if host, name = git.At(s.dir).Origin(ctx); name == "" {
			return nil, errors.New("there is no origin remote on a server to tell the repository by; give --repo owner/name")
		} else if !strings.EqualFold(host, "github.com") && s.env["GITHUB_API_URL"] == "" { // The token may be another server's.
			return nil, errors.New("the origin remote is not on github.com; set GITHUB_API_URL, or give --repo owner/name")
		}
	}
	return github.Open(github.Options{
		APIURL: s.env["GITHUB_API_URL"], Repository: name, Token: token, OrgToken: s.env["AUTODUCKS_ORG_TOKEN"], Redactor: s.redactor,
		CountsOnlyUnedited: state.CountsOnlyUnedited,
	})
}
