package rules

import (
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

func (j inquiry) judgeCrossRepo() []Cause {
	return slices.Concat(dependenciesAreDeclared(j.Pull), otherRepositoriesAreUntouched(j.Files, j.Config))
}

// dependenciesAreDeclared holds a pull request that says it needs a change elsewhere.
func dependenciesAreDeclared(pull github.Pull) []Cause {
	return slices.Concat(
		Cause{
			Release: ByApproval, Reason: "It has the label `" + state.CrossRepoLabel + "`",
			Remedy: "Take the cross-repo label off once the other repository is ready.",
		}.when(pull.Labels.Has(state.CrossRepoLabel)),
		Cause{
			Release: ByApproval, Reason: "It depends on",
			Remedy: "Take the dependency out of the description once that change has landed.",
		}.about(dependencies(pull.Body)),
	)
}

// otherRepositoriesAreUntouched holds a change whose other half no gate here can see.
func otherRepositoriesAreUntouched(files Files, cfg config.Config) []Cause {
	submodules := where(files, func(file github.ChangedFile) bool {
		return file.Submodule || config.FoldCase(file.Path) == ".gitmodules" || config.FoldCase(file.OldPath) == ".gitmodules"
	})
	listed := where(files.Paths(), func(file string) bool {
		return selected(cfg.Merge.CrossRepoPaths, config.ReadHoldingPattern, file, false)
	})
	return slices.Concat(
		Cause{Release: ByApproval, Reason: "A submodule changes"}.about(submodules.Paths()),
		Cause{Release: ByApproval, Reason: "Listed in `merge.cross_repo_paths`"}.about(listed),
	)
}

// The parts of a declared dependency.
const (
	// lineStart passes over bullets, numbers, check boxes, quotes, headings, emphasis, tags and emoji.
	lineStart = `^(?:\[x\]|<\w+>|:\w+:|[^\pL\n])*`
	dependsOn = `(?:(?:depend(?:s|ing|[ae]nt)?|relies)[\pZ_*-]*(?:up)?on|blocked[\pZ_*-]*(?:by|on))`
	needs     = `(?:requires?|needs|wait(?:s|ing)? (?:on|for)|stacked on(?: top of)?|` +
		`(?:merged?|land) (?:this )?(?:only )?(?:after|until|before))`
	// filler may stand between the verb and what it names, also across lines.
	filler = `(?:\[x\]|</?\w+>|\d+[.)]|the|pull requests?|PRs?|issues?|[^\pL\d.])*?`
	// clause may stand there too, when the pull request itself is what depends.
	clause    = `[^\n.,;]{0,80}?`
	reference = `((?:[\w.-]+/)?[\w.-]*[#!]\d+|[\w.-]+/[\w.-]+@\w+|(?:GH-|PR ?|pull request |issue )\d+|(?:https?://|github\.com/)[^\s<>()"]+)`
	link      = `(?:\[[^\]\n]*\]\(|<a href=")?` + reference
)

var (
	// dependencyField is a label or a heading, whose value may be any words.
	dependencyField = lazy.Regexp(`(?i)` + lineStart + dependsOn + `[\pZ\t*_]*(?::(.*)|$)`)
	// dependencyPhrase needs a reference, which tells it from prose such as "the result depends on the locale".
	dependencyPhrase = lazy.Regexp(`(?im)(?:` +
		`(?:^|\PL)(?:` + dependsOn + `|` + needs + `)` + filler + `|` +
		lineStart + `(?:dependenc(?:y|ies)|prerequisites?|blockers?)` + filler + `|` +
		lineStart + `(?:` + dependsOn + `|` + needs + `)` + clause + `|` +
		`\b(?:this|it|PR|pull request|change)(?: is| also| still)* ` + dependsOn + clause +
		`)` + link)
	listItem       = lazy.Regexp(`^\s*(?:[-*+]|\d+[.)])\s`)
	headingOrField = lazy.Regexp(`^\s*(?:#+\s|[\w* -]+:(?:[\s*]|$))`)
)

// dependencies are what a description says that the pull request waits for, however people type that.
func dependencies(body string) []string {
	body = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(body)
	if found := dependencyFields(body); len(found) > 0 {
		return found
	}
	var found []string
	for _, match := range dependencyPhrase().FindAllStringSubmatch(markdown.Visible(body), -1) { // A template's hints are hidden.
		found = append(found, match[1])
	}
	return found
}

func dependencyFields(body string) []string {
	const decoration = " \t\u00a0-+*_>`"
	var found []string
	for rest := body; rest != ""; {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		match := dependencyField().FindStringSubmatch(strings.ReplaceAll(line, "`", ""))
		if match == nil {
			continue
		}
		value := strings.Trim(markdown.Visible(match[1]), decoration)
		if value == "" {
			value = strings.Trim(valueBelow(rest), decoration)
		}
		if value != "" && !content.OneOf("none n/a nothing", config.FoldCase(strings.TrimSuffix(value, "."))) {
			found = append(found, value)
		}
	}
	return found
}

// valueBelow is the next line or the first item of a list, and "" for a field that was left blank in a template.
func valueBelow(rest string) string {
	adjacent := true
	for line := range strings.Lines(rest) {
		if line = strings.TrimSpace(markdown.Visible(line)); line == "" {
			adjacent = false
		} else if listItem().MatchString(line) || adjacent && !headingOrField().MatchString(line) {
			return line
		} else {
			break
		}
	}
	return ""
}
