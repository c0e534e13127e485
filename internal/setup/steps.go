package setup

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
)

// A Step is one thing that the person still has to do. In JSON it is its text.
type Step struct {
	Text  string
	needs []need // The step is done once the repository has these. Without any, only the person can tell.
}

// MarshalText gives the text.
func (s Step) MarshalText() ([]byte, error) { return []byte(s.Text), nil }

// Steps lists what the person still has to do. The host and the repository are those of the origin remote, and may be empty.
func (r Result) Steps(host, repository string) (steps []Step) {
	for _, file := range r.Files {
		switch {
		case !file.behind:
		case file.Unwanted:
			steps = append(steps, Step{Text: file.Path + " still runs. Delete it."})
		case file.StandsFor != "":
			steps = append(steps, Step{Text: file.Path + " does not follow these options yet. Edit it, or rename it to " + file.StandsFor +
				" and run this command again with --force."})
		default:
			steps = append(steps, Step{Text: file.Path + " does not follow these options yet. Run this command again with --force."})
		}
	}
	if steps = append(steps, modelSteps(r.Form)...); r.Form.App {
		steps = append(steps, appSteps(appLinks(host, repository, r.Form.Config))...)
	} else {
		steps = append(steps, Step{"Turn on " + check.PullsSetting + ".", []need{{kind: setting, name: check.PullsSetting}}})
	}
	return append(steps,
		Step{Text: "Check the set-up: GH_TOKEN=$(gh auth token) autoducks check"},
		Step{Text: "Commit .autoducks and .github/workflows, and push them to the default branch."},
		Step{Text: "Comment " + r.Form.Config.Grammar.Spell(command.Execute) + " on an issue."})
}

// modelSteps say how to give the workflow a key or a cloud for each engine that it needs.
func modelSteps(form Workflow) (steps []Step) {
	if form.Config.Uses(command.Claude, command.All()...) || form.Cloud.Name != "" {
		steps = claudeSteps(form.Cloud)
	}
	if form.Codex {
		steps = append(steps,
			Step{"Add the repository secret OPENAI_API_KEY: gh secret set OPENAI_API_KEY", []need{{kind: secret, name: "OPENAI_API_KEY"}}})
	}
	if form.Codex && !usesCodex(form.Config) {
		steps = append(steps,
			Step{Text: "Nothing in the config chooses Codex. Put engine:codex on a command, or see the manual's docs/codex.md."})
	}
	return steps
}

func claudeSteps(host cloud.Cloud) []Step {
	if host.Name == "" {
		return []Step{{"Add the repository secret ANTHROPIC_API_KEY (or CLAUDE_CODE_OAUTH_TOKEN): gh secret set ANTHROPIC_API_KEY",
			[]need{{kind: secret, name: "ANTHROPIC_API_KEY", or: "CLAUDE_CODE_OAUTH_TOKEN"}}}}
	}
	store := Step{Text: "Store where " + host.Title + " is, as variables:"}
	for _, input := range slices.Concat([]string{host.Place}, host.Login, host.Optional) {
		n := need{kind: variable, name: Variable(input), optional: slices.Contains(host.Optional, input)}
		if store.Text, store.needs = store.Text+"\n   gh variable set "+n.name, append(store.needs, n); n.optional {
			store.Text += "   # optional"
		}
	}
	return []Step{{Text: "Have " + host.Title + " trust this repository's OIDC token, as the manual's docs/clouds.md shows."}, store}
}

func appSteps(organization, personal string) []Step {
	return []Step{
		{
			"Register an App under any name, generate a private key on its page, and store its App ID and that key." +
				"\n   For an organization: " + organization + "\n   For your own account: " + personal +
				"\n   gh variable set AUTODUCKS_APP_ID\n   gh secret set AUTODUCKS_APP_PRIVATE_KEY < KEY.pem" +
				"\n   gh variable set AUTODUCKS_APP_NAME   # optional, to mention the App by that name as well as @autoducks",
			[]need{
				{kind: variable, name: "AUTODUCKS_APP_ID"}, {kind: secret, name: "AUTODUCKS_APP_PRIVATE_KEY", inFile: true},
				{kind: variable, name: "AUTODUCKS_APP_NAME", optional: true},
			},
		},
		{Text: "On the App's page, choose Install App and this repository, if you have not yet."},
	}
}

// appLinks open GitHub's form for a new App, filled in with what the action needs. Only GitHub knows which kind of account
// owns the repository, so there is a link for each.
func appLinks(host, repository string, cfg config.Config) (organization, personal string) {
	if !strings.Contains(host, ".") { // It is an alias for ssh, or there is none.
		host = "github.com"
	}
	server := "https://" + host
	owner, _, _ := strings.Cut(repository, "/")
	form := url.Values{"url": {server + "/" + repository}, "public": {"false"}, "webhook_active": {"false"}}
	for scope, level := range command.Levels(cfg.Permissions(command.All()...), command.SweepPermissions()) {
		form.Set(strings.ReplaceAll(scope, "-", "_"), level)
	}
	personal = server + "/settings/apps/new?" + form.Encode()
	form.Set("members", "read")
	return server + "/organizations/" + url.PathEscape(cmp.Or(owner, "YOUR-ORGANIZATION")) + "/settings/apps/new?" + form.Encode(), personal
}
