package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/internal/codeowners"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/marker"
)

// GitHub takes no more reviewers than this.
const maxReviewers = 15

// openPull opens the work's pull request, unless it has one. It says "Refs", since only a merge may close the issue.
func (r *run) openPull(ctx context.Context, w *work, title, text string, draft bool) error {
	if w.pull == nil {
		pull, err := r.GitHub.CreatePull(ctx, hub.NewPull{
			Title: titleOf(title), Head: w.branch, Base: r.targetBranch(), Draft: draft,
			Body: marker.Stamp(marker.PullBody, marker.Pull{Issue: w.issue}, paragraphs(fmt.Sprintf("Refs #%d", w.issue), text)),
		})
		if err != nil {
			if pull, err = r.pullDespite(ctx, w, err); err != nil {
				return err
			}
		}
		w.pull = &pull
	}
	r.report.branch, r.report.pull = w.branch, w.pull.Number
	return nil
}

// pullDespite finds a pull request whose creation lost its reply, or else explains the error.
func (r *run) pullDespite(ctx context.Context, w *work, cause error) (hub.Pull, error) {
	if strings.Contains(cause.Error(), "not permitted to create") {
		return hub.Pull{}, &setback{
			error:  errors.New("this repository does not let workflows open pull requests"),
			detail: "The work is on " + r.branchLink(w) + ".",
			next: "Turn on *Settings → Actions → General → Allow GitHub Actions to create and approve pull requests*, and comment `" +
				r.retry + "` again. It will use the same branch.",
		}
	}
	pulls, _ := r.GitHub.PullsFrom(ctx, w.branch) // If this fails too, the first error says more.
	for _, pull := range pulls {
		if _, ours := r.stateOf(pull); ours && pull.Open {
			return pull, nil
		}
	}
	return hub.Pull{}, cause
}

// requestOwners asks the code owners of the changed files for a review. GitHub refuses the whole request if it names the author.
func (r *run) requestOwners(ctx context.Context, w *work, forkPoint string) error {
	owners, err := codeowners.Load(ctx, r.GitHub)
	if err != nil {
		return err
	}
	files, err := r.clone.Files(ctx, forkPoint, w.tip)
	if err != nil {
		return err
	}
	var logins, teams []string
	seen := map[string]bool{strings.ToLower(w.pull.Author.Login): true}
	for _, file := range files {
		for _, owner := range owners.OwnersOf(file.Path) {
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
		err = r.GitHub.RequestReviewers(ctx, w.pull.Number, logins, nil)
	}
	if len(teams) > 0 {
		err = errors.Join(err, r.GitHub.RequestReviewers(ctx, w.pull.Number, nil, teams))
	}
	return err
}

// editPull changes our pull request's state and text, starting from its body as it is now, which a person may have edited.
func (r *run) editPull(ctx context.Context, w *work, edit func(state *marker.Pull, text string) string) error {
	pull, err := r.GitHub.Pull(ctx, w.pull.Number)
	if err != nil {
		return err
	}
	state, text, ours := marker.Read[marker.Pull](r.self, marker.PullBody, pull.Author, pull.Body)
	if !ours {
		return fmt.Errorf("the body of #%d has lost the marker in its first two lines; restore them from its edit history", pull.Number)
	}
	text = edit(&state, text)
	pull.Body = marker.Stamp(marker.PullBody, state, text)
	w.pull = &pull
	return r.GitHub.EditPull(ctx, pull.Number, pull.Body)
}

// markReady records the head and then labels it. The label is a signal to the merge gates, and counts for that head alone.
func (r *run) markReady(ctx context.Context, w *work) error {
	err := r.editPull(ctx, w, func(state *marker.Pull, text string) string {
		state.ReadyHead = w.tip
		return text
	})
	if err == nil {
		err = r.withdrawReady(ctx, w) // The gates look at who put the label on last.
	}
	if err != nil {
		return err
	}
	return r.GitHub.AddLabels(ctx, w.pull.Number, r.config.Merge.ReadyLabel)
}

// withdrawReady comes before each push, so that a label that a person gave to one commit never covers a worker's next.
func (r *run) withdrawReady(ctx context.Context, w *work) error {
	if w.pull == nil {
		return nil
	}
	return r.GitHub.RemoveLabel(ctx, w.pull.Number, r.config.Merge.ReadyLabel)
}

func (r *run) setDraft(ctx context.Context, w *work, draft bool) error {
	if w.pull.Draft == draft {
		return nil
	}
	w.pull.Draft = draft
	return r.GitHub.SetDraft(ctx, *w.pull, draft)
}

// flagOtherRepository must succeed before the ready label goes on, since the label that it sets is what holds the merge.
func (r *run) flagOtherRepository(ctx context.Context, w *work) error {
	commits, err := r.history(ctx, w)
	if err != nil || !anyHasTrailer(commits, otherRepositoryTrailer) {
		return err
	}
	return r.GitHub.AddLabels(ctx, w.pull.Number, config.CrossRepoLabel)
}

// startCI does what a push with the workflow's token does not. It returns a note for the pull request, if people must act.
func (r *run) startCI(ctx context.Context, w *work) (note string) {
	workflows := r.config.Merge.CIWorkflows
	if len(workflows) == 0 && r.self == hub.WorkflowLogin {
		return "> [!NOTE]\n> CI does not start by itself on a pull request made with the workflow's token. Approve its runs by hand, " +
			"or list your workflows in `merge.ci_workflows`, or give the action a personal or App token."
	}
	var failures error
	for _, workflow := range workflows {
		failures = errors.Join(failures, r.GitHub.StartWorkflow(ctx, workflow, w.branch))
	}
	if r.warn(failures); failures != nil {
		return "> [!WARNING]\n> CI was not started: " + markdown.Line(failures.Error())
	}
	return ""
}

// isReady reports whether the work was finished and labelled, and has not moved since.
func (r *run) isReady(w *work) bool {
	if w.pull == nil {
		return false
	}
	state, _ := r.stateOf(*w.pull)
	return state.ReadyHead == w.tip && w.pull.Labels.Has(r.config.Merge.ReadyLabel)
}
