package pull

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/codeowners"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// GitHub takes no more reviewers than this.
const maxReviewers = 15

// Requesting is what a Requester asks of the repository.
type Requesting interface {
	File(ctx context.Context, path string) ([]byte, error)
	Reviews(ctx context.Context, number int) ([]github.Review, error)
	RequestReviewers(ctx context.Context, number int, logins, teams []string) error
	StartWorkflow(ctx context.Context, file, branch string) error
}

// Requester asks CI and people to look at a pull request.
type Requester struct {
	GitHub    Requesting
	Self      state.Self
	Workflows []string // merge.ci_workflows
	Log       *actions.Log
}

// StartCI does what a push with the workflow's token does not. It returns a note for the pull request, if people must act.
func (r Requester) StartCI(ctx context.Context, w *branch.Work) (note string) {
	if len(r.Workflows) == 0 && r.Self == github.WorkflowLogin {
		return "> [!NOTE]\n> CI does not start by itself on a pull request made with the workflow's token. Approve its runs by hand, " +
			"or list your workflows in `merge.ci_workflows`, or give the action a personal or App token."
	}
	var failures error
	for _, workflow := range r.Workflows {
		failures = errors.Join(failures, r.GitHub.StartWorkflow(ctx, workflow, w.Branch))
	}
	if failures == nil {
		return ""
	}
	r.Log.WarnOf(failures)
	return "> [!WARNING]\n> CI was not started: " + markdown.Line(failures.Error())
}

// AskAgain asks for another review from those whose request was worked on, unless they have decided anew since, and names them.
// Each is asked alone, since GitHub refuses a whole request for one name that is no collaborator's.
func (r Requester) AskAgain(ctx context.Context, w *branch.Work, requests []github.Review) (awaited []string, _ error) {
	if len(requests) == 0 {
		return nil, nil
	}
	reviews, err := r.GitHub.Reviews(ctx, w.Pull.Number)
	for _, standing := range github.StandingRequests(reviews) {
		if slices.ContainsFunc(requests, func(request github.Review) bool { return request.ID == standing.ID }) {
			err = errors.Join(err, r.GitHub.RequestReviewers(ctx, w.Pull.Number, []string{standing.Author.Login}, nil))
			awaited = append(awaited, standing.Author.Login)
		}
	}
	return awaited, err
}

// AskOwners asks the code owners of the paths for a review. GitHub refuses the whole request if it names the author.
func (r Requester) AskOwners(ctx context.Context, pull *github.Pull, paths []string) error {
	owners, err := codeowners.Load(ctx, r.GitHub)
	if err != nil {
		return err
	}
	var logins, teams []string
	seen := map[string]bool{strings.ToLower(pull.Author.Login): true}
	for _, path := range paths {
		for _, owner := range owners.OwnersOf(path) {
			if seen[strings.ToLower(owner)] || len(logins)+len(teams) == maxReviewers {
				continue
			}
			seen[strings.ToLower(owner)] = true
			if _, team, isTeam := strings.Cut(owner, "/"); isTeam {
				teams = append(teams, team)
			} else {
				logins = append(logins, owner)
			}
		}
	}
	// People and teams are asked apart, since the workflow's token cannot see teams.
	if len(logins) > 0 {
		err = r.GitHub.RequestReviewers(ctx, pull.Number, logins, nil)
	}
	if len(teams) > 0 {
		err = errors.Join(err, r.GitHub.RequestReviewers(ctx, pull.Number, nil, teams))
	}
	return err
}
