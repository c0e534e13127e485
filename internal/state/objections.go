package state

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
)

// timeToStart is how long a command's job may take to start before its author is told that it has not.
const timeToStart = 15 * time.Minute

// An Act is a way in which a person says no to a merge.
type Act int

// The acts. Each has a function below, which says what ends it.
const (
	GaveCommand Act = iota
	MadeDraft
	TookLabelOff
	PutBlockingLabel
	DroppedIssue
	RequestedChanges
	OpenedThread
)

// An Objection is one act that still stands.
type Objection struct {
	Act   Act
	By    github.User // zero where GitHub does not say
	At    time.Time
	About string // the label, or the thread's file

	// The rest is for GaveCommand.
	Command  Command
	Verb     command.Verb
	Corrects bool // it says that the work is wrong or unwanted, which a plain repeat of /execute does not
	Edited   bool // someone else may have written the words, so it only makes the sweep wait
	Answered bool // its job has ended, and said how
	Overdue  bool // no job is seeing to it

	first command.Verb // of its chain, which is the one that a status names
}

// ObjectionsOf leaves out those of other kinds.
func (s Standing) ObjectionsOf(acts ...Act) []Objection {
	return slices.DeleteFunc(slices.Clone(s.Objections), func(o Objection) bool { return !slices.Contains(acts, o.Act) })
}

// commandsNotCarriedOut depends on no job, since the job of a command can be late, dropped or dead.
// A later command that was taken up ends the wait, and so does a person's ready label.
func (r *reading) commandsNotCarriedOut() (waiting []Objection) {
	given, last := r.commandsGiven(), r.Record.Command
	for _, o := range given {
		// The job of a review comment records when it was drafted, but the others of its review count from when they were published.
		if last != nil && o.Command.Kind == ByReviewComment && last.Kind == ByReviewComment && last.Key == o.Command.Key {
			last = &o.Command
		}
	}
	for _, o := range given {
		if (last == nil || o.Command.After(*last)) && r.wasCarriedOut(o) {
			last = &o.Command
		}
	}
	for _, o := range given {
		isDouble := slices.ContainsFunc(waiting, func(earlier Objection) bool { return earlier.Command == o.Command })
		if last != nil && !o.Command.After(*last) || isDouble || !r.counts(o) {
			continue
		}
		r.Stopped = r.Stopped || o.Verb.Ends() && !o.Edited
		if !r.wasLabelledSince(o.At) {
			inBacklog := slices.ContainsFunc(r.waits, func(wait Found[Wait]) bool { return wait.State.ID() == o.Command.ID() })
			o.Answered = r.outcomeOf(o) != "" && !inBacklog
			o.Overdue = !r.Running && !inBacklog && (o.Answered || r.now.Sub(o.At) > timeToStart)
			waiting = append(waiting, o)
		}
	}
	return waiting
}

// commandsGiven are those that end the work or change the branch, from anyone.
func (r *reading) commandsGiven() (given []Objection) {
	add := func(trigger Trigger, asked command.Command, edited bool) {
		for _, verb := range asked.Verbs() {
			if verb.Ends() || verb.Job() == command.Develop {
				given = append(given, Objection{
					By: trigger.Actor, At: trigger.At, Command: CommandOf(trigger), Verb: verb, Corrects: verb.Ends() || asked.Corrects(), Edited: edited,
					first: asked.Verb,
				})
			}
		}
	}
	typed := func(kind TriggerKind, said github.Comment) {
		if asked, _ := r.Grammar.Parse(said.Body); asked.Verb != "" { // A bad option does not unsay the verb.
			add(Trigger{Kind: kind, Key: said.ID, Actor: said.Author, At: said.CreatedAt}, asked, said.Edited())
		}
	}
	for _, stop := range r.stops { // These come first, since they outlast an edit of the comment.
		trigger := Trigger{Kind: stop.Kind, Key: stop.Key, Actor: stop.Person(), At: time.Unix(stop.At, 0)}
		add(trigger, command.Command{Verb: command.Stop}, false)
	}
	for _, comment := range slices.Concat(r.Comments, r.IssueComments) {
		typed(ByComment, comment)
	}
	for _, review := range r.Reviews {
		typed(ByReview, review.AsComment())
	}
	for _, comment := range r.ReviewComments {
		comment.At = r.PublishedAt(comment)
		typed(ByReviewComment, comment.AsComment())
	}
	for _, status := range r.statuses { // A command from Run workflow leaves no other trace.
		if s := status.State; s.Kind == ByDispatch && s.Verb != command.Stop && !s.OnlyTalks {
			at := time.Unix(cmp.Or(s.GivenAt, status.CreatedAt.Unix()), 0)
			add(Trigger{Kind: s.Kind, Key: s.Key, At: at}, command.Command{Verb: s.Verb}, false)
		}
	}
	for _, wait := range r.waits {
		if w := wait.State; w.Kind == ByDispatch {
			add(Trigger{Kind: w.Kind, Key: w.Key, At: time.Unix(w.At, 0)}, command.Command{Verb: w.Verb}, false)
		}
	}
	return given
}

// counts is false for a stranger's command. One that a job of ours has recorded was authorized then.
func (r *reading) counts(o Objection) bool {
	return o.Command.Kind == ByDispatch || slices.Contains(r.stops, o.Command) || r.trusts(o.By, o.Verb, true)
}

// wasCarriedOut holds for a finished command that could change the branch. Only an agent's file says whether it could.
func (r *reading) wasCarriedOut(o Objection) bool {
	ended := r.outcomeOf(o)
	return (ended == Done || ended == NoChange) && !o.Verb.Ends() && (o.Verb.Plain() != command.Agent || r.trusts(o.By, o.Verb, false))
}

// outcomeOf is empty until the command's job has ended. A comment that was edited into another command has had no job.
func (r *reading) outcomeOf(o Objection) string {
	id := o.Command.ID()
	for _, status := range slices.Backward(r.statuses) {
		if status.State.TriggerID == id && id.Key != 0 && status.State.Verb == o.first {
			return status.State.Outcome
		}
	}
	return ""
}

// wasLabelledSince takes our own label only where we record no commands, as on a person's pull request.
func (r *reading) wasLabelledSince(given time.Time) bool {
	labels := r.EventsOf(r.Events, github.Labeled)
	for i, label := range slices.Backward(labels) {
		switch {
		case !label.At.After(given):
		case label.Actor.Is(string(r.Self)):
			if r.Record.Command == nil || r.isOwnersLabel(labels, i) || r.cannotBeOurs(label) {
				return true
			}
		case r.trusts(label.Actor, command.Approve, false):
			return true
		}
	}
	return false
}

// cannotBeOurs tells the label of a personal token's owner where none of ours is on record.
// We put none after a person has taken it off, or while the record says that it is withdrawn.
func (r *reading) cannotBeOurs(label github.Event) bool {
	changes, removals := r.EventsOf(r.Events, github.Labeled, github.Unlabeled), r.EventsOf(r.Events, github.Unlabeled)
	own := r.Record.Own
	if label.Actor.Bot || own == nil || own.Label != 0 || own.Unlabel > len(removals) || changes[len(changes)-1].ID != label.ID {
		return false
	}
	return r.Record.WithdrawnHead != "" || r.lastIsAPersons(removals)
}

// draftByAPerson lasts until someone marks the pull request ready for review.
func (r *reading) draftByAPerson() []Objection {
	drafts, own := r.EventsOf(r.Events, github.Drafted), r.Record.Own
	switch {
	case !r.Pull.Draft:
	case r.lastIsAPersons(drafts):
		return []Objection{{Act: MadeDraft, By: drafts[len(drafts)-1].Actor}}
	case own != nil && !own.OpenedAsDraft && own.Draft == 0: // It was not us, though GitHub lists no event yet.
		return []Objection{{Act: MadeDraft}}
	}
	return nil
}

// labelTakenOff lasts until someone puts the ready label back.
func (r *reading) labelTakenOff() []Objection {
	changes, removals := r.EventsOf(r.Events, github.Labeled, github.Unlabeled), r.EventsOf(r.Events, github.Unlabeled)
	if own := r.Record.Own; own != nil && own.Unlabel > len(removals) { // We found the label on after all that is listed.
		return nil
	}
	if !r.lastIsAPersons(removals) || changes[len(changes)-1].Kind != github.Unlabeled {
		return nil
	}
	return []Objection{{Act: TookLabelOff, By: removals[len(removals)-1].Actor}}
}

// lastIsAPersons goes by our record, since our login also acts for the owner of a personal token, and for a rejection on Discord.
func (r *reading) lastIsAPersons(ofOneKind []github.Event) bool {
	if len(ofOneKind) == 0 {
		return false
	}
	switch last, own := ofOneKind[len(ofOneKind)-1], r.Record.Own; {
	case !last.Actor.Is(string(r.Self)):
		return true
	case own == nil:
		return !last.Actor.Bot
	case last.Kind == github.Drafted:
		return own.Draft != len(ofOneKind)
	default:
		return own.Unlabel != len(ofOneKind)
	}
}

// blockingLabels last until they are taken off.
func (r *reading) blockingLabels() (found []Objection) {
	ours := github.Labels{r.ReadyLabel, r.HoldLabel} // Our own hold label may well be named "on hold".
	for _, label := range r.Pull.Labels {
		if !ours.Has(label) && slices.ContainsFunc(r.BlockingLabels, func(name string) bool { return labelSays(label, name) }) {
			found = append(found, Objection{Act: PutBlockingLabel, About: label})
		}
	}
	return found
}

// labelSays also looks at each part of a scoped label, such as do-not-merge/hold or "status: blocked".
func labelSays(label, name string) bool {
	parts := strings.FieldsFunc(label, func(r rune) bool { return strings.ContainsRune("/:(", r) })
	return slices.ContainsFunc(append(parts, label), func(part string) bool { return SameLabel(part, name) })
}

// SameLabel compares two labels without their case, separators and emoji, unless there is nothing else.
func SameLabel(a, b string) bool {
	bare := func(label string) string {
		if runs := strings.FieldsFunc(label, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }); len(runs) > 0 {
			return strings.Join(runs, "")
		}
		return label
	}
	return strings.EqualFold(bare(a), bare(b))
}

// droppedIssue lasts until the issue is reopened.
func (r *reading) droppedIssue() []Objection {
	if r.Ours && r.IssueDropped {
		return []Objection{{Act: DroppedIssue}}
	}
	return nil
}

// requestsForChanges last across pushes, until their author or a dismissal ends them.
func (r *reading) requestsForChanges() (found []Objection) {
	for _, review := range github.StandingRequests(r.Reviews) {
		if r.trusts(review.Author, command.Approve, true) {
			found = append(found, Objection{Act: RequestedChanges, By: review.Author, At: review.At})
		}
	}
	return found
}

// openThreads last until they are resolved. The gates also take an approval of the head that is no older than the thread.
func (r *reading) openThreads() (found []Objection) {
	for _, comment := range r.ReviewComments {
		if r.Self.beginsAPersonsThread(comment) && !r.Resolved[comment.ID] && r.trusts(comment.Author, command.Approve, true) {
			found = append(found, Objection{Act: OpenedThread, By: comment.Author, At: r.PublishedAt(comment), About: comment.Path})
		}
	}
	return found
}

func (s Self) beginsAPersonsThread(comment github.ReviewComment) bool {
	return comment.ReplyTo == 0 && !s.Wrote(comment.Author, comment.Body)
}

// PublishedAt is when others could first read a review comment. Its own time is when it was drafted.
func (f *Facts) PublishedAt(comment github.ReviewComment) time.Time {
	for _, review := range f.Reviews {
		if review.ID == comment.Review && review.At.After(comment.At) {
			return review.At
		}
	}
	return comment.At
}
