package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	// watchTime is how long after a merge a sweep looks at the base even if no pull request is ready.
	watchTime = 3 * 24 * time.Hour
	// claimTime is how long a revert is left to the sweep that claimed it. The merge workflow ends a sweep after that long.
	claimTime = 15 * time.Minute
)

// watchBases tells people of a merge that broke its base. The halt does not depend on this, so a failure only warns.
func (s *sweep) watchBases(ctx context.Context) (halted bool) {
	if s.dryRun || s.affordable() == 0 {
		return false
	}
	closed, _ := s.closedPulls() // tidyClosedPulls has warned.
	bases := map[string]bool{}
	for _, pull := range where(closed, func(pull github.Pull) bool { return s.Bases.Has(pull.Base.Branch) }) {
		bases[pull.Base.Branch] = true
	}
	for base := range bases {
		merges, _ := s.mergedInto(base)
		if len(merges) == 0 || s.now().Sub(merges[0].MergedAt) > watchTime {
			continue
		}
		halt, err := s.haltOf(base)
		halted = halted || halt.Pull != 0
		at := slices.IndexFunc(merges, func(pull github.Pull) bool { return pull.Number == halt.Pull })
		if err == nil && at >= 0 && (halt.Alone || !halt.Running) {
			err = s.answerHalt(ctx, halt, merges[at])
		}
		if err != nil {
			s.log.Warnf("A later sweep looks again at what the last merges did to %s: %v", base, err)
		}
	}
	return halted
}

// answerHalt comments first, which claims the work among sweeps, and marks the comment as done last.
// From then on the revert and the issue are left to people.
func (s *sweep) answerHalt(ctx context.Context, halt rules.Halt, pull github.Pull) error {
	failure := halt.Cause(pull.Base.Branch).Sentence(maxItems, markdown.Code)
	s.log.Warnf("%s", failure)
	news := s.mentionFor(pull) + "🚨 **The base is broken.** " + failure + " Until CI passes there, each merge needs a new approval."
	if !halt.Alone {
		news += "\n\n**Next:** find the cause, and fix or revert it. It may be an earlier commit, so nothing is reverted."
	}
	record := state.Broke{Alone: halt.Alone, At: s.now().Unix(), Done: !halt.Alone}
	same := func(earlier state.Found[state.Broke]) bool { return earlier.State.Alone || !halt.Alone }
	conversation := &state.Conversation{GitHub: s.github, Self: s.Self, Number: pull.Number}
	claim, err := state.BrokeMarker.Once(ctx, conversation, record, news, same)
	claims := where(state.BrokeMarker.Find(s.Self, conversation.Comments), same)
	lapsed := len(claims) > 0 && !claims[0].State.Done && s.now().Sub(time.Unix(claims[0].State.At, 0)) >= claimTime
	if lapsed {
		claim = claims[0].Comment
	}
	if err != nil || claim.ID == 0 || !halt.Alone {
		return err
	}
	reopened, err := s.reopenIssue(ctx, pull)
	if err != nil {
		return err
	}
	revert, err := s.openRevert(ctx, pull, failure)
	next := fmt.Sprintf("**Next:** merge the revert #%d, or close it if the failure has another cause or is fixed.", revert.Number)
	if refusal, failed := errors.AsType[*github.Error](err); failed {
		next = "**Next:** fix the failure, or revert this change yourself. GitHub opened no revert: " + markdown.Code(refusal.Message) + "."
	} else if revert.Merged {
		next = fmt.Sprintf("**Next:** see that CI passes again. The revert #%d is merged.", revert.Number)
	} else if !revert.Open {
		next = fmt.Sprintf("**Next:** fix the failure. The revert #%d was closed.", revert.Number)
	}
	record.Done = lapsed || !github.IsTemporary(err) // A fault that may pass gets one more try.
	return s.github.EditComment(ctx, claim.ID, state.BrokeMarker.Stamp(record, markdown.Paragraphs(news, reopened, next)))
}

// mentionFor names the commander, or the author of a pull request that has none.
func (s *sweep) mentionFor(pull github.Pull) string {
	person := pull.Author
	if command := s.factsOf(pull).ours.Command; command != nil {
		person = command.Person()
	}
	if person.Bot || person.Login == "" {
		return ""
	}
	return "@" + person.Login + " "
}

// reopenIssue leaves alone an issue that was dropped, or that has been reopened once since the merge.
func (s *sweep) reopenIssue(ctx context.Context, pull github.Pull) (said string, err error) {
	number := s.factsOf(pull).ours.Issue
	if number == 0 {
		return "", nil
	}
	issue, err := s.github.Issue(ctx, number)
	if github.IsGone(err) || issue.Dropped {
		return "", nil
	} else if err != nil {
		return "", err
	}
	events, err := s.github.Events(ctx, number)
	reopened := func(event github.Event) bool { return event.Kind == github.Reopened && !event.At.Before(pull.MergedAt) }
	if err != nil || !issue.Open && slices.ContainsFunc(events, reopened) {
		return "", err
	}
	return fmt.Sprintf("Issue #%d is open again.", number), s.github.ReopenIssue(ctx, number)
}

// openRevert opens none if there has been one, whoever opened or closed it. GitHub makes the commit, so the sweep pushes nothing.
func (s *sweep) openRevert(ctx context.Context, pull github.Pull, failure string) (github.Pull, error) {
	if earlier, err := s.github.PullsFrom(ctx, state.RevertBranch(pull)); err != nil {
		return github.Pull{}, err
	} else if len(earlier) > 0 {
		return earlier[len(earlier)-1], nil
	}
	// It quotes no title, since a text with our marker is trusted as ours.
	body := state.RevertMarker.Stamp(state.Revert{Pull: pull.Number}, markdown.Paragraphs(
		fmt.Sprintf("This reverts #%d. %s", pull.Number, failure),
		"The sweep does not merge this pull request. Merge it yourself, or close it if the failure has another cause or is fixed.",
	))
	number, err := s.github.Revert(ctx, pull, fmt.Sprintf("Revert #%d", pull.Number), body)
	return github.Pull{Number: number, Open: true}, err
}
