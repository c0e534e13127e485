package followup

import (
	"fmt"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
)

// A reason is a kind of cause. The names are stored in claims.
type reason string

const (
	requestedChanges reason = "review"
	conflict         reason = "conflict"
	mendedBase       reason = "mended-base"
	failedCI         reason = "ci"
)

// A cause is one thing that is wrong with the pull request's head.
type cause struct {
	reason reason
	key    string // the same for as long as it is the same failure, review or conflict
	verb   command.Verb
	person github.User // whom the round spends for
	review int64
	what   string // Markdown
}

// causes has reviews first, since a round for anything else would move the head that they are about.
func (f Facts) causes() (causes []cause) {
	for _, review := range f.Requests {
		if review.Commit == f.Pull.Head.SHA {
			causes = append(causes, causeOf(review))
		}
	}
	ofHead := func(why reason, verb command.Verb, what string) {
		causes = append(causes, cause{reason: why, key: string(why) + ":" + f.Pull.Head.SHA, verb: verb, person: f.Command.Person(), what: what})
	}
	head, base := fmt.Sprintf("%.12s", f.Pull.Head.SHA), markdown.Code(f.Pull.Base.Branch)
	if f.Waking.Conflicts && f.Pull.Conflicts() {
		ofHead(conflict, command.Resolve, head+" conflicts with "+base)
	}
	if len(f.Head.Failed) == 0 || f.Head.Running {
		return causes
	}
	if f.Waking.Conflicts && f.wasPosted(*f.baseNotice()) && containsAll(f.Base.Passed, f.Head.Failed) {
		ofHead(mendedBase, command.Resolve, base+" now passes what failed on "+head)
	} else {
		ofHead(failedCI, command.Fix, fmt.Sprintf("CI failed on %s (%s)", head, listed(f.Head.Failed)))
	}
	return causes
}

func causeOf(review github.Review) cause {
	return cause{
		reason: requestedChanges, key: fmt.Sprint(requestedChanges, ":", review.ID), verb: command.Fix, person: review.Author,
		review: review.ID, what: named(review.Author.Login) + " requested changes",
	}
}
