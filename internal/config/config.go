// Package config reads and checks .autoducks/autoducks.json.
package config

import (
	"cmp"
	"slices"
	"time"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/state"
)

// Path is where the config lives on the default branch.
const Path = ".autoducks/autoducks.json"

// Config is a checked config with every default filled in.
type Config struct {
	Extends      string // the repository with the policy; only Load applies it
	Grammar      command.Grammar
	StartLabel   string
	FollowUp     FollowUp
	Defaults     Defaults
	Security     Security
	Review       Review
	Merge        Merge
	Discord      Discord
	Limits       Limits
	Worker       Worker
	Checks       Checks
	Commits      Commits
	Labels       Labels
	Orchestrator Orchestrator
}

// Defaults apply where a command has no option of its own.
type Defaults struct {
	Engine, Model, Effort string // an empty engine is the model's
	PerAgent              map[command.Verb]Choice
	MaxTurns              int
	// BaseBranch is where work starts; empty means the default branch.
	BaseBranch string
	// IntegrationBranch is where pull requests go; empty means BaseBranch.
	IntegrationBranch string
	// AllowedBases are the names and patterns of the branches that a command may pick with base:BRANCH.
	AllowedBases []string
}

// FollowUp says what the action does unasked on its own pull requests.
type FollowUp struct {
	CI, Reviews, Conflicts bool
	MaxRounds              int
}

// Commits says how the action commits.
type Commits struct{ Sign bool }

// Labels says which labels the action puts.
type Labels struct{ Progress bool }

// Review steers the reviewer.
type Review struct {
	Auto               bool
	Engine             string
	SecurityGuidelines string
	// WithholdAt and FileFindings are each the lowest severity that counts, or NoSeverity.
	WithholdAt, FileFindings string
}

// NoSeverity is the threshold that no finding reaches.
const NoSeverity = "none"

// Merge steers the merge gates.
type Merge struct {
	ReadyLabel, HoldLabel, Method             string
	BlockingLabels                            []string
	SensitivePaths, TestPaths, CrossRepoPaths []string
	RequiredChecks, IgnoredChecks             []string
	AllowNoChecks                             bool
	CIWorkflows                               []string
	ContentRules                              ContentRules
	ContentScope                              string // ScopeOurs or ScopeAll
	Evidence                                  bool
	UpToDate                                  bool
}

// ContentRules says which rules of the content gate are on.
type ContentRules struct{ Tests, Dependencies, Build, Opaque, Data bool }

// The pull requests that the content gate judges.
const (
	ScopeOurs = "action" // those that the action opened or put its ready label on
	ScopeAll  = "all"
)

// Discord says where hold notices go and whose replies count.
type Discord struct {
	ChannelID string
	// ReplyAuthors is empty when the list is missing, empty or unparseable: then no reply counts.
	ReplyAuthors []string
}

// Limits on a run cover a whole command, with its chain.
type Limits struct {
	USDPerRun     float64
	MinutesPerRun float64

	USDPerDay, USDPerMonth, USDPerPersonPerDay float64 // 0 is no limit

	Prices map[string]Price // by model id
}

// Worker says what the sandbox holds and reaches.
type Worker struct {
	Packages, AllowedHosts []string
	// PrivateHosts may resolve to private addresses. Each is a name, or name:port.
	PrivateHosts []string
	Toolchains   Toolchains
	// Services override or add to the servers of CI. Each has a version, or NoService.
	Services map[string]string
	// Registries keeps the hosts that set-up fetched from open to the worker.
	Registries bool
	Env        map[string]string
	// TrustedWorkflows are the names of the files that may run the worker's code with secrets.
	TrustedWorkflows []string
}

// Toolchains steers the detection of what the project needs.
type Toolchains struct {
	// Off is "none". Set says that the key was given at all.
	Off, Set bool
	// Versions override or add to what is detected, by the names of ToolNames.
	Versions map[string]string
}

// Checks are the repository's own commands, which run in the sandbox.
type Checks struct {
	Setup         string
	Commands      []Check // empty when checks.enabled is false
	MaxIterations int
	Off           bool // checks.enabled is false, so no detected test runs either
}

// Check is one named shell command.
type Check struct{ Name, Run string }

// Orchestrator steers planned work.
type Orchestrator struct {
	Mode        string // "waves" or "sequential"
	MaxParallel int
	PlanFirst   bool
}

// Permissions is the least that one job needs to run any of the verbs.
func (c Config) Permissions(verbs ...command.Verb) []command.Permission {
	return command.Permissions(len(c.Merge.CIWorkflows) > 0, verbs...)
}

// PullLabels are those that the action may put on a pull request before the gates pass it.
func (c Config) PullLabels() []string {
	return []string{c.Merge.ReadyLabel, c.Merge.HoldLabel, state.CrossRepoLabel, state.QuestionLabel}
}

// StateRules are the settings that bear on where a pull request stands.
func (c Config) StateRules(self state.Self) state.Rules {
	return state.Rules{
		Self: self, ReadyLabel: c.Merge.ReadyLabel, HoldLabel: c.Merge.HoldLabel, BlockingLabels: c.Merge.BlockingLabels,
		Grammar: c.Grammar.As(string(self)), RunLimit: time.Duration(c.Limits.MinutesPerRun * float64(time.Minute)),
	}
}

// Bases are the branches that work starts from and goes to. The action never pushes to one of them.
type Bases struct {
	Default string   // the repository's default branch
	Start   string   // where work starts
	Target  string   // where pull requests go
	Allowed []string // names and patterns; a command can pick such a branch in place of both Start and Target
}

// Bases fills in the branches that the config leaves to the repository's default.
func (c Config) Bases(defaultBranch string) Bases {
	start := cmp.Or(c.Defaults.BaseBranch, defaultBranch)
	return Bases{Default: defaultBranch, Start: start, Target: cmp.Or(c.Defaults.IntegrationBranch, start), Allowed: c.Defaults.AllowedBases}
}

// Has reports whether the branch is one of the bases.
func (b Bases) Has(branch string) bool { return slices.Contains(b.All(), branch) || b.Allows(branch) }

// Allows reports whether a command can pick the branch. No pattern matches a branch that is named like our work:
// it holds a worker's unmerged code, which must not be trusted or merged into.
func (b Bases) Allows(branch string) bool {
	return slices.ContainsFunc(b.Allowed, func(entry string) bool {
		return command.MatchesBase(entry, branch) && (!isPattern(entry) || state.IssueOfBranch(branch) == 0)
	})
}

// Entries lists each name and each pattern once, in order.
func (b Bases) Entries() []string {
	all := slices.DeleteFunc(append([]string{b.Default, b.Start, b.Target}, b.Allowed...), func(name string) bool { return name == "" })
	slices.Sort(all)
	return slices.Compact(all)
}

// All lists the bases that are named exactly. Only Has knows those that a pattern matches.
func (b Bases) All() []string { return slices.DeleteFunc(b.Entries(), isPattern) }
