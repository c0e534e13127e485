package check

import (
	"path"
	"slices"
	"strings"
)

// workerBranches stand for the names that the action gives to its branches.
func workerBranches() []string {
	return []string{"feature/1-work", "fix/1-work", "feature-1-work", "fix-1-work"}
}

// start is one event that a worker's branch causes, and the ref that the run has.
type start struct{ event, ref string }

func (s start) getsTheHead() bool {
	return s.event != "pull_request_target" && s.event != "workflow_run"
}

func (s start) facts() facts {
	payload := facts{}
	if strings.HasPrefix(s.event, "pull_request") {
		payload = facts{"pull_request.merged": false, "pull_request.head.repo.fork": false}
	} else if s.event == "workflow_run" {
		payload = facts{"workflow_run.head_branch": workerBranches()[0]}
	}
	known := eventFacts(s.event, payload)
	known["github.ref"], known["github.ref_name"], known["github.ref_type"] = s.ref, strings.SplitN(s.ref, "/", 3)[2], "branch"
	return known
}

func (r *repository) startsByWorker(w *workflow) []start {
	starts, on := r.directStarts(w), w.get("on").get("workflow_run")
	follows := func(first *workflow) bool {
		return selects(on.get("workflows").names(), first.name()) && len(r.directStarts(first)) > 0
	}
	if slices.ContainsFunc(r.workflows, follows) && len(branchesPassing(on, workerBranches())) > 0 {
		starts = append(starts, start{"workflow_run", "refs/heads/" + r.bases()[0]})
	}
	return starts
}

func (r *repository) directStarts(w *workflow) (starts []start) {
	on := w.get("on")
	for _, event := range []string{"pull_request", "pull_request_target"} {
		activities := strings.Fields("opened synchronize reopened edited labeled ready_for_review")
		whileOpen := slices.ContainsFunc(activities, func(activity string) bool { return w.startsOnType(event, activity) })
		if bases := branchesPassing(on.get(event), r.bases()); whileOpen && len(bases) > 0 {
			refs := map[string]string{"pull_request": "refs/pull/1/merge", "pull_request_target": "refs/heads/" + bases[0]}
			starts = append(starts, start{event, refs[event]})
		}
	}
	push := on.get("push")
	forBranches := push.get("branches").exists() || push.get("branches-ignore").exists()
	onlyTags := !forBranches && (push.get("tags").exists() || push.get("tags-ignore").exists())
	if branches := branchesPassing(push, workerBranches()); w.startsOn("push") && !onlyTags && len(branches) > 0 {
		starts = append(starts, start{"push", "refs/heads/" + branches[0]})
	}
	for _, unfiltered := range []start{
		{"create", "refs/heads/" + workerBranches()[0]},
		{"pull_request_review", "refs/pull/1/merge"}, {"pull_request_review_comment", "refs/pull/1/merge"},
		{"merge_group", "refs/heads/gh-readonly-queue/" + r.bases()[0] + "/pr-1"},
	} {
		if w.startsOn(unfiltered.event) {
			starts = append(starts, unfiltered)
		}
	}
	if slices.Contains(r.config.Merge.CIWorkflows, path.Base(w.place.File)) {
		starts = append(starts, start{"workflow_dispatch", "refs/heads/" + workerBranches()[0]})
	}
	return starts
}

// bases guesses the default branch when GitHub was not asked.
func (r *repository) bases() []string {
	bases, defaults := []string{"main", "master", "trunk", "develop"}, r.config.Defaults
	if r.settings != nil && r.settings.DefaultBranch != "" {
		bases = []string{r.settings.DefaultBranch}
	}
	bases = slices.Concat(bases, []string{defaults.BaseBranch, defaults.IntegrationBranch}, defaults.AllowedBases)
	return slices.DeleteFunc(bases, func(name string) bool { return name == "" })
}

func branchesPassing(trigger node, branches []string) []string {
	return slices.DeleteFunc(branches, func(branch string) bool {
		only := trigger.get("branches")
		return only.exists() && !selects(only.names(), branch) || selects(trigger.get("branches-ignore").names(), branch)
	})
}
