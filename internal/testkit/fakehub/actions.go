package fakehub

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"time"
)

// WorkflowRun is a run of a workflow on a commit. Its check suite has the same id as the run.
type WorkflowRun struct {
	ID         int64  // chosen by the hub when zero
	Name       string // CI when empty
	RunName    string // what the workflow's run-name came to, which GitHub gives in place of Name
	Path       string // .github/workflows/NAME.yml when empty
	Event      string // pull_request when empty
	Conclusion string
	Status     string // as for CheckRun
	Branch     string
	Actor      string     // who caused it; the workflow's token when empty
	ForkOwner  string     // set when the branch is a fork's
	Jobs       []CheckRun // listed among the commit's check runs too
	sha        string
	at         time.Time
}

// Dispatch records a request to start a workflow.
type Dispatch struct {
	Workflow, Ref, By string
	Inputs            map[string]any
}

// AddWorkflowRun adds a run to a commit and returns its id.
func (h *Hub) AddWorkflowRun(sha string, r WorkflowRun) int64 {
	defer h.lock()()
	r.ID, r.sha, r.at = cmp.Or(r.ID, h.nextID()), sha, h.tick()
	r.Name, r.Event, r.Status = cmp.Or(r.Name, "CI"), cmp.Or(r.Event, "pull_request"), runStatus(r.Status, r.Conclusion)
	r.Path = cmp.Or(r.Path, ".github/workflows/"+r.Name+".yml")
	for _, job := range r.Jobs {
		job.Suite = r.ID
		h.addCheckRun(sha, job)
	}
	h.runs = append(h.runs, r)
	return r.ID
}

// FinishWorkflowRun completes a run and its unfinished jobs.
func (h *Hub) FinishWorkflowRun(id int64, conclusion string) {
	defer h.lock()()
	r := &h.runs[slices.IndexFunc(h.runs, func(r WorkflowRun) bool { return r.ID == id })]
	r.Status, r.Conclusion = "completed", conclusion
	for n := range h.checks[r.sha] {
		if job := &h.checks[r.sha][n]; job.Suite == id && job.Conclusion == "" {
			job.Status, job.Conclusion = r.Status, conclusion
		}
	}
}

// Dispatches returns the workflow dispatches so far.
func (h *Hub) Dispatches() []Dispatch {
	defer h.lock()()
	return each(h.dispatches, func(d Dispatch) Dispatch {
		d.Inputs = maps.Clone(d.Inputs)
		return d
	})
}

func (h *Hub) runJSON(r WorkflowRun) object {
	url, repo := h.apiURL("/actions/runs/", r.ID), h.repoJSON(h.Owner)
	return h.links(object{
		"id": r.ID, "node_id": fmt.Sprint("WFR_", r.ID), "name": cmp.Or(r.RunName, r.Name),
		"display_title": cmp.Or(r.RunName, "Change something"), "path": r.Path, "event": r.Event,
		"status": r.Status, "conclusion": orNull(r.Conclusion), "head_sha": r.sha, "head_branch": orNull(r.Branch), "head_commit": nil,
		"workflow_id": crc32.ChecksumIEEE([]byte(r.Path)) >> 4, "check_suite_id": r.ID, "run_number": r.ID, "run_attempt": 1,
		"created_at": r.at, "updated_at": r.at, "run_started_at": r.at, "pull_requests": []object{},
		"repository": repo, "head_repository": h.repoJSON(cmp.Or(r.ForkOwner, h.Owner)),
		"url": url, "html_url": h.webURL("/actions/runs/", r.ID), "actor": h.userJSON(cmp.Or(r.Actor, ActionsBot)),
	}, url, "jobs logs check_suite artifacts cancel rerun workflow")
}

func (h *Hub) listRuns(c *call) reply {
	sha := c.query("head_sha")
	runs := filter(h.runs, func(r WorkflowRun) bool {
		return (sha == "" || sha == r.sha) && c.allows("event", r.Event) && c.allows("branch", r.Branch) &&
			(c.allows("status", r.Status) || c.allows("status", r.Conclusion))
	})
	slices.Reverse(runs)
	return countedPage(c, "workflow_runs", runs, h.runJSON)
}

func (h *Hub) onRun(serve func(*call, WorkflowRun) reply) func(*call) reply {
	return func(c *call) reply {
		if at := slices.IndexFunc(h.runs, func(r WorkflowRun) bool { return r.ID == c.id() }); at >= 0 {
			return serve(c, h.runs[at])
		}
		return notFound()
	}
}

func (h *Hub) getRun(_ *call, r WorkflowRun) reply { return ok(h.runJSON(r)) }

func (h *Hub) listJobs(c *call, r WorkflowRun) reply {
	jobs := filter(h.checks[r.sha], func(job CheckRun) bool { return job.Suite == r.ID })
	return countedPage(c, "jobs", jobs, func(job CheckRun) object {
		o := h.jobJSON(r.sha, job)
		o["check_run_url"], o["url"] = o["url"], h.apiURL("/actions/jobs/", job.id)
		o["run_id"], o["run_url"], o["workflow_name"] = r.ID, h.apiURL("/actions/runs/", r.ID), r.Name
		o["head_branch"], o["created_at"], o["labels"], o["steps"] = orNull(r.Branch), job.at, []string{}, stepsOf(job)
		return fill(o, nil, "runner_id runner_name runner_group_id runner_group_name")
	})
}

func stepsOf(job CheckRun) []object {
	if job.Steps == nil {
		job.Steps = []string{"Run make"}
	}
	steps := []object{}
	for i, name := range job.Steps {
		steps = append(steps, object{"name": name, "number": i + 1, "status": job.Status, "conclusion": orNull(job.Conclusion)})
	}
	return steps
}

// rerunFailedJobs leaves the run in progress, for FinishWorkflowRun.
func (h *Hub) rerunFailedJobs(_ *call, r WorkflowRun) reply {
	if r.Status != "completed" {
		return failure(http.StatusForbidden, "This workflow is already running")
	}
	run := &h.runs[slices.IndexFunc(h.runs, func(other WorkflowRun) bool { return other.ID == r.ID })]
	run.Status, run.Conclusion = "in_progress", ""
	for n := range h.checks[r.sha] {
		if job := &h.checks[r.sha][n]; job.Suite == r.ID && job.Conclusion == "failure" {
			job.Status, job.Conclusion = run.Status, ""
		}
	}
	return created(object{})
}

// DisableWorkflow turns off the workflow at a path.
func (h *Hub) DisableWorkflow(path string) {
	defer h.lock()()
	h.disabledWorkflows = append(h.disabledWorkflows, path)
}

func (h *Hub) listWorkflows(c *call) reply {
	const dir = ".github/workflows/"
	paths := slices.Sorted(maps.Keys(h.seed))
	if h.gitDir != "" {
		files, _ := h.filesAt(h.resolve(h.DefaultBranch)) // An empty repository has none.
		paths = sortedKeys(files)
	}
	paths = filter(paths, func(path string) bool { return path == dir+filepath.Base(path) })
	return countedPage(c, "workflows", paths, func(path string) object {
		id, state := crc32.ChecksumIEEE([]byte(path))>>4, "active"
		if slices.Contains(h.disabledWorkflows, path) {
			state = "disabled_manually"
		}
		return object{
			"id": id, "node_id": fmt.Sprint("W_", id), "name": path, "path": path, "state": state, "created_at": h.now, "updated_at": h.now,
			"url": h.apiURL("/actions/workflows/", id), "html_url": h.webURL("/actions"), "badge_url": h.webURL("/actions"),
		}
	})
}

func (h *Hub) postDispatch(c *call) reply {
	var in struct {
		Ref    string
		Inputs map[string]any
	}
	if !c.decode(&in) {
		return badJSON()
	}
	if h.resolve(in.Ref) == in.Ref {
		return unprocessable("No ref found for: " + in.Ref)
	}
	h.dispatches = append(h.dispatches, Dispatch{c.args[0], in.Ref, c.token.Login, in.Inputs})
	return noContent()
}

func (h *Hub) getWorkflowPermissions(c *call) reply {
	if h.person(c.token.Login).Role != Admin {
		return notAccessible(c.token, "administration=read")
	}
	return ok(object{"default_workflow_permissions": "read", "can_approve_pull_request_reviews": !h.settings.ActionsCannotCreatePulls})
}

// RequireReviewer makes the one environment, whose jobs wait for that person.
func (h *Hub) RequireReviewer(environment, login string) {
	defer h.lock()()
	h.reviewers = map[string]string{environment: login}
}

func (h *Hub) getEnvironment(c *call) reply {
	name := c.args[0]
	login, exists := h.reviewers[name]
	if !exists {
		return notFound()
	}
	rule := object{"id": 1, "node_id": "GA_1", "type": "required_reviewers"}
	rule["reviewers"] = []object{{"type": "User", "reviewer": h.userJSON(login)}}
	return ok(object{
		"id": 1, "node_id": "EN_1", "name": name, "url": h.apiURL("/environments/", name), "html_url": h.webURL("/deployments"),
		"created_at": h.now, "updated_at": h.now, "protection_rules": []object{rule},
	})
}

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
