package config

import (
	"cmp"
	"slices"
)

// Bases are the branches that work starts from and goes to. The action never pushes to one of them.
type Bases struct {
	Default string   // the repository's default branch
	Start   string   // where work starts
	Target  string   // where pull requests go
	Allowed []string // a command can pick one of these in place of both Start and Target
}

// Bases fills in the branches that the config leaves to the repository's default.
func (c Config) Bases(defaultBranch string) Bases {
	start := cmp.Or(c.Defaults.BaseBranch, defaultBranch)
	return Bases{Default: defaultBranch, Start: start, Target: cmp.Or(c.Defaults.IntegrationBranch, start), Allowed: c.Defaults.AllowedBases}
}

// All lists each branch once, in order of name.
func (b Bases) All() []string {
	all := slices.DeleteFunc(append([]string{b.Default, b.Start, b.Target}, b.Allowed...), func(name string) bool { return name == "" })
	slices.Sort(all)
	return slices.Compact(all)
}
