package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/github"
)

func (s *session) explainCommand() *cobra.Command {
	var (
		person               whatIf
		paths                []string
		pullRequest, history int
		base                 string
		repo, login          string
		asJSON               bool
	)
	command := &cobra.Command{
		Use: "explain", Short: "Show who may run what, or what the merge gates would do, rule by rule",
		Long: "Show a decision rule by rule, made by the action's own code. With no flag, show who can run what.\n" +
			"All but --pull-request is offline and uses the checkout's config.",
		Example: "  autoducks explain --actor sam --association NONE --verb execute   exits 0 or 77\n" +
			"  autoducks explain --paths auth/token.go auth/token_test.go        exits 0 or 11 to 13\n" +
			"  autoducks explain --diff origin/main                              exits 0, 11 to 13 or 16\n" +
			"  autoducks explain --history 200                                   exits 0\n" +
			"  autoducks explain --pull-request 12                               exits as a sweep of it would",
		RunE: func(cmd *cobra.Command, morePaths []string) error {
			given := cmd.Flags().Changed
			switch {
			case len(morePaths) > 0 && !given("paths"):
				return fmt.Errorf("%q is no flag; to ask about files, put --paths in front", morePaths[0])
			case !given("actor") && (given("association") || given("verb") || given("permission") || given("team")):
				return errors.New("that flag describes a person; name them with --actor")
			case !given("pull-request") && (given("repo") || given("action-login")):
				return errors.New("that flag goes with --pull-request; every other form explains this checkout")
			case given("pull-request"):
				return s.explainPull(cmd.Context(), repo, login, pullRequest, asJSON)
			}
			cfg, err := s.localConfig()
			switch {
			case err != nil:
				return err
			case given("paths"):
				return s.explainPaths(cmd.Context(), cfg, append(paths, morePaths...), asJSON)
			case given("diff"):
				return s.explainDiff(cmd.Context(), cfg, base, asJSON)
			case given("history"):
				return s.explainHistory(cmd.Context(), cfg, history, asJSON)
			case given("actor"):
				return s.explainPerson(cmd.Context(), cfg, person, asJSON)
			}
			return s.explainEveryone(cmd.Context(), cfg, asJSON)
		},
	}
	flags := command.Flags()
	flags.StringVar(&person.login, "actor", "", "the login that comments")
	flags.StringVar(&person.association, "association", "NONE", "their association, as the event gives it")
	flags.StringVar(&person.verb, "verb", "execute", "the verb or alias, or approve")
	flags.StringVar(&person.permission, "permission", "read", "their access to the repository: read, write or admin")
	flags.StringSliceVar(&person.teams, "team", nil, "a team that they are on, as org/slug; repeat it for more")
	flags.StringArrayVar(&paths, "paths", nil, "changed files, from the top of the repository")
	flags.StringVar(&base, "diff", "", "judge what HEAD has changed since it left this branch or commit")
	flags.IntVar(&history, "history", 0, "judge each of this many last commits, and give the rate of holds")
	flags.IntVar(&pullRequest, "pull-request", 0, "judge this pull request on GitHub, and change nothing; needs GH_TOKEN")
	flags.StringVar(&repo, "repo", "", repoUsage)
	flags.StringVar(&login, "action-login", github.WorkflowLogin, "with --pull-request, the login of the action's token")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	command.MarkFlagsMutuallyExclusive("actor", "paths", "diff", "history", "pull-request")
	return command
}

func (s *session) localConfig() (config.Config, error) {
	file, err := config.Read(git.At(s.dir).FS())
	if _, invalid := errors.AsType[*config.InvalidError](err); invalid {
		err = fmt.Errorf("the config has mistakes, so every command would be denied and nothing merged:\n%w", err)
	}
	if file.Extends != "" {
		fmt.Fprintf(s.stderr, "This leaves out the policy of %s, which is read only on GitHub.\n", file.Extends)
	}
	return file.Config, err
}
