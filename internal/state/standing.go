package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
)

const (
	// runDelay is how long after a push GitHub may take to create its workflow runs.
	runDelay = 2 * time.Minute
	// timeToWindUp is how long past its time limit a job may still be publishing and reporting.
	timeToWindUp = 20 * time.Minute
)

// Rules are our login, and what the config says that bears on a pull request's standing.
type Rules struct {
	Self                  Self
	ReadyLabel, HoldLabel string
	BlockingLabels        []string
	Grammar               command.Grammar
	RunLimit              time.Duration
}

// LongestRun is how long a command's job can last. A status that says "running" for longer is a dead job's.
func (r Rules) LongestRun() time.Duration { return r.RunLimit + timeToWindUp }

// MayStillRun reports whether a job that showed life at one time can be running at another.
func (r Rules) MayStillRun(seen, now time.Time) bool { return now.Sub(seen) < r.LongestRun() }

// IsRunning goes by the statuses among the comments.
func (r Rules) IsRunning(comments []github.Comment, now time.Time) bool {
	return slices.ContainsFunc(Statuses(r.Self, comments), func(status Found[Status]) bool {
		return status.State.Outcome == "" && r.MayStillRun(status.UpdatedAt, now)
	})
}

// Facts are what GitHub says of one pull request. A caller reads those that its question needs. Lists are oldest first.
type Facts struct {
	Pull     github.Pull
	Events   []github.Event
	Comments []github.Comment
	Reviews  []github.Review
	Runs     []github.WorkflowRun // of the head

	// ReadThreads fills these.
	ReviewComments []github.ReviewComment
	Resolved       map[int64]bool
	// ReadIssue fills these.
	Issue         github.Issue
	IssueComments []github.Comment // with those on its tasks
	IssueDropped  bool             // it is gone, or closed as not planned
	// Ask fills this.
	Trusted map[Question]bool
}

// Standing is where a pull request stands, and why.
type Standing struct {
	Record Pull // zero unless it is ours
	Ours   bool

	Label        github.Event // what last put the ready label on
	LabelIsOurs  bool         // the action put it, and not a person whose token the action uses
	LabelTrusted bool         // the action or an approver put it; triage access is enough to put a label
	LabelHead    string       // the commit that the label counts for, or "" for an unknown earlier one

	Objections []Objection // all that people have said against a merge, and not taken back
	Stopped    bool        // a /stop or /close is the last command, so there are no follow-ups
	Running    bool        // a command is running on it or on its issue

	offered bool       // it has the ready label, and is no draft
	unasked []Question // each was taken for the answer that merges nothing
}

// Of is the one place that says which commit is ready, and whether a person has said no. It reads nothing but its arguments.
func Of(f Facts, rules Rules, now time.Time) Standing {
	r := reading{Facts: f, Rules: rules, now: now}
	r.Record, r.Ours = PullOf(r.Self, f.Pull)
	r.offered = f.Pull.Labels.Has(r.ReadyLabel) && !f.Pull.Draft
	comments := slices.Concat(f.Comments, f.IssueComments)
	r.statuses = Statuses(r.Self, comments)
	for _, stop := range StopMarker.Find(r.Self, comments) {
		r.stops = append(r.stops, stop.State)
	}
	r.waits, r.Running = WaitMarker.Find(r.Self, comments), r.IsRunning(comments, now)
	r.readLabel()
	r.Objections = slices.Concat(
		r.commandsNotCarriedOut(), r.draftByAPerson(), r.labelTakenOff(), r.blockingLabels(), r.droppedIssue(),
		r.requestsForChanges(), r.openThreads(),
	)
	return r.Standing
}

// ReadyAt reports whether we finished and labelled that commit, and the label is still on.
func (s Standing) ReadyAt(head string) bool { return s.offered && s.Record.ReadyHead == head }

// DecidedAt reports whether the commit was reviewed and lacks the label for a reason, which only a change or a person removes.
// That is not so if a run died just before labelling it.
func (s Standing) DecidedAt(head string) bool {
	vetoed := len(s.ObjectionsOf(MadeDraft, TookLabelOff)) > 0
	return s.Record.WithheldHead == head || s.Record.WithdrawnHead == head || s.Record.ReadyHead == head && vetoed
}

// reading is a Standing in the making.
type reading struct {
	Facts
	Rules
	Standing
	now      time.Time
	statuses []Found[Status]
	waits    []Found[Wait]
	stops    []Command // those that a job has recorded
}

func (r *reading) readLabel() {
	labels := r.EventsOf(r.Events, github.Labeled)
	if len(labels) > 0 {
		r.Label = labels[len(labels)-1]
	}
	seen := *cmp.Or(OverviewIn(r.Self, r.Comments).Hold, &Hold{})
	r.LabelHead = seen.LabelHead
	// The owner of a personal token put the label if a sweep saw this unrecorded head under an earlier one.
	head, recorded := r.Pull.Head.SHA, r.Record.ReadyHead
	byHand := !r.Label.Actor.Bot && head != recorded && seen.Head == head && seen.ReadyHead == recorded
	r.LabelIsOurs = recorded != "" && r.Label.Actor.Is(string(r.Self)) && !byHand && !r.isOwnersLabel(labels, len(labels)-1)
	r.LabelTrusted = r.Label.Actor.Is(string(r.Self)) || r.Label.Actor.Login != "" && r.trusts(r.Label.Actor, command.Approve, false)
	if seen.Head == "" || seen.LabelEvent != r.Label.ID {
		r.LabelHead = r.headOfNewLabel()
	}
}

// isOwnersLabel holds for a label that came after our last one, from the person whose token we use.
func (r *reading) isOwnersLabel(labels []github.Event, at int) bool {
	own := r.Record.Own
	return at >= 0 && !labels[at].Actor.Bot && (r.Record.ReadyHead == "" || own != nil && own.Label != 0 && at >= own.Label)
}

// headOfNewLabel is for a label that no sweep has noted. GitHub does not say which commit was labelled.
func (r *reading) headOfNewLabel() string {
	for _, update := range UpdatesIn(r.Self, r.Comments) {
		if update.State.LabelEvent == r.Label.ID {
			return update.State.From
		}
	}
	switch {
	case r.LabelIsOurs:
		return r.Record.ReadyHead
	case r.pushedAfterLabel():
		return ""
	}
	return r.Pull.Head.SHA
}

// pushedAfterLabel goes by GitHub's clock. A commit's own dates are whatever its author says.
func (r *reading) pushedAfterLabel() bool {
	forced := slices.ContainsFunc(r.Events, func(event github.Event) bool {
		return event.Kind == github.ForcePushed && event.At.After(r.Label.At)
	})
	byAPush := func(run github.WorkflowRun) bool { return run.Event == "push" || run.Event == "pull_request" }
	inTime := func(run github.WorkflowRun) bool {
		return byAPush(run) && !run.CreatedAt.After(r.Label.At.Add(runDelay))
	}
	return forced || slices.ContainsFunc(r.Runs, byAPush) && !slices.ContainsFunc(r.Runs, inTime)
}

// UpdatesIn lists the records of updates that count, newest first.
func UpdatesIn(self Self, comments []github.Comment) []Found[Update] {
	updates := slices.DeleteFunc(UpdateMarker.Find(self, comments), func(update Found[Update]) bool { return update.Edited() })
	slices.Reverse(updates)
	return updates
}

// EventsOf leaves out the events of other kinds, and those about other labels than the ready label.
func (r Rules) EventsOf(events []github.Event, kinds ...github.EventKind) []github.Event {
	return slices.DeleteFunc(slices.Clone(events), func(event github.Event) bool {
		isOfALabel := event.Kind == github.Labeled || event.Kind == github.Unlabeled
		return !slices.Contains(kinds, event.Kind) || isOfALabel && !strings.EqualFold(event.Label, r.ReadyLabel)
	})
}

// CountsOnlyUnedited holds for a comment in the form of a record that an edit makes void, whoever wrote it.
func CountsOnlyUnedited(comment github.Comment) bool {
	author, alone := Self(comment.Author.Login), []github.Comment{comment}
	return len(UpdateMarker.Find(author, alone))+len(WaitMarker.Find(author, alone)) > 0
}
