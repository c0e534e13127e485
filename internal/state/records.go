package state

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
)

// The markers that start a body.
const (
	PullMarker     Marker[Pull]         = "pull"
	TaskMarker     Marker[Task]         = "task"
	FindingMarker  Marker[FiledFinding] = "finding"
	DeferredMarker Marker[Deferred]     = "deferred"
	LedgerMarker   Marker[Ledger]       = "ledger"
	RevertMarker   Marker[Revert]       = "revert"
)

// The markers that start a comment.
const (
	OverviewMarker Marker[Overview] = "overview"
	StatusMarker   Marker[Status]   = "status"
	WaitMarker     Marker[Wait]     = "wait"
	MentionMarker  Marker[Mention]  = "mention"
	DenialMarker   Marker[Denial]   = "denial"
	VouchMarker    Marker[Vouch]    = "vouch"
	ReviewMarker   Marker[Review]   = "review"
	ReplyMarker    Marker[Reply]    = "reply"
	StopMarker     Marker[Command]  = "stop"
	RoundMarker    Marker[Round]    = "round"
	NoticeMarker   Marker[Notice]   = "notice"
	HoldMarker     Marker[Hold]     = "hold"
	UpdateMarker   Marker[Update]   = "update"
	BrokeMarker    Marker[Broke]    = "broke"
)

// Pull is in the body of a pull request that we opened.
type Pull struct {
	Issue int `json:"issue"`
	// ReadyHead is the commit that we put the ready label on. The label counts for no other.
	ReadyHead string `json:"ready_head,omitempty"`
	// OnlyOurs says that we made every commit up to ReadyHead, so that a merge need not read them for people to credit.
	OnlyOurs bool `json:"only_ours,omitempty"`
	// WithheldHead is a commit that was reviewed, and that we kept the label from.
	WithheldHead string `json:"withheld_head,omitempty"`
	// WithdrawnHead is ReadyHead once a later command has taken the label off it.
	WithdrawnHead string `json:"withdrawn_head,omitempty"`
	// Own is nil in a pull request that the first release opened.
	Own *OwnActs `json:"own,omitempty"`
	// Command is the last that a person gave to change the branch, and that was taken up. Without one there are no follow-ups.
	Command *Command `json:"command,omitempty"`
	// Evidence is for the last commit whose tests were run. It is nil if none ever was.
	Evidence *Evidence `json:"evidence,omitempty"`
	// LeftOut says that some work could not be published since that command, so no follow-up makes the pull request ready.
	LeftOut bool `json:"left_out,omitempty"`
}

// PullOf is the record of a pull request that we opened. A fork's is never ours.
func PullOf(self Self, pull github.Pull) (record Pull, ours bool) {
	if pull.Fork {
		return Pull{}, false
	}
	record, _, ours = PullMarker.Read(self, pull.Author, pull.Body)
	return record, ours
}

// OwnActs tells our acts on a pull request from a person's, which may come under the same login.
// Each number says which event of its kind in the pull request's history, from 1, was the last that we caused.
type OwnActs struct {
	Label   int `json:"label,omitempty"` // only with a personal token
	Unlabel int `json:"unlabel,omitempty"`
	Draft   int `json:"draft,omitempty"`
	// OpenedAsDraft causes no event.
	OpenedAsDraft bool `json:"opened_as_draft,omitempty"`
}

// Task is in the body of an issue that is one task of a plan.
type Task struct {
	Parent int    `json:"parent"`
	Key    string `json:"key"`
}

// ParentOf is the issue whose plan we filed this one for, or 0.
func ParentOf(self Self, issue github.Issue) int {
	task, _, _ := TaskMarker.Read(self, issue.Author, issue.Body)
	return task.Parent
}

// QueueOf says which commands work on the same branch, and so must run one after another.
// It is the number of the issue behind a task or a pull request that we opened. Anything else has a queue of its own.
func QueueOf(self Self, issue github.Issue) int {
	pull, _, _ := PullMarker.Read(self, issue.Author, issue.Body)
	return cmp.Or(pull.Issue, ParentOf(self, issue), issue.Number)
}

// FiledFinding is in the body of an issue that a finding was filed as.
type FiledFinding struct {
	Pull int    `json:"pull"`
	Key  string `json:"key"`
}

// Deferred is in the body of an issue that /defer has moved findings into.
type Deferred struct {
	Pull int      `json:"pull"`
	Keys []string `json:"keys"` // of all that were deferred so far
}

// Ledger is in the body of a month's ledger. It is the sum of the month's entries up to one of them.
type Ledger struct {
	Month   string           `json:"month"`
	Through string           `json:"through"` // the id of the last rename that is counted
	Days    map[string]Money `json:"days"`
	People  map[string]Money `json:"people"` // by day and login
	Open    []Reservation    `json:"open"`
}

// Reservation is money that a job has set aside, and not settled yet.
type Reservation struct {
	ID     string `json:"id"`
	Amount Money  `json:"amount"`
}

// Money is hundredths of a cent, so that sums are exact.
type Money int64

// Dollar is one US dollar.
const Dollar Money = 10_000

// USD is the sum in dollars.
func (m Money) USD() float64 { return float64(m) / float64(Dollar) }

// Overview is in a pull request's one comment that the commands and the sweep both keep up to date.
type Overview struct {
	Statuses []Status `json:"statuses,omitempty"` // of the commands that were given here to change the branch, oldest first
	Review   *Review  `json:"review,omitempty"`
	Hold     *Hold    `json:"hold,omitempty"`
}

// Status is a command's progress and outcome. It is in the comment that shows them.
type Status struct {
	Verb      command.Verb `json:"verb"`
	TriggerID              // the command
	Outcome   string       `json:"outcome,omitempty"` // the step's output of that name; empty while it runs
	Handoff   *Handoff     `json:"spread,omitempty"`
	// Checkpoint passes from each status comment to the next, until the work is delivered.
	Checkpoint *Checkpoint `json:"checkpoint,omitempty"`
	// Pushed says that this command, or one before it in the same place, has pushed.
	Pushed bool `json:"pushed,omitempty"`
	// GivenAt is when a command from Run workflow was given, in Unix seconds. Its job may start long after.
	GivenAt int64 `json:"given_at,omitempty"`
	// By and Run are there while it runs, so that another job can speak for one that was killed.
	By  string `json:"by,omitempty"`
	Run int64  `json:"run,omitempty"`
	// After is the newest comment that was there when it began, or 1. The status's own comment may be older or newer.
	After int64 `json:"after,omitempty"`
	// OnlyTalks says that it could change nothing, which for one of the repository's agents its verb does not tell.
	OnlyTalks bool `json:"only_talks,omitempty"`
	// Replaces is the comment that the status was in before it was posted anew.
	Replaces int64 `json:"replaces,omitempty"`
	// ReadUpTo is the time of the latest review that a developer was given, in Unix seconds.
	ReadUpTo int64       `json:"read_up_to,omitempty"`
	Question *Resumption `json:"question,omitempty"`

	InOverview bool `json:"-"` // Statuses sets it.
}

// Resumption says that a command has ended with a question, and how it goes on after an answer in plain words.
type Resumption struct {
	Command string `json:"command"`          // as a person would type it
	Thread  int64  `json:"thread,omitempty"` // where it was given, if that was a review thread
}

// MayHavePushed also holds for a command that could push, and has not said how it ended.
func (s Status) MayHavePushed() bool {
	return s.Pushed || s.Outcome == "" && s.Verb.Job() == command.Develop && !s.OnlyTalks
}

// LeftOver is the checkpoint that the next command starts from, or nil. It names this command too, if that was cut short.
func (s Status) LeftOver() *Checkpoint {
	const maxUnfinished = 5
	if s.Key == 0 || !slices.Contains([]string{"", Failed, "cancelled"}, s.Outcome) {
		return s.Checkpoint
	}
	left := *cmp.Or(s.Checkpoint, &Checkpoint{})
	left.Unfinished = append([]TriggerID{s.TriggerID}, left.Unfinished[:min(len(left.Unfinished), maxUnfinished-1)]...)
	return &left
}

// The outcomes that other modes know. A command with one of the first two has done all that was asked.
const (
	Done     = "done"
	NoChange = "no-change"
	Failed   = "failed"
	Refused  = "refused"
)

// Handoff is what one job of a run leaves for the next. No job takes a task or a sum from its workflow's word.
type Handoff struct {
	Run      int64     `json:"run"`
	Tasks    []int     `json:"tasks"`
	ShareUSD float64   `json:"share_usd"` // for each of the tasks
	LeftUSD  float64   `json:"left_usd"`  // for the job after them
	Deadline time.Time `json:"deadline"`
	CutBy    string    `json:"cut_by,omitempty"`
}

// Checkpoint is what workers have said of a finished commit that is not delivered yet. With it, a repeat does not pay them again.
type Checkpoint struct {
	Head     string `json:"head"`
	Steering string `json:"steering,omitempty"` // a digest of the command's
	Title    string `json:"title,omitempty"`
	Summary  string `json:"summary,omitempty"`
	Checked  string `json:"checked,omitempty"` // what the checks came to, in Markdown

	Evidence *Evidence `json:"evidence,omitempty"` // The developer has had its turn at any gaps.
	Shown    string    `json:"shown,omitempty"`    // what the tests showed, in Markdown

	Review   *Verdict `json:"review,omitempty"`
	Answered bool     `json:"answered,omitempty"` // the developer has had its turn at the findings

	// Merging says that /resolve has taken the ready label off, and Reviewed that it can go back without a review.
	Merging  bool `json:"merging,omitempty"`
	Reviewed bool `json:"reviewed,omitempty"`
	// IfPushed takes this one's place if a merge, whose push GitHub did not confirm, turns out to be on the branch.
	IfPushed *Checkpoint `json:"if_pushed,omitempty"`

	// Unfinished are the last commands that failed or died since a person last spoke. They may have pushed more than they could store.
	Unfinished []TriggerID `json:"unfinished,omitempty"`
}

// Mention is in the comment that points to an outcome, since only a new comment notifies the commander.
type Mention struct {
	TriggerID
	Run int64  `json:"run"`
	To  string `json:"to,omitempty"` // empty in those that the first releases wrote
}

// Denial is in the comment that says why a person's command was refused. No two on an issue are equal,
// which keeps a stranger from filling it with our replies.
type Denial struct {
	Actor     string `json:"actor"`
	Topic     string `json:"topic,omitempty"` // empty when it is the actor who is refused
	TriggerID        // only a trusted person gets a denial for each command
}

// Review is in a pull request's overview, and in the review that /review posts.
type Review struct {
	Head    string `json:"head"`
	Changes bool   `json:"changes,omitempty"` // /review asked for some
	// Tested says that the pull request has had a record of evidence, so that losing the one in its description releases nothing.
	Tested bool `json:"tested,omitempty"`
	// Open is for /defer, and At tells it which review is the later. That is when the command began, in Unix seconds.
	Open []Finding `json:"open,omitempty"`
	At   int64     `json:"at,omitempty"`
}

// Verdict has the form of the reviewer's answer.
type Verdict struct {
	Summary  string    `json:"summary"`
	Title    string    `json:"title,omitempty"` // for the change as a whole
	Findings []Finding `json:"findings"`

	// Whatever the model says of the rest, the dispatcher replaces it.
	Head   string `json:"head"` // the commit that was reviewed
	Diff   string `json:"-"`
	Answer string `json:"answer,omitempty"` // what the developer said of the findings that it left
}

// Finding is one fault that a model's review names.
type Finding struct {
	Severity  string `json:"severity"`
	Dimension string `json:"dimension"`
	Title     string `json:"title"`
	File      string `json:"file"`
	Line      int    `json:"line"`
	Detail    string `json:"detail"`

	Fixed   bool `json:"fixed,omitempty"` // by the developer's word
	FiledAs int  `json:"-"`
}

// Severities lists them from the gravest down.
func Severities() []string { return []string{"critical", "high", "medium", "low"} }

// Rank is 0 for the gravest. A severity that is not in the schema counts as that.
func (f Finding) Rank() int { return max(slices.Index(Severities(), f.Severity), 0) }

// Reaches reports whether the finding is at least that severe. Nothing reaches "none".
func (f Finding) Reaches(severity string) bool {
	return f.Rank() <= slices.Index(Severities(), severity)
}

// IsGraveVulnerability holds for a finding that must not be spread beyond its pull request.
func (f Finding) IsGraveVulnerability() bool {
	return strings.EqualFold(f.Dimension, "security") && f.Reaches("high")
}

// Key is the same for a finding that a later review makes again.
func (f Finding) Key() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(f.File+"\n"+strings.ToLower(f.Title))))
}

// Reply is in our reply to an inline thread.
type Reply struct {
	Answers int64 `json:"answers"` // the last comment of the thread that the worker was given
}

// Round is in the comment that claims one follow-up.
type Round struct {
	Cause  string  `json:"cause"`
	Number int     `json:"number"` // from 1
	Since  Command `json:"since"`
	For    string  `json:"for"`
	// Job keeps a job that lost the reply to its claim from taking a rival's for its own.
	Job uint32 `json:"job"`
	// Unused says that the job failed before a model saw anything, so the round does not count.
	Unused bool `json:"unused,omitempty"`
}

// Notice is in a comment that tells people once why nothing happens. No two on a pull request are equal.
type Notice struct {
	Topic string  `json:"topic"`
	Of    string  `json:"of,omitempty"`
	Since Command `json:"since,omitzero"`
}

// Hold is what a sweep leaves for the next, in a pull request's overview.
// Anyone with write access can edit it, so it holds no approval and no gate's pass.
type Hold struct {
	Head       string `json:"head"`                 // the commit that was judged
	ReadyHead  string `json:"ready_head,omitempty"` // what the action had recorded by then
	LabelEvent int64  `json:"label_event"`          // the ready label that was seen
	LabelHead  string `json:"label_head"`           // the commit that this label counts for
	// Digest stands for the text, which may be redacted on its way and so cannot be compared.
	Digest  string      `json:"digest"`
	Cache   HoldCache   `json:"standing,omitzero"`
	Discord HoldDiscord `json:"discord,omitzero"`
	OwnExit string      `json:"own_exit,omitempty"` // the last time that a sweep took it out of the merge queue
	Refused bool        `json:"refused,omitempty"`  // GitHub refused to merge, enqueue or update Head
}

// HoldCache lets the next sweep see in two requests that a hold is unchanged: one for the comments, and one
// for the source to watch, which must read differently before the pull request can merge.
// It can only keep a hold. Whatever is merged is judged from fresh facts.
type HoldCache struct {
	Watch   string `json:"witness"`
	Basis   string `json:"basis"`             // a digest of what the hold rests on
	Gates   uint   `json:"gates"`             // a bit for each gate that holds
	Touched int64  `json:"touched"`           // an update of the pull request, later than our comment, that has been seen
	Carried int64  `json:"carried,omitempty"` // the comment of the update that made the head
}

// HoldDiscord says where in Discord to read from, and never what was said.
type HoldDiscord struct {
	Notice   string `json:"notice,omitempty"`   // the id of our message
	About    string `json:"about,omitempty"`    // a digest of its channel and topic
	Rejected string `json:"rejected,omitempty"` // the last rejection that was acted on
}

// Update is what a sweep notes before it has a pull request updated with its base. It lets approvals count for another commit,
// so unlike a Hold it has a comment of its own, and is void once anyone edits that.
type Update struct {
	From       string   `json:"from"`              // the commit that passed the gates
	Earlier    []string `json:"earlier,omitempty"` // those that From was carried over from
	Base       string   `json:"base"`
	Change     string   `json:"change"`
	LabelEvent int64    `json:"label_event"`       // the ready label that counted
	Discord    string   `json:"discord,omitempty"` // the first notice about any of these commits
	Checks     []string `json:"checks,omitempty"`  // those that had succeeded
	At         int64    `json:"at"`
}
