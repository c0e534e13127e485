package fakehub

import (
	"slices"
	"strings"
)

// CommentEvent is the payload of the issue_comment event that created a comment, with the issue as it is now.
func (h *Hub) CommentEvent(id int64) []byte {
	defer h.lock()()
	m := h.mustComment(id)
	return h.payload(m.Author, object{"action": "created", "comment": h.commentJSON(m), "issue": h.issueJSON(h.mustIssue(m.Issue))})
}

// DispatchEvent is the payload of a workflow_dispatch by login.
func (h *Hub) DispatchEvent(login string, inputs map[string]string) []byte {
	defer h.lock()()
	return h.payload(login, object{"inputs": inputs, "ref": "refs/heads/" + h.DefaultBranch, "workflow": ".github/workflows/autoducks.yml"})
}

func (h *Hub) payload(sender string, event object) []byte {
	event["sender"], event["repository"] = h.userJSON(sender), h.repoJSON(h.Owner)
	if !h.personal {
		event["organization"] = h.orgJSON()
	}
	return mustJSON(event)
}

// LabelEvent is the payload of the issues event for a label that login has put, with the issue as it is now.
func (h *Hub) LabelEvent(number int, login, label string) []byte {
	defer h.lock()()
	return h.payload(login, object{"action": "labeled", "label": h.labelJSON(label), "issue": h.issueJSON(h.mustIssue(number))})
}

// PullEvent is the payload of a pull_request event, such as "opened", that login caused.
func (h *Hub) PullEvent(number int, login, action string) []byte {
	defer h.lock()()
	return h.payload(login, object{"action": action, "number": number, "pull_request": h.pullJSON(h.mustPull(number))})
}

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
