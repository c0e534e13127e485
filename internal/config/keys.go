package config

import (
	"cmp"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/state"
)

// Default is the config of a repository that has none.
func Default() Config {
	return Config{
		StartLabel: state.DefaultStartLabel,
		FollowUp:   FollowUp{CI: true, Reviews: true, Conflicts: true, MaxRounds: 3},
		Defaults:   Defaults{Model: command.DefaultModel(command.Claude), Effort: "high", MaxTurns: 200},
		Security: Security{
			Global:           Access{Associations: []string{Owner, Member, Collaborator}},
			UntrustedAuthors: AuthorsNeedVouch,
		},
		Review: Review{SecurityGuidelines: ".autoducks/security-guidelines.md", WithholdAt: "high", FileFindings: "low"},
		Merge: Merge{
			ReadyLabel: state.DefaultReadyLabel, HoldLabel: state.DefaultHoldLabel, Method: "squash",
			ContentRules: ContentRules{Tests: true, Dependencies: true, Build: true, Opaque: true, Data: true}, ContentScope: ScopeOurs,
			Evidence: true,
			BlockingLabels: []string{
				"do not merge", "do not merge yet", "don't merge", "no merge", "dnm", "wip", "work in progress", "hold", "on hold", "blocked",
			},
		},
		Labels:       Labels{Progress: true},
		Limits:       Limits{USDPerRun: 5, MinutesPerRun: 45},
		Checks:       Checks{MaxIterations: 3},
		Orchestrator: Orchestrator{Mode: "waves", MaxParallel: 3},
	}
}

// draft is a config while it is read.
type draft struct {
	Config
	checksEnabled bool
	hasFile       func(path string) bool // may be nil
	extendsAt     node
}

func newDraft(hasFile func(path string) bool) *draft {
	return &draft{Config: Default(), checksEnabled: true, hasFile: hasFile}
}

// keys is the one table of keys. The parser, the JSON Schema and the manual all come from it.
func (d *draft) keys() shape {
	return shared(
		key{"extends", d.extends(), "A repository, as `owner/name`, whose config is [the policy](policy.md) for this one."},
		key{"command", text(&d.Grammar.Namespace, commandWord),
			"A word that comes before every verb: with `quack`, commands read `/quack execute`."},
		key{"triggers", d.triggers(), "More names for a verb, such as `{\"execute\": [\"ship\"]}`."},
		key{"start_label", text(&d.StartLabel, labelName), "The label that runs `/execute` on an issue."},
		key{name: "follow_up", shape: strict(
			key{"ci", flag(&d.FollowUp.CI), "Run `/fix` when CI fails on one of the action's pull requests."},
			key{"reviews", flag(&d.FollowUp.Reviews), "Run `/fix` when someone trusted requests changes or opens review threads."},
			key{"conflicts", flag(&d.FollowUp.Conflicts), "Run `/resolve` when the pull request conflicts with its base."},
			key{"max_rounds", count(&d.FollowUp.MaxRounds, 20), "The most follow-ups on a pull request between two commands."},
		)},
		key{name: "defaults", shape: shared(
			key{"engine", optional(choice(&d.Defaults.Engine, command.Engines()...)), "The agent CLI. By default it is the one that runs `model`."},
			key{"model", text(&d.Defaults.Model, command.ParseModel), "`fable`, `opus`, `sonnet`, `haiku` or a full model id."},
			key{"effort", choice(&d.Defaults.Effort, command.Efforts()...), "How hard the model thinks."},
			key{"per_agent", onDemand(func() shape { return choicesPerVerb(&d.Defaults.PerAgent) }),
				"`engine`, `model` and `effort` for one verb, such as `{\"architect\": {\"model\": \"opus\"}}`."},
			key{"max_turns", count(&d.Defaults.MaxTurns, command.MaxTurns), "The most turns that one worker takes."},
			key{"base_branch", text(&d.Defaults.BaseBranch, branchName), "Where work starts. Empty means the default branch."},
			key{"integration_branch", text(&d.Defaults.IntegrationBranch, branchName), "Where pull requests go. Empty means the base branch."},
			key{"allowed_bases", texts(&d.Defaults.AllowedBases, branchOrPattern),
				"More branches, such as `release/*`, that `base:BRANCH` can pick and the sweep merges into."},
		)},
		key{name: "security", shape: strict(append(accessKeys(&d.Security.Global),
			key{"codeowners", flag(&d.Security.Codeowners), "Trust everyone in CODEOWNERS for every verb."},
			key{"untrusted_authors", choice(&d.Security.UntrustedAuthors, AuthorsNeedVouch, AuthorsDenied),
				"Whether `--vouch` can hand a stranger's issue to the agent."},
			key{"per_agent", onDemand(d.perAgent),
				"`trusted_associations`, `allow` and `deny` for one verb, for `approve`, or for an agent of yours by name."},
		)...)},
		key{name: "review", shape: shared(
			key{"auto", flag(&d.Review.Auto), "Review a trusted author's pull request when it opens or leaves draft."},
			key{"engine", optional(choice(&d.Review.Engine, command.Engines()...)),
				"The agent CLI for every review."},
			key{"security_guidelines", text(&d.Review.SecurityGuidelines, filePath),
				"An optional file with your own rules for the reviewer."},
			key{"withhold_at", threshold(&d.Review.WithholdAt), "An open finding of this severity or above keeps the ready label off."},
			key{"file_findings", threshold(&d.Review.FileFindings), "The lowest severity at which an unfixed finding is filed as an issue."},
		)},
		key{name: "merge", shape: strict(
			key{"ready_label", text(&d.Merge.ReadyLabel, labelName), "The label that offers a pull request to the sweep."},
			key{"hold_label", text(&d.Merge.HoldLabel, labelName), "The label of a pull request that the gates hold."},
			key{"blocking_labels", texts(&d.Merge.BlockingLabels, nonEmpty),
				"Labels that hold even an approved pull request. Case, separators and emoji are ignored."},
			key{"method", choice(&d.Merge.Method, "squash", "merge", "rebase"), "How to merge."},
			key{"sensitive_paths", texts(&d.Merge.SensitivePaths, globOrExclusion),
				"More paths that need approval. A leading `!` excludes a path."},
			key{"test_paths", texts(&d.Merge.TestPaths, glob), "More paths that count as tests."},
			key{"cross_repo_paths", texts(&d.Merge.CrossRepoPaths, glob), "Paths that other repositories depend on."},
			key{"required_checks", texts(&d.Merge.RequiredChecks, nonEmpty), "CI checks that must have run."},
			key{"ignored_checks", texts(&d.Merge.IgnoredChecks, nonEmpty), "CI checks that the sweep ignores."},
			key{"allow_no_checks", flag(&d.Merge.AllowNoChecks), "Merge even when no CI check has succeeded."},
			key{"ci_workflows", texts(&d.Merge.CIWorkflows, workflowFile),
				"Workflow files, such as `ci.yml`, to dispatch on a branch that the action pushed."},
			key{name: "content_rules", shape: strict(
				key{"tests", flag(&d.Merge.ContentRules.Tests), "Hold a change that skips a test or loses assertions."},
				key{"dependencies", flag(&d.Merge.ContentRules.Dependencies), "Hold a new dependency, or a new source for one."},
				key{"build", flag(&d.Merge.ContentRules.Build), "Hold a change to what CI or an install executes."},
				key{"opaque", flag(&d.Merge.ContentRules.Opaque), "Hold what a reviewer could not read."},
				key{"data", flag(&d.Merge.ContentRules.Data), "Hold a migration that drops, truncates or deletes."},
			)},
			key{"content_scope", choice(&d.Merge.ContentScope, ScopeOurs, ScopeAll),
				"Whether the content gate judges only pull requests with a worker's changes, or all."},
			key{"evidence", flag(&d.Merge.Evidence), "Gather [evidence](evidence.md), and hold a change that lacks it."},
			key{"up_to_date", flag(&d.Merge.UpToDate), "Update a pull request that is behind its base, and merge it once CI has passed again."},
		).then(d.labelsDiffer)},
		key{name: "discord", shape: strict(
			key{"channelId", channelID(&d.Discord.ChannelID), "The channel for hold notices."},
			key{"replyAuthors", replyAuthors(&d.Discord.ReplyAuthors),
				"The ids of the users who can approve. If the list is invalid, nobody can."},
		)},
		key{name: "limits", shape: strict(
			key{"usd_per_run", amount(&d.Limits.USDPerRun, 10_000), "What one command may spend, in US dollars."},
			key{"minutes_per_run", amount(&d.Limits.MinutesPerRun, 7200), "How long one command may take."},
			key{"usd_per_day", spendLimit(&d.Limits.USDPerDay, 100_000), "What all commands may spend in a day, in UTC."},
			key{"usd_per_month", spendLimit(&d.Limits.USDPerMonth, 900_000), "What all commands may spend in a calendar month, in UTC."},
			key{"usd_per_person_per_day", spendLimit(&d.Limits.USDPerPersonPerDay, 100_000),
				"What one person's commands and follow-ups may spend in a day, in UTC."},
			key{"prices", prices(&d.Limits.Prices), "[Your own prices](model.md), by model id."},
		)},
		key{name: "worker", shape: strict(
			key{"packages", texts(&d.Worker.Packages, debianPackage), "Debian packages to install for the worker."},
			key{"allowed_hosts", texts(&d.Worker.AllowedHosts, hostPattern), "Hosts that the worker may reach: a name, `*.suffix` or `*`."},
			key{"private_hosts", texts(&d.Worker.PrivateHosts, privateHost),
				"Hosts that may have a private address, such as a company's mirror: a name, or `name:port`."},
			key{"toolchains", toolchains(&d.Worker.Toolchains),
				"Whether to detect and install toolchains. An object such as `{\"go\": \"1.25\"}` overrides versions."},
			key{"services", services(&d.Worker.Services),
				"[Databases](worker.md) for the tests, such as `{\"postgres\": \"17\"}`. `\"none\"` turns off one that CI has."},
			key{"registries", flag(&d.Worker.Registries), "Let the worker reach the hosts that set-up downloaded from."},
			key{"trusted_workflows", texts(&d.Worker.TrustedWorkflows, workflowFile),
				"Workflow files that may [run the worker's code](security.md#keep-secrets-out-of-ci) with their secrets and write access."},
			key{"env", variables(&d.Worker.Env), "Variables for set-up, the worker and the checks, such as `{\"TZ\": \"UTC\"}`. No secrets."},
		)},
		key{name: "checks", shape: shared(
			key{"enabled", flag(&d.checksEnabled), "`false` turns `commands` and the detected tests off. `setup` still runs."},
			key{"setup", text(&d.Checks.Setup, anyText), "A shell command that prepares the clone in the sandbox."},
			key{"commands", list(&d.Checks.Commands, checkCommand), "Checks to run before a pull request opens, each `{\"name\": …, \"run\": …}`."},
			key{"max_iterations", count(&d.Checks.MaxIterations, 10), "How many tries the worker gets at passing the checks."},
		)},
		key{name: "labels", shape: shared(
			key{"progress", flag(&d.Labels.Progress), "Show how far an issue has come, with labels such as `Work:coding`."},
		)},
		key{name: "commits", shape: strict(
			key{"sign", flag(&d.Commits.Sign), "Have GitHub sign the action's commits, even if the base does not require it."},
		)},
		key{name: "orchestrator", shape: shared(
			key{"mode", choice(&d.Orchestrator.Mode, command.PlanModes()...), "Whether the tasks of a wave run together or one by one."},
			key{"max_parallel", count(&d.Orchestrator.MaxParallel, 16), "The most tasks that run at once."},
			key{"plan_first", flag(&d.Orchestrator.PlanFirst), "Design and plan an unplanned issue before `/execute` implements it."},
		)},
	)
}

func threshold(field *string) shape {
	return choice(field, "critical", "high", "medium", "low", NoSeverity)
}

func (d *draft) triggers() shape {
	var keys []key
	for _, verb := range command.All() {
		aliases := list(new([]string), func(alias *string) shape {
			return text(alias, commandWord).then(func(n node) {
				if err := d.Grammar.AddAlias(*alias, verb); err != nil {
					n.failf("%v", err)
				}
			})
		})
		for _, name := range verb.ConfigNames() {
			keys = append(keys, key{name: name, shape: aliases})
		}
	}
	return shared(keys...)
}

func (d *draft) labelsDiffer(n node) {
	ready, hold := d.Merge.ReadyLabel, d.Merge.HoldLabel
	if strings.EqualFold(ready, hold) || strings.EqualFold(ready, state.CrossRepoLabel) || strings.EqualFold(hold, state.CrossRepoLabel) {
		n.failf("ready_label, hold_label and %s must be three different labels; rename one", state.CrossRepoLabel)
	}
}

func checkCommand(entry *Check) shape {
	return shared(
		key{name: "name", shape: text(&entry.Name, anyText)},
		key{name: "run", shape: text(&entry.Run, anyText)},
	).then(func(n node) {
		if entry.Run == "" {
			n.failf(`has no command; add "run"`)
		}
		entry.Name = cmp.Or(entry.Name, entry.Run)
	})
}
