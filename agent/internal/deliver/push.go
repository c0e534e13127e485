package deliver

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// graceToKeep saves the patch of a cancelled job, whose push has used up its time.
const graceToKeep = time.Second

// couldPush fails if the token may not push, or cannot sign where it must.
func (d *delivery) couldPush(ctx context.Context) error {
	if err := d.Signing.Check(ctx, d.work); err != nil {
		return err
	}
	d.author(ctx) // The push must not have to wait for the API.
	ctx, stop := context.WithTimeout(ctx, d.Stall/4)
	defer stop()
	return d.Clone.CouldPush(ctx, d.work.Branch, d.work.Tip)
}

// pushAttempt adds the attempt to the branch as one commit, if it has anything new. A finished task gets a commit even if it is empty.
func (d *delivery) pushAttempt(ctx context.Context, tree string, made *role.Attempt, task *github.Issue) (pushed bool, err error) {
	var trailers []string
	recordsTask := task != nil && made.Finished()
	if recordsTask {
		trailers = append(trailers, state.TaskTrailer(task.Number))
	} else if made.Finished() {
		trailers = append(trailers, d.finishedTrailer(d.Sources.Trigger.ID(), digest(d.steering())))
	}
	current, err := d.Clone.TreeOf(ctx, d.work.Tip)
	recordsSomething := recordsTask || made.NeedsOtherRepository() && d.work.Begun()
	if err != nil || current == tree && !recordsSomething {
		return false, err
	}
	if err := d.askBeforePush(ctx); err != nil {
		return false, err
	}
	parent := d.work.Tip
	_, err = d.push(ctx, store.Change{Tree: tree, Message: commitMessage(d.work, *made, cmp.Or(task, &d.issue).Title, trailers...)})
	unstored, isLFS := errors.AsType[*store.LFSError](err)
	if !isLFS {
		return d.work.Tip != parent, err
	}
	d.Log.WarnOf(err)
	if tree, err = d.leaveOut(ctx, tree, made, unstored.Files, "Git LFS could not store %s"); err != nil {
		return false, err
	}
	made.LeftOut.AfterChecks = true
	return d.pushAttempt(ctx, tree, made, task)
}

// askBeforePush keeps a push from the branch of work that a person has ended, and from under the ready label.
// Paid work does not wait for an API that is away, unless that label is known to be on. askAfterPush then catches up.
func (d *delivery) askBeforePush(ctx context.Context) error {
	asking, stop := context.WithTimeout(ctx, d.Stall/2)
	defer stop()
	err := d.pull.stillWanted(asking)
	if github.IsTemporary(err) && d.pull.hasReadyLabel() {
		err = d.pull.stillWanted(ctx)
	} else if github.IsTemporary(err) {
		d.Log.Warnf("Pushing without an answer from GitHub's API: %v", err)
		d.unasked = true
		return nil
	}
	if err != nil {
		return err
	}
	return d.withdrawLabel(ctx)
}

// askAfterPush waits for the API, and asks what askBeforePush could not.
func (d *delivery) askAfterPush(ctx context.Context) error {
	if !d.unasked {
		return nil
	}
	d.unasked = false
	if err := d.pull.stillWanted(ctx); err != nil {
		return report.WithDetail(err, "The work is on "+d.work.Link()+", since GitHub's API was away at the time of the push.")
	}
	return d.withdrawLabel(ctx)
}

// commitMessage makes a developer's words safe, and ends them with our trailers.
func commitMessage(w *branch.Work, made role.Attempt, fallbackTitle string, more ...string) string {
	title, body, trailers := made.Subject(fallbackTitle), strings.TrimSpace(made.Summary), w.Trailers()
	if first, rest, _ := strings.Cut(body, "\n"); strings.EqualFold(strings.Trim(first, "#*. "), strings.Trim(title, ". ")) {
		body = rest
	}
	if made.NeedsOtherRepository() {
		trailers = append(trailers, state.OtherRepositoryTrailer)
	}
	said := state.WithoutTrailers(markdown.Paragraphs(markdown.Title(title), markdown.CommitBody(body)))
	return markdown.Paragraphs(said, strings.Join(append(trailers, more...), "\n")) + "\n"
}

// push puts one commit on the branch, and moves the work's tip to it.
// With an error it returns the commit that was sent, if any, which may have arrived all the same.
func (d *delivery) push(ctx context.Context, change store.Change) (sent string, err error) {
	w := d.work
	if change.Signer, err = d.Signing.signerFor(ctx, w); err != nil {
		return "", err
	}
	change.Branch, change.NewBranch, change.Parent, change.Author = w.Branch, w.IsNew(), w.Tip, d.author(ctx)
	change.StillWanted = func() error { return d.pull.stillWanted(ctx) }
	commit, err := d.Clone.Push(ctx, change)
	if unsigned, stays := errors.AsType[store.UnsignedError](err); stays {
		err = report.WithDetail(err, fmt.Sprintf(
			"The unsigned commit is on GitHub. `git fetch origin %s` gets it, and `git push origin :%[1]s` removes it.", unsigned.Ref))
	}
	if err != nil && !d.arrived(ctx, commit) {
		return commit, err
	}
	files, err := d.Clone.Files(ctx, w.Tip, commit)
	d.Log.WarnOf(err)
	d.Log.Infof("Pushed %s to %s", markdown.Count(len(files), "file"), w.Branch)
	changes := &d.pull.Changes
	w.Tip, changes.Branch = commit, w.Branch
	changes.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(changes.Files, store.Paths(files)))))
	return commit, nil
}

// author has our account's id in it, without which GitHub links no bot's commit.
func (d *delivery) author(ctx context.Context) string {
	if d.account == "" {
		id, err := d.GitHub.AccountID(ctx, string(d.Self))
		d.Log.WarnOf(err)
		if d.account = string(d.Self); err == nil {
			d.account = fmt.Sprintf("%d+%s", id, d.Self)
		}
	}
	return d.account
}

// arrived keeps a push whose reply was lost from being taken for someone else's.
func (d *delivery) arrived(ctx context.Context, commit string) bool {
	if commit == "" {
		return false
	}
	tip, err := d.GitHub.BranchTip(ctx, d.work.Branch)
	return err == nil && tip == commit
}

// follow brings the work up to date if a push was refused because its branch has moved. Otherwise it returns why the push failed.
func (d *delivery) follow(ctx context.Context, refusal error) error {
	if errors.As(refusal, new(*report.Error)) {
		return refusal
	}
	w := d.work
	tip, err := d.GitHub.BranchTip(ctx, w.Branch)
	switch {
	case err != nil || tip == w.Tip || tip == "" && w.IsNew():
		return refusal
	case tip == "":
		return cmp.Or(d.pull.stillWanted(ctx), report.Overtaken("{execute} starts again.", "%s was deleted during the run", w.Branch))
	case w.IsNew(): // The name is taken, by another job of ours or by a person.
		now, err := d.Branches.OnIssue(ctx, d.issue)
		if err == nil {
			*w = *now
		}
		return err
	}
	if err := d.Clone.FetchCommit(ctx, tip); err != nil {
		return err
	}
	w.Tip = tip
	return nil
}

// keepPatch saves work that could not be pushed in the step summary, for a person to apply. It returns the cause, saying so.
func (d *delivery) keepPatch(ctx context.Context, from, tree string, cause error) error {
	ctx, stop := actions.WithGrace(ctx, graceToKeep)
	defer stop()
	diff, err := d.diff(ctx, from, tree)
	if err != nil {
		return errors.Join(cause, err)
	}
	return report.WithDetail(cause, d.keepDiff(from, diff))
}

// keepDiff puts a diff in the step summary, and says where it is.
func (d *delivery) keepDiff(from, diff string) string {
	d.Record.KeepPatch(d.showPatch(from, diff))
	return fmt.Sprintf("The change is kept, redacted, in [the run's summary](%s).", d.RunURL)
}

// draftPatch saves a developer's change before any check or request, in case the job is killed before it can push.
func (d *delivery) draftPatch(ctx context.Context, session *role.Session, patch []byte) {
	from := session.Start.Tip
	if d.job.Merge && session != d.session { // A resolution starts from a commit that only this clone has.
		from = d.work.Base
	}
	tree, _, err := session.Screen(ctx, patch)
	if err != nil || len(patch) == 0 { // The way to the push reports the error.
		return
	}
	diff, err := d.diff(ctx, from, tree)
	if err == nil {
		err = d.Developer.Launcher.Draft.Keep([2]any{session, from}, d.showPatch(from, diff))
	}
	d.Log.WarnOf(err)
}

func (d *delivery) showPatch(from, diff string) string {
	heading := fmt.Sprintf("A patch for `%.12s`, without secrets and without the content of binary files:", from)
	return markdown.Paragraphs(heading, d.showDiff(diff))
}

// diff is as much of a change as fits.
func (d *delivery) diff(ctx context.Context, from, tree string) (string, error) {
	diff, err := d.Clone.Diff(ctx, from, tree)
	if errors.Is(err, store.ErrDiffTooLarge) {
		return diff, nil
	}
	return diff, err
}

// showDiff is a diff as redacted Markdown.
func (d *delivery) showDiff(diff string) string {
	diff = d.Redactor.String(diff)
	shown := markdown.Block("diff", markdown.Reveal(diff))
	if strings.Contains(shown, strings.TrimSuffix(diff, "\n")) {
		return shown
	}
	exact := markdown.Block("text", base64.StdEncoding.EncodeToString([]byte(diff)))
	return markdown.Paragraphs(shown, markdown.Folded("That is altered for display. This is the patch itself, in base64.", exact))
}
