package gate

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// source is one question to GitHub. The names are stored in our comments.
type source string

const (
	fromComments source = "comments"
	fromEvents   source = "events"
	fromReviews  source = "reviews"
	fromFiles    source = "files"
	fromChecks   source = "checks"
	fromStatuses source = "statuses"
	fromRuns     source = "runs"
	fromMergeBox source = "merge-box"
	fromRules    source = "rules"
	fromSettings source = "settings"
	fromIssue    source = "issue"
	fromQueue    source = "queue"
	fromThreads  source = "threads"
)

// facts are all that is known of one pull request at one head commit.
type facts struct {
	state.Facts
	ours        state.Pull // zero unless the action opened it
	sources     []source   // those read so far
	provisional bool       // the pull request has not been read again since the other facts
	hadLastLook bool
	unsettled   bool // it changed while we read, so the rest may describe another commit

	notice     state.Found[state.Hold]
	duplicates []state.Found[state.Hold]
	updates    []recordedUpdate
	carried    recordedUpdate // the one that made the head, if its label and approvals carry over

	label     github.Event    // what last put the ready label on
	approvers map[string]bool // of those who approved this head, by folded login
	replies   replies

	files    changes
	filesErr error
	content  inspection
	ci       ci.Facts
	box      mergeBox
	branch   github.BranchRules
	methods  map[string]bool
	queue    github.QueuePlace
}

// mergeBox is what GitHub tells of one pull request, and leaves out of a list.
type mergeBox struct {
	Mergeable *bool
	State     string
	Files     int
}

func boxOf(pull github.Pull) mergeBox {
	return mergeBox{pull.Mergeable, pull.MergeableState, pull.ChangedFiles}
}

func (f facts) isApprover(user github.User) bool { return f.approvers[fold(user.Login)] }

func (f facts) standing(rules policy) state.Standing {
	f.Runs = f.ci.Runs
	return state.Of(f.Facts, rules.StateRules(rules.self), rules.now())
}

func (s *sweep) factsOf(pull github.Pull) facts {
	ours, _ := state.PullOf(s.self, pull)
	return facts{Facts: state.Facts{Pull: pull}, ours: ours, provisional: true}
}

// gather reads the missing facts, and then the pull request again: files and reviews are not asked
// for by commit, so they belong to this head only if nothing has moved. For one that is about to be
// merged, that last look is left to land.
func (s *sweep) gather(ctx context.Context, f facts) (facts, error) {
	if whyNotOffered(f.Pull, s.policy) != "" {
		err := s.read(ctx, &f, fromComments, fromQueue)
		return f, err
	}
	if err := s.read(ctx, &f, fromComments, fromEvents, fromReviews, fromFiles, fromChecks, fromStatuses, fromRuns, fromRules); err != nil {
		return f, err
	}
	if err := errors.Join(s.readCarried(ctx, &f), s.read(ctx, &f, fromQueue)); err != nil {
		return f, err
	}
	if err := s.readApprovers(ctx, &f); err != nil {
		return f, err
	}
	var err error
	if f.ci, err = s.learnCI(ctx, f); err != nil {
		return f, err
	}
	f.content = s.inspectContent(ctx, f)
	f.replies = s.chat.repliesTo(ctx, f)
	switch passes := judge(f, s.policy).outcome() == passed; {
	case passes && !s.dryRun:
		return f, nil
	case passes, f.queue.Queued, len(f.standing(s.policy).ObjectionsOf(state.GaveCommand)) > 0: // Each depends on the issue's comments.
		return s.lastLook(ctx, f)
	}
	return s.reread(ctx, f)
}

// lastLook reads what a person may have used to stop the merge: the issue and its comments, and then the pull request.
func (s *sweep) lastLook(ctx context.Context, f facts) (facts, error) {
	if err := f.ReadIssue(ctx, s.github, s.self); err != nil {
		return f, err
	}
	f.hadLastLook = true
	return s.reread(ctx, f)
}

// reread brings the pull request up to date, and notes whether the other facts still belong to it.
func (s *sweep) reread(ctx context.Context, f facts) (facts, error) {
	now, err := s.github.Pull(ctx, f.Pull.Number)
	if err != nil {
		return f, err
	}
	f.Pull, f.box, f.provisional, f.unsettled = now, boxOf(now), false, !unchanged(f.Pull, now)
	if now.Open && now.ReviewComments > 0 { // Only this reply says whether there are any.
		err = f.ReadThreads(ctx, s.github, s.self)
	}
	if err != nil || whyNotOffered(now, s.policy) != "" {
		return f, err
	}
	return f, f.Ask(ctx, s.approvers, s.StateRules(s.self))
}

// unchanged includes the time of the last update, which betrays a new review, or a head that left and came back.
func unchanged(before, now github.Pull) bool {
	return before.Head == now.Head && before.Base.Branch == now.Base.Branch && before.UpdatedAt.Equal(now.UpdatedAt) &&
		before.Open == now.Open && before.Draft == now.Draft && before.Body == now.Body && slices.Equal(before.Labels, now.Labels)
}

// read asks, side by side, those of the sources that it has not asked yet.
func (s *sweep) read(ctx context.Context, f *facts, sources ...source) error {
	var reads errgroup.Group
	for _, from := range sources {
		if !slices.Contains(f.sources, from) {
			f.sources = append(f.sources, from)
			reads.Go(func() error { return s.readOne(ctx, f, from) })
		}
	}
	return reads.Wait()
}

func (s *sweep) readOne(ctx context.Context, f *facts, from source) (err error) {
	number, head := f.Pull.Number, f.Pull.Head.SHA
	switch from {
	case fromComments:
		err = s.readComments(ctx, f)
	case fromEvents:
		f.Events, err = s.github.Events(ctx, number)
		f.label = state.Of(state.Facts{Events: f.Events}, s.StateRules(s.self), s.now()).Label
	case fromThreads:
		err = f.ReadThreads(ctx, s.github, s.self)
	case fromReviews:
		f.Reviews, err = s.github.Reviews(ctx, number)
	case fromFiles:
		f.files, f.filesErr = s.github.ChangedFiles(ctx, number)
	case fromChecks:
		f.ci.Checks, err = s.github.CheckRuns(ctx, head)
	case fromStatuses:
		f.ci.Statuses, err = s.github.CommitStatuses(ctx, head)
	case fromRuns:
		f.ci.Runs, err = s.github.WorkflowRuns(ctx, head)
	case fromMergeBox:
		var now github.Pull
		now, err = s.github.Pull(ctx, number)
		f.box = boxOf(now)
	case fromRules:
		f.branch, err = s.branchRules[f.Pull.Base.Branch]()
	case fromIssue:
		err = f.ReadIssue(ctx, s.github, s.self)
	case fromQueue:
		err = s.readQueue(ctx, f)
	case fromSettings:
		f.methods, err = s.methods()
	}
	return err
}

// readComments takes the oldest of our notices for the real one, as every sweep does.
func (s *sweep) readComments(ctx context.Context, f *facts) error {
	comments, err := s.github.Comments(ctx, f.Pull.Number)
	notices := state.HoldMarker.Find(s.self, comments)
	if len(notices) > 0 {
		f.notice, f.duplicates = notices[0], notices[1:]
	}
	f.updates = state.UpdatesIn(s.self, comments)
	f.Comments = comments
	return err
}

// readApprovers asks about each person anew in every sweep, so that their word ends with their access.
func (s *sweep) readApprovers(ctx context.Context, f *facts) (err error) {
	if f.approvers == nil {
		f.approvers = map[string]bool{}
	}
	for _, claim := range claimsOf(*f) {
		if _, asked := f.approvers[fold(claim.author.Login)]; claim.flaw == "" && !asked {
			if f.approvers[fold(claim.author.Login)], err = s.approvers.Counts(ctx, claim.author, command.Approve); err != nil {
				return err
			}
		}
	}
	return f.Ask(ctx, s.approvers, s.StateRules(s.self))
}
