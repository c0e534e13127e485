package followup

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// timeForAStop is how long the job of a /stop may take to start, and to record it.
const timeForAStop = 15 * time.Minute

// Facts are the state of one open pull request of ours that has a commander.
type Facts struct {
	Self   state.Self
	Config config.Config
	Now    time.Time
	Wake   authorize.Wake

	// Of these only the pull request is always read. The comments and the issue are read when there is a problem or a request,
	// and the comments also when a pass finds the ready label off.
	state.Facts
	Command  state.Command
	Requests []github.Review // the standing requests for changes by people who may run fix, also of older commits
	Head     CI

	// The rest is read only when there is a problem or a request.
	Base    CI
	Rival   int                   // a stranger's pull request from the same branch, whose failure this may be
	MayRun  map[command.Verb]bool // the commander, now
	MayRead map[command.Verb]bool // the issue's text
}

// Due is what to do about a pull request.
type Due struct {
	Round   *Round
	Notices []Notice // to post, whether or not there is a round
	WhyNot  string   // there is no round; Markdown that is safe to post
}

// Decide reads nothing but the facts.
func Decide(f Facts) Due {
	problems, standing := f.problems(), state.Of(f.Facts, f.rules(), f.Now)
	var overtaken []Notice
	if !standing.Running { // A running command reads what was said meanwhile.
		overtaken = f.noticesOfOvertakenReviews()
	}
	switch {
	case len(problems) == 0 && len(f.Head.Failed) > 0:
		return Due{WhyNot: "CI is still running, and one round will see all that failed", Notices: overtaken}
	case len(problems) == 0 && len(f.Head.Unstarted) > 0:
		return Due{WhyNot: "what failed ran no step", Notices: slices.Concat(overtaken, f.noticeOfUnstartedJobs(), f.noticeOfDeadRound())}
	case len(problems) == 0:
		return Due{WhyNot: "nothing calls for a round", Notices: append(overtaken, f.noticeOfDeadRound()...)}
	case !f.Issue.Open:
		return Due{WhyNot: "its issue is closed"}
	case standing.Stopped:
		return Due{WhyNot: "a person has stopped follow-ups"}
	case f.Wake.Scan && standing.Running:
		return Due{WhyNot: "a command is running on it"}
	}
	due := Due{Notices: overtaken}
	for _, problem := range problems {
		whyNot, notice := f.obstacleTo(problem)
		if whyNot == "" {
			return Due{Round: f.roundFor(problem), Notices: due.Notices}
		}
		if due.WhyNot = whyNot; notice != nil && !f.wasPosted(*notice) && !slices.ContainsFunc(due.Notices, notice.repeats) {
			due.Notices = append(due.Notices, *notice)
		}
	}
	return due
}

// obstacleTo is empty if the problem gets a round. The notice is what people must be told of the obstacle, if anything.
func (f Facts) obstacleTo(p problem) (whyNot string, notice *Notice) {
	if f.Wake.Verb != "" && f.Wake.Verb != p.verb {
		return "its round is another job's", nil
	}
	if earlier, tried := f.roundOf(p); tried {
		if f.wentUnanswered(earlier) {
			notice = f.unansweredNotice(earlier)
		}
		return "it has had its round", notice
	}
	switch {
	case f.Rival != 0 && (p.reason == failedCI || p.reason == mendedBase):
		return "the failure may be another pull request's", f.rivalNotice()
	case p.reason == failedCI && (f.baseFailsToo() || f.wasPosted(*f.baseNotice())):
		return "the failure is the base's", f.baseNotice()
	case p.reason != requestedChanges && !f.MayRun[p.verb]:
		return "its commander may not run " + f.spell(p.verb), f.commanderNotice(p.verb)
	case !f.MayRead[p.verb]:
		return "the text of its issue is not trusted", f.textNotice(p.verb)
	case f.roundsUsed() >= f.Config.FollowUp.MaxRounds:
		return "`follow_up.max_rounds` is reached", f.maxRoundsNotice(p)
	}
	return "", nil
}

func (f Facts) baseFailsToo() bool { return containsAll(f.Base.Failed, f.Head.Failed) }

func containsAll(all, some []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}

// roundOf looks past the last command: one failure gets one round, ever.
func (f Facts) roundOf(p problem) (state.Found[state.Round], bool) {
	claims := claimsIn(f.Self, f.Comments)
	if at := slices.IndexFunc(claims, func(earlier state.Found[state.Round]) bool { return earlier.State.Cause == p.key }); at >= 0 {
		return claims[at], true
	}
	return state.Found[state.Round]{}, false
}

func (f Facts) roundsSinceCommand() []state.Found[state.Round] {
	return slices.DeleteFunc(claimsIn(f.Self, f.Comments), func(earlier state.Found[state.Round]) bool {
		return earlier.State.Since != f.Command
	})
}

// roundsUsed goes by the highest number, so that neither a doubled claim nor a deleted one shifts the count.
func (f Facts) roundsUsed() (used int) {
	for _, earlier := range f.roundsSinceCommand() {
		used = max(used, earlier.State.Number)
	}
	return used
}

func (f Facts) roundFor(p problem) *Round {
	number := f.roundsUsed() + 1
	return &Round{
		Verb: p.verb, FailedRuns: p.runs, facts: f.Facts, rules: f.rules(),
		trigger: state.Trigger{
			Kind: state.ByFollowUp, Actor: p.person, Key: p.review, ReplyTo: state.Place{Issue: f.Pull.Number},
			// A stop that was typed after this time ends the round, even before the job of that stop has run.
			At: time.Unix(max(f.Command.At+1, f.Now.Add(-timeForAStop).Unix()), 0),
		},
		claim: state.Round{Cause: p.key, Number: number, Since: f.Command, For: p.person.Login},
		Why: fmt.Sprintf("Follow-up %d of %d: %s for %s, because %s.",
			number, f.Config.FollowUp.MaxRounds, f.spell(p.verb), named(p.person.Login), p.what),
	}
}

func (f Facts) rules() state.Rules { return f.Config.StateRules(f.Self) }

// noticesOfOvertakenReviews are for requests that the head has moved past, as it does when one arrives during a run.
// They get no round, so unless a command has read them, nothing else would ever answer them.
func (f Facts) noticesOfOvertakenReviews() (notices []Notice) {
	statuses := state.Statuses(f.Self, slices.Concat(f.Comments, f.IssueComments))
	for _, review := range f.Requests {
		_, tried := f.roundOf(problemOf(review))
		read := tried || slices.ContainsFunc(statuses, func(found state.Found[state.Status]) bool {
			hasItsOwnTime := found.State.After == 0 && found.State.Verb == command.Fix // as an earlier release wrote it
			return found.State.ReadUpTo >= review.At.Unix() || hasItsOwnTime && !found.CreatedAt.Before(review.At)
		})
		if notice := f.overtakenNotice(review); review.Commit != f.Pull.Head.SHA && f.Issue.Open && !read && !f.wasPosted(*notice) {
			notices = append(notices, *notice)
		}
	}
	return notices
}

// noticeOfUnstartedJobs is for a failure that no change of the code can mend.
func (f Facts) noticeOfUnstartedJobs() []Notice {
	notice := f.notice(state.Notice{Topic: "unstarted", Of: f.Pull.Head.SHA},
		fmt.Sprintf("%s 🙋 **CI could not start.** What failed on %.12s (%s) ran no step, so no round is spent on it.",
			f.Command.Person().Mention(), f.Pull.Head.SHA, listed(f.Head.Unstarted)),
		"**Next:** The run's page says why, such as spent minutes or no runner. Mend that, and re-run it.")
	if f.Head.Running || f.wasPosted(*notice) {
		return nil
	}
	return []Notice{*notice}
}

// noticeOfDeadRound is for a job that died after its push. Its problem is gone, but nothing would ever mark the work ready.
func (f Facts) noticeOfDeadRound() []Notice {
	rounds := f.roundsSinceCommand()
	if len(rounds) == 0 || f.Pull.Labels.Has(f.Config.Merge.ReadyLabel) {
		return nil
	}
	last := rounds[len(rounds)-1]
	done := slices.ContainsFunc(state.Statuses(f.Self, f.Comments),
		func(found state.Found[state.Status]) bool {
			return found.State.Outcome == state.Done && state.BeganAfter(found, last.Comment)
		})
	if notice := f.unansweredNotice(last); !done && f.wentUnanswered(last) && !f.wasPosted(*notice) {
		return []Notice{*notice}
	}
	return nil
}

// wentUnanswered holds for a round whose job died, or could not report. Any other that leaves its problem standing mentions its person.
func (f Facts) wentUnanswered(round state.Found[state.Round]) bool {
	told := slices.ContainsFunc(state.MentionMarker.Find(f.Self, f.Comments), func(mention state.Found[state.Mention]) bool {
		return mention.ID > round.ID && (mention.State.To == "" || strings.EqualFold(mention.State.To, round.State.For))
	})
	asked := slices.ContainsFunc(state.Statuses(f.Self, f.Comments), func(status state.Found[state.Status]) bool {
		return status.State.Question != nil && state.BeganAfter(status, round.Comment)
	})
	return round.State.Since == f.Command && !told && !asked && !f.rules().MayStillRun(round.CreatedAt, f.Now)
}
