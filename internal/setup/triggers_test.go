package setup_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/setup"
	"github.com/org/autoducks-action/internal/testkit"
)

func TestTheTriggersNameCIAndTheBases(t *testing.T) {
	root := newCheckout(t, `{"merge": {"ci_workflows": ["slow.yml"]}, "defaults": {"base_branch": "next"}}`)
	for name, text := range map[string]string{
		"a.yml":       "name: '[C++] \"Bob''s\" tests: #1'\non: pull_request",
		"b.yaml":      "\ufeffon:\r\n  push:\r\n",
		"c.yml":       "name: Branches\non: {push: {branches: ['**'], tags: [v*]}}",
		"slow.yml":    "name: Slow\non: workflow_dispatch",
		"deploy.yml":  "name: Deploy\non: {push: {branches: [trunk]}}",
		"release.yml": "name: Release\non: {push: {tags: [v*]}}",
		"closed.yml":  "name: Thanks\non: {pull_request: {types: [closed]}}",
	} {
		write(t, root, ".github/workflows/"+name, text)
	}
	options := setup.Options{Given: setup.Choices{"merge": "true"}, DefaultBranch: "trunk"}
	run(t, root, options)
	if again := run(t, root, options); strings.Contains(again, "kept kept") || !strings.HasSuffix(again, "unchanged unchanged") {
		t.Errorf("a second run took its own workflows for CI: %s", again)
	}
	want := []string{`\[C\+\+\] "Bob's" tests: #1`, ".github/workflows/b.yaml", "Branches", "Slow"}
	for path, bases := range map[string][]string{workflow: {"next", "trunk"}, ".github/workflows/autoducks-merge.yml": nil} {
		var written struct {
			On struct {
				Run  struct{ Workflows []string } `yaml:"workflow_run"`
				Push struct{ Branches []string }
			}
		}
		testkit.Must(t, yaml.Unmarshal([]byte(read(t, root, path)), &written))
		if !slices.Equal(written.On.Run.Workflows, want) || !slices.Equal(written.On.Push.Branches, bases) {
			t.Errorf("%s: got %+q", path, written.On)
		}
	}
	if found := check.Run(t.Context(), root.FS(), nil); len(found) != 1 || found[0].Rule != "merge-token" {
		t.Errorf("want only the note about the deploy: %v", found)
	}
}

func TestOnlyTheSweepWakesForTheCIOfABase(t *testing.T) {
	const sweep, checksOut = ".github/workflows/autoducks-merge.yml", "steps: [{uses: actions/checkout@v5}]"
	root := newCheckout(t, `{"merge": {"ignored_checks": ["Ignored"]}}`)
	add := func(name, on, job string) {
		write(t, root, ".github/workflows/"+name+".yml", "name: "+name+"\non: "+on+"\njobs: {one: {"+job+"}}")
	}
	add("CI", "[push, pull_request]", checksOut)
	run(t, root, options("--merge"))
	add("Main", "{push: {branches: [main], paths: [src/**]}}", checksOut)
	add("Ignored", "{push: {branches: [main]}}", checksOut)
	add("Deploy", "{push: {branches: [main]}}", "environment: live, "+checksOut)
	add("Notes", "{push: {branches: [main]}}", "steps: [{uses: release-drafter/release-drafter@v6}]")
	add("Pages", "{push: {branches: [pages]}}", checksOut)
	add("Release", "{push: {tags: [v*]}}", checksOut)
	for _, finding := range check.Run(t.Context(), root.FS(), nil) {
		if strings.Contains(fmt.Sprint(finding), "Main\"") {
			t.Errorf("a sweep that does not name it is faulted: %v", finding)
		}
	}
	run(t, root, options("--force"))
	for path, want := range map[string]string{workflow: `["CI"]`, sweep: `["CI", "Main"]`} {
		if got := read(t, root, path); !strings.Contains(got, "{workflows: "+want) {
			t.Errorf("%s lacks %s:\n%s", path, want, got)
		}
	}
}

func TestWithoutCIThereIsNoWorkflowRunTrigger(t *testing.T) {
	root := newCheckout(t, "")
	run(t, root, options("--merge"))
	if found := check.Run(t.Context(), root.FS(), nil); len(found) > 0 || strings.Contains(read(t, root, workflow), "\n  workflow_run") {
		t.Errorf("%v\n%s", found, read(t, root, workflow))
	}
}

func TestWhichEventsStartARunner(t *testing.T) {
	const (
		here, fork = `{"full_name": "acme/pond"}`, `{"full_name": "eve/pond"}`
		ready      = `{"name": "autoducks:merge-ready"}`
		pull       = `"pull_request": {"head": {"repo": ` + here + `}, `
		ourPull    = pull + `"labels": [` + ready + `]}`
		anyPull    = pull + `"labels": []}`
		ended      = `"workflow_run": {"head_repository": ` + here + `, `
		forksPull  = `"pull_request": {"head": {"repo": ` + fork + `}, "labels": [` + ready + `]}`
		onAPull    = `"issue": {"pull_request": {"url": "x"}}`
	)
	events := []struct {
		name, payload string
		gate, sweep   bool
	}{
		{"schedule", ``, true, true},
		{"workflow_dispatch", ``, true, true},
		{"push", ``, true, false},
		{"workflow_run", ended + `"event": "pull_request", "head_branch": "feature/1-a"}`, true, true},
		{"workflow_run", ended + `"event": "pull_request", "head_branch": "fix-1-a", "conclusion": "cancelled"}`, false, true},
		{"workflow_run", ended + `"event": "push", "head_branch": "topic", "pull_requests": [{"number": 1}]}`, false, true},
		{"workflow_run", ended + `"event": "push", "head_branch": "topic", "pull_requests": []}`, false, false},
		{"workflow_run", ended + `"event": "push", "head_branch": "main", "pull_requests": []}`, false, true},
		{"workflow_run", ended + `"event": "schedule", "head_branch": "main"}`, false, false},
		{"check_suite", `"check_suite": {"head_branch": "topic", "pull_requests": [{"number": 1}]}`, false, true},
		{"check_suite", `"check_suite": {"head_branch": null, "pull_requests": []}`, false, false},
		{"status", `"state": "success", "branches": [{"name": "topic"}]`, false, true},
		{"status", `"state": "pending", "branches": [{"name": "topic"}]`, false, false},
		{"status", `"state": "success", "branches": []`, false, false},
		{"workflow_run", `"workflow_run": {"head_repository": ` + fork + `}`, false, false},
		{"issues", `"label": {"name": "autoducks"}`, true, false},
		{"issues", `"label": {"name": "bug"}`, false, false},
		{"pull_request", anyPull, true, false},
		{"pull_request", ourPull + `, "label": ` + ready, true, true},
		{"pull_request", anyPull + `, "label": ` + ready, true, true},
		{"pull_request", ourPull + `, "label": {"name": "do-not-merge"}`, true, true},
		{"pull_request", anyPull + `, "label": {"name": "bug"}`, true, false},
		{"pull_request", ourPull + `, "label": {"name": "autoducks:in-line"}`, true, false},
		{"pull_request", pull + `"merged": true, "labels": [` + ready + `]}`, true, false},
		{"pull_request", pull + `"merged": true, "labels": [` + ready + `, {"name": "autoducks:queued"}]}`, true, true},
		{"pull_request_review", anyPull + `, "review": {"state": "approved", "author_association": "MEMBER"}`, false, false},
		{"issue_comment", `"issue": {"pull_request": {"url": "x"}, "labels": [{"name": "autoducks:held"}]}, ` +
			`"comment": {"body": "Resolved.", "author_association": "OWNER"}`, false, true},
		{"pull_request", forksPull, false, false},
		{"pull_request_review", ourPull + `, "review": {"state": "changes_requested", "body": null}`, true, false},
		{"pull_request_review", ourPull + `, "review": {"state": "commented", "body": "/fix"}`, true, false},
		{"pull_request_review", ourPull + `, "review": {"state": "approved", "author_association": "MEMBER"}`, false, true},
		{"pull_request_review", ourPull + `, "review": {"state": "approved", "author_association": "NONE"}`, false, false},
		{"pull_request_review", forksPull + `, "review": {"state": "approved", "author_association": "OWNER", "body": "/fix"}`, false, false},
		{"pull_request_review_comment", anyPull + `, "comment": {"body": "/fix"}`, true, false},
		{"pull_request_review_comment", anyPull + `, "comment": {"body": "Why?"}`, false, false},
		{"issue_comment", onAPull + `, "comment": {"body": "/approve 0123 /fix", "author_association": "OWNER"}`, true, true},
		{"issue_comment", onAPull + `, "comment": {"body": "/approve 0123 /fix", "author_association": "NONE"}`, true, false},
	}
	var payloads []string
	for _, e := range events {
		payloads = append(payloads, `{"event_name": "`+e.name+`", "repository": "acme/pond", "event": {`+e.payload+`}}`)
	}
	for name, form := range map[string]string{"usual": "", "per-verb": "--per-verb", "sweep": "--merge"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root, path, job := newCheckout(t, ""), workflow, "authorize"
			if run(t, root, options(form)); name == "sweep" {
				path, job = ".github/workflows/autoducks-merge.yml", "sweep"
			}
			for i, passed := range evaluate(t, filterOf(t, read(t, root, path), job), "github", "["+strings.Join(payloads, ",")+"]", len(events)) {
				if e := events[i]; passed != (name == "sweep" && e.sweep || name != "sweep" && e.gate) {
					t.Errorf("%s {%s}: the filter says %v", e.name, e.payload, passed)
				}
			}
		})
	}
}
