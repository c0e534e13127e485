package check_test

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
)

func TestAPatternThatMatchesNoFileIsNamed(t *testing.T) {
	listing := func(key string) files {
		return files{
			config.Path:              `{"merge": {"` + key + "\": [\"app/[org]/billing/**\", \".sql\",\n\"biling/**\"]}}",
			"app/[org]/billing/a.ts": "", "db/001.sql": "", ".git/biling/a": "",
		}
	}
	const second = "warning patterns autoducks.json:2"
	expectEach(t, map[string]example{
		"sensitive":  {listing("sensitive_paths"), second},
		"tests":      {listing("test_paths"), second},
		"cross-repo": {listing("cross_repo_paths"), second},
	})
}

func TestMergesThatStartNoPushWorkflow(t *testing.T) {
	withToken := func(token string) files {
		return files{
			".github/workflows/deploy.yml": "on: {push: {branches: [main]}}\njobs: {deploy: {steps: [{run: make}]}}",
			ours:                           usualWorkflow(t),
			other:                          strings.Replace(usualSweep(t), "secrets.AUTODUCKS_GITHUB_TOKEN || github.token", token, 1),
		}
	}
	expectEach(t, map[string]example{
		"the workflow's token": {withToken("github.token"), "warning merge-token other.yml:65"},
		"as a second choice":   {withToken("secrets.PAT || github.token"), "note merge-token other.yml:65"},
		"a personal token":     {withToken("secrets.PAT"), ""},
	})
}
