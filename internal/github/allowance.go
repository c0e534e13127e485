package github

import (
	"context"
	"math"
	"net/url"
	"slices"
	"time"

	rest "github.com/google/go-github/v62/github"
)

// CommandsShare of the token's hourly requests are left to commands. It is good for about six of them.
const CommandsShare = 400

// Allowance tells how many requests the token has left.
type Allowance interface {
	RateLimitRemaining() (remaining int, known bool)
}

// SpareRequests is how many may go to work that nobody has asked for, such as a sweep or a follow-up.
func SpareRequests(token Allowance) int {
	if remaining, known := token.RateLimitRemaining(); known {
		return max(remaining-CommandsShare, 0)
	}
	return math.MaxInt
}

// A CancelledRun is a workflow run that a person ended, or whose place in a queue another run took.
type CancelledRun struct {
	Path string // the workflow's file
	At   time.Time
}

// CancelledRuns lists the newest hundred.
func (r *Repo) CancelledRuns(ctx context.Context) (runs []CancelledRun, err error) {
	var found struct {
		Runs []runWithPath `json:"workflow_runs"`
	}
	query := url.Values{"status": {"cancelled"}, "exclude_pull_requests": {"true"}}
	_, err = r.getPage(ctx, "actions/runs", query, rest.ListOptions{PerPage: pageSize}, &found)
	for _, run := range found.Runs {
		runs = append(runs, CancelledRun{run.file(), run.GetUpdatedAt().Time})
	}
	return runs, explain(requireField("list", found.Runs != nil, err), "actions: read", "list the cancelled workflow runs")
}

const (
	glanceQuery = `query($ids: [ID!]!) { nodes(ids: $ids) { ... on PullRequest { number mergeable
		reviews(states: CHANGES_REQUESTED) { totalCount }
		commits(last: 1) { nodes { commit { checkSuites(last: 100) { totalCount nodes { conclusion } } } } } } } }`

	// glancesAtOnce keeps a query small, since GitHub ends one after ten seconds.
	glancesAtOnce = 25
)

// A Glance says which of a pull request's facts are worth a request. It can only rule a problem out.
type Glance struct {
	Mergeable           *bool // nil while GitHub works it out
	NoRequest, NoFailed bool  // nobody has requested changes; no suite of checks has failed on the head
}

// Glances are by number. They take nothing from the allowance of REST requests, since GraphQL has its own.
func (r *Repo) Glances(ctx context.Context, pulls []Pull) (map[int]Glance, error) {
	type suite struct{ Conclusion string }
	glances := map[int]Glance{}
	for some := range slices.Chunk(pulls, glancesAtOnce) {
		var ids []string
		for _, pull := range some {
			ids = append(ids, pull.NodeID)
		}
		var data nodes[struct {
			Number    int
			Mergeable string
			Reviews   *struct{ TotalCount int }
			Commits   nodes[struct {
				Commit struct {
					CheckSuites *struct {
						TotalCount int
						Nodes      []suite
					}
				}
			}]
		}]
		if err := r.graphQL(ctx, glanceQuery, map[string]any{"ids": ids}, &data); err != nil {
			return glances, explain(err, "checks: read", "glance at %d pull requests", len(some))
		}
		for _, pull := range data.Nodes {
			glance := Glance{
				Mergeable: map[string]*bool{"MERGEABLE": new(true), "CONFLICTING": new(false)}[pull.Mergeable],
				NoRequest: pull.Reviews != nil && pull.Reviews.TotalCount == 0,
			}
			for _, head := range pull.Commits.Nodes {
				suites := head.Commit.CheckSuites
				glance.NoFailed = suites != nil && suites.TotalCount == len(suites.Nodes) &&
					!slices.Contains(suites.Nodes, suite{"FAILURE"}) && !slices.Contains(suites.Nodes, suite{"TIMED_OUT"})
			}
			glances[pull.Number] = glance
		}
	}
	return glances, nil
}
