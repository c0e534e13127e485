// Package authorize decides who may run what. Every trigger passes through Run before
// anything is spent on it. The rules for one person are in ladder.go.
package authorize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/followup"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// GitHub is all that Run asks of GitHub. It writes only to answer a denial, and to say why follow-ups have ended.
type GitHub interface {
	Facts
	followup.GitHub
	state.Conversations
	state.Replies
	FileOf(ctx context.Context, repository, path string) ([]byte, error)
	ProveAccess(ctx context.Context) error
	Allowance() (remaining int, known bool)
	OpenPulls(ctx context.Context) ([]github.Pull, error)
	Login(ctx context.Context) (string, error)
	RunCreatedAt(ctx context.Context, run int64) (time.Time, error)
	Settings(ctx context.Context) (github.Settings, error)
	state.Reactions
}

// Trigger is what started the workflow run.
type Trigger struct {
	Event       string // GITHUB_EVENT_NAME
	Payload     io.Reader
	Agent       string // the agent input: the one verb that this job serves
	Rerunner    string // GITHUB_TRIGGERING_ACTOR
	Rerun       bool   // GITHUB_RUN_ATTEMPT is over 1
	PullRequest int    // the one that a schedule or a push looks at; all when 0
	WorkflowRef string
	RunID       int64
	Dropped     bool // the dropped input: the job that was to run the command was cancelled
}

// Run judges a trigger and answers a denial. With an error the verdict is Undecided,
// and the decision holds what was learned until then.
func Run(ctx context.Context, api GitHub, log *actions.Log, given Trigger) (Decision, error) {
	c := &inquiry{github: api, log: log, trigger: given}
	for _, step := range []func(context.Context) error{
		c.readEvent,
		c.readConfig,
		c.readCommand,
		c.findRound,
		c.jobServesVerb,
		c.commanderIsTrusted,
		c.rerunnerIsTrusted,
		c.optionsAreGood,
		c.readAgent,
		c.readTarget,
		c.textIsTrusted,
		c.readQueue,
		c.authorize,
	} {
		if err := step(ctx); err != nil {
			return c.Decision, err
		}
		if c.Verdict != Undecided {
			break
		}
	}
	c.spareWhoAskedNothing()
	log.Infof("%s", c.headline())
	if c.Verdict == Denied {
		c.answerDenial(ctx)
	}
	if err := c.answerDropped(ctx); err != nil {
		c.Verdict = Undecided
		return c.Decision, err
	}
	return c.Decision, nil
}

// inquiry is a decision in the making. Each step concludes it, fails, or leaves it to the next.
type inquiry struct {
	Decision
	github    GitHub
	log       *actions.Log
	trigger   Trigger
	event     event
	search    *search // nil unless the event can start a follow-up
	badOption error
}

func (c *inquiry) conclude(verdict Verdict, rule, reason string) error {
	c.Verdict, c.Rule, c.reason = verdict, rule, reason
	return nil
}

func (c *inquiry) readConfig(ctx context.Context) (err error) {
	// A missing config takes three requests unless the proof comes first. A private repository, where a 404 can hide one, gets all three.
	if !c.event.repository().Private {
		if err := c.github.ProveAccess(ctx); err != nil {
			return err
		}
	}
	c.Config, err = config.Load(ctx, c.github, c.log)
	c.Config.Grammar.Bases = c.Config.Defaults.AllowedBases
	c.Trust = NewTrust(c.github, c.Config, c.log)
	invalid, isInvalid := errors.AsType[*config.InvalidError](err)
	if !isInvalid {
		return err
	}
	c.problems = invalid.Problems
	for _, problem := range c.problems {
		c.log.Errorf("%v", problem)
	}
	if errors.Is(err, config.ErrNoPolicy) {
		return c.conclude(Denied, ruleBadConfig, "The policy that `"+config.Path+"` extends could not be read or has mistakes, "+
			"and no command runs without it. The run's summary says why.")
	}
	return c.conclude(Denied, ruleBadConfig, "`"+config.Path+"` has mistakes, so no command runs until a maintainer fixes them.")
}

func (c *inquiry) readCommand(context.Context) error { return c.event.readCommand(c) }

func (c *inquiry) jobServesVerb(context.Context) error {
	if c.trigger.Agent == "" {
		return nil
	}
	served, err := c.verbNamed(c.trigger.Agent)
	if err != nil || served == c.Command.Verb {
		return err
	}
	return c.conclude(NotACommand, ruleOtherVerb, fmt.Sprintf("This job serves %s alone.", c.spell(served)))
}

func (c *inquiry) commanderIsTrusted(ctx context.Context) error {
	return c.requireForEveryVerb(ctx, roleCommander, c.Actor)
}

// rerunnerIsTrusted keeps a re-run from borrowing the first commander's standing.
func (c *inquiry) rerunnerIsTrusted(ctx context.Context) error {
	login := c.trigger.Rerunner
	onlyWokeUs := c.Round != nil && !c.trigger.Rerun
	if login == "" || c.Actor.Is(login) || onlyWokeUs {
		return nil
	}
	return c.requireForEveryVerb(ctx, roleRerunner, userNamed(login))
}

func (c *inquiry) requireForEveryVerb(ctx context.Context, role string, person github.User) error {
	for _, verb := range c.Command.Verbs() {
		trace := c.record(role, c.Trust.Explain(ctx, person, verb))
		switch {
		case trace.Rule == ruleUnreadableDeny:
			return c.denyForSetUp(trace)
		case trace.Err != nil:
			return trace.Err
		case !trace.Allowed:
			return c.conclude(Denied, trace.Rule, fmt.Sprintf("%s may not run %s in this repository.", name(person), c.spell(verb)))
		}
	}
	return nil
}

func (c *inquiry) denyForSetUp(trace Trace) error {
	c.log.Errorf("%v", trace.Err)
	return c.conclude(Denied, trace.Rule, "A team on the deny list cannot be read, so a maintainer must check the `org-token` input.")
}

// optionsAreGood comes after the ladder, so that a stranger cannot draw a reply with every comment.
func (c *inquiry) optionsAreGood(context.Context) error {
	if c.badOption == nil {
		return nil
	}
	return c.conclude(Denied, ruleBadOption, fmt.Sprintf("The option %v.", c.badOption))
}

// textIsTrusted keeps a stranger's words from a model until a trusted person hands them over.
func (c *inquiry) textIsTrusted(ctx context.Context) error {
	if !c.Command.Verb.CallsModel() {
		return nil
	}
	if ours, err := c.issueIsOurs(ctx); err != nil {
		return err
	} else if ours {
		return c.acceptOurText()
	}
	for _, verb := range c.Command.Verbs() {
		trace, edited := c.judgeAuthor(ctx, verb)
		c.record(roleAuthor, trace)
		switch {
		case trace.Rule == ruleUnreadableDeny:
			return c.denyForSetUp(trace)
		case trace.Rule == ruleDenyList:
			return c.conclude(Denied, ruleDeniedAuthor,
				"The author of this text is on the deny list, so nobody can hand it to the agent. "+ownIssueAdvice)
		case trace.Err != nil:
			return trace.Err
		case !trace.Allowed:
			return c.denyText(edited)
		}
	}
	return nil
}

// judgeAuthor also reports whether a vouch has ended because the text was edited.
func (c *inquiry) judgeAuthor(ctx context.Context, verb command.Verb) (trace Trace, edited bool) {
	if c.Command.Vouch && c.vouchingIsOn() {
		return c.Trust.explainVouchedAuthor(ctx, c.Issue.Author, verb), false
	}
	trace = c.Trust.explainAuthor(ctx, c.Issue.Author, verb)
	if trace.Allowed || trace.Err != nil || trace.Rule == ruleDenyList || !c.vouchingIsOn() {
		return trace, false
	}
	var earlier state.Vouches
	if earlier, trace.Err = c.earlierVouches(ctx, verb); earlier.Holds() {
		return c.Trust.explainVouchedAuthor(ctx, c.Issue.Author, verb), false
	}
	return trace, earlier.Edited
}

func (c *inquiry) earlierVouches(ctx context.Context, verb command.Verb) (state.Vouches, error) {
	login, noLogin := c.github.Login(ctx)
	comments, noComments := c.github.Comments(ctx, c.Issue.Number)
	if err := cmp.Or(noLogin, noComments); err != nil {
		return state.Vouches{}, err
	}
	return state.JudgeVouches(ctx, state.Self(login), c.Issue, comments, func(ctx context.Context, voucher github.User) (bool, error) {
		trace := c.Trust.Explain(ctx, voucher, verb)
		return trace.Allowed, trace.Err
	})
}

func (c *inquiry) vouchingIsOn() bool {
	return c.Config.Security.UntrustedAuthors == config.AuthorsNeedVouch
}

func (c *inquiry) issueIsOurs(ctx context.Context) (bool, error) {
	if !state.Marked(c.Issue.Body) {
		return false, nil
	}
	login, err := c.github.Login(ctx)
	return state.Self(login).Wrote(c.Issue.Author, c.Issue.Body), err
}

func (c *inquiry) acceptOurText() error {
	step := Step{ruleOurIssue, Allow, "the action wrote the text"}
	c.record(roleAuthor, Trace{Person: c.Issue.Author, Verb: c.Command.Verb, Allowed: true, Rule: step.Rule, Steps: []Step{step}})
	return nil
}

const ownIssueAdvice = "Open an issue of your own for the work."

func (c *inquiry) denyText(edited bool) error {
	next := ownIssueAdvice
	if c.vouchingIsOn() {
		next = fmt.Sprintf("Read the text, and if it is safe to hand over, comment `%s --vouch`.", c.Config.Grammar.Spell(c.Command.Verbs()[0]))
	}
	if edited {
		next = "It was edited after it was vouched for, which ended the vouch. " + next
	}
	return c.conclude(Denied, ruleUntrustedAuthor, "The author of this text is not trusted to instruct the agent. "+next)
}

func (c *inquiry) authorize(context.Context) error {
	return c.conclude(Authorized, c.Traces[0].Rule, fmt.Sprintf("%s may run %s.", name(c.Actor), c.spell(c.Command.Verbs()[0])))
}

func (c *inquiry) record(role string, trace Trace) Trace {
	trace.Role = role
	c.Traces = append(c.Traces, trace)
	return trace
}

func (c *inquiry) spell(verb command.Verb) string { return "`" + c.Config.Grammar.Spell(verb) + "`" }
