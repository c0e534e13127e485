// Package eval replays a repository's own fixes. Each goes through the real /execute and the real gates against a fake GitHub,
// and the tests that people wrote for it then judge the result. It writes nothing to the real GitHub. Start at Run.
package eval

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/sandbox"
)

// Options are the subcommand's flags, and what it runs in.
type Options struct {
	Checkout        git.Checkout
	Env             actions.Env
	Models, Configs []string // two of either are compared
	Tasks           int
	Only            []string // commits, in place of the most recent ones
	Budget          float64  // in US dollars, with what the same set-ups have spent before; with 0 only the tasks are found
	// GitHub opens the real repository, to read its issues. It is nil without a token.
	GitHub   func() (*github.Repo, error)
	Progress func(format string, args ...any)
}

// An evaluation is one run of the subcommand.
type evaluation struct {
	Options
	setups        []Setup
	folder        *folder
	gitDir        string
	defaultBranch string
	cache         string
	issues        *issues
	rows          []*Row // every attempt by the set-ups, also at tasks that this run does not ask for
	faults        int    // attempts in a row that failed through no fault of the worker's
}

var errNeedsImage = errors.New("eval runs your tests and the agent in the action's sandbox, which needs root on Linux; " +
	"run it in the action's image, as the manual's docs/eval.md shows")

// Run finds the tasks and attempts those that have no result yet. The report has what is finished, also with an error.
func Run(ctx context.Context, options Options) (Report, error) {
	locked, err := lock(options.Checkout)
	if err != nil {
		return Report{}, err
	}
	defer locked.Close()
	e, err := open(options)
	if err != nil {
		return Report{}, err
	}
	candidates, err := e.candidates(ctx)
	if err == nil {
		err = e.prepare(ctx)
	}
	defer os.RemoveAll(e.cache)
	if err != nil {
		return Report{}, err
	}
	for task, unfound := range e.tasks(ctx, candidates) {
		if err = unfound; err == nil && e.Budget > 0 {
			err = e.attemptWithEach(ctx, task)
		}
		if err != nil {
			break
		}
	}
	report := e.report()
	switch {
	case ctx.Err() != nil:
		err = errors.New("it was interrupted; the same command goes on from here")
	case err == nil && e.Budget > 0 && slices.ContainsFunc(report.Rows, func(row *Row) bool { return row.Problem != "" }):
		err = errors.New("some attempts did not finish; the same command tries them again")
	case errors.Is(err, errBudget):
		report.Notes, err = append(report.Notes, fmt.Sprintf("The budget of $%.2f ran out. To go on, give a larger --budget.", e.Budget)), nil
	}
	return report, err
}

// Stored reports on what earlier runs have left, and runs nothing.
func Stored(options Options) (Report, error) {
	e, err := open(options)
	if err != nil {
		return Report{}, err
	}
	if len(e.rows) == 0 {
		return Report{}, fmt.Errorf("%s has no result for this model and config; run eval with a --budget first", Folder)
	}
	return e.report(), nil
}

func open(options Options) (e *evaluation, err error) {
	e = &evaluation{Options: options}
	if e.setups, err = readSetups(options); err != nil {
		return nil, err
	}
	if e.folder, err = openFolder(options.Checkout); err == nil {
		e.rows, err = e.folder.rowsOf(e.setups)
	}
	return e, err
}

// prepare refuses a run that could not finish, before anything is installed or spent.
func (e *evaluation) prepare(ctx context.Context) (err error) {
	if e.Budget > 0 {
		for _, setup := range e.setups {
			if err := setup.checkKeys(e.runner()); err != nil {
				return err
			}
		}
	}
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return errNeedsImage
	}
	if e.gitDir, err = e.Checkout.GitDir(ctx); err != nil {
		return err
	}
	if e.defaultBranch = e.Checkout.DefaultBranch(ctx); e.GitHub != nil {
		if e.issues, err = openIssues(e.Options, e.setups[0].Config); err != nil {
			return err
		}
	}
	if e.cache, err = os.MkdirTemp(sandbox.SharedTemp, "autoducks-eval-"); err != nil {
		return err
	}
	return e.folder.create()
}

// environ is a step's environment. It keeps the model's keys and the network's settings, and drops all that could write anywhere.
// As the workspace, the checkout is proved closed to every sandbox, since it holds the fixes.
func (e *evaluation) environ() (environ []string) {
	for name, value := range e.Env {
		isInput := func(input string) bool { return strings.HasPrefix(name, "INPUT_"+input) }
		if !strings.HasPrefix(name, "GITHUB_") && !slices.ContainsFunc([]string{"APP-", "BOT-LOGIN", "DISCORD-", "DRY-RUN"}, isInput) {
			environ = append(environ, name+"="+value)
		}
	}
	if e.Env.Input("openai-api-key") == "" {
		environ = append(environ, "INPUT_OPENAI-API-KEY="+e.Env["OPENAI_API_KEY"])
	}
	return append(environ, "GITHUB_WORKSPACE="+string(e.Checkout), "RUNNER_TEMP="+e.gitDir, "INPUT_CACHE-DIR="+e.cache)
}
