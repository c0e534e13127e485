package fakehub

import (
	"net/http"
	"slices"
)

// cancelRun ends the run at once, where GitHub takes a while.
func (h *Hub) cancelRun(_ *call, r WorkflowRun) reply {
	if r.Status == "completed" {
		return failure(http.StatusConflict, "Cannot cancel a workflow run that is completed.")
	}
	run := &h.runs[slices.IndexFunc(h.runs, func(other WorkflowRun) bool { return other.ID == r.ID })]
	run.Status, run.Conclusion = "completed", "cancelled"
	accepted := ok(object{})
	accepted.status = http.StatusAccepted
	return accepted
}
