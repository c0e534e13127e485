package workflow

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

var filterPart = lazy.Regexp(`\\.|\*\*/?|\[[\w-]+\]|.`)

// Selects reports whether GitHub's filter patterns select any of the names.
func Selects(filters []string, names ...string) bool {
	return slices.ContainsFunc(names, selector(filters))
}

// selector lets the last pattern that matches decide. A broken one matches nothing.
func selector(filters []string) func(name string) bool {
	wildcards := map[string]string{"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}
	patterns := make([]*regexp.Regexp, len(filters))
	for i, filter := range filters {
		pattern := filterPart().ReplaceAllStringFunc(strings.TrimPrefix(filter, "!"), func(part string) string {
			if part == "?" || part == "+" || part[0] == '[' {
				return part
			}
			return cmp.Or(wildcards[part], regexp.QuoteMeta(strings.TrimPrefix(part, `\`)))
		})
		patterns[i], _ = regexp.Compile("(?s)^" + pattern + "$")
	}
	return func(name string) bool {
		for i, pattern := range slices.Backward(patterns) {
			if pattern != nil && pattern.MatchString(name) {
				return !strings.HasPrefix(filters[i], "!")
			}
		}
		return false
	}
}

// passes reports whether any of the names gets through a trigger's filter of that key, such as `paths`, and its `-ignore` twin.
func passes(trigger Node, key string, names ...string) bool {
	only, ignored := trigger.Get(key), trigger.Get(key+"-ignore")
	isSelected, isIgnored := selector(only.Names()), selector(ignored.Names())
	return !hasFilter(trigger, key) ||
		slices.ContainsFunc(names, func(name string) bool { return (!only.Exists() || isSelected(name)) && !isIgnored(name) })
}

func hasFilter(trigger Node, key string) bool {
	return trigger.Get(key).Exists() || trigger.Get(key+"-ignore").Exists()
}
