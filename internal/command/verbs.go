package command

import (
	"slices"
	"strings"
)

// Verb is something that a person can ask for.
type Verb string

// The verbs, by their own names.
const (
	Architect Verb = "architect"
	Engineer  Verb = "engineer"
	Execute   Verb = "execute"
	Fix       Verb = "fix"
	Review    Verb = "review"
	Ask       Verb = "ask"
	Resolve   Verb = "resolve"
	Agent     Verb = "agent"
	Defer     Verb = "defer"
	Stop      Verb = "stop"
	Revert    Verb = "revert"
	Close     Verb = "close"
	// Approve is no command of its own, and has no row: it names who may release a hold of the merge gates.
	Approve Verb = "approve"
)

// row is all that the product knows of a verb, apart from how to run it.
type row struct {
	verb    Verb
	summary string // one line, for the manual

	names      []string // other words for it in a comment
	configKeys []string // other keys for it in triggers and in per_agent
	perAgent   []string // other keys for it in per_agent alone

	onIssues, onPulls bool
	callsModel        bool
	chainable         bool // #auto: may name it
	membersOnly       bool // by default, only owners and members may run it

	permissions []Permission // beyond BasePermissions
	startsCI    bool         // it dispatches the config's merge.ci_workflows
}

// After changing the table, run: UPDATE_DOCS=1 go test ./internal/command ./internal/config ./internal/setup
var table = []row{
	{
		verb: Architect, summary: "Writes a design into the body.",
		names:    []string{"design"},
		onIssues: true, callsModel: true, chainable: true,
	},
	{
		verb: Engineer, summary: "Splits the design into tasks.",
		names:    []string{"tactics"},
		onIssues: true, callsModel: true, chainable: true,
	},
	{
		verb: Execute, summary: "Makes one reviewed pull request.",
		names: []string{"run", "work"}, perAgent: []string{"maestro", "developer"},
		onIssues: true, callsModel: true, chainable: true,
		permissions: []Permission{push}, startsCI: true,
	},
	{
		verb: Fix, summary: "Goes on with the branch, from reviews and failing CI.",
		names: []string{"rework"}, configKeys: []string{"rework"},
		onIssues: true, onPulls: true, callsModel: true,
		permissions: []Permission{push, readChecks, readStatuses}, startsCI: true,
	},
	{
		verb: Review, summary: "Reviews the pull request.",
		perAgent: []string{"reviewer"},
		onIssues: true, onPulls: true, callsModel: true, chainable: true,
	},
	{
		verb: Ask, summary: "Answers a question about the code.",
		onIssues: true, onPulls: true, callsModel: true,
	},
	{
		verb: Resolve, summary: "Merges the base into the branch, and resolves conflicts.",
		onIssues: true, onPulls: true, callsModel: true,
		permissions: []Permission{push}, startsCI: true,
	},
	{
		verb: Agent, summary: "Runs one of the repository's own agents.",
		onIssues: true, onPulls: true, callsModel: true,
		permissions: []Permission{push}, startsCI: true,
	},
	{
		verb: Defer, summary: "Moves the open review findings into one issue.",
		onIssues: true, onPulls: true,
	},
	{
		verb: Stop, summary: "Ends the running command, and pauses follow-ups.",
		onIssues: true, onPulls: true,
	},
	{
		verb: Revert, summary: "Undoes the design and the plan.",
		onIssues: true, membersOnly: true,
	},
	{
		verb: Close, summary: "Closes the issue and the work on it.",
		onIssues: true, membersOnly: true,
		permissions: []Permission{deleteBranches},
	},
}

// All lists the verbs that are commands.
func All() []Verb { return verbsWhere(func(Verb) bool { return true }) }

func verbsWhere(holds func(Verb) bool) (verbs []Verb) {
	for _, r := range table {
		if holds(r.verb) {
			verbs = append(verbs, r.verb)
		}
	}
	return verbs
}

// AgentNamed is the verb Agent for one of the repository's agents. Trust is judged for it, and it is spelled with the name.
func AgentNamed(name string) Verb { return Agent + ":" + Verb(name) }

// Plain is the verb without an agent's name.
func (v Verb) Plain() Verb {
	plain, _, _ := strings.Cut(string(v), ":")
	return Verb(plain)
}

// AgentName is the name in a verb from AgentNamed, or "".
func (v Verb) AgentName() string {
	_, name, _ := strings.Cut(string(v), ":")
	return name
}

func (v Verb) row() row {
	if at := slices.IndexFunc(table, func(r row) bool { return r.verb == v.Plain() }); at >= 0 {
		return table[at]
	}
	return row{}
}

// Names lists the built-in words for the verb, its own name first.
func (v Verb) Names() []string { return append([]string{string(v)}, v.row().names...) }

// PerAgentNames lists the verb's keys in security.per_agent, its own name first.
func (v Verb) PerAgentNames() []string { return append(v.ConfigNames(), v.row().perAgent...) }

// ConfigNames lists the verb's keys in triggers, its own name first.
func (v Verb) ConfigNames() []string { return append([]string{string(v)}, v.row().configKeys...) }

// OnIssues reports whether the verb can be given on an issue.
func (v Verb) OnIssues() bool { return v.row().onIssues }

// OnPulls reports whether the verb can be given on a pull request.
func (v Verb) OnPulls() bool { return v.row().onPulls }

// CallsModel reports whether the verb hands text to a model. Only such a verb can start a chain.
func (v Verb) CallsModel() bool { return v.row().callsModel }

// Chainable reports whether #auto: may name the verb.
func (v Verb) Chainable() bool { return v.row().chainable }

// MembersOnly reports whether the verb is kept to owners and members, unless per_agent says otherwise.
func (v Verb) MembersOnly() bool { return v.row().membersOnly }

// Ends reports whether the verb says that the work is to go no further.
func (v Verb) Ends() bool { return v == Stop || v == Close }
