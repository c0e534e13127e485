package step

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-multierror"

	"github.com/org/autoducks-action/agent"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/proxy"
	"github.com/org/autoducks-action/internal/sandbox"
	"github.com/org/autoducks-action/internal/worker"
	"github.com/org/autoducks-action/internal/workflow"
)

// inputs is everything that the step takes from its environment. Nothing else reads that.
type inputs struct {
	mode          workflow.Mode
	agent         string
	task          agent.Task
	pullRequest   int
	dryRun        bool
	failOnIgnored bool
	dropped       bool
	stopPoll      time.Duration
	progressPause time.Duration
	outageWait    time.Duration
	summaryPath   string
	transcript    string
	cacheDir      string
	runnerFolders []string // those that later steps can read
	discordToken  string
	discordURL    string
	onRunner      bool
	lacksSecrets  bool // Dependabot started the run

	github github.Options
	app    github.App // the zero value unless one is given
	worker worker.Options

	eventName, eventPath, rerunner string
	rerun                          bool
	runID                          int64
	workflowRef                    string
	repositoryURL                  string
}

// readInputs returns every mistake at once. The secrets in its result are good even then.
func readInputs(env actions.Env) (inputs, error) {
	either := func(input, variable string) string { return cmp.Or(env.Input(input), strings.TrimSpace(env[variable])) }
	in := inputs{
		mode: workflow.Mode(strings.ToLower(env.Input("mode"))), agent: env.Input("agent"), cacheDir: env.Input("cache-dir"),
		transcript: env.Input("transcript"), runnerFolders: []string{env["GITHUB_WORKSPACE"], env["RUNNER_TEMP"]},
		discordToken: env.Input("discord-token"), discordURL: env["DISCORD_API_URL"], onRunner: env["GITHUB_ACTIONS"] == "true",
		github: github.Options{
			APIURL: env["GITHUB_API_URL"], Repository: env["GITHUB_REPOSITORY"], BotLogin: env.Input("bot-login"),
			Token: either("github-token", "GITHUB_TOKEN"), OrgToken: either("org-token", "AUTODUCKS_ORG_TOKEN"),
		},
		worker: worker.Options{
			AgentPath: env.Input("agent-path"), BaseURL: either("anthropic-base-url", "ANTHROPIC_BASE_URL"),
			ClaudeRelease: env.Input("claude-code-version"), CodexRelease: env.Input("codex-version"),
			// These have no variable to fall back on: in a job, OPENAI_API_KEY is often the project's own.
			OpenAIKey: env.Input("openai-api-key"), OpenAIBaseURL: env.Input("openai-base-url"),
			Env: env, InImage: env["AUTODUCKS_IMAGE"] == "1", Sandbox: sandbox.Policy{Closed: runnerPaths(env)},
		},
		eventName: env["GITHUB_EVENT_NAME"], eventPath: env["GITHUB_EVENT_PATH"], rerunner: env["GITHUB_TRIGGERING_ACTOR"],
		workflowRef:   env["GITHUB_WORKFLOW_REF"],
		repositoryURL: strings.TrimRight(cmp.Or(env["GITHUB_SERVER_URL"], "https://github.com"), "/") + "/" + env["GITHUB_REPOSITORY"],
	}
	in.worker.KeyKind, in.worker.Key = modelKey(env)
	in.worker.Logins, in.worker.BadLogins = proxy.ParseLogins(env.Input("registry-credentials"))

	mistakes := &multierror.Error{ErrorFormat: config.OnePerLine}
	mistake := func(format string, args ...any) { mistakes = multierror.Append(mistakes, fmt.Errorf(format, args...)) }
	number := func(name, text string, fallback int64) int64 {
		value, err := strconv.ParseInt(strings.TrimPrefix(text, "#"), 10, 64)
		if text == "" {
			return fallback
		} else if err != nil || value < 0 {
			mistake("%s is %q; give a whole number", name, text)
		}
		return value
	}
	if _, known := modes()[in.mode]; !known {
		mistake("the mode input is %q; set it to authorize, run-agent, gated-merge, fill-cache or eval", in.mode)
	} else if (in.mode == workflow.RunAgent || in.mode == workflow.FillCache) && env["AUTODUCKS_IMAGE"] == "slim" {
		mistake("the image of the authorize and gate actions cannot run an agent; for %s, use the root action: "+
			"remove /authorize or /gate from the step's `uses:`", in.mode)
	} else if in.mode == workflow.FillCache && in.cacheDir == "" {
		mistake("the cache-dir input is empty; name the folder that fill-cache is to fill")
	}
	switch id, key := env.Input("app-id"), env.Input("app-private-key"); {
	case in.dependabotLacksSecrets(env):
		in.lacksSecrets = true
	case id != "" || key != "":
		var err error
		if in.app, err = github.ParseApp(id, key); err != nil {
			mistake("%v", err)
		}
	case in.github.Token == "":
		mistake("the github-token input is empty; leave it out to use the workflow's token, or check the name of the secret")
	}
	flag := func(name, text string) bool {
		if text = strings.ToLower(text); !slices.Contains([]string{"", "true", "false"}, text) {
			mistake("the %s input is %q; set it to true or false", name, text)
		}
		return text == "true"
	}
	in.dryRun = flag("dry-run", env.Input("dry-run"))
	if in.dropped = flag("dropped", env.Input("dropped")); in.dropped && in.mode != workflow.Authorize {
		mistake("the dropped input is for mode: authorize")
	}
	in.failOnIgnored = env.Input("fail-on-ignored") == "" || flag("fail-on-ignored", env.Input("fail-on-ignored"))
	in.pullRequest = int(number("the pull-request input", env.Input("pull-request"), 0))
	if in.pullRequest == 0 && strings.Contains(env.Input("pull-request"), "0") {
		mistake("the pull-request input is 0; leave it empty to judge every ready pull request")
	}
	if in.task = agent.Task(strings.ToLower(env.Input("task"))); !in.task.Valid() {
		mistake("the task input is %q; set it to first, next, rest or a number from the tasks output", in.task)
	}
	in.rerun = number("GITHUB_RUN_ATTEMPT", env["GITHUB_RUN_ATTEMPT"], 1) > 1
	in.runID = number("GITHUB_RUN_ID", env["GITHUB_RUN_ID"], 0)
	in.github.Timeout = time.Duration(number("AUTODUCKS_REQUEST_TIMEOUT_MS", env["AUTODUCKS_REQUEST_TIMEOUT_MS"], 0)) * time.Millisecond
	in.stopPoll = time.Duration(number("AUTODUCKS_STOP_POLL_MS", env["AUTODUCKS_STOP_POLL_MS"], 0)) * time.Millisecond
	in.progressPause = time.Duration(number("AUTODUCKS_PROGRESS_MS", env["AUTODUCKS_PROGRESS_MS"], 0)) * time.Millisecond
	in.outageWait = time.Duration(number("AUTODUCKS_OUTAGE_MS", env["AUTODUCKS_OUTAGE_MS"], math.MaxInt32)) * time.Millisecond
	in.summaryPath = env["GITHUB_STEP_SUMMARY"]
	in.worker.Sandbox.MaxLandlockABI = int(number("AUTODUCKS_MAX_LANDLOCK_ABI", env["AUTODUCKS_MAX_LANDLOCK_ABI"], math.MaxInt32))
	return in, mistakes.ErrorOrNil()
}

// modelKey prefers an input to a variable.
func modelKey(env actions.Env) (engine.KeyKind, string) {
	if key := env.Input("anthropic-api-key"); key != "" {
		return engine.APIKey, key
	}
	if key := env.Input("claude-code-oauth-token"); key != "" {
		return engine.OAuthToken, key
	}
	for _, kind := range []engine.KeyKind{engine.APIKey, engine.OAuthToken, engine.GatewayToken} {
		if key := strings.TrimSpace(env[string(kind)]); key != "" {
			return kind, key
		}
	}
	return engine.APIKey, ""
}

// runnerPaths are where a runner keeps credentials, or takes orders for later steps.
func runnerPaths(env actions.Env) []string {
	paths := []string{"/github", "/var/run/docker.sock"}
	for _, variable := range []string{
		"GITHUB_WORKSPACE", "RUNNER_TEMP", "HOME", "GITHUB_EVENT_PATH",
		"GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY",
	} {
		if path := env[variable]; path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

func (in inputs) secrets() []string {
	given := []string{in.github.Token, in.github.OrgToken, in.worker.Key, in.worker.OpenAIKey, in.discordToken}
	return slices.DeleteFunc(append(given, in.worker.Logins.Secrets()...), func(s string) bool { return s == "" })
}
