package setup

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
)

// Steps lists what the person still has to do. The host and the repository are those of the origin remote, and may be empty.
func (r Result) Steps(host, repository string) (steps []string) {
	for _, file := range r.Files {
		switch {
		case !file.behind:
		case file.Unwanted:
			steps = append(steps, file.Path+" still runs. Delete it.")
		case file.StandsFor != "":
			steps = append(steps, file.Path+" does not follow these options yet. Edit it, or rename it to "+file.StandsFor+
				" and run this command again with --force.")
		default:
			steps = append(steps, file.Path+" does not follow these options yet. Run this command again with --force.")
		}
	}
	if steps = append(steps, modelSteps(r.Form)...); r.Form.App {
		organization, personal := appLinks(host, repository, r.Form.Config)
		steps = append(steps,
			"Register an App, under any name.\n   For an organization: "+organization+"\n   For your own account: "+personal,
			"On the App's page, generate a private key. Then choose Install App, and this repository.",
			"Store the App ID and the key: gh variable set AUTODUCKS_APP_ID; gh secret set AUTODUCKS_APP_PRIVATE_KEY < KEY.pem"+
				"\n   To call the App by its own name as well as @autoducks: gh variable set AUTODUCKS_APP_NAME")
	} else {
		steps = append(steps, "Turn on "+check.PullsSetting+".")
	}
	return append(steps,
		"Run `autoducks check`, and commit these files to the default branch.",
		"Comment "+r.Form.Config.Grammar.Spell(command.Execute)+" on an issue.")
}

// modelSteps say how to give the workflow a key or a cloud for each engine that it needs.
func modelSteps(form Workflow) (steps []string) {
	if form.Config.Uses(command.Claude, command.All()...) || form.Cloud.Name != "" {
		steps = claudeSteps(form.Cloud)
	}
	if form.Codex {
		steps = append(steps, "Add the repository secret OPENAI_API_KEY: gh secret set OPENAI_API_KEY")
	}
	if form.Codex && !usesCodex(form.Config) {
		steps = append(steps, "Nothing in the config chooses Codex. Put engine:codex on a command, or see the manual's docs/codex.md.")
	}
	return steps
}

func claudeSteps(host cloud.Cloud) []string {
	if host.Name == "" {
		return []string{"Add the repository secret ANTHROPIC_API_KEY (or CLAUDE_CODE_OAUTH_TOKEN): gh secret set ANTHROPIC_API_KEY"}
	}
	store := "Store where it is, as variables:"
	for _, input := range append([]string{host.Place}, host.Login...) {
		store += "\n   gh variable set " + Variable(input)
	}
	for _, input := range host.Optional {
		store += "\n   gh variable set " + Variable(input) + "   # optional"
	}
	return []string{"Have " + host.Title + " trust this repository's OIDC token, as the manual's docs/clouds.md shows.", store}
}

// appLinks open GitHub's form for a new App, filled in with what the action needs. Only GitHub knows which kind of account
// owns the repository, so there is a link for each.
func appLinks(host, repository string, cfg config.Config) (organization, personal string) {
	if !strings.Contains(host, ".") { // It is an alias for ssh, or a folder.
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
