package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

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

// issuePassages are the authorized text of the command: the issue, its trusted comments and the steering.
func (r *run) issuePassages(ctx context.Context) ([]passage, error) {
	comments, err := r.GitHub.Comments(ctx, r.issue.Number)
	if err != nil {
		return nil, err
	}
	thread, err := r.onlyTrustedComments(ctx, comments)
	return []passage{
		{"ISSUE_TITLE", markdown.Reveal(r.issue.Title)}, // A title is no Markdown: GitHub shows all of it.
		prose("ISSUE_BODY", r.issue.Body),
		{"COMMENTS", thread},
		code("LAST_RUN", r.lastUnfinishedRun(comments)),
		prose("STEERING", r.decision.Command.Steering),
	}, err
}

// lastUnfinishedRun is what the previous command said, if it failed or asked something. The comments may answer it.
func (r *run) lastUnfinishedRun(comments []hub.Comment) string {
	for _, status := range slices.Backward(marker.Find[statusState](r.self, marker.Status, comments)) {
		switch status.State.Outcome {
		case "", refused:
			continue
		case done:
			return ""
		default:
			_, text := marker.Split(status.Body)
			return strings.TrimSpace(text)
		}
	}
	return ""
}

// onlyTrustedComments renders the newest comments that fit. A stranger's never reach a prompt,
// and neither do ours, which repeat what a model said.
func (r *run) onlyTrustedComments(ctx context.Context, comments []hub.Comment) (string, error) {
	var kept []string
	room, outsiders := maxThreadBytes, map[string]bool{}
	for _, comment := range slices.Backward(comments) {
		author := comment.Author
		if comment.ID == r.decision.Comment.ID || marker.Marked(comment.Body) || strings.TrimSpace(comment.Body) == "" {
			continue
		}
		if !slices.Contains([]string{config.Owner, config.Member, config.Collaborator}, author.Association) && !outsiders[author.Login] {
			if len(outsiders) == maxOutsiders {
				continue
			}
			outsiders[author.Login] = true
		}
		trusted, err := r.trusts(ctx, author)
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

// isOursOrTrusted is the test for any issue, pull request or review that the command did not name itself.
func (r *run) isOursOrTrusted(ctx context.Context, author hub.User, body string) (bool, error) {
	if r.self.Wrote(author, body) {
		return true, nil
	}
	return r.trusts(ctx, author)
}

func (r *run) trusts(ctx context.Context, user hub.User) (bool, error) {
	return r.decision.Trust.Trusts(ctx, user, r.decision.Command.Verb)
}
