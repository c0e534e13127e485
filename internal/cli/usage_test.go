package cli_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/cli"
	"github.com/org/autoducks-action/internal/ledger"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestUsageShowsTheSpendAndWhatCameOfIt(t *testing.T) {
	t.Parallel()
	hub := testkit.GitHub(t, fakehub.Options{})
	environ := []string{"GITHUB_API_URL=" + hub.URL, "GH_TOKEN=" + hub.AddPerson(fakehub.Person{Login: "olive", Role: fakehub.Admin})}
	usage := func(args string, wantExit int, wanted ...string) string {
		t.Helper()
		var out strings.Builder
		process := cli.Process{Args: strings.Fields("usage --repo acme/pond " + args), Environ: environ, Stdout: &out, Stderr: &out}
		if exit := cli.Main(t.Context(), process); exit != wantExit {
			t.Fatalf("%s: exit %d:\n%s", args, exit, &out)
		}
		for _, want := range wanted {
			if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
				t.Errorf("%s: %q is missing from:\n%s", args, want, &out)
			}
		}
		return out.String()
	}
	usage("", 1, "has no ledger", "limits.usd_per_day")
	usage("--repo acme/pnod", 1, "acme/pnod", "check its name")
	usage("--repo https://github.com/acme/pond", 1, "owner/name", "--repo")
	usage("--days 0", 1, "--days must be")
	usage("--json --csv", 1)

	for range 3 {
		hub.SyntheticPull(fakehub.Pull{Title: "A change"}, fakehub.File{Path: "a.go"})
	}
	if err := hub.MergeByHand(1, "olive"); err != nil {
		t.Fatal(err)
	}
	hub.SetState(2, "olive", "closed")
	today := time.Now().UTC().Format(time.DateOnly)
	book := hub.OpenIssue(fakehub.Issue{Title: "Spend", Labels: []string{state.LedgerLabel}})
	hub.DefineLabel(state.LedgerLabel+"-"+today[:7], fmt.Sprint("#", book))
	for i, entry := range []string{
		"olive spent $1.0000 for architect on #10", "olive spent $2.5000 for execute on #10 in #1", "mia spent $0.5000 for fix on #1 in #1",
		"mia spent $3.0000 for execute on #11 in #2", "mia spent $0.2500 for execute on #12 in #3", "=1+1 reserved $5.0000 for ask on #13",
	} {
		hub.Rename(book, fakehub.ActionsBot, fmt.Sprintf("Spend %s v1: %s (%d)", today, entry, i))
	}

	t.Log(usage("", 0, "$12.25 in 6 jobs", "$5.00 of it is reserved", today+" $12.25 6 jobs █", "mia $3.75 3 jobs", "execute $5.75 3 jobs",
		"merged $4.00 3 jobs", "closed $3.00 1 job", "open $0.25 1 job", "no pull request $5.00", "A merged change cost $12.25",
		"Reverted: 0 of 1."))
	usage("--csv", 0, "day,person,verb,", today+",olive,architect,10,1,merged,1.0000,true", ",'=1+1,ask,13,,no pull request,5.0000,false")
	var got ledger.Usage
	if err := json.Unmarshal([]byte(usage("--json", 0)), &got); err != nil || got.Merged != 1 || len(got.Jobs) != 6 || got.USD != 12.25 {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestUsageCountsReverts(t *testing.T) {
	t.Parallel()
	hub := testkit.GitHub(t, fakehub.Options{Files: map[string]string{"README.md": "Pond\n"}})
	admin := hub.AddPerson(fakehub.Person{Login: "olive", Role: fakehub.Admin})
	merge := func(pull fakehub.Pull) {
		number, err := hub.OpenPull(pull, fakehub.Put(fmt.Sprint(len(hub.Pulls()), ".txt"), "Quack\n"))
		testkit.Must(t, err)
		testkit.Must(t, hub.MergeByHand(number, "olive"))
	}
	for range 5 {
		merge(fakehub.Pull{}) // Nothing is spent on the fifth.
	}
	merge(fakehub.Pull{Head: "revert-1-change-1"})
	merge(fakehub.Pull{Head: "revert-5-change-5"})
	merge(fakehub.Pull{Head: "revert-4-change-4", Fork: "eve"})
	hub.SyntheticPull(fakehub.Pull{Head: "revert-3-change-3"})
	for _, number := range []int{2, 5} {
		_, err := hub.Commit("main", "Revert\n\nThis reverts commit "+hub.Pull(number).MergeSHA+".", fakehub.Put("README.md", fmt.Sprint(number)))
		testkit.Must(t, err)
	}
	today := time.Now().UTC().Format(time.DateOnly)
	book := hub.OpenIssue(fakehub.Issue{Title: "Spend", Labels: []string{state.LedgerLabel}})
	hub.DefineLabel(state.LedgerLabel+"-"+today[:7], fmt.Sprint("#", book))
	for i := 1; i <= 4; i++ {
		hub.Rename(book, fakehub.ActionsBot, fmt.Sprintf("Spend %s v1: olive spent $1.0000 for fix on #%d in #%[2]d (%[2]d)", today, i))
	}
	narrow := hub.AddToken(fakehub.Token{Login: "reader[bot]", Permissions: map[string]string{"issues": "read", "pull-requests": "read"}})
	for _, c := range []struct{ token, args, want string }{
		{admin, "", "Reverted: 2 of 4 (#1, #2)."},
		{admin, "--json", `"merged": 4, "reverted": 2, "reverted_pull_requests": [ 1, 2 ],`},
		{narrow, "", "Reverted: 1 of 4 (#1). The token may not read"},
	} {
		var out strings.Builder
		exit := cli.Main(t.Context(), cli.Process{
			Args: strings.Fields("usage --repo acme/pond " + c.args), Environ: []string{"GITHUB_API_URL=" + hub.URL, "GH_TOKEN=" + c.token},
			Stdout: &out, Stderr: &out,
		})
		if exit != 0 || !strings.Contains(strings.Join(strings.Fields(out.String()), " "), c.want) {
			t.Errorf("exit %d, want %q in:\n%s", exit, c.want, &out)
		}
	}
}
