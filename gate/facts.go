package gate

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/marker"
)

// facts are all that is known of one pull request at one head commit.
type facts struct {
	pull      hub.Pull
	ours      marker.Pull // zero unless the action opened it
	unsettled bool        // it changed while we read, so the rest may describe another commit
	notice    marker.Found[noticeState]

	events       []hub.Event
	label        hub.Event // what last put the ready label on
	labelTrusted bool
	objectors    []string // approvers whose request for changes stands

	files    changes
	filesErr error
	ci       ciFacts
	branch   hub.BranchRules
}

// gather reads the facts side by side, and then the pull request again: files and reviews
// are not asked for by commit, so they belong to this head only if nothing has moved.
func (s *sweep) gather(ctx context.Context, pull hub.Pull) (facts, error) {
	f := facts{pull: pull}
	f.ours, _, _ = marker.Read[marker.Pull](s.self, marker.PullBody, pull.Author, pull.Body)
	if whyNotOffered(pull, s.policy) != "" {
		err := s.readNotice(ctx, &f)
		return f, err
	}
	var reads errgroup.Group
	reads.Go(func() error { return s.readNotice(ctx, &f) })
	reads.Go(func() error { return s.readLabel(ctx, &f) })
	reads.Go(func() error { return s.readObjectors(ctx, &f) })
	reads.Go(func() error { f.files, f.filesErr = s.github.ChangedFiles(ctx, pull.Number); return nil })
	reads.Go(func() (err error) { f.ci.checks, err = s.github.CheckRuns(ctx, pull.Head.SHA); return err })
	reads.Go(func() (err error) { f.ci.statuses, err = s.github.CommitStatuses(ctx, pull.Head.SHA); return err })
	reads.Go(func() (err error) { f.ci.runs, err = s.github.WorkflowRuns(ctx, pull.Head.SHA); return err })
	reads.Go(func() (err error) { f.branch, err = s.branchRules[pull.Base.Branch](); return err })
	if err := reads.Wait(); err != nil {
		return f, err
	}
	return s.reread(ctx, f)
}

// reread brings the pull request up to date, and notes whether the other facts still belong to it.
func (s *sweep) reread(ctx context.Context, f facts) (facts, error) {
	now, err := s.github.Pull(ctx, f.pull.Number)
	if err != nil {
		return f, err
	}
	f.pull, f.unsettled = now, !unchanged(f.pull, now)
	return f, nil
}

// unchanged includes the time of the last update, which betrays a new review, or a head that left and came back.
func unchanged(before, now hub.Pull) bool {
	return before.Head == now.Head && before.Base.Branch == now.Base.Branch && before.UpdatedAt.Equal(now.UpdatedAt) &&
		before.Open == now.Open && before.Draft == now.Draft && before.Body == now.Body && slices.Equal(before.Labels, now.Labels)
}

func (s *sweep) readNotice(ctx context.Context, f *facts) error {
	comments, err := s.github.Comments(ctx, f.pull.Number)
	if found := marker.Find[noticeState](s.self, marker.Hold, comments); len(found) > 0 {
		f.notice = found[0]
	}
	return err
}

func (s *sweep) readLabel(ctx context.Context, f *facts) (err error) {
	if f.events, err = s.github.Events(ctx, f.pull.Number); err != nil {
		return err
	}
	f.label = newestLabel(f.events, s.Merge.ReadyLabel)
	if f.labelTrusted = f.label.Actor.Is(string(s.self)); !f.labelTrusted && f.label.Actor.Login != "" {
		f.labelTrusted, err = s.approvers.IsApprover(ctx, f.label.Actor)
	}
	return err
}

func (s *sweep) readObjectors(ctx context.Context, f *facts) error {
	reviews, err := s.github.Reviews(ctx, f.pull.Number)
	if err != nil {
		return err
	}
	for _, review := range standingReviews(reviews) {
		if review.State != hub.ChangesRequested {
			continue
		}
		approver, err := s.approvers.IsApprover(ctx, review.Author)
		if err != nil {
			return err
		}
		if approver {
			f.objectors = append(f.objectors, review.Author.Login)
		}
	}
	return nil
}
