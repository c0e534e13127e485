package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/codeowners"
	"github.com/org/autoducks-action/internal/config"
)

// accessBlock is `security`, or one verb's entry in it, as it is written.
type accessBlock struct {
	config.Access
	path []any
}

func (r *repository) accessBlocks() []accessBlock {
	blocks := []accessBlock{{r.config.Security.Global, []any{"security"}}}
	for _, verb := range r.config.Security.Verbs() {
		if own, given := r.config.Security.PerAgent[verb]; given {
			blocks = append(blocks, accessBlock{own, []any{"security", "per_agent", cmp.Or(verb.AgentName(), string(verb))}})
		}
	}
	return blocks
}

func (r *repository) placeIn(block accessBlock, list string, index int) Place {
	return r.configKeys.place(slices.Concat(block.path, []any{list, index})...)
}

// team is one that decides who is trusted.
type team struct {
	name   string // org/slug
	place  Place
	denied bool
}

// teams puts those on a deny list first.
func (r *repository) teams() []team {
	var denied, trusted []team
	for _, block := range r.accessBlocks() {
		for i, name := range block.Deny {
			denied = append(denied, team{name, r.placeIn(block, "deny", i), true})
		}
		for i, name := range block.Allow {
			trusted = append(trusted, team{name, r.placeIn(block, "allow", i), false})
		}
	}
	if path := r.firstCodeowners(codeowners.Paths()...); r.config.Security.Codeowners {
		file, _ := codeowners.Parse(r.codeowners[path]) // Its own rule reports an error.
		for _, name := range file.Owners() {
			trusted = append(trusted, team{name, Place{File: path}, false})
		}
	}
	return slices.DeleteFunc(append(denied, trusted...), func(t team) bool { return !strings.Contains(t.name, "/") })
}

func (r *repository) firstCodeowners(paths ...string) string {
	for _, path := range paths {
		if _, exists := r.codeowners[path]; exists {
			return path
		}
	}
	return ""
}
