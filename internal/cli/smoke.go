package cli

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/smoke"
)

func (s *session) smokeCommand() *cobra.Command {
	var options smoke.Options
	var repository string
	var security, asJSON bool
	command := &cobra.Command{
		Use: "smoke-test --repo OWNER/NAME", Short: "Try the installed workflow on a real repository", Args: cobra.NoArgs,
		Long: "Try the installed workflow on a real repository: a maintainer's command must yield a pull request, and with\n" +
			"--security a stranger's must yield nothing. It also tries the ledger, the sandbox's probe, signing and whether CI\n" +
			"starts by itself. It pays for one small run of the model, cleans up, and prints a report to paste into an issue.\n\n" +
			"The maintainer's token is read from GH_TOKEN or GITHUB_TOKEN, and the stranger's from SOCK_PUPPET_TOKEN.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Timeout <= 0 || options.Poll <= 0 {
				return errors.New("--timeout and --poll must be above zero, such as 20m and 5s")
			}
			if err := s.connectSmokeTest(&options, repository, security); err != nil {
				return err
			}
			options.Redactor, options.Facts = s.redactor, s.smokeFacts()
			if asJSON {
				lines := []smoke.Line{}
				options.Progress = func(line smoke.Line) { lines = append(lines, line) }
				report, err := smoke.Run(cmd.Context(), options)
				result := map[string]any{"passed": err == nil, "lines": lines, "answers": report.Answers, "report": report.Markdown()}
				return errors.Join(s.out.json(result), err)
			}
			options.Progress = s.smokeProgress()
			report, err := smoke.Run(cmd.Context(), options)
			s.out.linef("\n%s\n\n%s\n", s.out.paint(bold, "The report, to paste into an issue:"), report.Markdown())
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&repository, "repo", "", "the repository, as `OWNER/NAME`")
	flags.BoolVar(&security, "security", false, "also have a stranger give the command")
	flags.DurationVar(&options.Timeout, "timeout", 20*time.Minute, "how long to wait for each scenario")
	flags.DurationVar(&options.Poll, "poll", 5*time.Second, "how long to pause between looks at GitHub")
	flags.BoolVar(&asJSON, "json", false, "print the result as JSON at the end, and no progress")
	return command
}

func (s *session) connectSmokeTest(options *smoke.Options, repository string, security bool) (err error) {
	maintainer, stranger := s.token(), strings.TrimSpace(s.env["SOCK_PUPPET_TOKEN"])
	owner, name, _ := strings.Cut(repository, "/")
	switch {
	case owner == "" || name == "" || strings.ContainsAny(owner+name, "/: "):
		return fmt.Errorf("--repo is %q; name the repository to test, as in --repo OWNER/NAME", repository)
	case maintainer == "":
		return errors.New("set GH_TOKEN to a maintainer's token, for example with: export GH_TOKEN=$(gh auth token)")
	case security && stranger == "":
		return errors.New("--security needs SOCK_PUPPET_TOKEN: a classic token, with the public_repo scope, " +
			"of an account that is a stranger to the repository")
	}
	as := func(token string) (*github.Repo, error) {
		return github.Open(github.Options{APIURL: s.env["GITHUB_API_URL"], Repository: repository, Token: token, Redactor: s.redactor})
	}
	if options.GitHub, err = as(maintainer); err == nil && security {
		options.Stranger, err = as(stranger)
	}
	return err
}

func (s *session) smokeFacts() []string {
	server := "github.com"
	if address := s.env["GITHUB_API_URL"]; address != "" && strings.TrimRight(address, "/") != "https://api.github.com" {
		server = "another server than github.com"
	}
	return []string{fmt.Sprintf("Smoke test: `%s %s/%s`, against %s", versionOfThisBuild(), runtime.GOOS, runtime.GOARCH, server)}
}

func (s *session) smokeProgress() func(smoke.Line) {
	colours := map[smoke.Result]colour{smoke.OK: green, smoke.Wait: dim, smoke.Fail: red, smoke.Unknown: yellow, smoke.Off: dim}
	var heading string
	return func(line smoke.Line) {
		if line.Stage != heading {
			heading = line.Stage
			s.out.linef("%s", s.out.paint(bold, heading))
		}
		s.out.linef("  %s  %s", s.out.column(colours[line.Result], string(line.Result), len(smoke.Fail)), line.Text)
	}
}
