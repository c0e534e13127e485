package github

import (
	"context"

	rest "github.com/google/go-github/v62/github"
)

// Reacted is one account's reaction to a comment.
type Reacted struct {
	By   User
	With Reaction
}

// Reactions lists the reactions to a comment.
func (r *Repo) Reactions(ctx context.Context, commentID int64) ([]Reacted, error) {
	convert := func(reaction *rest.Reaction) Reacted {
		return Reacted{By: UserFrom(reaction.GetUser(), ""), With: Reaction(reaction.GetContent())}
	}
	reactions, err := list(convert, func(page rest.ListOptions) ([]*rest.Reaction, *rest.Response, error) {
		return r.api.Reactions.ListIssueCommentReactions(ctx, r.owner, r.name, commentID, &page)
	})
	return reactions, explain(err, readConversation, "read the reactions to comment %d", commentID)
}
