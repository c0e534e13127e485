package followup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/hub"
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
	person hub.User // whom the round spends for
	review int64
	what   string // Markdown
}

// causes has reviews first, since a round for anything else would move the head that they are about.
func (f Facts) causes() (causes []cause) {
	for _, review := range f.Reviews {
		causes = append(causes, cause{
			reason: requestedChanges, key: fmt.Sprint(requestedChanges, ":", review.ID), verb: command.Fix, person: review.Author,
			review: review.ID, what: named(review.Author.Login) + " requested changes",
		})
	}
	ofHead := func(why reason, verb command.Verb, what string) {
		causes = append(causes, cause{reason: why, key: string(why) + ":" + f.Pull.Head.SHA, verb: verb, person: f.commander(), what: what})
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

// commander has no association, so the ladder asks GitHub what access they have now.
func (f Facts) commander() hub.User {
	return hub.User{Login: f.Command.By, Bot: strings.HasSuffix(f.Command.By, "[bot]")}
}

// standingRequests are the reviews that ask for changes to this head, and are their author's last word. One that is a command runs as that.
func standingRequests(reviews []hub.Review, head string, grammar command.Grammar) (standing []hub.Review) {
	for _, review := range reviews {
		if !slices.Contains([]hub.ReviewState{hub.Approved, hub.ChangesRequested, hub.Dismissed}, review.State) {
			continue
		}
		standing = slices.DeleteFunc(standing, func(earlier hub.Review) bool { return earlier.Author.Is(review.Author.Login) })
		_, err := grammar.Parse(review.Body)
		if review.State == hub.ChangesRequested && review.Commit == head && errors.Is(err, command.ErrNotACommand) {
			standing = append(standing, review)
		}
	}
	return standing
}
