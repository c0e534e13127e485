package prompt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/status"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/marker"
)

const (
	maxThreadBytes = 100_000
	// maxOutsiders bounds the look-ups that strangers can cause by commenting.
	maxOutsiders = 20
)

// Conversations is what Sources reads.
type Conversations interface {
	Issue(ctx context.Context, number int) (hub.Issue, error)
	Comments(ctx context.Context, number int) ([]hub.Comment, error)
	Reviews(ctx context.Context, number int) ([]hub.Review, error)
	Remarks(ctx context.Context, number int) ([]hub.Remark, error)
}

// Sources is the text that one verb may give its workers. A stranger's never gets through.
type Sources struct {
	GitHub    Conversations
	Self      marker.Self
	Issue     *issue.Snapshot
	CommentID int64 // the command, which is given as Steering
	Steering  string
	// Trusts reports whether a person's words may reach this verb's prompt.
	Trusts func(context.Context, hub.User) (bool, error)
}

// Command is the authorized text: the issue, its trusted comments and the steering.
func (s Sources) Command(ctx context.Context) ([]Passage, error) {
	comments, err := s.GitHub.Comments(ctx, s.Issue.Number)
	if err != nil {
		return nil, err
	}
	thread, err := s.onlyTrustedComments(ctx, comments)
	return []Passage{
		Code("ISSUE_TITLE", s.Issue.Title), // A title is no Markdown: GitHub shows all of it.
		Prose("ISSUE_BODY", s.Issue.Body),
		{"COMMENTS", thread},
		Code("LAST_RUN", status.LastUnfinished(s.Self, comments)), // The comments may answer it.
		Prose("STEERING", s.Steering),
	}, err
}

// CommandOn is Command, and for a command on our pull request also the issue behind it.
func (s Sources) CommandOn(ctx context.Context, workIssue int) ([]Passage, error) {
	passages, err := s.Command(ctx)
	if err != nil || !s.Issue.IsPull || workIssue == s.Issue.Number {
		return passages, err
	}
	linked, err := s.GitHub.Issue(ctx, workIssue)
	if err != nil {
		return nil, err
	}
	more, err := s.OnlyIfTrusted(ctx, "LINKED_ISSUE", linked)
	return append(passages, more...), err
}

// OnlyIfTrusted is for any issue that the command did not name itself.
// A stranger's may have been vouched for in another command, and have changed since.
func (s Sources) OnlyIfTrusted(ctx context.Context, name string, other hub.Issue) ([]Passage, error) {
	if !s.Self.Wrote(other.Author, other.Body) {
		if trusted, err := s.Trusts(ctx, other.Author); err != nil || !trusted {
			return nil, err
		}
	}
	return []Passage{Prose(name, other.Title+"\n\n"+other.Body)}, nil
}

// onlyTrustedComments renders the newest comments that fit. A stranger's never reach a prompt,
// and neither do ours, which repeat what a model said.
func (s Sources) onlyTrustedComments(ctx context.Context, comments []hub.Comment) (string, error) {
	var kept []string
	room, outsiders := maxThreadBytes, map[string]bool{}
	for _, comment := range slices.Backward(comments) {
		author := comment.Author
		isTheCommand := comment.ID != 0 && comment.ID == s.CommentID
		if isTheCommand || marker.Marked(comment.Body) || strings.TrimSpace(comment.Body) == "" {
			continue
		}
		if isOutsider(author) && !outsiders[author.Login] {
			if len(outsiders) == maxOutsiders {
				continue
			}
			outsiders[author.Login] = true
		}
		trusted, err := s.Trusts(ctx, author)
		if err != nil {
			return "", err
		}
		if !trusted {
			continue
		}
		text := fmt.Sprintf("%s wrote:\n%s", author.Login, markdown.Visible(comment.Body))
		if room -= len(text); room < 0 {
			kept = append(kept, "(Earlier comments are left out.)")
			break
		}
		kept = append(kept, text)
	}
	slices.Reverse(kept)
	return strings.Join(kept, "\n\n---\n\n"), nil
}

func isOutsider(person hub.User) bool {
	return !slices.Contains([]string{config.Owner, config.Member, config.Collaborator}, person.Association)
}
