package github

import (
	"context"
	"slices"
)

const (
	glanceQuery = `query($ids: [ID!]!) { nodes(ids: $ids) { ... on PullRequest { number mergeable
		reviews(states: CHANGES_REQUESTED) { totalCount } reviewThreads { totalCount }
		commits(last: 1) { nodes { commit { checkSuites(last: 100) { totalCount nodes { conclusion } } } } } } } }`

	// glancesAtOnce keeps a query small, since GitHub ends one after ten seconds.
	glancesAtOnce = 25
)

// A Glance says which of a pull request's facts are worth a request. It can only rule a problem out.
type Glance struct {
	Mergeable           *bool // nil while GitHub works it out
	NoRequest, NoFailed bool  // nobody has requested changes or opened a thread; no suite of checks has failed on the head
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
			Number                 int
			Mergeable              string
			Reviews, ReviewThreads *struct{ TotalCount int }
			Commits                nodes[struct {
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
				NoRequest: pull.Reviews != nil && pull.Reviews.TotalCount == 0 && pull.ReviewThreads != nil && pull.ReviewThreads.TotalCount == 0,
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
