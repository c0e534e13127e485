package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/config"
)

const (
	// sensitiveWords count only as whole words, since they also occur inside harmless ones.
	sensitiveWords = "login logon logout signin signon signout signup session isolation " +
		"acl abac rls iam sso saml oidc openid ldap csrf xsrf mfa 2fa otp totp"
	// sensitiveRoots count inside a word too, as in authz, oauth and multitenant.
	sensitiveRoots = "auth tenant tenancy permission rbac jwt jwks password passwd passkey credential accesscontrol"

	// automationNames are folders and files, at any depth, that steer workflows, agents or git.
	automationNames = ".github .autoducks codeowners action.yml action.yaml .gitmodules .gitattributes " +
		".claude .claude-plugin claude.md claude.local.md .mcp.json .agents agents.md agents.override.md " +
		".codex .gemini gemini.md .cursor .cursorrules .windsurf .windsurfrules .clinerules " +
		".circleci .buildkite .gitlab-ci.yml .travis.yml azure-pipelines.yml jenkinsfile"
)

func (j inquiry) judgeSensitivePaths() []Cause {
	return slices.Concat(sensitivePathsAreHeld(j.Files, j.Config), j.fileListIsComplete())
}

// sensitivePathsAreHeld keeps from automatic merging what decides who may do what.
func sensitivePathsAreHeld(files Files, cfg config.Config) []Cause {
	var automation, named, listed []string
	for _, file := range files.Paths() {
		switch {
		case steersAutomation(file, cfg):
			automation = append(automation, file)
		case !isSensitive(file, cfg):
		case hasSensitiveWord(file):
			named = append(named, file)
		default:
			listed = append(listed, file)
		}
	}
	return slices.Concat(
		Cause{Release: ByApproval, Reason: "Steers automation"}.about(automation),
		Cause{Release: ByApproval, Reason: "Named for authentication or tenant isolation"}.about(named),
		Cause{Release: ByApproval, Reason: "Listed in `merge.sensitive_paths`"}.about(listed),
	)
}

// fileListIsComplete holds a change that we have not seen whole, whoever approves it.
func (j inquiry) fileListIsComplete() []Cause {
	if j.FilesErr != nil {
		return []Cause{{Release: ByTime, Reason: "The changed files could not be read; the next sweep tries again"}}
	}
	return Cause{
		Reason: fmt.Sprintf("GitHub lists %d of the %d changed files", len(j.Files), j.Pull.ChangedFiles),
		Kind:   FilesNotListed, Remedy: "Split the pull request, or merge it by hand.",
	}.when(!j.FileCountUnknown && len(j.Files) != j.Pull.ChangedFiles)
}

// steersAutomation takes no exclusions: these files could turn the gates off.
func steersAutomation(file string, cfg config.Config) bool {
	return config.FoldCase(file) == config.FoldCase(path.Clean(cfg.Review.SecurityGuidelines)) ||
		slices.ContainsFunc(strings.Split(config.FoldCase(file), "/"), func(name string) bool { return content.OneOf(automationNames, name) })
}

func isSensitive(file string, cfg config.Config) bool {
	return selected(cfg.Merge.SensitivePaths, config.ReadHoldingPattern, file, hasSensitiveWord(file))
}

func hasSensitiveWord(file string) bool {
	for name := range strings.SplitSeq(file, "/") {
		previous := ""
		for _, word := range words(name) {
			pair := singular(previous + word) // sign_in, AccessControl
			if isSensitiveWord(word) || content.OneOf(sensitiveWords, pair) || content.OneOf(sensitiveRoots, pair) {
				return true
			}
			previous = word
		}
	}
	return false
}

func isSensitiveWord(word string) bool {
	if content.OneOf(sensitiveWords, word) || content.OneOf(sensitiveWords, singular(word)) ||
		strings.Contains(word, "authoriz") || strings.Contains(word, "authoris") {
		return true
	}
	word = strings.ReplaceAll(strings.ReplaceAll(word, "author", " "), "lieutenant", " ")
	for root := range strings.FieldsSeq(sensitiveRoots) {
		if strings.Contains(word, root) {
			return true
		}
	}
	return false
}
