package setup

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
)

// AppLinks open GitHub's form for a new App, filled in with what the action needs. Only GitHub knows which kind of account
// owns the repository, so there is a link for each. The host and the repository may be empty.
func AppLinks(host, repository string, cfg config.Config) (organization, personal string) {
	if !strings.Contains(host, ".") { // It is an alias for ssh, or a folder.
		host = "github.com"
	}
	server := "https://" + host
	owner, _, _ := strings.Cut(repository, "/")
	form := url.Values{"url": {server + "/" + repository}, "public": {"false"}, "webhook_active": {"false"}}
	ofVerbs := command.Permissions(len(cfg.Merge.CIWorkflows) > 0, command.All()...)
	for scope, level := range command.Levels(ofVerbs, command.SweepPermissions()) {
		form.Set(strings.ReplaceAll(scope, "-", "_"), level)
	}
	personal = server + "/settings/apps/new?" + form.Encode()
	form.Set("members", "read")
	return server + "/organizations/" + url.PathEscape(cmp.Or(owner, "YOUR-ORGANIZATION")) + "/settings/apps/new?" + form.Encode(), personal
}
