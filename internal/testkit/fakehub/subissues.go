package fakehub

import "slices"

// AddSubIssue puts child under parent.
func (h *Hub) AddSubIssue(parent, child int) {
	defer h.lock()()
	adopt(h.mustIssue(parent), h.mustIssue(child))
}

func adopt(parent, child *issue) {
	child.Parent = parent.Number
	parent.SubIssues = append(parent.SubIssues, child.Number)
}

// namedSubIssue finds the issue that the body names by id, which is not its number.
func (h *Hub) namedSubIssue(c *call) *issue {
	var in struct {
		ID int64 `json:"sub_issue_id"`
	}
	if !c.decode(&in) {
		return nil
	}
	if at := slices.IndexFunc(h.issues, func(i *issue) bool { return i.ID == in.ID }); at >= 0 {
		return h.issues[at]
	}
	return nil
}

func (h *Hub) getParent(_ *call, i *issue) reply {
	if i.Parent == 0 {
		return notFound()
	}
	return ok(h.issueJSON(h.mustIssue(i.Parent)))
}

func (h *Hub) listSubIssues(c *call, i *issue) reply {
	return page(c, each(i.SubIssues, h.mustIssue), h.issueJSON)
}

func (h *Hub) addSubIssue(c *call, parent *issue) reply {
	child := h.namedSubIssue(c)
	if child == nil {
		return notFound()
	}
	if child.Parent != 0 || child == parent {
		return invalid("Issue", "Issue may not contain duplicate sub-issues and Sub issue may only have one parent")
	}
	adopt(parent, child)
	return created(h.issueJSON(parent))
}

func (h *Hub) removeSubIssue(c *call, parent *issue) reply {
	child := h.namedSubIssue(c)
	if child == nil || child.Parent != parent.Number {
		return notFound()
	}
	child.Parent = 0
	parent.SubIssues = filter(parent.SubIssues, func(n int) bool { return n != child.Number })
	return ok(h.issueJSON(parent))
}
