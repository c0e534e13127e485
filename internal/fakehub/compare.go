package fakehub

import (
	"strings"
)

// getComparison gives the counts and the merge base, and lists no commits or files.
func (h *Hub) getComparison(c *call) reply {
	from, to, _ := strings.Cut(c.args[0], "...")
	base, head := h.resolve(from), h.resolve(to)
	mergeBase, ahead, behind, err := h.compare(strings.TrimPrefix(from, "refs/heads/"), base, head)
	if err != nil {
		return notFound()
	}
	commit := func(sha string) object {
		return h.commitJSON(sha + "\n" + sha + "\n\nA\na@example.com\nA\na@example.com\n")
	}
	return ok(fill(object{
		"status":   []string{"identical", "ahead", "behind", "diverged"}[min(ahead, 1)+2*min(behind, 1)],
		"ahead_by": ahead, "behind_by": behind, "total_commits": ahead, "commits": []object{},
		"base_commit": commit(base), "merge_base_commit": commit(mergeBase),
	}, h.apiURL("/compare/", c.args[0]), "url html_url permalink_url diff_url patch_url"))
}

func (h *Hub) compare(branch, base, head string) (mergeBase string, ahead, behind int, err error) {
	if h.history.knows(head) {
		tip := h.baseTip(branch)
		return base, len(h.history.only(head, tip)), len(h.history.only(tip, head)), nil
	}
	if mergeBase, err = h.git("merge-base", base, head); err == nil {
		ahead, err = h.countCommits(base, head)
	}
	if err == nil {
		behind, err = h.countCommits(head, base)
	}
	return strings.TrimSpace(mergeBase), ahead, behind, err
}
