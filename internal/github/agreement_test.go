package github_test

import (
	"errors"
	"io"
	"net/http/httptest"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// emptyTree is in every repository.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// A methodCall is a method's name and its arguments after the context.
type methodCall []any

func TestEveryMethodAgreesWithGitHubsDescription(t *testing.T) {
	t.Parallel()
	description := readDescription(t)
	fake, err := fakehub.Start(fakehub.Options{Files: map[string]string{"docs/a.md": "Quack\n"}})
	if err != nil {
		t.Fatal(err)
	}
	defer fake.Close()
	server := httptest.NewServer(description.watch(t, fake))
	defer server.Close()
	fake.URL = server.URL // Redirects come back through the watch.
	calls := everyCall(t, fake)
	token := fake.AddToken(fakehub.Token{Login: "olive", ReadOrg: true})
	repo, err := github.Open(github.Options{APIURL: server.URL, Repository: fake.Repo, Token: token, Redactor: redact.New(token)})
	if err != nil {
		t.Fatal(err)
	}

	called := []string{"FullName", "RateLimitRemaining", "RateLimitReset", "OutlastFaults", "Token"} // They make no request.
	for _, call := range calls {
		name, arguments := call[0].(string), []reflect.Value{reflect.ValueOf(t.Context())}
		for _, argument := range call[1:] {
			arguments = append(arguments, reflect.ValueOf(argument))
		}
		fake.ResetRequests()
		results := reflect.ValueOf(repo).MethodByName(name).Call(arguments)
		failure, _ := results[len(results)-1].Interface().(error)
		if refusedToAPerson := errors.As(failure, new(github.UnverifiedError)); failure != nil && !refusedToAPerson || len(fake.Requests()) == 0 {
			t.Errorf("%v made %d requests: %v", call, len(fake.Requests()), failure)
		} else if results[0].Kind() == reflect.Slice && results[0].Len() == 0 {
			t.Errorf("%v found nothing, so no entry was checked", call)
		}
		called = append(called, name)
	}
	for method := range reflect.TypeOf(repo).Methods() {
		if !slices.Contains(called, method.Name) {
			t.Errorf("add a call of %s to everyCall", method.Name)
		}
	}
}

// everyCall fills the repository, so that each list has entries.
func everyCall(t *testing.T, fake *fakehub.Hub) []methodCall {
	fake.AddPerson(fakehub.Person{Login: "olive", Role: fakehub.Admin, Member: true})
	fake.AddPerson(fakehub.Person{Login: "mia", Role: fakehub.Write, Member: true})
	fake.AddTeam("ducks", "mia")
	fake.SetRules("release/1", fakehub.Rules{RequiredChecks: []string{"test"}, Approvals: 1, MergeQueue: true, Signatures: true})
	issue, task := fake.OpenIssue(fakehub.Issue{Author: "mia", Title: "Greet", Body: "Quack."}), fake.OpenIssue(fakehub.Issue{Title: "A task"})
	remarked := fake.SyntheticPull(fakehub.Pull{Title: "Wave"}, fakehub.File{Path: "a.go"})
	remark := fake.Remark(remarked, "mia", fakehub.LineComment{Path: "a.go", Line: 1, Body: "Why?"})
	comment, pull := fake.Comment(issue, "mia", "/execute"), remarked+1
	fake.Comment(issue, "mia", "Please.")
	head, err := fake.Commit("feature/1-greet", "Greet", fakehub.Put("greeting.txt", "quack\n"), fakehub.Rename("docs/a.md", "docs/b.md"))
	if err != nil {
		t.Fatal(err)
	}
	fake.AddStatus(head, fakehub.Status{Context: "coverage", State: "success"})
	fake.AddWorkflowRun(head, fakehub.WorkflowRun{Conclusion: "success", Jobs: []fakehub.CheckRun{{Name: "test", Conclusion: "success"}}})
	run := fake.AddWorkflowRun(head, fakehub.WorkflowRun{Event: "issue_comment", Jobs: []fakehub.CheckRun{{Name: "authorize"}}})
	job := fake.AddCheckRun(head, fakehub.CheckRun{Name: "lint", Conclusion: "success", Log: "Quack", Notes: []string{"Too quiet"}})
	fake.SetRules("queued", fakehub.Rules{MergeQueue: true})
	fake.RequireReviewer("live", "mia")
	if err := fake.SetFile(".github/workflows/ci.yml", "on: workflow_dispatch\n"); err != nil {
		t.Fatal(err)
	}
	fake.Retarget(remarked, "mia", "queued")
	fake.PushToBase("queued", "b.go")
	fake.Configure(func(s *fakehub.Settings) { s.SlowUpdates = true })
	behind := github.Pull{Number: remarked, NodeID: "PR_3", Head: github.Ref{SHA: fake.Pull(remarked).HeadSHA}}
	node := github.Pull{Number: pull, NodeID: "PR_4"}
	return []methodCall{
		{"Login"}, {"Settings"}, {"MergeMethods"}, {"ActionsMayCreatePulls"}, {"File", "docs/a.md"},
		{"FileOf", fake.Repo, "docs/a.md"}, {"FindFile", fake.Repo, "main", "docs/a.md"}, {"ProveAccess"},
		{"AccountID", "mia"}, {"Permission", "mia"}, {"IsOrgMember", "mia"}, {"IsOrgMember", "sam"},
		{"IsTeamMember", "acme", "ducks", "mia"}, {"IsTeamMember", "acme", "ducks", "sam"}, {"FindTeam", "acme", "ducks"},

		{"CreatePull", github.NewPull{Title: "Greet", Body: "Refs #1", Head: "feature/1-greet", Base: "main", Draft: true}},
		{"CreateIssue", "A finding", "Its text", "finding"}, {"Issue", issue}, {"Issue", pull}, {"EditIssue", task, "A title", "A body"},
		{"Issues", github.IssueFilter{Label: "finding", Author: "olive", Since: time.Unix(1, 0), ClosedToo: true}},
		{"SetBody", issue, "Quack!"}, {"Revisions", issue}, {"AddSubIssue", issue, fake.Issue(task).ID}, {"SubIssueIDs", issue},
		{"AddLabels", issue, "Work:coding"}, {"RemoveLabel", issue, "Work:coding"}, {"RemoveLabel", issue, "absent"},
		{"AddLabels", issue, "Work:done"}, {"RemovePresentLabel", issue, "Work:done"},
		{"DefineLabel", "a:label", "Ours"}, {"DefineLabel", "a:label", "Too late"}, {"LabelDescription", "a:label"},
		{"RenameAndClose", task, "Another title", "Another body"}, {"Renames", task, ""},
		{"CloseIssue", task, github.NotPlanned}, {"CloseIssue", issue, github.Completed}, {"Events", issue},

		{"CreateComment", issue, "Hello"}, {"EditComment", comment, "Hello"}, {"Comments", issue},
		{"React", comment, github.Started}, {"React", comment, github.Started}, {"Reactions", comment}, {"DeleteComment", comment},

		{"RequestReviewers", pull, []string{"mia"}, []string{"ducks"}}, {"Pull", pull}, {"OpenPulls"}, {"PullsFrom", "feature/1-greet"},
		{"RetitlePull", pull, "Greet all"}, {"MergeBase", "main", head}, {"FileAt", head, "greeting.txt"}, {"IsLink", head, "greeting.txt"},
		{"EditPull", pull, "Refs #1."}, {"SetDraft", node, true}, {"SetDraft", node, false}, {"ChangedFiles", pull}, {"PullCommits", pull},
		{"CommentOnDiff", pull, head, "A review", []github.ReviewComment{{Path: "greeting.txt", Line: 1, Body: "Louder"}}},
		{"Reply", remarked, remark, "Done"}, {"ReactToReviewComment", remark, github.Done},
		{"DeleteReviewComment", fake.Remark(remarked, "mia", fakehub.LineComment{ReplyTo: remark})},
		{"RecentComments", github.CommentCursor{Since: time.Unix(1, 0)}},
		{"Reviews", pull}, {"ReviewComments", pull}, {"Resolved", pull}, {"Hidden", []string{"IC_1"}},

		{"CheckRuns", head}, {"CommitStatuses", head}, {"WorkflowRuns", head}, {"BranchRules", "release/1"},
		{"Workflows"}, {"HasReviewers", "live"}, {"StartWorkflow", "ci.yml", "feature/1-greet"}, {"CommentRuns", "mia", time.Unix(1, 0)},
		{"RunCreatedAt", run}, {"Jobs", run}, {"CopyJobLog", job, io.Discard}, {"CancelRun", run}, {"CancelRun", run},
		{"Annotations", job}, {"CancelledRuns"}, {"Glances", []github.Pull{node}},
		{"RerunFailedJobs", run},

		{"RequiresSignatures", "main"}, {"SignedCommit", emptyTree, []string{head}, "Clear the pond"},
		{"Distance", "main", head}, {"Origin", head}, {"UpdateBranch", remarked, behind.Head.SHA},
		{"Enqueue", behind}, {"Dequeue", behind}, {"QueuePlace", behind},
		{"Merge", pull, github.Merge{Head: head, Method: "squash", Title: "Greet (#3)", Message: "Refs #1"}}, {"RecentlyClosed"},
		{"ClosePull", pull}, {"Revert", node, "Revert #4", "It broke."}, {"ReopenIssue", issue}, {"CommitMessages", "main", time.Unix(1, 0)},
		{"Line", "main"}, {"Pushes", "main", []github.LineCommit{{NodeID: "C_" + head}}},
		{"ClosedPulls", time.Unix(1, 0)},
		{"BranchTip", "feature/1-greet"}, {"BranchTip", "absent"}, {"BranchesStartingWith", "feature/"},
		{"DeleteBranch", "feature/1-greet"}, {"DeleteBranch", "feature/1-greet"},
	}
}
