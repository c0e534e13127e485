package github

import (
	"context"
	"strings"
	"time"
)

const (
	queuePlaceQuery = `query($id: ID!) { node(id: $id) { ... on PullRequest { isInMergeQueue
		timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) {
			nodes { ... on RemovedFromMergeQueueEvent { id createdAt reason actor { login } } } } } } }`
	enqueueMutation = `mutation($id: ID!, $head: GitObjectID!) {
		enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { clientMutationId } }`
	dequeueMutation = `mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }`

	useQueue = "contents: write` and `pull-requests: write"
)

// QueuePlace is where a pull request stands with its base's merge queue.
type QueuePlace struct {
	Queued bool
	Left   QueueExit // the last one; zero if it never left
}

// QueueExit is one time that a pull request left the queue unmerged.
type QueueExit struct {
	ID, By, Reason string
	At             time.Time
}

// QueuePlace counts a pull request that the queue has merged as queued.
func (r *Repo) QueuePlace(ctx context.Context, pull Pull) (QueuePlace, error) {
	var data struct {
		Node struct {
			IsInMergeQueue *bool
			TimelineItems  struct {
				Nodes []struct {
					ID, Reason string
					CreatedAt  time.Time
					Actor      struct{ Login string }
				}
			}
		}
	}
	err := r.graphQL(ctx, queuePlaceQuery, map[string]any{"id": pull.NodeID}, &data)
	if err = needing("place in the queue", data.Node.IsInMergeQueue != nil, err); err != nil {
		return QueuePlace{}, explain(err, "pull-requests: read", "ask whether #%d is in the merge queue", pull.Number)
	}
	place := QueuePlace{Queued: *data.Node.IsInMergeQueue}
	for _, exit := range data.Node.TimelineItems.Nodes {
		if strings.EqualFold(exit.Reason, "merged") {
			return QueuePlace{Queued: true}, nil
		}
		place.Left = QueueExit{exit.ID, exit.Actor.Login, exit.Reason, exit.CreatedAt}
	}
	return place, nil
}

// Enqueue puts a pull request in the merge queue, if it is still at the head given. After an error it may be there.
func (r *Repo) Enqueue(ctx context.Context, pull Pull) error {
	err := r.graphQL(ctx, enqueueMutation, map[string]any{"id": pull.NodeID, "head": pull.Head.SHA}, new(any))
	return explain(err, useQueue, "put #%d in the merge queue", pull.Number)
}

// Dequeue takes a pull request out of the merge queue.
func (r *Repo) Dequeue(ctx context.Context, pull Pull) error {
	err := r.graphQL(ctx, dequeueMutation, map[string]any{"id": pull.NodeID}, new(any))
	return explain(err, useQueue, "take #%d out of the merge queue", pull.Number)
}
