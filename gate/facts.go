package gate

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/workflow"
)

// A source is one question to GitHub. The hold cache stores these names.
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
	fromBase     source = "base"
)

// facts are what the rules judge, and what else the sweep has read of one pull request.
type facts struct {
	rules.Facts
	ours state.Pull // zero unless the action opened it

	sources   []source // those read so far
	issueRead bool
	stale     bool // the pull request changed during the reading, so the facts may describe another commit

	overview state.OverviewComment
	discord  replies
	commits  []github.Commit // read only when needed to decide whether the content gate applies
	box      mergeBox
	methods  map[string]bool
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

func (s *sweep) factsOf(pull github.Pull) facts {
	ours, _ := state.PullOf(s.Self, pull)
	return facts{Facts: rules.Facts{Facts: state.Facts{Pull: pull}, FileCountUnknown: true}, ours: ours}
}

// gather reads the missing facts, and then the pull request again. Files and reviews are not asked for by commit,
// so they belong to this head only if nothing has moved. For a pull request that passes, land does the second reading.
func (s *sweep) gather(ctx context.Context, f facts) (facts, error) {
	if s.WhyNotOffered(f.Pull) != "" {
		err := s.read(ctx, &f, fromComments, fromQueue)
		return f, err
	}
	err := s.read(ctx, &f, fromComments, fromEvents, fromReviews, fromFiles, fromChecks, fromStatuses, fromRuns, fromRules, fromBase)
	if err != nil {
		return f, err
	}
	if err := errors.Join(s.readCarried(ctx, &f), s.read(ctx, &f, fromQueue)); err != nil {
		return f, err
	}
	if err := s.readApprovers(ctx, &f); err != nil {
		return f, err
	}
	if f.CI, err = s.learnCI(ctx, f); err != nil {
		return f, err
	}
	s.inspectContent(ctx, &f)
	s.readDiscord(ctx, &f)
	verdict := rules.Judge(f.Facts, s.Policy, s.now())
	switch passes := verdict.Outcome() == rules.Passed; {
	case passes && !s.dryRun:
		return f, nil
	case passes, f.Queue.Queued, len(verdict.Standing.ObjectionsOf(state.GaveCommand)) > 0: // Each depends on the issue's comments.
		return s.rereadWithIssue(ctx, f)
	}
	return s.reread(ctx, f)
}

// rereadWithIssue reads every place where a person may have just stopped the merge: the issue, its comments, and then the pull request.
func (s *sweep) rereadWithIssue(ctx context.Context, f facts) (facts, error) {
	if err := f.ReadIssue(ctx, s.github, s.Self); err != nil {
		return f, err
	}
	f.issueRead = true
	return s.reread(ctx, f)
}

// reread brings the pull request up to date, and notes whether the other facts still belong to it.
func (s *sweep) reread(ctx context.Context, f facts) (facts, error) {
	now, err := s.github.Pull(ctx, f.Pull.Number)
	if err != nil {
		return f, err
	}
	f.Pull, f.box, f.FileCountUnknown, f.stale = now, boxOf(now), false, !unchanged(f.Pull, now)
	if now.Open && now.ReviewComments > 0 { // Only this reply says whether there are any.
		err = f.ReadThreads(ctx, s.github, s.Self)
	}
	if err != nil || s.WhyNotOffered(now) != "" {
		return f, err
	}
	return f, f.Ask(ctx, s.approvers, s.StateRules(s.Self))
}

// unchanged also compares the time of the last update, which shows a new review, or a head that moved and came back.
func unchanged(before, now github.Pull) bool {
	return before.Head == now.Head && before.Base.Branch == now.Base.Branch && before.UpdatedAt.Equal(now.UpdatedAt) &&
		before.Open == now.Open && before.Draft == now.Draft && before.Body == now.Body && slices.Equal(before.Labels, now.Labels)
}

// read asks, concurrently, those of the sources that it has not asked yet.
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
	case fromThreads:
		err = f.ReadThreads(ctx, s.github, s.Self)
	case fromReviews:
		f.Reviews, err = s.github.Reviews(ctx, number)
	case fromFiles:
		f.Files, f.FilesErr = s.github.ChangedFiles(ctx, number)
	case fromChecks:
		f.CI.Checks, err = s.github.CheckRuns(ctx, head)
	case fromStatuses:
		f.CI.Statuses, err = s.github.CommitStatuses(ctx, head)
	case fromRuns:
		f.CI.Runs, err = s.github.WorkflowRuns(ctx, head)
	case fromMergeBox:
		var now github.Pull
		now, err = s.github.Pull(ctx, number)
		f.box = boxOf(now)
	case fromRules:
		f.Branch, err = s.branchRules(f.Pull.Base.Branch)
	case fromBase:
		f.Halt, err = s.haltOf(f.Pull.Base.Branch)
	case fromIssue:
		err = f.ReadIssue(ctx, s.github, s.Self)
	case fromQueue:
		err = s.readQueue(ctx, f)
	case fromSettings:
		f.methods, err = s.methods()
	}
	return err
}

func (s *sweep) readComments(ctx context.Context, f *facts) error {
	comments, err := s.github.Comments(ctx, f.Pull.Number)
	if f.overview = state.OverviewIn(s.Self, comments); f.overview.Hold != nil {
		f.Hold = state.Found[state.Hold]{Comment: f.overview.Comment, State: *f.overview.Hold}
	}
	f.Updates = state.UpdatesIn(s.Self, comments)
	f.Comments = comments
	return err
}

// readApprovers asks about each person anew in every sweep, so that an approval ends with its author's access.
func (s *sweep) readApprovers(ctx context.Context, f *facts) (err error) {
	trusted := map[state.Question]bool{}
	maps.Copy(trusted, f.Trusted) // Copies of the facts share the old map.
	f.Trusted = trusted
	for _, attempt := range f.Attempts() {
		question := attempt.Question()
		if _, asked := trusted[question]; attempt.Flaw == "" && !asked {
			if trusted[question], err = s.approvers.Counts(ctx, question.Person, question.Verb); err != nil {
				return err
			}
		}
	}
	return f.Ask(ctx, s.approvers, s.StateRules(s.Self))
}

func (s *sweep) readDiscord(ctx context.Context, f *facts) {
	f.discord = s.chat.repliesTo(ctx, *f)
	f.Replies = f.discord.DiscordReplies
}

func (s *sweep) learnCI(ctx context.Context, f facts) (ci.Facts, error) {
	author := f.Pull.Author.Login
	f.CI.Paths, f.CI.Change = f.Files.Paths(), workflow.Change{
		DefaultBranch: s.Bases.Default, Branch: f.Pull.Head.Branch, Base: f.Pull.Base.Branch, Actor: author, Author: author, Fork: f.Pull.Fork,
	}
	return s.workflows.Learn(ctx, f.CI, s.CIOn(f.Branch), s.listed)
}

type recordedUpdate = state.Found[state.Update]

// readCarried finds the update that made the head, if the sweep asked for that update and it left the change the same.
func (s *sweep) readCarried(ctx context.Context, f *facts) error {
	head, base := f.Pull.Head.SHA, f.Pull.Base.Branch
	f.Carried = recordedUpdate{}
	updates := where(f.Updates, func(u recordedUpdate) bool { return u.State.From != head })
	if len(updates) == 0 {
		return nil
	}
	if f.FilesErr != nil { // Without the files, an update would be reported as a push.
		return f.FilesErr
	}
	made, err := s.github.Origin(ctx, head)
	// GitHub also signs the merges of /resolve, whose tree may be a worker's.
	if err != nil || !made.ByGitHub || !made.Author.Is(string(s.Self)) || len(made.Parents) != 2 || state.HasTrailer(made.Message) {
		return err
	}
	change := changeDigest(f.Files)
	asked := slices.IndexFunc(updates, func(u recordedUpdate) bool { return u.State.From == made.Parents[0] && u.State.Change == change })
	if asked < 0 {
		return nil
	}
	brought, err := s.github.Distance(ctx, base, made.Parents[1])
	if err == nil && brought.Ahead == 0 {
		f.Carried = updates[asked]
	}
	return err
}

// changeDigest leaves out line numbers, which an update shifts. It keeps the lines around each edit, which say where it is.
func changeDigest(files rules.Files) string {
	var parts []any
	for _, file := range files {
		content := hunkHeader().ReplaceAllString(file.Patch, "@@")
		if content == "" {
			content = file.Blob
		}
		parts = append(parts, []any{file.Path, file.OldPath, file.Added, file.Removed, content})
	}
	return wholeDigest(parts...)
}

var hunkHeader = lazy.Regexp(`(?m)^@@ .*$`)

// inspectContent runs the content rules. On a pull request that looks like a person's, it first looks for a worker's commit.
func (s *sweep) inspectContent(ctx context.Context, f *facts) {
	if f.FilesErr != nil || s.Merge.ContentRules == (config.ContentRules{}) {
		return
	}
	var seen rules.Inspection
	byCommits := !rules.ContentApplies(f.Facts, s.Policy)
	if byCommits {
		if f.commits, seen.Err = s.github.PullCommits(ctx, f.Pull.Number); seen.Err == nil && !rules.MayHaveWorkersCommit(f.commits) {
			return
		}
	}
	if seen.Err == nil {
		seen = rules.Inspect(ctx, s.Config, f.Files, &pullSource{sweep: s, pull: f.Pull, files: f.Files, runs: f.CI.Runs})
	}
	if !seen.IsFinal() && seen.TemporaryErr() == nil { // A temporary one is reported as the sweep's error.
		s.log.Warnf("#%d: %v", f.Pull.Number, seen.Err)
	}
	seen.ByWorker = byCommits
	f.Content = seen
}

// pullSource reads a pull request's files from GitHub, by commit.
type pullSource struct {
	*sweep
	pull      github.Pull
	files     rules.Files
	runs      []github.WorkflowRun
	mergeBase string // asked for when first needed: the base's tip has other people's changes too
}

func (p *pullSource) Read(ctx context.Context, side content.Side, path string) (data []byte, err error) {
	commit := p.pull.Head.SHA
	if side == content.Before {
		if p.mergeBase == "" {
			if p.mergeBase, err = p.github.MergeBase(ctx, p.pull.Base.Branch, commit); err != nil {
				return nil, err
			}
		}
		commit = p.mergeBase
	}
	switch data, err = p.github.FileAt(ctx, commit, path); {
	case p.isAbsent(path, err):
		return nil, fs.ErrNotExist
	case errors.Is(err, github.ErrTooLarge):
		return nil, content.ErrTooLarge
	}
	return data, err
}

func (p *pullSource) IsLink(ctx context.Context, path string) (bool, error) {
	isLink, err := p.github.IsLink(ctx, p.pull.Head.SHA, path)
	if p.isAbsent(path, err) {
		return false, nil
	}
	return isLink, err
}

// Workflows are the default branch's, which the sweep reads once for all pull requests.
func (p *pullSource) Workflows(ctx context.Context, scope content.Scope) ([]*workflow.File, error) {
	var paths []string
	for _, run := range p.runs {
		paths = append(paths, run.Path)
	}
	if scope == content.AllWorkflows {
		all, err := p.listed()
		if err != nil {
			return nil, err
		}
		for _, listed := range all {
			paths = append(paths, listed.Path)
		}
	}
	return p.workflows.Read(ctx, paths)
}

// isAbsent is false for a file of the change. GitHub has just listed that file, so its 404 is a fault that may pass.
func (p *pullSource) isAbsent(path string, err error) bool {
	return github.IsNotFound(err) && !slices.Contains(p.files.Paths(), path)
}
