package fakehub

import (
	"cmp" //nolint:gosec // Git names blobs by SHA-1.
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
)

// Rules protect a branch. They bind the merge API, and only Signatures binds pushes.
type Rules struct {
	RequiredChecks []string
	UpToDate       bool // the head must contain the base
	Approvals      int
	MergeQueue     bool
	Signatures     bool
	Classic        bool // branch protection, which branches/X reports, in place of a ruleset
}

// SetRules replaces a branch's rules.
func (h *Hub) SetRules(branch string, r Rules) {
	defer h.lock()()
	r.RequiredChecks = slices.Clone(r.RequiredChecks)
	h.rules[branch] = r
}

// Branches returns the names of all branches, sorted.
func (h *Hub) Branches() []string {
	defer h.lock()()
	return h.branchNames()
}

// Head returns a branch's commit, or "" when there is no such branch. The default branch's changes when git starts.
func (h *Hub) Head(branch string) string {
	defer h.lock()()
	return h.head(branch)
}

func (h *Hub) head(branch string) string { return cmp.Or(h.branches[branch], h.synthetic[branch]) }

func (h *Hub) branchNames() []string {
	names := append(sortedKeys(h.branches), sortedKeys(h.synthetic)...)
	slices.Sort(names)
	return slices.Compact(names)
}

// resolve turns a branch into its commit and leaves anything else alone.
func (h *Hub) resolve(ref string) string {
	return cmp.Or(h.head(strings.TrimPrefix(strings.TrimPrefix(ref, "refs/"), "heads/")), ref)
}

func (h *Hub) repoJSON(owner string) object {
	name := owner + "/" + h.Name
	id, url, web := crc32.ChecksumIEEE([]byte(name))>>4, h.URL+"/repos/"+name, h.URL+"/"+name
	o := h.links(object{
		"id": id, "node_id": fmt.Sprint("R_", id), "name": h.Name, "full_name": name, "owner": h.userJSON(owner),
		"fork": owner != h.Owner, "default_branch": h.DefaultBranch, "visibility": "public", "has_issues": !h.settings.NoIssues,
		"allow_squash_merge": !h.settings.NoSquash, "allow_merge_commit": !h.settings.NoMergeCommit,
		"allow_rebase_merge": !h.settings.NoRebase, "delete_branch_on_merge": h.settings.DeleteBranchOnMerge,
		"url": url, "html_url": web, "svn_url": web, "clone_url": web + ".git", "git_url": web + ".git", "ssh_url": web + ".git",
	}, url, `archive assignees blobs branches collaborators comments commits compare contents contributors deployments
		downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages
		merges milestones notifications pulls releases stargazers statuses subscribers subscription tags teams trees`)
	fill(o, nil, "description homepage language license mirror_url")
	if o["private"] = h.settings.Private; h.settings.Private {
		o["visibility"] = "private"
	}
	fill(o, false, "archived disabled has_downloads has_projects has_wiki has_pages has_discussions")
	fill(o, 0, "forks forks_count stargazers_count watchers watchers_count size open_issues open_issues_count network_count subscribers_count")
	return fill(o, h.now, "created_at updated_at pushed_at")
}

func (h *Hub) getRepo(*call) reply { return ok(h.repoJSON(h.Owner)) }

func (h *Hub) getContents(c *call) reply {
	ref := cmp.Or(c.query("ref"), h.DefaultBranch)
	name, isLink := h.followLink(ref, c.args[0])
	content, err := h.readFile(ref, name)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return notFound()
	case err != nil:
		return broken(err)
	case strings.Contains(c.Header.Get("Accept"), "raw"):
		return ok([]byte(content)).with("Content-Type", "application/vnd.github.raw")
	}
	url := h.apiURL("/contents/", name)
	o := object{
		"type": "file", "name": path.Base(name), "path": name, "size": len(content), "sha": objectID("blob", content),
		"encoding": "base64", "content": base64.StdEncoding.EncodeToString([]byte(content)) + "\n",
		"url": url, "_links": object{"self": url, "git": nil, "html": nil},
	}
	if isLink {
		o["type"], o["target"] = "symlink", content
		delete(o, "content")
		delete(o, "encoding")
	} else if len(content) > 1<<20 { // Past a megabyte only the raw form has the content.
		o["encoding"], o["content"] = "none", ""
	}
	return ok(fill(o, nil, "git_url html_url download_url"))
}

// followLink goes to the file that a link names, as GitHub does if that is a plain file of the repository.
func (h *Hub) followLink(ref, name string) (reached string, isLink bool) {
	if h.entryAt(ref, name).mode != modeLink {
		return name, false
	}
	target, _ := h.readFile(ref, name)
	if reached = path.Join(path.Dir(name), target); !path.IsAbs(target) && strings.HasPrefix(h.entryAt(ref, reached).mode, "100") {
		return reached, false
	}
	return name, true
}

func (h *Hub) getBranch(c *call) reply {
	name := c.args[0]
	sha := h.head(name)
	if sha == "" {
		return failure(http.StatusNotFound, "Branch not found")
	}
	rules, protected := h.rules[name]
	contexts, level := []string{}, "off"
	if rules.Classic {
		contexts, level = append(contexts, rules.RequiredChecks...), "everyone"
	}
	url, commitURL := h.apiURL("/branches/", name), h.apiURL("/commits/", sha)
	return ok(object{
		"name": name, "protected": protected, "protection_url": url + "/protection",
		"_links": object{"self": url, "html": h.webURL("/tree/", name)},
		"protection": object{"enabled": rules.Classic, "required_status_checks": object{
			"enforcement_level": level, "contexts": contexts,
			"checks": each(contexts, func(name string) object { return object{"context": name, "app_id": nil} }),
		}},
		"commit": fill(object{
			"sha": sha, "node_id": "C_" + sha, "author": nil, "committer": nil, "parents": []object{},
			"commit": object{
				"url": commitURL, "author": nil, "committer": nil, "message": "", "comment_count": 0,
				"tree": object{"sha": sha, "url": commitURL},
			},
		}, commitURL, "url html_url comments_url"),
	})
}

func (h *Hub) refJSON(branch string) object {
	sha := h.head(branch)
	return object{
		"ref": "refs/heads/" + branch, "node_id": "REF_" + branch, "url": h.apiURL("/git/refs/heads/", branch),
		"object": object{"type": "commit", "sha": sha, "url": h.apiURL("/git/commits/", sha)},
	}
}

func (h *Hub) namedBranch(c *call) (name string, exists bool) {
	name, isBranch := strings.CutPrefix(c.args[0], "heads/")
	return name, isBranch && h.head(name) != ""
}

func (h *Hub) getRef(c *call) reply {
	name, exists := h.namedBranch(c)
	if !exists {
		return notFound()
	}
	return ok(h.refJSON(name))
}

func (h *Hub) listMatchingRefs(c *call) reply {
	return ok(each(filter(h.branchNames(), func(name string) bool { return strings.HasPrefix("heads/"+name, c.args[0]) }), h.refJSON))
}

func (h *Hub) deleteRef(c *call) reply {
	name, exists := h.namedBranch(c)
	switch {
	case !h.canPush(c.token):
		return notFound()
	case !exists:
		return unprocessable("Reference does not exist")
	case name == h.DefaultBranch:
		return unprocessable("Cannot delete the default branch")
	}
	if err := h.deleteBranch(name, c.token.Login); err != nil {
		return broken(err)
	}
	return noContent()
}

func (h *Hub) deleteBranch(name, login string) error {
	delete(h.synthetic, name)
	for _, i := range h.issues {
		if p := i.pull; p != nil && (p.Base == name || p.Head == name && p.Fork == "") {
			h.setState(i, login, "closed", "")
		}
	}
	if h.branches[name] == "" {
		return nil
	}
	return h.updateRef(login, "refs/heads/"+name, "")
}

func (h *Hub) listRules(c *call) reply {
	r := h.rules[c.args[0]]
	var list []object
	add := func(applies bool, kind string, parameters object) {
		if applies && !r.Classic {
			list = append(list, object{"type": kind, "parameters": parameters})
		}
	}
	add(len(r.RequiredChecks) > 0 || r.UpToDate, "required_status_checks", object{
		"strict_required_status_checks_policy": r.UpToDate,
		"required_status_checks":               each(r.RequiredChecks, func(name string) object { return object{"context": name} }),
	})
	add(r.Approvals > 0, "pull_request", fill(object{"required_approving_review_count": r.Approvals}, false,
		"dismiss_stale_reviews_on_push require_code_owner_review require_last_push_approval required_review_thread_resolution"))
	add(r.MergeQueue, "merge_queue", fill(object{"grouping_strategy": "ALLGREEN", "merge_method": "SQUASH"}, 5,
		"check_response_timeout_minutes max_entries_to_build max_entries_to_merge min_entries_to_merge min_entries_to_merge_wait_minutes"))
	if r.Signatures && !r.Classic {
		list = append(list, object{"type": "required_signatures"})
	}
	return page(c, list, func(rule object) object {
		rule["ruleset_source_type"], rule["ruleset_source"], rule["ruleset_id"] = "Repository", h.Repo, 1
		return rule
	})
}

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
