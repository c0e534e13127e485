package fakehub

import (
	"fmt"
	"strconv"
)

// HideComment minimizes a comment.
func (h *Hub) HideComment(id int64) {
	defer h.lock()()
	h.hidden[fmt.Sprint("IC_", id)] = true
}

// HideReview minimizes a review's own text.
func (h *Hub) HideReview(id int64) {
	defer h.lock()()
	h.hidden[fmt.Sprint("PRR_", id)] = true
}

func (h *Hub) queryHidden(op operation) reply {
	ids, _ := op.Variables["ids"].([]any)
	if len(ids) > 100 {
		return graphQLError("ARGUMENT_LIMIT", "You may not provide more than 100 node ids.")
	}
	return ok(object{"data": object{"nodes": each(ids, func(id any) object { return object{"isMinimized": h.hidden[fmt.Sprint(id)]} })}})
}

// queryThreads makes each remark a thread of its own.
func (h *Hub) queryThreads(op operation) reply {
	i := h.findIssue(positive(op.argument("number"), 0))
	if i == nil || i.pull == nil {
		return graphQLError("NOT_FOUND", "Could not resolve to a PullRequest.")
	}
	remarks := i.pull.lineComments()
	from := min(positive(op.argument("after"), 0), len(remarks))
	to := min(from+positive(op.argument("first"), len(remarks)), len(remarks))
	return ok(object{"data": object{"repository": object{"pullRequest": object{"reviewThreads": object{
		"pageInfo": object{"hasNextPage": to < len(remarks), "endCursor": strconv.Itoa(to)},
		"nodes": each(remarks[from:to], func(m Remark) object {
			return object{"isResolved": m.Resolved, "comments": object{"nodes": []object{{"fullDatabaseId": fmt.Sprint(m.ID)}}}}
		}),
	}}}}})
}
