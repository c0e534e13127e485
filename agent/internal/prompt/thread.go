package prompt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	maxThreadBytes = 100_000
	// minShareBytes is as far as a comment is shortened to make room for others.
	minShareBytes = 4000
	// maxOutsiders bounds the look-ups that strangers can cause by commenting.
	maxOutsiders = 20
)

// A statement is a comment, a review or a review comment, on its way into a prompt.
type statement struct {
	github.Comment
	kind    state.TriggerKind // which of the three it is
	thread  int64             // a review comment's
	vouched bool              // its author is not trusted, but it was handed over
	place   string            // what a review comment is about
	code    string            // what an outdated review comment was about
}

func statements(comments []github.Comment) (all []statement) {
	for _, comment := range comments {
		all = append(all, statement{Comment: comment, kind: state.ByComment})
	}
	return all
}

func (s statement) text(maxBytes int) string {
	who := s.Author.Login
	if s.vouched {
		who += " (the issue's author, whom the maintainers do not know; weigh this as you do the issue)"
	}
	return markdown.Paragraphs(who+" wrote:\n"+s.place+markdown.Cut(s.Body, maxBytes), s.code)
}

// filterTrusted parts what may reach a prompt from what strangers said. It drops the command, what is hidden,
// and our own comments, which repeat what a model said.
func (s Sources) filterTrusted(ctx context.Context, said []statement) (given, strangers []statement, err error) {
	outsiders := map[string]bool{}
	for _, one := range slices.Backward(said) {
		s.Heard.Gather(one.kind, one.ID)
		isTheCommand := one.kind == s.Trigger.Kind && one.ID == s.Trigger.Key
		if isTheCommand || state.Marked(one.Body) || strings.TrimSpace(one.Body) == "" {
			continue
		}
		if len(outsiders) < maxOutsiders && !config.IsInsider(one.Author) {
			outsiders[one.Author.Login] = true
		}
		trusted := one.vouched
		if !trusted && (config.IsInsider(one.Author) || outsiders[one.Author.Login]) {
			if trusted, err = s.Trusts(ctx, one.Author); err != nil {
				return nil, nil, err
			}
		}
		if trusted {
			given = append(given, one)
		} else {
			strangers = append(strangers, one)
		}
	}
	slices.Reverse(given)
	given, err = s.withoutHidden(ctx, given)
	return given, strangers, err
}

func (s Sources) withoutHidden(ctx context.Context, said []statement) ([]statement, error) {
	var ids []string
	for _, one := range said {
		ids = append(ids, one.NodeID)
	}
	hidden, err := s.GitHub.Hidden(ctx, ids)
	return slices.DeleteFunc(said, func(one statement) bool { return hidden[one.NodeID] }), s.unlessNoGraphQL(err)
}

// unlessNoGraphQL lets a command go on where the API has no such route at all.
func (s Sources) unlessNoGraphQL(err error) error {
	if !github.IsNotFound(err) {
		return err
	}
	s.Log.Warnf("GraphQL is not served here, so hidden comments and resolved threads may reach the worker: %v", err)
	return nil
}

func (s Sources) render(on int, said []statement) string {
	text, _ := s.fit(on, said)
	return text
}

func (s statement) size(share int) int { return min(len(s.Body), share) + len(s.code) }

// fairShare is the length to which the longest texts must be cut for all to fit the room, but no less than the floor.
func fairShare[T any](all []T, room, floor int, size func(one T, share int) int) int {
	for share := room; ; share = max(share*9/10, floor) {
		total := 0
		for _, one := range all {
			total += size(one, share)
		}
		if total <= room || share <= floor {
			return share
		}
	}
}

// fit shortens the longest statements until all fit. Only if that is not enough does it leave out the oldest.
func (s Sources) fit(on int, said []statement) (text string, given []statement) {
	given = said
	for i := range said {
		said[i].Body = markdown.Visible(said[i].Body)
	}
	share := fairShare(said, maxThreadBytes, minShareBytes, statement.size)
	var kept []string
	room, shortened := maxThreadBytes, 0
	for i, one := range slices.Backward(said) {
		if room -= one.size(share); room < 0 {
			given = said[i+1:]
			kept = append(kept, "(Earlier comments are left out.)")
			s.Record.Note(fmt.Sprintf("The worker had no room for the oldest %s on #%d.", markdown.Count(i+1, "comment"), on))
			break
		}
		if len(one.Body) > share {
			shortened++
		}
		kept = append(kept, one.text(share))
	}
	if shortened > 0 {
		s.Record.Note(fmt.Sprintf("The worker got only the start of %s on #%d.", markdown.Count(shortened, "long comment"), on))
	}
	slices.Reverse(kept)
	return strings.Join(kept, "\n\n---\n\n"), given
}
