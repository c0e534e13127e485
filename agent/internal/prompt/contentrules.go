package prompt

import (
	"strings"

	"github.com/org/autoducks-action/internal/config"
)

// ContentRules tells a developer what the content gate holds, and is "" when every rule is off.
func ContentRules(on config.ContentRules) string {
	var lines []string
	for _, rule := range []struct {
		on   bool
		text string
	}{
		{on.Tests, "`tests`: skips, focuses or disables a test, loses assertions, or makes source ask whether it is under test"},
		{on.Dependencies, "`dependencies`: adds a dependency, or changes where one comes from"},
		{on.Build, "`build`: changes what CI or an install runs, such as scripts, build files or the config of tests and linters, " +
			"or switches a linter or a type checker off for a whole file"},
		{on.Opaque, "`opaque`: adds a binary, a link out of the tree or hidden characters"},
		{on.Data, "`data`: has a migration drop, truncate or delete"},
	} {
		if rule.on {
			lines = append(lines, "- "+rule.text)
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return "A change waits for a person's approval if it does any of these:\n\n" + strings.Join(lines, "\n") +
		"\n\nIf the task needs one of them, do it in the plain way and say so in your summary. Never disguise it or work around a rule."
}
