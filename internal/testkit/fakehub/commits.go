package fakehub

import "strings"

// commitFormat is what commitJSON reads.
const commitFormat = "--format=%H%n%T%n%P%n%an%n%ae%n%cn%n%ce%n%B"

// listCommits has nothing to tell of a synthetic pull request.
func (h *Hub) listCommits(c *call, i *issue) reply {
	if i.pull.synthetic {
		return page(c, nil, h.commitJSON)
	}
	out, err := h.git("log", "-z", "--reverse", commitFormat, i.pull.baseSHA+".."+i.pull.HeadSHA)
	if err != nil {
		return broken(err)
	}
	return page(c, records(out), h.commitJSON)
}

func (h *Hub) commitJSON(record string) object {
	fields := strings.SplitN(record, "\n", 8)
	pointer := func(sha string) object { return object{"sha": sha, "url": h.apiURL("/commits/", sha)} }
	o := pointer(fields[0])
	o["node_id"], o["html_url"] = "C_"+fields[0], h.webURL("/commit/", fields[0])
	o["comments_url"] = h.apiURL("/commits/", fields[0], "/comments")
	o["author"], o["committer"], o["parents"] = nil, nil, each(strings.Fields(fields[2]), pointer)
	o["commit"] = object{
		"url": o["url"], "tree": pointer(fields[1]), "comment_count": 0, "message": strings.TrimSpace(fields[7]),
		"author": object{"name": fields[3], "email": fields[4]}, "committer": object{"name": fields[5], "email": fields[6]},
	}
	return o
}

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
