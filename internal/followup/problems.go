package followup

import (
	"fmt"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
)

// A reason is a kind of problem. The names are stored in claims.
type reason string

const (
	requestedChanges reason = "review"
	conflict         reason = "conflict"
	mendedBase       reason = "mended-base"
	failedCI         reason = "ci"
)

// A problem is one thing that is wrong with the pull request's head.
type problem struct {
	reason reason
	key    string // the same for as long as it is the same failure, review or conflict
	verb   command.Verb
	person github.User // whom the round spends for
	review int64
	runs   []int64 // that failed
	what   string  // Markdown
}

// problems has reviews first, since a round for anything else would move the head that they are about.
func (f Facts) problems() (problems []problem) {
	for _, review := range f.Requests {
		if review.Commit == f.Pull.Head.SHA {
			problems = append(problems, problemOf(review))
		}
	}
	ofHead := func(why reason, verb command.Verb, what string) {
		problems = append(problems, problem{reason: why, key: string(why) + ":" + f.Pull.Head.SHA, verb: verb, person: f.Command.Person(),
			what: what})
	}
	head, base := fmt.Sprintf("%.12s", f.Pull.Head.SHA), markdown.Code(f.Pull.Base.Branch)
	if f.Wake.Conflicts && f.Pull.Conflicts() {
		ofHead(conflict, command.Resolve, head+" conflicts with "+base)
	}
	if len(f.Head.Failed) == 0 || f.Head.Running {
		return problems
	}
	if f.Wake.Conflicts && f.wasPosted(*f.baseNotice()) && containsAll(f.Base.Passed, f.Head.Failed) {
		ofHead(mendedBase, command.Resolve, base+" now passes what failed on "+head)
	} else {
		ofHead(failedCI, command.Fix, fmt.Sprintf("CI failed on %s (%s)", head, listed(f.Head.Failed)))
		problems[len(problems)-1].runs = f.Head.FailedRuns
	}
	return problems
}

func problemOf(review github.Review) problem {
	did := map[bool]string{true: " opened review threads", false: " requested changes"}[review.State == github.Commented]
	return problem{
		reason: requestedChanges, key: fmt.Sprint(requestedChanges, ":", review.ID), verb: command.Fix, person: review.Author,
		review: review.ID, what: named(review.Author.Login) + did,
	}
}
