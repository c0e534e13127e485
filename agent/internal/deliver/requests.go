package deliver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/internal/codeowners"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// GitHub takes no more reviewers than this.
const maxReviewers = 15

const ciDoesNotStart = "> [!NOTE]\n> CI does not start by itself on a pull request made with the workflow's token. " +
	"Approve its runs by hand, or list your workflows in `merge.ci_workflows`, or give the action a personal or App token."

// startCI does what a push with the workflow's token does not. It returns a note for the pull request, if people must act.
func (d *delivery) startCI(ctx context.Context) (note string) {
	defer func() { d.ciNotStarted = note != "" }()
	if len(d.Config.Merge.CIWorkflows) == 0 && d.Self == github.WorkflowLogin {
		return ciDoesNotStart
	}
	var failures error
	for _, workflow := range d.Config.Merge.CIWorkflows {
		failures = errors.Join(failures, d.GitHub.StartWorkflow(ctx, workflow, d.work.Branch))
	}
	if failures == nil {
		return ""
	}
	d.Log.WarnOf(failures)
	return "> [!WARNING]\n> CI was not started: " + markdown.Line(failures.Error())
}

// askReviewersAgain asks for another review from those whose request was worked on, unless they have decided anew since.
// Each is asked alone, since GitHub refuses a whole request for one name that is no collaborator's.
func (d *delivery) askReviewersAgain(ctx context.Context, result *report.Outcome) {
	requests := d.job.Awaited.Requests
	if len(d.job.Awaited.Threads) > 0 && result.WaitsFor != "" {
		result.WaitsFor = "the review threads to be resolved"
	}
	if len(requests) == 0 {
		return
	}
	var asked []string
	reviews, err := d.GitHub.Reviews(ctx, d.work.Pull.Number)
	for _, standing := range github.StandingRequests(reviews) {
		if slices.ContainsFunc(requests, func(request github.Review) bool { return request.ID == standing.ID }) {
			err = errors.Join(err, d.GitHub.RequestReviewers(ctx, d.work.Pull.Number, []string{standing.Author.Login}, nil))
			asked = append(asked, standing.Author.Login)
		}
	}
	if d.Log.WarnOf(err); result.Kind == report.Done && len(asked) > 0 {
		result.WaitsFor = "another review by " + markdown.Code(strings.Join(asked, ", "))
	}
}

// askOwners asks the code owners of the paths for a review. GitHub refuses the whole request if it names the author.
func (d *delivery) askOwners(ctx context.Context, paths []string) error {
	owners, err := codeowners.Load(ctx, d.GitHub)
	if err != nil {
		return err
	}
	var logins, teams []string
	seen := map[string]bool{strings.ToLower(d.work.Pull.Author.Login): true}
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
		err = d.GitHub.RequestReviewers(ctx, d.work.Pull.Number, logins, nil)
	}
	if len(teams) > 0 {
		err = errors.Join(err, d.GitHub.RequestReviewers(ctx, d.work.Pull.Number, nil, teams))
	}
	return err
}

// maxQuotedSummary is how much of a summary stands in for a reply, in each thread that lacks one.
const maxQuotedSummary = 1000

// answerThreads posts only in threads that the worker was given, whatever numbers it names.
// Where changes were requested, a thread that it passed over is told so.
func (d *delivery) answerThreads(ctx context.Context, said role.Answer, pushed bool) {
	awaited := d.job.Awaited
	fact := "<sub>A model's reply. Nothing was changed."
	if pushed {
		fact = fmt.Sprintf("<sub>A model's reply, after the push of %.12s.", d.work.Tip)
	}
	fact += " Resolve the thread if that settles it.</sub>"
	for _, thread := range slices.Backward(awaited.Threads) {
		var text string
		given := slices.IndexFunc(said.Replies, func(r role.Reply) bool { return r.Thread == thread.Number && strings.TrimSpace(r.Text) != "" })
		switch {
		case given >= 0:
			text = markdown.Inert(said.Replies[given].Text)
		case len(awaited.Requests) > 0 || d.Sources.Trigger.Kind == state.ByFollowUp && d.Sources.Trigger.Key != 0: // That is a review's.
			text = markdown.Paragraphs("The worker wrote no reply to this thread. Of its work as a whole it says:",
				markdown.Quote(markdown.Cut(said.Summary, maxQuotedSummary)))
		default:
			continue
		}
		reply := state.ReplyMarker.Stamp(state.Reply{Answers: thread.Last}, markdown.Paragraphs(text, fact))
		_, err := d.GitHub.Reply(ctx, d.work.Pull.Number, thread.ID, reply)
		d.Log.WarnOf(err)
	}
}
