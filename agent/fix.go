package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/plan"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/marker"
)

// fix continues existing work from its last failure, its failing CI and what trusted reviewers have said.
func (r *run) fix(ctx context.Context) (outcome, error) {
	if _, isTask := r.taskStateOf(r.issue); isTask { // Its work is on its parent's branch.
		return r.execute(ctx)
	}
	w, err := r.existingWork(ctx)
	switch {
	case err != nil:
		return outcome{}, err
	case w.pull != nil && w.pull.Fork:
		return outcome{}, refuse("`"+r.spell(command.Review)+"` works on it.", "this pull request comes from a fork, which we cannot push to")
	case slices.Contains(r.protectedBranches(), w.branch):
		return outcome{}, refuse("Make the change on a branch of its own.", "nothing is ever pushed to %s", w.branch)
	}
	if pending, err := r.hasPendingTasks(ctx, w); err != nil {
		return outcome{}, err
	} else if pending && r.issue.IsPull {
		return outcome{}, refuse(fmt.Sprintf("Comment `%s` on #%d.", r.spell(command.Fix), w.issue), "the plan behind this pull request has tasks left")
	} else if pending {
		return r.execute(ctx)
	}
	issue, err := r.passagesAbout(ctx, w)
	if err != nil {
		return outcome{}, err
	}
	feedback, err := r.feedbackOn(ctx, w)
	if err != nil {
		return outcome{}, err
	}
	b := brief{role: developerRole(), passages: issue}.adding("This branch has work on the issue below. Finish it and mend it: see to each of STEERING, "+
		"LAST_RUN, FAILING_CI and REVIEWS that is given. Reproduce a failure before you fix it, and say so if a remark is mistaken or was dealt with.", feedback...)
	b.role.customs = append(b.role.customs, "fix")
	if !r.issue.IsPull {
		defer r.showing(ctx, labelCoding)()
	}
	result, err := r.developAndDeliver(ctx, w, b, issue)
	return result, r.resumable(w, err)
}

// existingWork is the pull request that the command is on, or the issue's branch: ours, or else a trusted person's.
func (r *run) existingWork(ctx context.Context) (*work, error) {
	if r.issue.IsPull {
		return r.workOfPull(ctx, r.issue.Number)
	}
	w, err := r.openIssueWork(ctx)
	if err != nil || w.begun() {
		return w, err
	}
	_, named, err := r.fetchBranches(ctx, r.issue.Number)
	for _, branch := range named {
		pulls, err := r.GitHub.PullsFrom(ctx, branch.Name)
		if err != nil {
			return nil, err
		}
		for _, pull := range slices.DeleteFunc(pulls, func(pull hub.Pull) bool { return !pull.Open || pull.Fork }) {
			if trusted, err := r.trusts(ctx, pull.Author); err != nil {
				return nil, err
			} else if trusted {
				return r.workOfPull(ctx, pull.Number)
			}
		}
	}
	return nil, errors.Join(err, refuse("`"+r.spell(command.Execute)+"` begins it.", "there is no work on this issue yet"))
}

// hasPendingTasks keeps half of a plan from being delivered as if it were the whole.
func (r *run) hasPendingTasks(ctx context.Context, w *work) (bool, error) {
	issue, err := r.issue, error(nil)
	if issue.IsPull { // Only numbers are taken from this text, so it needs no authorization.
		issue, err = r.GitHub.Issue(ctx, w.issue)
	}
	if err != nil || issue.IsPull {
		return false, err
	}
	_, waves, err := r.readPlan(issue)
	if err != nil || len(waves) == 0 {
		return false, err
	}
	commits, err := r.history(ctx, w)
	for _, number := range plan.Tasks(waves) {
		if err == nil && !anyHasTrailer(commits, taskTrailer(number)) {
			if issue, err = r.GitHub.Issue(ctx, number); !issue.Dropped {
				return true, err
			}
		}
	}
	return false, err
}

// passagesAbout adds, for a command on our pull request, the issue behind it, if that needs no vouching.
func (r *run) passagesAbout(ctx context.Context, w *work) ([]passage, error) {
	passages, err := r.issuePassages(ctx)
	if err != nil || !r.issue.IsPull || w.issue == r.issue.Number {
		return passages, err
	}
	issue, err := r.GitHub.Issue(ctx, w.issue)
	if err != nil {
		return nil, err
	}
	trusted, err := r.isOursOrTrusted(ctx, issue.Author, issue.Body)
	if trusted {
		passages = append(passages, prose("LINKED_ISSUE", issue.Title+"\n\n"+issue.Body))
	}
	return passages, err
}

// feedbackOn is what CI, trusted people and our own /review have said of the pull request.
func (r *run) feedbackOn(ctx context.Context, w *work) ([]passage, error) {
	if w.pull == nil {
		return nil, nil
	}
	reviews, noReviews := r.GitHub.Reviews(ctx, w.pull.Number)
	remarks, noRemarks := r.GitHub.Remarks(ctx, w.pull.Number)
	failing, noCI := r.failingCI(ctx, w.tip)
	var said []hub.Comment
	var err error
	if !r.issue.IsPull { // Otherwise the conversation is among the passages already.
		said, err = r.GitHub.Comments(ctx, w.pull.Number)
	}
	if err := errors.Join(err, noReviews, noRemarks, noCI); err != nil {
		return nil, err
	}
	ourReview := ""
	for _, review := range reviews {
		if _, text, ours := marker.Read[reviewState](r.self, marker.Review, review.Author, review.Body); ours {
			ourReview = text
		} else if review.State != hub.Dismissed {
			said = append(said, hub.Comment{ID: -1, Author: review.Author, Body: review.Body})
		}
	}
	for _, remark := range remarks {
		if !marker.Marked(remark.Body) {
			said = append(said, hub.Comment{ID: -1, Author: remark.Author, Body: fmt.Sprintf("On %s:%d:\n%s", remark.Path, remark.Line, remark.Body)})
		}
	}
	people, err := r.onlyTrustedComments(ctx, said)
	return []passage{code("FAILING_CI", failing), code("REVIEWS", paragraphs(ourReview, people))}, err
}

func (r *run) failingCI(ctx context.Context, commit string) (string, error) {
	checks, noChecks := r.GitHub.CheckRuns(ctx, commit)
	statuses, noStatuses := r.GitHub.CommitStatuses(ctx, commit)
	for _, status := range statuses {
		checks = append(checks, hub.CheckRun{Name: status.Name, State: status.State})
	}
	var failing []string
	for _, check := range checks {
		if slices.Contains([]string{"failure", "error", "timed_out"}, check.State) && len(failing) < maxFindings {
			failing = append(failing, fmt.Sprintf("%s: %s\n%.4000s", check.Name, check.State, check.Summary))
		}
	}
	return paragraphs(failing...), errors.Join(noChecks, noStatuses)
}
