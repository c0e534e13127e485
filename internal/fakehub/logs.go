package fakehub

import (
	"cmp"
	"fmt"
	"net/http"
)

func (h *Hub) job(id int64) (CheckRun, bool) {
	for _, checks := range h.checks {
		for _, job := range checks {
			if job.id == id {
				return job, true
			}
		}
	}
	return CheckRun{}, false
}

func (h *Hub) redirectToLog(c *call) reply {
	switch job, found := h.job(c.id()); {
	case !found:
		return notFound()
	case job.Log == "" && job.LogURL == "":
		return failure(http.StatusGone, "Gone")
	default:
		return reply{status: http.StatusFound}.with("Location", cmp.Or(job.LogURL, fmt.Sprint(c.origin, "/stored-logs/", job.id)))
	}
}

// getStoredLog refuses a token, as a store that takes signed addresses does.
func (h *Hub) getStoredLog(c *call) reply {
	if c.Header.Get("Authorization") != "" {
		return failure(http.StatusBadRequest, "The address is signed already")
	}
	job, _ := h.job(c.id())
	return ok([]byte(job.Log))
}
