package fakehub

// ForcePush moves a branch to a commit as login.
func (h *Hub) ForcePush(branch, login, sha string) error {
	defer h.lock()()
	for _, i := range h.issues {
		if i.pull != nil && i.pull.Head == branch && i.State == "open" {
			h.record(i, login, "head_ref_force_pushed", "")
		}
	}
	return h.updateRef(login, "refs/heads/"+branch, sha)
}

// DeleteBranch deletes a branch as login, which closes its pull requests.
func (h *Hub) DeleteBranch(branch, login string) error {
	defer h.lock()()
	return h.deleteBranch(branch, login)
}

// CloseAsNotPlanned closes an issue as login.
func (h *Hub) CloseAsNotPlanned(number int, login string) {
	defer h.lock()()
	h.setState(h.mustIssue(number), login, "closed", "not_planned")
}

// MergeByHand merges a pull request as login, with a merge commit and whatever the rules say.
func (h *Hub) MergeByHand(number int, login string) (err error) {
	defer h.lock()()
	i := h.mustIssue(number)
	m := Merge{Number: number, SHA: i.pull.HeadSHA, Base: i.pull.Base, Method: "merge", Title: i.Title, By: login}
	if m.Commit, err = h.mergeCommit(i.pull, m); err != nil {
		return err
	}
	return h.land(i, m)
}
