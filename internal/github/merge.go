package github

import (
	"context"
	"errors"
	"strings"
	"time"

	rest "github.com/google/go-github/v62/github"
)

// Merge describes the merge of one commit.
type Merge struct {
	Head           string // GitHub answers 409 if the pull request is at any other commit
	Method         string
	Title, Message string
}

// Merge merges a pull request. It is never retried: after an error the merge may have happened.
func (r *Repo) Merge(ctx context.Context, number int, merge Merge) error {
	if merge.Head == "" { // GitHub would merge whatever is there.
		return explain(errors.New("no head commit was named"), "", "merge #%d", number)
	}
	result, _, err := r.api.PullRequests.Merge(ctx, r.owner, r.name, number, merge.Message, &rest.PullRequestOptions{
		SHA: merge.Head, MergeMethod: merge.Method, CommitTitle: merge.Title, DontDefaultIfBlank: true,
	})
	if err == nil && !result.GetMerged() {
		err = errors.New("GitHub did not confirm it")
	}
	return explain(err, "contents: write", "merge #%d", number)
}

// UpdateBranch asks GitHub to merge the base into a pull request that is at head. GitHub does so a moment later.
func (r *Repo) UpdateBranch(ctx context.Context, number int, head string) error {
	_, _, err := r.api.PullRequests.UpdateBranch(ctx, r.owner, r.name, number, &rest.PullRequestBranchUpdateOptions{ExpectedHeadSHA: &head})
	if _, accepted := errors.AsType[*rest.AcceptedError](err); accepted {
		return nil
	}
	return explain(err, "contents: write` and `pull-requests: write", "update the branch of #%d", number)
}

const (
	queuePlaceQuery = `query($id: ID!) { node(id: $id) { ... on PullRequest { isInMergeQueue
		timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) {
			nodes { ... on RemovedFromMergeQueueEvent { id createdAt reason actor { login } } } } } } }`
	enqueueMutation = `mutation($id: ID!, $head: GitObjectID!) {
		enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { clientMutationId } }`
	dequeueMutation = `mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }`

	useQueue = "contents: write` and `pull-requests: write"
)

// QueueLogin is who acts for a merge queue.
const QueueLogin = "github-merge-queue[bot]"

// QueuePlace says whether a pull request is in the merge queue of its base, and when it last left.
type QueuePlace struct {
	Queued bool
	Left   QueueExit // the last one; zero if it never left
}

// QueueExit is one time that a pull request left the queue unmerged.
type QueueExit struct {
	ID, By, Reason string
	At             time.Time
}

// QueuePlace asks GitHub about the merge queue. A pull request that the queue has merged counts as queued.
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
	if err = requireField("place in the queue", data.Node.IsInMergeQueue != nil, err); err != nil {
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
