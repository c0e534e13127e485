package fakehub

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"path"
	"slices"
	"strings"
)

// historyOf lists a branch's last 100 commits, newest first, each followed by its parents. Made-up merges hide what git has.
func (h *Hub) historyOf(branch string) (commits [][]string, err error) {
	if tip := h.baseTip(branch); h.history.parents[tip] != nil || h.gitDir == "" {
		for _, commit := range h.history.ancestry(tip) {
			commits = append(commits, append([]string{commit}, h.history.parents[commit]...))
		}
		return commits[:min(len(commits), 100)], nil
	}
	out, err := h.git("rev-list", "--parents", "--max-count=100", "refs/heads/"+branch)
	for line := range strings.Lines(out) {
		commits = append(commits, strings.Fields(line))
	}
	return commits, err
}

func (h *Hub) queryLine(op operation) reply {
	commits, err := h.historyOf(strings.TrimPrefix(op.argument("qualifiedName"), "refs/heads/"))
	if err != nil {
		return ok(object{"data": object{"repository": object{"ref": nil}}})
	}
	return ok(object{"data": object{"repository": object{"ref": object{"target": object{"history": object{
		"nodes": each(commits, func(ids []string) object {
			parents := each(ids[1:min(len(ids), 2)], func(parent string) object { return object{"oid": parent} })
			return object{"id": "C_" + ids[0], "oid": ids[0], "parents": object{"nodes": parents}, "statusCheckRollup": h.rollup(ids[0])}
		}),
	}}}}}})
}

// rollup sums up the newest check of each name in each suite, whatever started it.
func (h *Hub) rollup(sha string) any {
	states := map[string]string{}
	for _, job := range h.checks[sha] {
		states[fmt.Sprint(job.Suite, job.Name)] = job.Conclusion
	}
	for _, status := range h.statuses[sha] {
		states[status.Context] = status.State
	}
	if len(states) == 0 {
		return nil
	}
	sum := "SUCCESS"
	for _, state := range states {
		switch state {
		case "success", "skipped", "neutral":
		case "", "pending":
			sum = "PENDING"
		default:
			return object{"state": "FAILURE"}
		}
	}
	return object{"state": sum}
}

func (h *Hub) queryPushes(c *call, op operation) reply {
	if !c.token.grants("actions=read") || !c.token.grants("checks=read") || !c.token.grants("statuses=read") {
		return graphQLError("FORBIDDEN", "Resource not accessible by integration")
	}
	ids, _ := op.Variables["ids"].([]any)
	return ok(object{"data": object{"nodes": each(ids, func(id any) object {
		sha := strings.TrimPrefix(fmt.Sprint(id), "C_")
		merges := filter(h.merges, func(m Merge) bool { return m.Commit == sha })
		return object{
			"url": h.webURL("/commit/", sha),
			"associatedPullRequests": object{"nodes": each(merges, func(m Merge) object {
				return object{"number": m.Number, "merged": true, "baseRefName": m.Base}
			})},
			"checkSuites": object{"nodes": h.suitesJSON(sha)},
			"status": object{"contexts": each(h.statuses[sha], func(s Status) object {
				return object{"context": s.Context, "state": strings.ToUpper(s.State), "createdAt": s.at}
			})},
		}
	})}})
}

// suitesJSON has a suite for each workflow run, and one for all other checks.
func (h *Hub) suitesJSON(sha string) []object {
	runs := filter(h.runs, func(r WorkflowRun) bool { return r.sha == sha })
	jobs := func(keep func(CheckRun) bool) object {
		return object{"nodes": each(filter(h.checks[sha], keep), func(job CheckRun) object {
			node := object{"databaseId": job.id, "name": job.Name, "conclusion": orNull(strings.ToUpper(job.Conclusion)), "completedAt": nil}
			if job.Conclusion != "" {
				node["completedAt"] = job.at
			}
			return node
		})}
	}
	return append(each(runs, func(r WorkflowRun) object {
		return object{
			"databaseId": r.ID, "status": strings.ToUpper(r.Status), "conclusion": orNull(strings.ToUpper(r.Conclusion)), "createdAt": r.at,
			"branch":    object{"name": cmp.Or(r.Branch, h.DefaultBranch)},
			"checkRuns": jobs(func(job CheckRun) bool { return job.Suite == r.ID }),
			"workflowRun": object{"databaseId": r.ID, "event": r.Event, "workflow": object{
				"databaseId": crc32.ChecksumIEEE([]byte(r.Path)) >> 4, "name": r.Name,
				"resourcePath": "/" + h.Repo + "/actions/workflows/" + path.Base(r.Path),
			}},
		}
	}), object{"databaseId": 1, "workflowRun": nil, "checkRuns": jobs(func(job CheckRun) bool {
		return !slices.ContainsFunc(runs, func(r WorkflowRun) bool { return r.ID == job.Suite })
	})})
}

// mutateRevert opens a synthetic pull request, each time that it is asked. SetMergeability makes it conflict.
func (h *Hub) mutateRevert(c *call, op operation) reply {
	i := h.findNode(op.argument("pullRequestId"))
	switch {
	case i == nil || i.pull == nil:
		return graphQLError("NOT_FOUND", "Could not resolve to a node with that global id")
	case !c.token.grants(writePulls) || !c.token.grants(writeContents):
		return graphQLError("FORBIDDEN", "Resource not accessible by integration")
	case c.token.Login == ActionsBot && h.settings.ActionsCannotCreatePulls:
		return graphQLError("FORBIDDEN", "GitHub Actions is not permitted to create or approve pull requests")
	case !i.pull.Merged || i.pull.forced == Dirty:
		return graphQLError("", "Sorry, this pull request couldn't be reverted automatically")
	}
	revert := h.openPull(h.withDefaults(Pull{
		Author: c.token.Login, Title: fmt.Sprint(op.Variables["title"]), Body: fmt.Sprint(op.Variables["body"]),
		Head: fmt.Sprint("revert-", i.Number, "-", i.pull.Head), Base: i.pull.Base,
	}))
	revert.pull.synthetic = true
	h.pushSynthetic(revert, i.pull.files)
	return ok(object{"data": object{"revertPullRequest": object{"revertPullRequest": object{"number": revert.Number}}}})
}

// listBranchCommits ignores since, and has nothing to tell of made-up commits.
func (h *Hub) listBranchCommits(c *call) reply {
	if h.gitDir == "" {
		return page(c, nil, h.commitJSON)
	}
	out, err := h.git("log", "-z", commitFormat, "--end-of-options", h.resolve(c.query("sha")), "--")
	if err != nil {
		return notFound()
	}
	return page(c, records(out), h.commitJSON)
}
