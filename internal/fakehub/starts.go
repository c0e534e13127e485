package fakehub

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
