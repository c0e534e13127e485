// Package authorize decides who may run what, and which text may reach a model. Every event passes through Read and Decide
// before anything is spent on it. The two questions are Trust.MayRun in ladder.go and Trust.MayRead in text.go.
package authorize

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// GitHub is all that a Request asks of GitHub. It writes only to answer a denial or a dropped command.
type GitHub interface {
	Facts
	Texts
	state.Conversations
	state.Replies
	state.Reactions
	FileOf(ctx context.Context, repository, path string) ([]byte, error)
	Issue(ctx context.Context, number int) (github.Issue, error)
	ProveAccess(ctx context.Context) error
	RunCreatedAt(ctx context.Context, run int64) (time.Time, error)
	Settings(ctx context.Context) (github.Settings, error)
}

// Job is what the runner tells a step: the event, and the inputs that bear on it.
type Job struct {
	Event       string // GITHUB_EVENT_NAME
	Payload     io.Reader
	Agent       string // the agent input: the one verb that this job serves
	Rerunner    string // GITHUB_TRIGGERING_ACTOR
	Rerun       bool   // GITHUB_RUN_ATTEMPT is over 1
	PullRequest int    // the one that a schedule or a push looks at; all when 0
	RunID       int64
	Dropped     bool // the dropped input: the job that was to run the command was cancelled or killed
}

const maxProblemsQuoted = 5

// A Request is an event on its way to a decision. After an error its verdict is Undecided, and it holds what was learned until then.
type Request struct {
	Decision
	Wake *Wake // nil unless the event can start a follow-up

	github    GitHub
	log       *actions.Log
	job       Job
	event     event
	badOption error
	slip      *command.Slip // what the comment came near to, if it is no command
	quotable  int           // how many of the config's mistakes a reply quotes; none of a policy's, which may be private
	answers   bool          // the comment answers a question
}

// Read finds out what the event asks for. An event that is not meant for the action costs no request.
func Read(ctx context.Context, api GitHub, log *actions.Log, job Job) (*Request, error) {
	r := &Request{github: api, log: log, job: job}
	return r, r.untilDecided(ctx, r.readEvent, r.readConfig, r.readCommand, r.narrowWake)
}

// Decide judges the command, and answers a denial.
func (r *Request) Decide(ctx context.Context) error {
	err := r.judge(ctx)
	if err != nil {
		return err
	}
	r.ignoreDeniedAutoReview()
	r.ignoreDeniedTalk(ctx)
	r.log.Infof("%s", r.headline())
	if r.Verdict == Denied {
		r.answerDenial(ctx)
	}
	r.answerSlip(ctx)
	if err = r.answerDropped(ctx); err != nil {
		r.Verdict = Undecided
	}
	return err
}

func (r *Request) judge(ctx context.Context) error {
	return r.untilDecided(ctx,
		r.jobServesVerb,
		r.commanderIsTrusted,
		r.rerunnerIsTrusted,
		r.optionsAreGood,
		r.readAgent,
		r.readTarget,
		r.textIsTrusted,
		r.readQueue,
		r.authorize,
	)
}

// Resume judges a command that has waited as if it were given now, and makes it the request's if it may run.
// If it may not, the request is left for another command, and denial says why in Markdown. said is zero unless it was typed.
func (r *Request) Resume(
	ctx context.Context, trigger state.Trigger, verb command.Verb, said github.Comment, on github.Issue,
) (denial string, err error) {
	tried := *r
	tried.SetFollowUp(trigger, verb, on)
	if tried.Comment = said; said.Body != "" {
		if err := tried.readComment(ctx); err != nil {
			return "", err
		} else if tried.Verdict != Undecided || tried.Command.Verb != verb.Plain() {
			return "Its words no longer mean that command.", nil
		}
	}
	tried.Command.Vouch, tried.Command.Thread = false, false // The vouch was stored then, and is for the text as it was.
	err = tried.judge(ctx)
	switch {
	case tried.Verdict == Authorized:
		*r = tried
	case tried.Verdict == Denied && tried.Rule != ruleUnreadableDeny && tried.Traces[len(tried.Traces)-1].Role != roleRerunner:
		return tried.reason, nil
	}
	return "", err
}

// untilDecided takes the steps in order. Each reaches a verdict, fails, or leaves the request to the next.
func (r *Request) untilDecided(ctx context.Context, steps ...func(context.Context) error) (err error) {
	for _, step := range steps {
		if err == nil && r.Verdict == Undecided {
			err = step(ctx)
		}
	}
	return err
}

func (r *Request) conclude(verdict Verdict, rule, reason string) error {
	r.Verdict, r.Rule, r.reason = verdict, rule, reason
	return nil
}

func (r *Request) readConfig(ctx context.Context) (err error) {
	// A missing config takes three requests unless the proof comes first. A private repository, where a 404 can hide one, gets all three.
	if !r.event.repository().Private {
		if err := r.github.ProveAccess(ctx); err != nil {
			return err
		}
	}
	r.Config, err = config.Load(ctx, r.github, r.log)
	r.Config.Grammar.Bases = r.Config.Defaults.AllowedBases
	r.Trust = NewTrust(r.github, r.Config, r.log)
	invalid, isInvalid := errors.AsType[*config.InvalidError](err)
	if !isInvalid {
		return err
	}
	r.problems = invalid.Problems
	for _, problem := range r.problems {
		r.log.Errorf("%v", problem)
	}
	if errors.Is(err, config.ErrNoPolicy) {
		return r.conclude(Denied, ruleBadConfig, "The policy that `"+config.Path+"` extends could not be read or has mistakes, "+
			"and no command runs without it. The run's summary says why.")
	}
	r.quotable = min(len(r.problems), maxProblemsQuoted)
	return r.conclude(Denied, ruleBadConfig, "`"+config.Path+"` has mistakes, so no command runs until a maintainer fixes them.")
}

func (r *Request) readCommand(ctx context.Context) error { return r.event.readCommand(ctx, r) }

func (r *Request) jobServesVerb(context.Context) error {
	if r.job.Agent == "" {
		return nil
	}
	served, err := r.verbNamed(r.job.Agent)
	if err != nil || served == r.Command.Verb {
		return err
	}
	return r.conclude(NotACommand, ruleOtherVerb, fmt.Sprintf("This job serves %s alone.", r.spell(served)))
}

func (r *Request) commanderIsTrusted(ctx context.Context) error {
	return r.requireForEveryVerb(ctx, roleCommander, r.Actor)
}

// rerunnerIsTrusted keeps a re-run from borrowing the first commander's standing.
func (r *Request) rerunnerIsTrusted(ctx context.Context) error {
	login := r.job.Rerunner
	onlyWokeUs := r.Wake != nil && !r.job.Rerun
	if login == "" || r.Actor.Is(login) || onlyWokeUs {
		return nil
	}
	return r.requireForEveryVerb(ctx, roleRerunner, userNamed(login))
}

func (r *Request) requireForEveryVerb(ctx context.Context, role string, person github.User) error {
	for _, verb := range r.Command.Verbs() {
		trace := r.record(role, r.Trust.MayRun(ctx, person, verb))
		switch {
		case trace.Rule == ruleUnreadableDeny:
			return r.denyForSetUp(trace)
		case trace.Err != nil:
			return trace.Err
		case !trace.Allowed:
			return r.conclude(Denied, trace.Rule, fmt.Sprintf("%s may not run %s in this repository.", name(person), r.spell(verb)))
		}
	}
	return nil
}

func (r *Request) denyForSetUp(trace Trace) error {
	r.log.Errorf("%v", trace.Err)
	return r.conclude(Denied, trace.Rule, "A team on the deny list cannot be read, so a maintainer must check the `org-token` input.")
}

// optionsAreGood comes after the ladder, so that a stranger cannot draw a reply with every comment.
func (r *Request) optionsAreGood(context.Context) error {
	if r.badOption == nil {
		return nil
	}
	return r.conclude(Denied, ruleBadOption, fmt.Sprintf("The option %v.", r.badOption))
}

// textIsTrusted keeps a stranger's words from a model until a trusted person hands them over.
func (r *Request) textIsTrusted(ctx context.Context) error {
	if !r.Command.Verb.CallsModel() {
		return nil
	}
	for _, verb := range r.Command.Verbs() {
		reading := r.Trust.MayRead(ctx, r.github, Text{Issue: r.Issue, VouchedNow: r.Command.Vouch}, verb)
		trace := r.record(roleAuthor, reading.Trace)
		switch {
		case trace.Rule == ruleUnreadableDeny:
			return r.denyForSetUp(trace)
		case trace.Rule == ruleDenyList:
			return r.conclude(Denied, ruleDeniedAuthor,
				"The author of this text is on the deny list, so nobody can hand it to the agent. "+ownIssueAdvice)
		case trace.Err != nil:
			return trace.Err
		case !trace.Allowed:
			return r.denyText(reading)
		}
	}
	return nil
}

const ownIssueAdvice = "Open an issue of your own for the work."

func (r *Request) denyText(reading Reading) error {
	next := ownIssueAdvice
	if reading.Vouchable {
		next = fmt.Sprintf("Read the text, and if it is safe to hand over, comment `%s --vouch`.", r.Config.Grammar.Spell(r.Command.Verbs()[0]))
	}
	if reading.Pushed {
		next = "This pull request has new commits since it was vouched for. " + next
	} else if reading.Vouches.Edited {
		next = "It was edited after it was vouched for, which ended the vouch. " + next
	}
	return r.conclude(Denied, ruleUntrustedAuthor, "The author of this text is not trusted to instruct the agent. "+next)
}

func (r *Request) authorize(context.Context) error {
	return r.conclude(Authorized, r.Traces[0].Rule, fmt.Sprintf("%s may run %s.", name(r.Actor), r.spell(r.Command.Verbs()[0])))
}

func (r *Request) record(role string, trace Trace) Trace {
	trace.Role = role
	r.Traces = append(r.Traces, trace)
	return trace
}

func (r *Request) spell(verb command.Verb) string { return "`" + r.Config.Grammar.Spell(verb) + "`" }
