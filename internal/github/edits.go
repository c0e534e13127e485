package github

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/org/autoducks-action/internal/command"
)

// maxLateness is how far an unedited comment's updated_at can come after its created_at.
const maxLateness = 2 * time.Second

// settleEdits takes that lateness out of each comment that was never edited, so that Edited is right.
// It asks only about those that an edit makes void.
func settleEdits[T any](ctx context.Context, r *Repo, listed []T, commentIn func(*T) *Comment) error {
	const query = `query($ids: [ID!]!) { nodes(ids: $ids) { ... on IssueComment { lastEditedAt } } }`
	var doubtful []*Comment
	for i := range listed {
		c := commentIn(&listed[i])
		inDoubt := c.Edited() && c.UpdatedAt.Sub(c.CreatedAt) <= maxLateness
		if inDoubt && (command.Possible(c.Body) || r.countsOnlyUnedited != nil && r.countsOnlyUnedited(*c)) {
			doubtful = append(doubtful, c)
		}
	}
	for some := range slices.Chunk(doubtful, pageSize) {
		var ids []string
		for _, comment := range some {
			ids = append(ids, comment.NodeID)
		}
		var data struct {
			Nodes []struct{ LastEditedAt json.RawMessage }
		}
		err := r.graphQL(ctx, query, map[string]any{"ids": ids}, &data)
		err = explain(needing("answer for each comment", len(data.Nodes) == len(ids), err), readConversation, "ask which comments were edited")
		if IsNotFound(err) { // A server without GraphQL leaves them edited.
			return nil
		} else if err != nil { // Edited is no safe guess, since an edited /stop stops nothing.
			return err
		}
		for i, node := range data.Nodes {
			if string(node.LastEditedAt) == "null" { // An answer without the field says nothing.
				some[i].UpdatedAt = some[i].CreatedAt
			}
		}
	}
	return nil
}
