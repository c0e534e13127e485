package fakehub

import (
	"slices"
	"strings"
)

// RunEvent is the payload of the workflow_run event for a run that has completed.
func (h *Hub) RunEvent(id int64) []byte {
	defer h.lock()()
	run := h.runs[slices.IndexFunc(h.runs, func(r WorkflowRun) bool { return r.ID == id })]
	return h.payload(ActionsBot, object{"action": "completed", "workflow_run": h.runJSON(run)})
}

// ReviewEvent is the payload of the pull_request_review event that submitted a review. Events spell its state in lower case.
func (h *Hub) ReviewEvent(number int, id int64) []byte {
	defer h.lock()()
	i := h.mustPull(number)
	given := i.pull.reviews[slices.IndexFunc(i.pull.reviews, func(r Review) bool { return r.ID == id })]
	given.State = strings.ToLower(given.State)
	return h.payload(given.Author, object{"action": "submitted", "review": h.reviewJSON(i, given), "pull_request": h.pullJSON(i)})
}

// PushEvent is the payload of a push to a branch by login.
func (h *Hub) PushEvent(branch, login string) []byte {
	defer h.lock()()
	return h.payload(login, object{"ref": "refs/heads/" + branch, "after": h.branches[branch], "deleted": false})
}

// ScheduleEvent is the payload of a schedule. GitHub has not always put the repository in it.
func ScheduleEvent() []byte { return []byte(`{"schedule": "*/15 * * * *"}`) }
