package fakehub

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// CheckRun is one check of a commit.
type CheckRun struct {
	Name       string
	Conclusion string
	Status     string // when empty: completed with a conclusion, in_progress without
	App        string // the app's slug; github-actions when empty
	Suite      int64  // the id of the workflow run that it is a job of, if any
	Summary    string
	Log        string   // a job's; it has expired if this and LogURL are empty
	LogURL     string   // where to find the log instead
	Steps      []string // a job's names for them; when nil, it has one
	Title      string
	Text       string
	Notes      []string // its annotations, each on a.go:1
	Took       time.Duration

	id int64
	at time.Time
}

// Status is a commit status: success, pending, failure or error.
type Status struct {
	Context, State, Description string

	id int64
	at time.Time
}

// AddCheckRun adds a check run to a commit and returns its id. Earlier runs of that name stay listed.
func (h *Hub) AddCheckRun(sha string, r CheckRun) int64 {
	defer h.lock()()
	return h.addCheckRun(sha, r)
}

// FinishCheckRun completes a check run.
func (h *Hub) FinishCheckRun(sha string, id int64, conclusion string) {
	defer h.lock()()
	r := &h.checks[sha][slices.IndexFunc(h.checks[sha], func(r CheckRun) bool { return r.id == id })]
	r.Status, r.Conclusion = "completed", conclusion
}

// AddStatus sets a commit's status for a context.
func (h *Hub) AddStatus(sha string, s Status) {
	defer h.lock()()
	s.id, s.at = h.nextID(), h.tick()
	h.statuses[sha] = append(filter(h.statuses[sha], func(old Status) bool { return old.Context != s.Context }), s)
}

func (h *Hub) addCheckRun(sha string, r CheckRun) int64 {
	r.id, r.at, r.Status, r.App = h.nextID(), h.tick(), runStatus(r.Status, r.Conclusion), cmp.Or(r.App, "github-actions")
	r.Suite = cmp.Or(r.Suite, 1)
	h.checks[sha] = append(h.checks[sha], r)
	return r.id
}

func runStatus(status, conclusion string) string {
	if conclusion == "" {
		return cmp.Or(status, "in_progress")
	}
	return cmp.Or(status, "completed")
}

func (h *Hub) passed(sha, name string) bool {
	for _, r := range slices.Backward(h.checks[sha]) {
		if r.Name == name {
			return r.Conclusion == "success" || r.Conclusion == "neutral" || r.Conclusion == "skipped"
		}
	}
	return slices.ContainsFunc(h.statuses[sha], func(s Status) bool { return s.Context == name && s.State == "success" })
}

// jobJSON has the fields that a check run and a job share.
func (h *Hub) jobJSON(sha string, r CheckRun) object {
	o := object{
		"id": r.id, "node_id": fmt.Sprint("CR_", r.id), "name": r.Name, "head_sha": sha, "status": r.Status,
		"conclusion": orNull(r.Conclusion), "started_at": r.at, "completed_at": nil,
		"url": h.apiURL("/check-runs/", r.id), "html_url": h.webURL("/actions/runs/", r.Suite, "/job/", r.id),
	}
	if r.Status == "completed" {
		o["completed_at"] = r.at.Add(r.Took)
	}
	return o
}

func (h *Hub) listCheckRuns(c *call) reply {
	sha := h.resolve(c.args[0])
	runs := filter(h.checks[sha], func(r CheckRun) bool { return c.allows("check_name", r.Name) && c.allows("status", r.Status) })
	slices.Reverse(runs)
	return countedPage(c, "check_runs", runs, func(r CheckRun) object {
		o := h.jobJSON(sha, r)
		o["details_url"], o["external_id"], o["pull_requests"], o["check_suite"] = o["html_url"], "", []object{}, object{"id": r.Suite}
		o["output"] = object{
			"title": orNull(r.Title), "summary": orNull(r.Summary), "text": orNull(r.Text),
			"annotations_count": len(r.Notes), "annotations_url": o["url"],
		}
		bot := h.userJSON(r.App + "[bot]")
		o["app"] = object{
			"id": bot["id"], "node_id": "A_" + r.App, "slug": r.App, "name": r.App, "description": nil, "owner": h.userJSON(h.Owner),
			"external_url": h.URL, "html_url": h.URL, "created_at": r.at, "updated_at": r.at, "permissions": object{}, "events": []string{},
		}
		return o
	})
}

func (h *Hub) listAnnotations(c *call) reply {
	for _, runs := range h.checks {
		if at := slices.IndexFunc(runs, func(r CheckRun) bool { return r.id == c.id() }); at >= 0 {
			return page(c, runs[at].Notes, func(message string) object {
				o := object{"path": "a.go", "start_line": 1, "end_line": 1, "annotation_level": "failure", "message": message, "blob_href": h.URL}
				return fill(o, nil, "start_column end_column title raw_details")
			})
		}
	}
	return notFound()
}

func (h *Hub) getCombinedStatus(c *call) reply {
	sha := h.resolve(c.args[0])
	statuses := h.statuses[sha]
	some := func(state string) bool {
		return slices.ContainsFunc(statuses, func(s Status) bool { return s.State == state })
	}
	state := "success"
	if some("failure") || some("error") {
		state = "failure"
	} else if some("pending") || len(statuses) == 0 {
		state = "pending"
	}
	r := page(c, statuses, func(s Status) object {
		return object{
			"id": s.id, "node_id": fmt.Sprint("SC_", s.id), "context": s.Context, "state": s.State, "description": orNull(s.Description),
			"target_url": nil, "avatar_url": nil, "url": h.apiURL("/statuses/", sha), "created_at": s.at, "updated_at": s.at,
		}
	})
	r.body = object{
		"state": state, "sha": sha, "total_count": len(statuses), "statuses": r.body, "repository": h.repoJSON(h.Owner),
		"url": h.apiURL("/commits/", sha, "/status"), "commit_url": h.apiURL("/commits/", sha),
	}
	return r
}
