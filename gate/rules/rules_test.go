package rules

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/workflow"
)

var (
	head, other  = strings.Repeat("a", 40), strings.Repeat("b", 40)
	mia, tri, us = github.User{Login: "mia"}, github.User{Login: "tri"}, github.User{Login: "ducks[bot]", Bot: true}
	labelled     = time.Unix(1_800_000_000, 0)
	later        = labelled.Add(time.Minute)
)

// candidate is a pull request that passes every gate. The action has labelled it, and only mia is an approver.
func candidate() *inquiry {
	j := &inquiry{now: later}
	j.Merge = config.Merge{ReadyLabel: "ready", HoldLabel: "held", Method: "squash", BlockingLabels: []string{"wip"}}
	j.Self, j.Bases = state.Self(us.Login), j.Config.Bases("main")
	j.Pull = github.Pull{
		Open: true, Author: us, Labels: github.Labels{"ready"}, Body: state.PullMarker.Stamp(state.Pull{Issue: 1, ReadyHead: head}, ""),
	}
	j.Pull.Head.SHA, j.Pull.Base.Branch = head, "main"
	j.Events = []github.Event{{ID: 1, Kind: github.Labeled, Label: "ready", Actor: us, At: labelled}}
	j.Trusted = map[state.Question]bool{{Person: mia, Verb: command.Approve}: true, {Person: tri, Verb: command.Approve}: false}
	j.CI.Statuses = []github.CommitStatus{{Name: "test", State: "success"}}
	j.change("cart/total.go")
	return j
}

func (j *inquiry) change(paths ...string) {
	j.Files, j.Pull.ChangedFiles = edited(paths...), len(paths)
}

func (j *inquiry) say(author github.User, text string) {
	j.Comments = append(j.Comments, github.Comment{Author: author, Body: text, CreatedAt: later, UpdatedAt: later})
}

func (j *inquiry) review(author github.User, said github.ReviewState) {
	j.Reviews = append(j.Reviews, github.Review{ID: int64(len(j.Reviews)), Author: author, State: said, Commit: head, At: later})
}

func (j *inquiry) verdict() Verdict { return Judge(j.Facts, j.Policy, j.now) }

// Each row is judged twice: as it is, and after the widest approval that an approver can give.
func TestJudge(t *testing.T) {
	status := func(state string) func(*inquiry) { return func(j *inquiry) { j.CI.Statuses[0].State = state } }
	thread := func(at time.Time) func(*inquiry) {
		return func(j *inquiry) { j.ReviewComments = []github.ReviewComment{{ID: 1, Author: mia, At: at}} }
	}
	updated := func(ago time.Duration) func(*inquiry) {
		return func(j *inquiry) {
			j.Merge.UpToDate, j.Pull.Head.SHA, j.Carried.ID = true, other, 1
			j.Carried.State = state.Update{From: head, LabelEvent: 1, Checks: []string{"slow"}, At: j.now.Add(-ago).Unix()}
		}
	}
	for name, c := range map[string]struct {
		arrange        func(*inquiry)
		want, approved Outcome
		exitCode       int
	}{
		"nothing in the way":   {func(*inquiry) {}, Passed, Passed, 0},
		"closed":               {func(j *inquiry) { j.Pull.Open = false }, Skipped, Skipped, 0},
		"no ready label":       {func(j *inquiry) { j.Pull.Labels = nil }, Skipped, Skipped, 0},
		"a draft":              {func(j *inquiry) { j.Pull.Draft = true }, Skipped, Skipped, 0},
		"another base":         {func(j *inquiry) { j.Pull.Base.Branch = "side" }, Skipped, Skipped, 0},
		"a triager's label":    {func(j *inquiry) { j.Events[0].Actor = tri }, Skipped, Skipped, 0},
		"rejected on Discord":  {func(j *inquiry) { j.Replies.RejectedBy = "someone" }, Skipped, Skipped, 0},
		"Discord is not read":  {func(j *inquiry) { j.Replies.Unread = true }, Waiting, Waiting, 0},
		"pushed after a label": {func(j *inquiry) { j.Pull.Head.SHA = other }, Waiting, Waiting, 0},
		"a dependency":         {func(j *inquiry) { j.Pull.Body += "Depends-On: acme/api#4" }, Held, Passed, 11},
		"a sensitive path":     {func(j *inquiry) { j.change("auth/token.go") }, Held, Passed, 12},
		"files are not listed": {func(j *inquiry) { j.Pull.ChangedFiles++ }, Held, Held, 12},
		"files are not read":   {func(j *inquiry) { j.FilesErr = errors.New("403") }, Held, Held, 12},
		"a test is deleted":    {func(j *inquiry) { j.Files = Files{{Path: "a_test.go", Removed: true}} }, Held, Passed, 13},
		"CI failed":            {status("failure"), Held, Held, 14},
		"CI is running":        {status("pending"), Waiting, Waiting, 0},
		"no CI":                {func(j *inquiry) { j.CI = ci.Facts{} }, Waiting, Waiting, 0},
		"no CI, by choice":     {func(j *inquiry) { j.CI, j.Merge.AllowNoChecks = ci.Facts{}, true }, Passed, Passed, 0},
		"a required check":     {func(j *inquiry) { j.Branch.RequiredChecks = []string{"lint"} }, Waiting, Waiting, 0},
		"just updated":         {updated(time.Minute), Waiting, Waiting, 0},
		"updated long ago":     {updated(UpdateDelay), Passed, Passed, 0},
		"a fork":               {func(j *inquiry) { j.Pull.Fork = true }, Held, Passed, 15},
		"a blocking label":     {func(j *inquiry) { j.Pull.Labels = append(j.Pull.Labels, "WIP") }, Held, Held, 15},
		"a dropped issue":      {func(j *inquiry) { j.IssueDropped = true }, Held, Held, 15},
		"changes requested":    {func(j *inquiry) { j.review(mia, github.ChangesRequested) }, Held, Held, 15},
		"a triager's request":  {func(j *inquiry) { j.review(tri, github.ChangesRequested) }, Passed, Passed, 0},
		"an open thread":       {thread(labelled), Held, Passed, 15},
		"a newer thread":       {thread(later.Add(time.Second)), Held, Held, 15},
		"a conflict":           {func(j *inquiry) { j.Pull.Mergeable = new(bool) }, Held, Held, 15},
		"branch protection":    {func(j *inquiry) { j.Pull.MergeableState = "blocked" }, Held, Held, 15},
		"a rebase to sign":     {func(j *inquiry) { j.Merge.Method, j.Branch.Signatures = "rebase", true }, Held, Held, 15},
		"a finding": {func(j *inquiry) {
			j.Merge.ContentRules.Build, j.Content.Findings = true, []content.Finding{{Rule: content.Build}}
		}, Held, Passed, 16},
		"content is not read": {func(j *inquiry) { j.Merge.ContentRules.Build, j.Content.Err = true, errTooMuchToRead }, Held, Passed, 16},
	} {
		j := candidate()
		c.arrange(j)
		if v := j.verdict(); v.Outcome() != c.want || v.ExitCode() != c.exitCode {
			t.Errorf("%s: %s with the exit code %d, for %q", name, v.Outcome(), v.ExitCode(), v.Reasons())
		}
		j.say(mia, ByUntestedApproval.Comment(j.Pull.Head.SHA))
		if v := j.verdict(); v.Outcome() != c.approved {
			t.Errorf("%s, once approved: %s, for %q", name, v.Outcome(), v.Reasons())
		}
	}
}

func TestWhichApprovalsCount(t *testing.T) {
	comment := func(text string) func(*inquiry) { return func(j *inquiry) { j.say(mia, text) } }
	approvedBefore := func(kind github.EventKind) func(*inquiry) {
		return func(j *inquiry) {
			j.review(mia, github.Approved)
			j.Events = append(j.Events, github.Event{Kind: kind, At: later})
		}
	}
	for name, c := range map[string]struct {
		act    func(*inquiry)
		counts bool
	}{
		"a review":          {func(j *inquiry) { j.review(mia, github.Approved) }, true},
		"a dismissed one":   {func(j *inquiry) { j.review(mia, github.Approved); j.review(mia, github.Dismissed) }, false},
		"a triager's":       {func(j *inquiry) { j.review(tri, github.Approved) }, false},
		"someone unasked":   {func(j *inquiry) { j.review(github.User{Login: "eve"}, github.Approved) }, false},
		"a force-push":      {approvedBefore(github.ForcePushed), false},
		"a new base":        {approvedBefore(github.Retargeted), false},
		"twelve digits":     {comment("/approve " + head[:12]), true},
		"eleven digits":     {comment("/approve " + head[:11]), false},
		"another commit":    {comment("/approve " + other), false},
		"with a condition":  {comment("/approve " + head + " if it works"), false},
		"on a second line":  {comment("Do not paste:\n/approve " + head), false},
		"an edited comment": {func(j *inquiry) { j.say(mia, "/approve "+head); j.Comments[0].UpdatedAt = later.Add(time.Hour) }, false},
		"on Discord":        {func(j *inquiry) { j.Replies.Approval = Approval{By: "someone", At: later} }, true},
	} {
		j := candidate()
		if c.act(j); (j.verdict().Approval.By != "") != c.counts {
			t.Errorf("%s: counts is %v", name, !c.counts)
		}
	}
}

type noFiles struct{}

func (noFiles) Read(context.Context, content.Side, string) ([]byte, error) {
	return nil, fs.ErrNotExist
}
func (noFiles) IsLink(context.Context, string) (bool, error)                       { return false, nil }
func (noFiles) Workflows(context.Context, content.Scope) ([]*workflow.File, error) { return nil, nil }

func TestJudgeChange(t *testing.T) {
	cfg := config.Config{Merge: config.Merge{ContentRules: config.ContentRules{Build: true}}}
	for name, c := range map[string]struct {
		files                    Files
		source                   content.Source
		gates, reasons, exitCode int
		comment                  string
	}{
		"harmless":          {Files{{Path: "cart/total.go", Patch: "@@ -1 +1 @@\n-a\n+b"}}, noFiles{}, 4, 0, 0, ""},
		"tested":            {edited("auth/a.go", "auth/a_test.go"), nil, 3, 1, 12, "/approve abc"},
		"untested":          {edited("auth/a.go"), nil, 3, 2, 12, "/approve abc untested"},
		"by content":        {edited("Makefile"), noFiles{}, 4, 1, 16, "/approve abc"},
		"by the path alone": {edited("Makefile"), nil, 3, 0, 0, ""},
		"too many to list":  {slices.Repeat(edited("CODEOWNERS"), MaxListedFiles+1), noFiles{}, 4, 2, 12, ""},
	} {
		v := JudgeChange(t.Context(), cfg, c.files, c.source)
		if len(v.Results()) != c.gates || len(v.Reasons()) != c.reasons || v.ExitCode() != c.exitCode || v.ApprovingComment("abc") != c.comment {
			t.Errorf("%s: %q, exit code %d, comment %q", name, v.Reasons(), v.ExitCode(), v.ApprovingComment("abc"))
		}
	}
}

func TestOnlyAListThatIsCutShortCanHideAWorkersCommit(t *testing.T) {
	for count, want := range map[int]bool{maxListedCommits - 1: false, maxListedCommits: true} {
		if MayHaveWorkersCommit(make([]github.Commit, count)) != want {
			t.Errorf("%d commits: got %v", count, !want)
		}
	}
}

func TestALongItemIsNeverCutInsideAWord(t *testing.T) {
	word := strings.Repeat("é", maxItemRunes)
	for item, want := range map[string]string{word: word, word + "s": "…", "docs/" + word: "docs/…"} {
		if got := Shorten(item); got != want {
			t.Errorf("Shorten(%q) = %q, want %q", item, got, want)
		}
	}
}
