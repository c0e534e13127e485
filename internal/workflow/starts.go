package workflow

import (
	"cmp"
	"maps"
	"strings"
)

// Change is a branch with its pull request, as far as triggers and conditions can tell one from another.
// A condition on a field that is empty may be true.
type Change struct {
	Repository    string // owner/name
	DefaultBranch string
	Branch, Base  string
	Actor         string   // whose push it is
	Author        string   // of the pull request
	Fork          bool     // the branch is another repository's
	Dispatched    []string // merge.ci_workflows
}

// start is one event that a change causes.
type start struct {
	event, activity string
	label           string // the one that was put or taken off
	after           string // for workflow_run, the event of the run that ended
}

// getsTheHead reports whether a plain checkout gets the change's code. If not, it gets the default branch.
func (s start) getsTheHead() bool {
	return s.event != "pull_request_target" && s.event != "workflow_run" && s.event != "issue_comment"
}

func (s start) isComment() bool {
	return strings.HasPrefix(s.event, "pull_request_review") || s.event == "issue_comment"
}

// triggers reports whether the event starts the workflow. It heeds every filter but those on paths.
func (c Change) triggers(w *File, s start) bool {
	on := w.Get("on").Get(s.event)
	switch {
	case !w.StartsOnType(s.event, s.activity):
		return false
	case s.event == "pull_request" || s.event == "pull_request_target":
		return passes(on, "branches", c.Base)
	case s.event == "push":
		onlyTags := hasFilter(on, "tags") && !hasFilter(on, "branches")
		return !c.Fork && !onlyTags && passes(on, "branches", c.Branch)
	case s.event == "workflow_dispatch":
		return !c.Fork && w.IsAmong(c.Dispatched)
	case s.event == "workflow_run":
		return passes(on, "branches", c.Branch)
	}
	return true
}

func (c Change) contexts(s start) Contexts {
	var head any = ownRepository{}
	if c.Fork {
		head = nil
	}
	payload := Contexts{"action": given(s.activity), "sender.login": given(c.Actor), "repository.default_branch": given(c.DefaultBranch)}
	ref, headRef, baseRef := "refs/heads/"+c.Branch, "", ""
	maps.Copy(payload, Contexts{"release": "", "schedule": "", "merge_group": ""})
	if s.event != "workflow_dispatch" {
		payload["inputs"] = ""
	}
	switch {
	case strings.HasPrefix(s.event, "pull_request"):
		ref = "refs/pull/1/merge"
		maps.Copy(payload, Contexts{
			"pull_request.merged": false, "pull_request.user.login": given(c.Author), "pull_request.base.ref": c.Base,
			"pull_request.head.ref": c.Branch, "pull_request.head.repo.fork": c.Fork, "pull_request.head.repo.full_name": head,
		})
		if !s.isComment() {
			headRef, baseRef = c.Branch, c.Base
		}
	case s.event == "workflow_run":
		maps.Copy(payload, Contexts{
			"workflow_run.event": s.after, "workflow_run.head_branch": c.Branch, "workflow_run.head_repository.full_name": head,
		})
	}
	switch {
	case strings.HasSuffix(s.activity, "labeled"):
		payload["label.name"] = given(s.label)
	case s.event == "pull_request_review": // The action never approves, or requests changes.
		payload["review.state"] = "commented"
	case s.event == "issue_comment":
		payload["comment"], payload["issue"] = true, true
	case s.isComment():
		payload["comment"] = true
	case s.event == "create":
		payload["ref_type"] = "branch"
	}
	if !s.getsTheHead() {
		ref = "refs/heads/" + cmp.Or(c.DefaultBranch, c.Base)
	}
	known := EventContexts(s.event, payload)
	maps.Copy(known, Contexts{
		"github.ref": ref, "github.ref_name": strings.SplitN(ref, "/", 3)[2], "github.ref_type": "branch",
		"github.head_ref": headRef, "github.base_ref": baseRef, "github.actor": given(c.Actor),
	})
	return known
}

// given makes an empty text unknown.
func given(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// EventContexts takes what is known of the payload. Of the objects that tell events apart, it has only those that are named.
func EventContexts(event string, payload Contexts) Contexts {
	known := Contexts{"github.event_name": event, "github.repository": ownRepository{}}
	for _, object := range []string{"check_suite", "comment", "issue", "label", "pull_request", "review", "workflow_run"} {
		known.Set("", "github.event", object)
	}
	for path, value := range payload {
		object, _, _ := strings.Cut(path, ".")
		known.Set(true, "github.event", object)
		known.Set(value, "github.event", path)
	}
	return known
}
