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
