package authorize

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// Verdict is the answer to a trigger. The zero value authorizes nothing.
type Verdict int

// The verdicts. Undecided comes only with an error.
const (
	Undecided Verdict = iota
	Authorized
	Denied
	NotACommand
)

func (v Verdict) String() string {
	return [...]string{"Undecided", "Authorized", "Denied", "Not a command"}[v]
}

// The names of the rules. They are the values of the rule output.
const (
	ruleOtherEvent = "other-event"
	ruleNotCreated = "not-created"
	ruleNoCommand  = "no-command"
	ruleOtherVerb  = "other-verb"
	ruleFork       = "fork"
	ruleNothingDue = "nothing-due"
	ruleBadConfig  = "bad-config"
	ruleBadOption  = "bad-option"

	ruleDeletedAccount = "deleted-account"
	ruleDenyList       = "deny-list"
	ruleUnreadableDeny = "deny-team-unreadable"
	ruleAllowList      = "allow-list"
	ruleBot            = "bot"
	ruleAssociation    = "association"
	rulePermission     = "permission"
	ruleMembership     = "membership"
	ruleCodeowners     = "codeowners"
	ruleDefault        = "default-deny"

	ruleVouch           = "vouch"
	ruleOurIssue        = "our-issue"
	ruleUntrustedAuthor = "untrusted-author"
	ruleDeniedAuthor    = "denied-author"
)

// Why a person was judged.
const (
	roleCommander = "commander"
	roleRerunner  = "re-ran the workflow"
	roleAuthor    = "author"
)

// Decision is a verdict, with its reasons and what was judged.
type Decision struct {
	Verdict       Verdict
	Rule          string // the rule that decided
	Actor         github.User
	Trigger       state.Trigger
	Command       command.Command
	Issue         github.Issue   // as the event had it
	Comment       github.Comment // the text that gave the command, if one did
	Config        config.Config
	DefaultBranch string
	Trust         *Trust  // nil if the config was never read
	Traces        []Trace // one for each person and verb, in the order judged

	queue    int
	reason   string // Markdown that is safe to post
	problems []config.Problem
}

// Trace is how the rules judged one person for one verb.
type Trace struct {
	Role    string // the person's part in the trigger; empty from MayRun
	Person  github.User
	Verb    command.Verb
	Allowed bool
	Rule    string
	Steps   []Step
	Err     error // a fact that could not be had; then Allowed is false
}

// Result is the answer without its reasons.
func (t Trace) Result() (allowed bool, _ error) { return t.Allowed, t.Err }

// Commanders are the people who must be allowed each verb that the command turns out to need: whoever gave it, and whoever re-ran it.
func (d Decision) Commanders() (people []github.User) {
	for _, trace := range d.Traces {
		if trace.Role != roleAuthor && !slices.Contains(people, trace.Person) {
			people = append(people, trace.Person)
		}
	}
	return people
}

// Step is one rule that was tried. Its detail is plain text.
type Step struct {
	Rule    string  `json:"rule"`
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail"`
}

// Outcome is what one rule said.
type Outcome string

// The outcomes. Allow and Deny end the ladder.
const (
	Allow   Outcome = "allow"
	Deny    Outcome = "deny"
	NoMatch Outcome = "no match"
	Unknown Outcome = "unknown"
)

// Outputs are the step's outputs.
func (d Decision) Outputs() map[string]string {
	issue := ""
	if d.Issue.Number != 0 {
		issue = strconv.Itoa(d.Issue.Number)
	}
	job := ""
	if d.Verdict == Authorized {
		job = string(d.Command.Job())
	}
	return map[string]string{
		"authorized": strconv.FormatBool(d.Verdict == Authorized),
		"agent":      string(d.Command.Verb), "chain": d.Command.JoinedVerbs(), "job": job,
		"actor": d.Actor.Login, "issue": issue, "rule": d.Rule, "queue": d.queueName(),
	}
}

// Summary is Markdown: the verdict, then each rule tried for each person and verb.
func (d Decision) Summary() string {
	icon := map[Verdict]string{Authorized: "✅", Denied: "🚫", NotACommand: "💬", Undecided: "❌"}[d.Verdict]
	reason := cmp.Or(d.reason, "A fact that the rules need could not be had, so nothing runs.")
	parts := []string{fmt.Sprintf("%s **%v.** %s\n", icon, d.Verdict, reason)}
	if len(d.problems) > 0 {
		parts = append(parts, markdown.Block("text", (&config.InvalidError{Problems: d.problems}).Error())+"\n")
	}
	for _, trace := range d.Traces {
		var rows [][]string
		for _, step := range trace.Steps {
			result := map[Outcome]string{Allow: "✅ ", Deny: "🚫 ", Unknown: "❓ "}[step.Outcome] + string(step.Outcome)
			rows = append(rows, []string{markdown.Code(step.Rule), result, markdown.Line(step.Detail)})
		}
		parts = append(parts,
			fmt.Sprintf("%s (%s), for %s:\n", name(trace.Person), trace.Role, trace.Verb),
			markdown.Table([]string{"Rule", "Result", "Why"}, rows))
	}
	return strings.Join(parts, "\n")
}

func (d Decision) headline() string {
	return fmt.Sprintf("%v (rule: %s). %s", d.Verdict, d.Rule, d.reason)
}

// name shows a login without mentioning it.
func name(person github.User) string { return markdown.Code(cmp.Or(person.Login, "ghost")) }
