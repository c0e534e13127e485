// Package gate merges the pull requests that pass the gates, and says why it holds the rest. It is the only code that merges.
//
// For each pull request, gather reads the facts, rules.Judge turns them into a verdict, land merges the judged commit,
// and announce keeps the hold label and its comment true. With merge.up_to_date, or a merge queue,
// land may have the branch updated or enqueue it instead. holdStands spares all that for a hold that nothing has touched.
// A sweep that an event woke reads only the pull requests that the event is about, and then those that are next in the line.
// After a merge that broke its base, readHalt gives the cause that holds the others, and watchBases opens a revert.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-multierror"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/state"
)

// batchSize pull requests are read at once. With seven reads each, that stays under GitHub's
// limit of 100 requests at a time, and no facts grow old behind a long row of merges.
const batchSize = 12

const startsNoWorkflow = "A merge with the workflow's token starts no CI or deploy on the base. " +
	"If you need them, give the sweep a personal or an App's token as `github-token`."

const (
	leftToCommands = "The token is low on requests, and the rest of this hour's are left to commands. A later sweep does this one's work."
	notLookedAt    = "Not looked at: the sweep had to stop, and a later one goes on."
)

// GitHub is what a sweep asks of the repository.
type GitHub interface {
	state.Threads
	Login(ctx context.Context) (string, error)
	OpenPulls(ctx context.Context) ([]github.Pull, error)
	Pull(ctx context.Context, number int) (github.Pull, error)
	ChangedFiles(ctx context.Context, number int) ([]github.ChangedFile, error)
	Reviews(ctx context.Context, number int) ([]github.Review, error)
	Events(ctx context.Context, number int) ([]github.Event, error)
	Comments(ctx context.Context, number int) ([]github.Comment, error)
	CheckRuns(ctx context.Context, commit string) ([]github.CheckRun, error)
	CommitStatuses(ctx context.Context, commit string) ([]github.CommitStatus, error)
	WorkflowRuns(ctx context.Context, commit string) ([]github.WorkflowRun, error)
	Workflows(ctx context.Context) ([]github.Workflow, error)
	File(ctx context.Context, path string) ([]byte, error)
	FileAt(ctx context.Context, commit, path string) ([]byte, error)
	IsLink(ctx context.Context, commit, path string) (bool, error)
	MergeBase(ctx context.Context, branch, head string) (string, error)
	BranchRules(ctx context.Context, branch string) (github.BranchRules, error)
	MergeMethods(ctx context.Context) (map[string]bool, error)
	PullCommits(ctx context.Context, number int) ([]github.Commit, error)
	RecentlyClosed(ctx context.Context) ([]github.Pull, error)
	Issues(ctx context.Context, filter github.IssueFilter) ([]github.Issue, error)
	Issue(ctx context.Context, number int) (github.Issue, error)
	BranchTip(ctx context.Context, branch string) (string, error)
	Distance(ctx context.Context, branch, commit string) (github.Distance, error)
	Origin(ctx context.Context, commit string) (github.Origin, error)
	QueuePlace(ctx context.Context, pull github.Pull) (github.QueuePlace, error)
	Line(ctx context.Context, branch string) ([]github.LineCommit, error)
	Pushes(ctx context.Context, branch string, commits []github.LineCommit) ([]github.Push, error)
	PullsFrom(ctx context.Context, branch string) ([]github.Pull, error)
	CancelledRuns(ctx context.Context) ([]github.CancelledRun, error)
	RunCreatedAt(ctx context.Context, run int64) (time.Time, error)
	github.Allowance

	CreateComment(ctx context.Context, number int, body string) (github.Comment, error)
	EditComment(ctx context.Context, id int64, body string) error
	DeleteComment(ctx context.Context, id int64) error
	AddLabels(ctx context.Context, number int, labels ...string) error
	RemoveLabel(ctx context.Context, number int, label string) error
	Merge(ctx context.Context, number int, merge github.Merge) error
	UpdateBranch(ctx context.Context, number int, head string) error
	StartWorkflow(ctx context.Context, file, branch string) error
	Enqueue(ctx context.Context, pull github.Pull) error
	Dequeue(ctx context.Context, pull github.Pull) error
	DeleteBranch(ctx context.Context, branch string) error
	CloseIssue(ctx context.Context, number int, reason github.CloseReason) error
	ReopenIssue(ctx context.Context, number int) error
	Revert(ctx context.Context, pull github.Pull, title, body string) (int, error)
}

// Options steer one sweep.
type Options struct {
	Config        config.Config
	DefaultBranch string
	Approvers     state.People // must be safe for concurrent use
	PullRequest   int          // judge only this one; 0 means all
	Wake          Wake         // without PullRequest or DryRun, it narrows the sweep to what its event is about
	DryRun        bool         // decide and report, but write nothing
	RunID         int64        // GITHUB_RUN_ID, so that the sweep does not wait for itself
	WorkflowRef   string       // GITHUB_WORKFLOW_REF, so that other sweeps are not taken for CI
	Discord       Discord      // nil when off
	RepositoryURL string       // the web address, for links
}

type sweep struct {
	rules.Policy
	github        GitHub
	approvers     state.People
	chat          *chat
	line          line
	log           *actions.Log
	now           func() time.Time
	repositoryURL string
	only          int
	wake          Wake
	dryRun        bool
	tidied        bool
	pause         time.Duration                                 // before a pull request is judged again
	branchRules   func(base string) (github.BranchRules, error) // read once for each base
	haltOf        func(base string) (rules.Halt, error)         // likewise
	workflows     *ci.Reader
	methods       func() (map[string]bool, error)
	listed        func() ([]github.Workflow, error)
	openPulls     func() ([]github.Pull, error)
	closedPulls   func() ([]github.Pull, error)
}

// Sweep judges the ready pull requests and merges those that pass, one at a time, oldest first.
// One pull request's error does not stop the others, and the report is valid with or without an error.
func Sweep(ctx context.Context, api GitHub, log *actions.Log, options Options) (Report, error) {
	return newSweep(ctx, api, log, options).run(ctx)
}

func newSweep(ctx context.Context, api GitHub, log *actions.Log, options Options) *sweep {
	s := &sweep{
		Policy: rules.Policy{
			Config: options.Config, Asker: ci.Asker{RunID: options.RunID, WorkflowRef: options.WorkflowRef},
			Bases: options.Config.Bases(options.DefaultBranch),
		},
		github: api, approvers: options.Approvers, log: log, only: options.PullRequest, dryRun: options.DryRun, wake: options.Wake,
		now: time.Now, pause: 2 * time.Second,
		methods:       sync.OnceValues(func() (map[string]bool, error) { return api.MergeMethods(ctx) }),
		openPulls:     sync.OnceValues(func() ([]github.Pull, error) { return api.OpenPulls(ctx) }),
		closedPulls:   sync.OnceValues(func() ([]github.Pull, error) { return api.RecentlyClosed(ctx) }),
		listed:        sync.OnceValues(func() ([]github.Workflow, error) { return api.Workflows(ctx) }),
		chat:          newChat(options, log),
		repositoryURL: options.RepositoryURL,
		line:          line{turns: map[int]string{}},
		workflows:     ci.NewReader(api),
	}
	s.branchRules, s.haltOf = oncePerBase(ctx, api.BranchRules), oncePerBase(ctx, s.readHalt)
	return s
}

// oncePerBase is safe for concurrent use. It learns the bases as they are asked for, since a pattern does not list them.
func oncePerBase[T any](ctx context.Context, read func(context.Context, string) (T, error)) func(base string) (T, error) {
	var reads sync.Map
	return func(base string) (T, error) {
		return lazy.Remember(&reads, base, func() (T, error) { return read(ctx, base) })
	}
}

func (s *sweep) run(ctx context.Context) (Report, error) {
	login, err := s.github.Login(ctx)
	s.Self = state.Self(login)
	report := Report{single: s.only != 0, dryRun: s.dryRun}
	var pulls []github.Pull
	if err == nil && s.affordable() == 0 && s.only == 0 {
		report.warning = leftToCommands
		s.log.Warnf("%s", leftToCommands)
	} else if err == nil {
		if pulls, err = s.pulls(ctx); err == nil {
			report.results, report.woken = s.withinAllowance(ctx, pulls), s.only == 0 && !s.wake.isAboutAll()
		}
	}
	if login == github.WorkflowLogin && slices.ContainsFunc(report.results, func(r result) bool { return r.outcome == merged }) {
		report.warning = startsNoWorkflow
		s.log.Warnf("%s", startsNoWorkflow)
	}
	problems := multierror.Append(nil, cmp.Or(err, context.Cause(ctx)))
	for _, result := range report.results {
		if result.err != nil {
			problems = multierror.Append(problems, fmt.Errorf("#%d: %w", result.number, result.err))
		}
	}
	report.err, report.outOfRequests = problems.ErrorOrNil(), s.affordable() == 0
	return report, report.err
}

// pulls are the one that was asked for, or those that the event is about, or all. The line adds its own later.
func (s *sweep) pulls(ctx context.Context) ([]github.Pull, error) {
	if s.only != 0 {
		pull, err := s.github.Pull(ctx, s.only)
		return []github.Pull{pull}, err
	}
	watchBases := sync.OnceValue(func() (halted bool) { return s.watchBases(ctx) })
	if !s.dryRun && !s.wake.isAboutAll() && !s.replacedAnother(ctx) && (!s.isAboutABase() || !watchBases()) {
		return s.wokenPulls(ctx)
	}
	s.wake, s.line.mayMove = Wake{Run: s.wake.Run}, true
	open, err := s.openPulls()
	if err == nil {
		s.tidyClosedPulls(ctx)
		watchBases()
	}
	return where(open, func(pull github.Pull) bool { return s.concerns(pull) && !s.waitsUnread(pull) }), err
}

func (s *sweep) concerns(pull github.Pull) bool {
	return pull.Labels.Has(s.Merge.ReadyLabel) || s.hasMarked(pull)
}

// hasMarked holds for a pull request with a label of the sweep's, which may need clearing.
func (s *sweep) hasMarked(pull github.Pull) bool {
	return slices.ContainsFunc([]string{s.Merge.HoldLabel, state.QueuedLabel, state.InLineLabel}, pull.Labels.Has)
}

// reading is what could be learnt of one pull request.
type reading struct {
	facts
	unchanged bool      // its hold stands, so most facts were not read
	awaitsCI  bool      // only its workflow runs were read
	unread    bool      // it is in the line by its label, and nothing of it has been read
	since     time.Time // when its wait began; set once it is in the line
	err       error
}

// sweepBatch reads the pull requests concurrently, and then acts on one at a time.
func (s *sweep) sweepBatch(ctx context.Context, pulls []github.Pull) []result {
	readings := make([]reading, len(pulls))
	var all sync.WaitGroup
	for i, pull := range pulls {
		all.Go(func() { readings[i] = s.examine(ctx, pull) })
	}
	all.Wait()
	var results []result
	for _, read := range readings {
		if s.mayMergeInTurn(ctx, &read) {
			s.line.waiting = append(s.line.waiting, read)
		} else {
			results = append(results, s.settleAndLog(ctx, read))
		}
	}
	return results
}

func (s *sweep) settleAndLog(ctx context.Context, read reading) result {
	r := s.settle(ctx, read)
	s.log.Infof("#%d at %.12s: %s. %s", r.number, r.head, r.outcome, r.why())
	return r
}

func (s *sweep) examine(ctx context.Context, pull github.Pull) reading {
	read := reading{facts: s.factsOf(pull)}
	if read.awaitsCI = s.awaitsItsCI(ctx, &read.facts); read.awaitsCI {
		return read
	}
	if read.unchanged, read.err = s.holdStands(ctx, &read.facts); !read.unchanged && read.err == nil {
		read.facts, read.err = s.gather(ctx, read.facts)
	}
	return read
}

// settle takes one pull request from its facts to its outcome.
func (s *sweep) settle(ctx context.Context, read reading) result {
	if read.awaitsCI {
		return unread(read.Pull, "Its CI has not ended, so a later sweep judges it.")
	}
	if read.unchanged {
		s.chat.acknowledge(ctx, read.discord)
		r := resultOf(read.Pull, cachedOutcome(read.Hold.State.Cache))
		r.note = describeCached(read.Hold.State.Cache)
		return r
	}
	d, err := decision{facts: read.facts}, read.err
	if err == nil {
		d, err = s.decide(ctx, read.facts)
	}
	r := resultOf(d.Pull, failed)
	if r.err = err; err != nil {
		s.noteTurn(d, failed)
		return r
	}
	s.noteTurn(d, d.outcome())
	r.verdict, r.outcome, r.delayed, r.againIn = d.verdict, d.outcome(), d.postponed, s.againIn(ctx, d)
	if !s.dryRun && !d.stale {
		err = errors.Join(s.followThrough(ctx, d), s.callPeople(ctx, d), s.startCI(ctx, d))
	}
	if d.merged {
		_ = s.tidy(ctx, d.facts, d.Pull.Head.SHA) // It has warned, and the next sweep goes on.
	}
	r.err = errors.Join(d.FilesErr, d.Content.TemporaryErr(), err)
	return r
}

func resultOf(pull github.Pull, ended rules.Outcome) result {
	return result{number: pull.Number, title: pull.Title, head: pull.Head.SHA, outcome: ended}
}

// maxRequestsPerPull requests are set aside for each pull request, so that none is left half done.
const maxRequestsPerPull = 17

// withinAllowance sweeps the pull requests, oldest first, and then the line, as far as the token has requests to spare.
// If half of those are spent and the rest will not do, it goes on from a random place.
// Otherwise the same old pull requests could use them up in every sweep.
func (s *sweep) withinAllowance(ctx context.Context, queue []github.Pull) []result {
	results, queue := s.sweepDownTo(ctx, (s.affordable()+1)/2, queue)
	if len(queue) > s.affordable() {
		start := rand.N(len(queue))
		queue = slices.Concat(queue[start:], queue[:start])
	}
	if !slices.ContainsFunc(results, result.wasRateLimited) {
		var more []result
		more, queue = s.sweepDownTo(ctx, 0, queue)
		results = append(results, more...)
	}
	for _, pull := range queue {
		results = append(results, unread(pull, notLookedAt))
	}
	results = append(results, s.serveLine(ctx, results)...)
	if left := where(results, func(r result) bool { return r.note == notLookedAt }); len(left) > 0 && ctx.Err() == nil {
		s.log.Warnf("The token is low on requests, so %d pull requests wait for a later sweep.", len(left))
	}
	slices.SortFunc(results, func(a, b result) int { return a.number - b.number })
	return results
}

func unread(pull github.Pull, why string) result {
	r := resultOf(pull, rules.Waiting)
	r.note = why
	return r
}

// sweepDownTo stops while the token can still afford that many pull requests, and returns what is left of the queue.
func (s *sweep) sweepDownTo(ctx context.Context, floor int, queue []github.Pull) ([]result, []github.Pull) {
	var results []result
	for ctx.Err() == nil {
		size := min(batchSize, len(queue), s.affordable()-floor-s.line.owed())
		if size <= 0 {
			break
		}
		batch := s.sweepBatch(ctx, queue[:size])
		results, queue = append(results, batch...), queue[size:]
		if slices.ContainsFunc(batch, result.wasRateLimited) {
			break
		}
	}
	return results, queue
}

// spare leaves out the commands' share, unless a person only asks what would become of one pull request.
func (s *sweep) spare() int {
	if remaining, known := s.github.RateLimitRemaining(); known && s.dryRun && s.only != 0 {
		return remaining
	}
	return github.SpareRequests(s.github)
}

// affordable is how many pull requests the spare requests are good for.
func (s *sweep) affordable() int { return s.spare() / maxRequestsPerPull }

func (r result) wasRateLimited() bool { return github.IsRateLimited(r.err) }

// where returns nil if nothing is kept, so that a digest cannot tell an emptied list from a missing one.
func where[T any](all []T, keep func(T) bool) (kept []T) {
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}
