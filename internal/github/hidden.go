package github

import (
	"context"
	"fmt"
	"slices"
)

// Hidden reports which of the comments and reviews, by node id, a person has hidden. REST does not say.
func (r *Repo) Hidden(ctx context.Context, nodeIDs []string) (map[string]bool, error) {
	const query = `query($ids: [ID!]!) { nodes(ids: $ids) { ... on Minimizable { isMinimized } } }`
	hidden := map[string]bool{}
	for ids := range slices.Chunk(nodeIDs, pageSize) {
		var data struct{ Nodes []struct{ IsMinimized bool } }
		err := r.graphQL(ctx, query, map[string]any{"ids": ids}, &data)
		if err = needing("answer for each comment", len(data.Nodes) == len(ids), err); err != nil {
			return nil, explain(err, readConversation, "ask which comments are hidden")
		}
		for i, node := range data.Nodes {
			hidden[ids[i]] = node.IsMinimized
		}
	}
	return hidden, nil
}

// Resolved reports which of a pull request's remarks, by id, are in a resolved thread. REST does not say.
// It knows the first 100 of each thread, and any later one replies to the first.
func (r *Repo) Resolved(ctx context.Context, number int) (map[int64]bool, error) {
	const query = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved comments(first: 100) { nodes { fullDatabaseId } } }
  } } }
}`
	resolved := map[int64]bool{}
	variables := map[string]any{"owner": r.owner, "name": r.name, "number": number}
	for range maxPages {
		var data struct {
			Repository struct {
				PullRequest struct{ ReviewThreads threadsPage }
			}
		}
		err := r.graphQL(ctx, query, variables, &data)
		page := data.Repository.PullRequest.ReviewThreads
		if err = needing("threads", page.Nodes != nil, err); err != nil {
			return nil, explain(err, "pull-requests: read", "ask which threads of #%d are resolved", number)
		}
		for _, thread := range page.Nodes {
			for _, remark := range thread.Comments.Nodes {
				resolved[remark.ID] = thread.IsResolved
			}
		}
		if !page.PageInfo.HasNextPage {
			return resolved, nil
		}
		variables["after"] = page.PageInfo.EndCursor
	}
	return nil, fmt.Errorf("#%d has more than %d threads, which is the limit", number, maxPages*pageSize)
}

type threadsPage struct {
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
	Nodes []struct {
		IsResolved bool
		Comments   struct {
			Nodes []struct {
				ID int64 `json:"fullDatabaseId,string"`
			}
		}
	}
}
