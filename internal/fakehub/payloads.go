package fakehub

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
