package fakehub

import (
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-github/v62/github"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func got[T any](v T, _ *github.Response, err error) T { return must(v, err) }

func status[T any](_ T, r *github.Response, _ error) int { return r.StatusCode }

func equal[T any](t *testing.T, have, want T) {
	t.Helper()
	if diff := cmp.Diff(want, have); diff != "" {
		t.Error(diff)
	}
}

func start(t *testing.T, o Options) (*Hub, *github.Client) {
	h := must(Start(o))
	t.Cleanup(func() { equal(t, h.Close(), nil) })
	return h, clientFor(h, WorkflowToken)
}

func clientFor(h *Hub, token string) *github.Client {
	c := github.NewClient(nil)
	if h.server == nil {
		c = github.NewClient(h.Client())
	}
	c = c.WithAuthToken(token)
	c.BaseURL = must(url.Parse(h.URL + "/api/v3/"))
	return c
}

func TestFromPushToMerge(t *testing.T) {
	h, api := start(t, Options{Files: map[string]string{"a.txt": "a\n", "old.txt": "moved\n"}})
	ctx, dir := t.Context(), t.TempDir()
	git := func(args ...string) error {
		settings := []string{"-c", "user.name=n", "-c", "user.email=n@example.com", "-c", "http.postBuffer=65536"}
		cmd := exec.Command("git", append(settings, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
		_, err := output(cmd)
		return err
	}
	var big strings.Builder // Larger than postBuffer, so the push is chunked.
	for range 8000 {
		big.WriteString(rand.Text())
	}
	equal(t, errors.Join(git("clone", "--depth=1", h.CloneURL(), "."), os.WriteFile(filepath.Join(dir, "a.txt"), []byte(big.String()), 0o600),
		git("mv", "old.txt", "new.txt"), git("commit", "-am", "Work")), nil)
	equal(t, git("push", "origin", "HEAD:refs/heads/f/1") != nil, true)
	equal(t, git("push", strings.Replace(h.CloneURL(), "//", "//x:"+WorkflowToken+"@", 1), "HEAD:refs/heads/f/1"), nil)

	wanted := &github.NewPullRequest{Title: github.String("Work"), Head: github.String("f/1"), Base: github.String("main")}
	first := got(api.PullRequests.Create(ctx, h.Owner, h.Name, wanted)).GetHead().GetSHA()
	equal(t, status(api.PullRequests.Create(ctx, h.Owner, h.Name, wanted)), 422)
	head := must(h.PushToPull(1, "More", Submodule("lib", first)))
	files := got(api.PullRequests.ListFiles(ctx, h.Owner, h.Name, 1, nil))
	equal(t, each(files, func(f *github.CommitFile) string {
		return f.GetStatus() + " " + f.GetPreviousFilename() + ">" + f.GetFilename()
	}),
		[]string{"modified >a.txt", "added >lib", "renamed old.txt>new.txt"})
	for line, want := range map[int]int{1: 200, 2: 422} {
		review := &github.PullRequestReviewRequest{
			Event: github.String("COMMENT"), Comments: []*github.DraftReviewComment{{Path: github.String("a.txt"), Line: &line}},
		}
		equal(t, status(api.PullRequests.CreateReview(ctx, h.Owner, h.Name, 1, review)), want)
	}
	rival := must(h.OpenPull(Pull{Fork: "mallory"}, Put("a.txt", "rival\n"), Delete("old.txt")))
	equal(t, git("fetch", "--depth=1", "origin", first, pullRef(rival)), nil)

	merge := func(number int, sha string) int {
		return status(api.PullRequests.Merge(ctx, h.Owner, h.Name, number, "", &github.PullRequestOptions{SHA: sha, MergeMethod: "squash"}))
	}
	equal(t, []int{merge(1, first), merge(1, head), merge(1, head), merge(rival, "")}, []int{409, 200, 405, 405})
	equal(t, must(h.ReadFile("main", "new.txt")), "moved\n")
	equal(t, each(must(h.Log("main")), func(c Commit) string { return c.Message }), []string{"Work (#1)", "Initial commit"})

	doomed := must(h.OpenPull(Pull{Head: "f/2"}, Put("b", "b")))
	must(api.Git.DeleteRef(ctx, h.Owner, h.Name, "heads/f/2"))
	equal(t, h.Pull(doomed).State, "closed")
	equal(t, h.Branches(), []string{"f/1", "main"})
	equal(t, h.Unserved(), nil)
}

func TestSyntheticPullsNeedNoGit(t *testing.T) {
	t.Setenv("PATH", "")
	h, api := start(t, Options{NoListener: true, Files: map[string]string{"x/y": "z"}})
	ctx := t.Context()
	file, _, _, err := api.Repositories.GetContents(ctx, h.Owner, h.Name, "x/y", nil)
	equal(t, must(must(file, err).GetContent()), "z")
	n := h.SyntheticPull(Pull{}, Modified(make([]string, 3001)...)...)
	_, response, err := api.PullRequests.ListFiles(ctx, h.Owner, h.Name, n, &github.ListOptions{PerPage: 100})
	equal(t, must(response, err).LastPage, 30)
	h.SetRules("main", Rules{RequiredChecks: []string{"test"}})
	equal(t, status(api.PullRequests.Merge(ctx, h.Owner, h.Name, n, "", nil)), 405)
	sha := h.Pull(n).HeadSHA
	run := h.AddWorkflowRun(sha, WorkflowRun{Jobs: []CheckRun{{Name: "test"}}})
	h.FinishWorkflowRun(run, "success")
	equal(t, got(api.Checks.ListCheckRunsForRef(ctx, h.Owner, h.Name, sha, nil)).CheckRuns[0].GetCheckSuite().GetID(), run)
	equal(t, got(api.Actions.ListRepositoryWorkflowRuns(ctx, h.Owner, h.Name, nil)).WorkflowRuns[0].GetCheckSuiteID(), run)
	equal(t, got(api.Repositories.GetCombinedStatus(ctx, h.Owner, h.Name, sha, nil)).GetState(), "pending")
	equal(t, got(api.PullRequests.Merge(ctx, h.Owner, h.Name, n, "", nil)).GetSHA(), h.Merges()[0].Commit)
}

func TestTokensSeeOnlyWhatTheyMay(t *testing.T) {
	h, api := start(t, Options{})
	ctx := t.Context()
	ann := clientFor(h, h.AddPerson(Person{Login: "Ann", Role: Maintain, Member: true, Private: true}))
	org := clientFor(h, h.AddToken(Token{Login: "Ann", ReadOrg: true}))
	limited := clientFor(h, h.AddToken(Token{Permissions: map[string]string{"issues": "read"}}))
	h.InviteToTeam("core", "ann")
	equal(t, status(api.Users.Get(ctx, "")), 403)
	equal(t, status(clientFor(h, "wrong").Users.Get(ctx, "")), 401)
	equal(t, got(ann.Users.Get(ctx, "")).GetLogin(), "Ann")
	equal(t, got(api.Repositories.GetPermissionLevel(ctx, h.Owner, h.Name, "ann")).GetPermission(), "write")
	equal(t, got(api.Organizations.IsMember(ctx, h.Owner, "ann")), false)
	equal(t, got(org.Organizations.IsMember(ctx, h.Owner, "ann")), true)
	equal(t, status(api.Teams.GetTeamMembershipBySlug(ctx, h.Owner, "core", "ann")), 404)
	equal(t, got(org.Teams.GetTeamMembershipBySlug(ctx, h.Owner, "core", "ann")).GetState(), "pending")
	equal(t, status(limited.Issues.AddLabelsToIssue(ctx, h.Owner, h.Name, h.OpenIssue(Issue{}), []string{"x"})), 403)
}

func TestFaults(t *testing.T) {
	for kind, comments := range map[FaultKind]int{Refuse: 2, CutBody: 3, MalformedBody: 3, LostReply: 3} {
		for _, direct := range []bool{false, true} {
			h, api := start(t, Options{NoListener: direct})
			n := h.OpenIssue(Issue{})
			h.Inject(Fault{Match: "^POST .*/comments$", Nth: 2, Kind: kind})
			failed := each([]string{"a", "b", "c"}, func(body string) bool {
				_, _, err := api.Issues.CreateComment(t.Context(), h.Owner, h.Name, n, &github.IssueComment{Body: &body})
				return err != nil
			})
			equal(t, failed, []bool{false, true, false})
			equal(t, len(h.Comments(n)), comments)
		}
	}
}

func TestRateLimit(t *testing.T) {
	h, api := start(t, Options{})
	h.Before(func(Request) { h.SetAllowance(0) })
	_, _, err := api.Repositories.Get(t.Context(), h.Owner, h.Name)
	equal(t, errors.As(err, new(*github.RateLimitError)), true)
}

func TestGraphQL(t *testing.T) {
	h, api := start(t, Options{})
	ask := func(query string, variables object) string {
		var out strings.Builder
		must(api.Do(t.Context(), must(api.NewRequest("POST", "/api/graphql", object{"query": query, "variables": variables})), &out))
		return out.String()
	}
	n := h.SyntheticPull(Pull{Author: "ann", Body: "first", Draft: true})
	h.EditBody(n, ActionsBot, "second")
	edits := ask(`query($number: Int!) { repository { issue(number: $number) { `+
		`userContentEdits(first: 1, after: "1") { nodes { diff } } } } }`, object{"number": n})
	equal(t, strings.Contains(edits, `"diff":"first"`), true)
	ask(`mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }`, object{"id": "PR_1"})
	equal(t, h.Pull(n).Draft, false)
	equal(t, len(h.Writes()), 1)
}

func BenchmarkStartAndReadPull(b *testing.B) {
	for b.Loop() {
		h := must(Start(Options{NoListener: true}))
		n := h.SyntheticPull(Pull{}, Modified("a.go")...)
		response, err := h.Client().Get(h.apiURL("/pulls/", n))
		if err != nil {
			b.Fatal(err)
		}
		_ = response.Body.Close()
		_ = h.Close()
	}
}
