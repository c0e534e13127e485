package fakehub

import "fmt"

// QueueBot is who acts for the merge queue.
const QueueBot = "github-merge-queue[bot]"

// queueing is a pull request's part in the merge queue.
type queueing struct {
	by, pinned string // who put it there, and the head that they expected; by is empty while it is not there
	exits      []object
}

// Queued reports whether a pull request is in the merge queue.
func (h *Hub) Queued(number int) bool {
	defer h.lock()()
	return h.mustPull(number).pull.queue.by != ""
}

// Enqueue puts a pull request in the merge queue as login.
func (h *Hub) Enqueue(number int, login string) {
	defer h.lock()()
	h.enqueue(h.mustPull(number), login, "")
}

func (h *Hub) enqueue(i *issue, login, pinned string) {
	i.pull.queue.by, i.pull.queue.pinned = login, pinned
	h.record(i, login, "added_to_merge_queue", "")
}

// Dequeue takes a pull request out of the merge queue as login, if it is there.
func (h *Hub) Dequeue(number int, login string) {
	defer h.lock()()
	h.leaveQueue(h.mustPull(number), login, "manual")
}

// RunQueue ends the checks of a queued pull request, which merge it or put it out. None start for the workflow's token.
func (h *Hub) RunQueue(number int, pass bool) error {
	defer h.lock()()
	i := h.mustPull(number)
	p := i.pull
	if p.queue.by == "" || p.queue.by == ActionsBot {
		return nil
	}
	if !pass {
		h.leaveQueue(i, QueueBot, "failed_checks")
		return nil
	}
	m := Merge{Number: number, SHA: p.HeadSHA, PinnedSHA: p.queue.pinned, Base: p.Base, Method: "squash", Title: i.Title, By: QueueBot}
	var err error
	if m.Commit, err = h.mergeCommit(p, m); err != nil {
		return err
	}
	h.leaveQueue(i, QueueBot, "merged")
	return h.land(i, m)
}

func (h *Hub) leaveQueue(i *issue, login, reason string) {
	if i.pull == nil || i.pull.queue.by == "" {
		return
	}
	q := &i.pull.queue
	q.by = ""
	h.record(i, login, "removed_from_merge_queue", "")
	q.exits = append(q.exits, object{"id": fmt.Sprint("RFMQE_", h.nextID()), "createdAt": h.now, "reason": reason, "actor": actorJSON(login)})
}

// serveQueue answers the operation that has the field.
func (h *Hub) serveQueue(c *call, op operation, field string) reply {
	i := h.findNode(op.argument(map[bool]string{true: "pullRequestId", false: "id"}[field == "enqueuePullRequest"]))
	if i == nil || i.pull == nil {
		return graphQLError("NOT_FOUND", "Could not resolve to a node with that global id")
	}
	q := &i.pull.queue
	switch {
	case field == "isInMergeQueue":
		last := append([]object{}, q.exits[max(0, len(q.exits)-1):]...)
		return ok(object{"data": object{"node": object{field: q.by != "", "timelineItems": object{"nodes": last}}}})
	case !c.token.grants(writePulls) || !c.token.grants(writeContents):
		return graphQLError("FORBIDDEN", "Resource not accessible by integration")
	case field == "dequeuePullRequest" && q.by == "":
		return graphQLError("UNPROCESSABLE", "Pull request is not in the queue")
	case field == "dequeuePullRequest":
		h.leaveQueue(i, c.token.Login, "manual")
	default:
		pinned := op.argument("expectedHeadOid")
		if refusal := h.queueRefusal(i, pinned); refusal != "" {
			return graphQLError("UNPROCESSABLE", refusal)
		}
		h.enqueue(i, c.token.Login, pinned)
	}
	return ok(object{"data": object{field: object{"clientMutationId": nil}}})
}

func (h *Hub) queueRefusal(i *issue, pinned string) string {
	switch state, err := h.mergeability(i); {
	case err != nil:
		return err.Error()
	case !h.rules[i.pull.Base].MergeQueue:
		return "The base branch has no merge queue"
	case i.pull.queue.by != "":
		return "Pull request is already in the queue"
	case pinned != "" && pinned != i.pull.HeadSHA:
		return "The expected head OID does not match the head of the pull request"
	case state != Clean && state != Behind:
		return "Pull request is not mergeable: " + string(state)
	}
	return ""
}
