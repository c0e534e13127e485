package fakehub

// Empty deletes the default branch, which leaves a new repository without a commit.
func (h *Hub) Empty() error {
	defer h.lock()()
	if err := h.startGit(); err != nil {
		return err
	}
	return h.updateRef(h.Owner, "-d", "refs/heads/"+h.DefaultBranch)
}
