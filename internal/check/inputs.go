package check

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/proxy"
	"github.com/org/autoducks-action/internal/workflow"
)

// modeAndVerbAreKnown looks at every step, since one with a wrong mode is not among the action's.
func modeAndVerbAreKnown(r *repository, report reporter) {
	for _, j := range r.jobs {
		for _, s := range j.Steps {
			recognised, verb := slices.Contains(workflow.Modes(), s.Mode()), s.Input("agent")
			_, named := namedVerb(s, r.config.Grammar)
			reference := strings.ToLower(s.Get("uses").Text())
			slim := workflow.ModeOf(reference, "")
			switch mode := s.Input("mode"); {
			case slim != "" && slim != s.Mode():
				report(Error, mode.Place, "this action is for %s alone; remove the mode, or use the root action", slim)
			case !mode.Exists() && slim == "" && strings.Contains(reference, "/autoducks-action/"):
				report(Error, s.Get("uses").Place, "there is no action in that folder; use authorize or gate")
			case recognised && r.configErr == nil && !named && isLiteral(verb):
				report(Error, verb.Place, "%.40q is no verb; use one of %v", verb.Text(), command.All())
			case recognised || !strings.Contains(reference, "autoducks-action@"):
			case workflow.IsExpression(mode.Text()):
				report(Note, mode.Place, "the mode is an expression, so this step is not checked and authorizes nothing; write the mode out")
			default:
				report(Error, mode.Place, "the mode is %.40q; use one of %v", mode.Text(), workflow.Modes())
			}
		}
	}
}

func isLiteral(input workflow.Node) bool {
	return input.Text() != "" && !workflow.IsExpression(input.Text())
}

// exposedKey names the input, and must never quote its value.
const exposedKey = "whoever reads this file can read `%s`; store it as a secret, and replace a key that was pushed"

func theAppIsGivenWhole(r *repository, s actionStep, report reporter) {
	switch id, key := s.Input("app-id"), s.Input("app-private-key"); {
	case isLiteral(key):
		report(Error, key.Place, exposedKey, "app-private-key")
	case id.Text() != "" && key.Text() == "":
		report(Error, id.Place, "`app-id` needs the App's key; add `app-private-key: ${{ secrets.AUTODUCKS_APP_PRIVATE_KEY }}`")
	case id.Text() == "" && key.Text() != "":
		report(Error, key.Place, "`app-private-key` needs the App's ID; add `app-id: ${{ vars.AUTODUCKS_APP_ID }}`")
	case !s.actsAsApp() && !s.HasInput("bot-login") && r.steps.in(writingModes...).where(actionStep.actsAsApp).exist():
		report(Warning, s.Get("with").Place, "other steps act as an App, so this one will not know their comments and pull requests; "+
			"give it the same `app-id` and `app-private-key`")
	}
}

// registryLoginsAreSecrets leaves the form of a line with an expression to the run, since a secret may hold any part of it.
func registryLoginsAreSecrets(_ *repository, s actionStep, report reporter) {
	input := s.Input("registry-credentials")
	lines := strings.Split(strings.Join(workflow.Literals(input.Text()), "${{}}"), "\n") // An expression may span lines.
	for i, line := range lines {
		if workflow.IsExpression(line) && !strings.HasPrefix(strings.TrimSpace(line), "http://") {
			lines[i] = ""
		}
	}
	switch logins, err := proxy.ParseLogins(strings.Join(lines, "\n")); {
	case len(logins) > 0:
		report(Error, input.Place, exposedKey, "registry-credentials")
	case err != nil:
		report(Error, input.Place, "%v", err)
	}
}

func allStepsUseOneVersion(r *repository, report reporter) {
	first := ""
	for _, s := range r.steps {
		root := workflow.RootReference(s.Get("uses").Text(), s.mode)
		if first = cmp.Or(first, root); root != first {
			report(Warning, s.Get("uses").Place, "this step uses %s and another uses %s; "+
				"give them all one reference, so that an update reaches each", root, first)
		}
	}
}

func eachEngineHasAKey(r *repository, s actionStep, report reporter) {
	hasKey := s.Input("anthropic-api-key").Exists() || s.Input("claude-code-oauth-token").Exists() ||
		slices.ContainsFunc([]string{"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"}, s.hasVariable)
	chosen, _ := s.cloud()
	hasOpenAIKey := s.Input("openai-api-key").Exists()
	policyMayChooseCodex := hasOpenAIKey && r.config.Extends != ""
	if !hasKey && chosen.Name == "" && r.config.Uses(command.Claude, s.verbs...) && !policyMayChooseCodex {
		fix := "set its anthropic-api-key or claude-code-oauth-token input from a secret"
		if hasOpenAIKey {
			fix = "its openai-api-key is for Codex, so set defaults.engine to codex in the config, or " + fix
		}
		report(Warning, s.Input("mode").Place, "this step calls a model and is given no key; %s", fix)
	}
	if !hasOpenAIKey && r.config.Uses(command.Codex, s.verbs...) {
		report(Warning, s.Input("mode").Place,
			"the config has this step run Codex, and it is given no key; set its openai-api-key input from a secret, as `init --force` does")
	}
}

func theCloudIsGivenWhole(_ *repository, s actionStep, report reporter) {
	chosen, err := s.cloud()
	switch secret := s.Input(chosen.Secret); {
	case chosen.Name == "":
	case err != nil:
		report(Error, s.Get("with").Place, "%v", err)
	case isLiteral(secret):
		report(Error, secret.Place, exposedKey, chosen.Secret)
	case !chosen.Federated && secret.Text() == "" && !s.hasVariable("AWS_ACCESS_KEY_ID") && hasOnly(s.Job, writingModes...):
		report(Warning, s.Input(chosen.Place).Place, "nothing signs this step in to %s; set `%s`", chosen.Title, chosen.Login[0])
	}
}

func theJobOutlastsTheRun(r *repository, s actionStep, report reporter) {
	const githubsDefault = "360"
	limit := r.config.Limits.MinutesPerRun
	judge := func(timeout workflow.Node, fallback string) {
		if minutes, err := strconv.ParseFloat(cmp.Or(timeout.Text(), fallback), 64); err == nil && minutes <= limit && s.callsModel() {
			report(Warning, timeout.Place, "GitHub stops this after %g minutes, before a run that takes "+
				"limits.minutes_per_run (%g) can save its work and report; raise timeout-minutes or lower the limit", minutes, limit)
		}
	}
	judge(s.Job.Get("timeout-minutes"), githubsDefault)
	judge(s.Get("timeout-minutes"), "")
}

// theCacheIsTheDefaultBranchs exists because a review's run looks first in its pull request's cache,
// which that pull request's CI can write.
func theCacheIsTheDefaultBranchs(_ *repository, s actionStep, report reporter) {
	for _, restore := range s.Job.Steps {
		if s.Input("cache-dir").Exists() && restoresCache(restore) && runsOnAPullRequestsRef(restore) {
			report(Error, restore.Place, "on a review this restores what the pull request's CI saved, which a worker's code can choose; "+
				"add `if: github.ref == 'refs/heads/main'`, with the name of your default branch")
		}
	}
}

func runsOnAPullRequestsRef(s workflow.Step) bool {
	return slices.ContainsFunc([]string{"pull_request", "pull_request_review", "pull_request_review_comment"}, func(event string) bool {
		known := workflow.EventContexts(event, workflow.Contexts{"pull_request": true})
		known.Set("refs/pull/1/merge", "github.ref")
		known.Set("1/merge", "github.ref_name")
		return s.Job.File.StartsOn(event, "workflow_call") && !known.RuleOut(s.Condition()) && !known.RuleOut(s.Job.Condition)
	})
}

func theCacheCanBeFilled(_ *repository, s actionStep, report reporter) {
	if !s.HasInput("cache-dir") {
		report(Error, s.Get("with").Place, "fill-cache needs `cache-dir`; give it the same folder as run-agent")
	}
	if !s.Job.File.StartsOn("push", "schedule", "workflow_dispatch", "workflow_call") {
		report(Error, s.Job.File.Get("on").Place, "fill-cache runs only on a push, a schedule or a workflow_dispatch; add one")
	}
}
