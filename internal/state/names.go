package state

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

// LabelPrefix starts each label that steers the action, but the start label and those that show progress.
const LabelPrefix = "autoducks:"

// The labels that a config can rename.
const (
	DefaultStartLabel = "autoducks"
	DefaultReadyLabel = LabelPrefix + "merge-ready"
	DefaultHoldLabel  = LabelPrefix + "held"
)

// The labels that no config renames.
const (
	// CrossRepoLabel marks a pull request that needs a change in another repository.
	CrossRepoLabel = LabelPrefix + "cross-repo"
	// QueuedLabel is on a pull request from just before a sweep enqueues it until nothing is left to do about that.
	// It brings the next sweep back, also when the ready label is gone or the merge queue has merged it.
	QueuedLabel = LabelPrefix + "queued"
	// BacklogLabel is on an issue or pull request on which work waits. It only tells a pass where to look.
	BacklogLabel = LabelPrefix + "backlog"
	// InLineLabel is on a pull request that waits for its base: for its turn to be updated, or for the end of a halt.
	// It spares the sweep from reading the pull request until then, and lets nothing merge.
	InLineLabel = LabelPrefix + "in-line"
	// QuestionLabel is on an issue or pull request while a question waits for its answer. Only there does a plain comment start a job.
	QuestionLabel = LabelPrefix + "question"
	// FindingLabel is on every issue that a finding was filed as.
	FindingLabel = LabelPrefix + "finding"
	// LedgerLabel is on each month's ledger, for people to find it by. It proves nothing, since triage access is enough to put it.
	LedgerLabel = LabelPrefix + "ledger"
	// TaskLabel is on each task of a plan.
	TaskLabel = "Task"
)

// LedgerLabelOf names the label whose description starts with the number of the month's ledger.
func LedgerLabelOf(month string) string { return LedgerLabel + "-" + month }

// Progress is a label that shows how far an issue has come. It is no string, so code that puts these cannot put the ready label.
type Progress int

// The two kinds of issue come first. People use those labels as well.
const (
	Feature Progress = iota
	Bug
	Designing
	Designed
	Planning
	Planned
	Orchestrating
	Coding
	Worked
	Reviewing
	Reviewed
	ChangesWanted
)

func (p Progress) String() string {
	return [...]string{
		Feature: "Feature", Bug: "Bug",
		Designing: "Design:draft", Designed: "Design:done",
		Planning: "Tactics:crafting", Planned: "Tactics:done",
		Orchestrating: "Work:orchestrating", Coding: "Work:coding", Worked: "Work:done",
		Reviewing: "Review:reviewing", Reviewed: "Review:done", ChangesWanted: "Review:changes",
	}[p]
}

// AtWork lists the labels that are on only while a job runs.
func AtWork() []Progress { return []Progress{Designing, Planning, Coding, Orchestrating, Reviewing} }

// ProgressLabels lists them without the two kinds of issue.
func ProgressLabels() (labels []string) {
	for label := Designing; label <= ChangesWanted; label++ {
		labels = append(labels, label.String())
	}
	return labels
}

// Our commits end in trailers, which are the record of what has been done.
const (
	trailerPrefix = "Autoducks-"
	// OtherRepositoryTrailer says that another repository must change first.
	OtherRepositoryTrailer = trailerPrefix + "Other-Repository: true"
)

// CommitName is the author and committer of every commit that we push unsigned.
const CommitName = "autoducks"

// IssueTrailer is in every commit of ours.
func IssueTrailer(issue int) string { return fmt.Sprint(trailerPrefix, "Issue: ", issue) }

// TaskTrailer says that a task of the plan has landed.
func TaskTrailer(task int) string { return fmt.Sprint(trailerPrefix, "Task: ", task) }

// FinishedTrailer says that a developer was done with the commit. The mark stands for what it was asked.
func FinishedTrailer(mark string) string { return trailerPrefix + "Finished: " + mark }

// BaseTrailer names the base that a command picked, for a run that finds the branch before it has a pull request.
func BaseTrailer(branch string) string { return trailerPrefix + "Base: " + branch }

// BaseIn is the branch in a commit's BaseTrailer, or "".
func BaseIn(message string) string {
	_, rest, _ := strings.Cut(message, "\n"+BaseTrailer(""))
	base, _, _ := strings.Cut(rest, "\n")
	return base
}

// HasTrailer reports whether a commit's message has any trailer of ours, also indented as git merge --squash quotes it.
func HasTrailer(message string) bool {
	return strings.Contains(message, "\n"+trailerPrefix) || strings.Contains(message, "\n    "+trailerPrefix)
}

// WithoutTrailers keeps a model's text from passing for a trailer of ours.
func WithoutTrailers(text string) string {
	return strings.ReplaceAll(text, trailerPrefix, "Autoducks ")
}

// UnsignedRef holds a commit while GitHub signs its like. It is neither a branch nor a tag, so it starts no workflow,
// no rule for branches binds it, and no clone fetches it.
func UnsignedRef(commit string) string { return "refs/autoducks/unsigned/" + commit }

// BranchName is feature/N-slug, or fix/N-slug for a bug. The slash gives way to a hyphen where a branch has that folder's name.
func BranchName(issue int, isBug bool, slug string, isBranch func(name string) bool) string {
	folder, separator := "feature", "/"
	if isBug {
		folder = "fix"
	}
	if isBranch(folder) {
		separator = "-"
	}
	return fmt.Sprintf("%s%s%d-%s", folder, separator, issue, slug)
}

// BranchNames lists every name that BranchName can give.
func BranchNames(issue int, slug string) (names []string) {
	for _, start := range []string{"feature/", "feature-", "fix/", "fix-"} {
		names = append(names, fmt.Sprintf("%s%d-%s", start, issue, slug))
	}
	return names
}

var branchName = lazy.Regexp(`^(?:feature|fix)[/-]([1-9]\d*)-[^/]*$`)

// IssueOfBranch is the issue that BranchName would give such a name for, or 0.
func IssueOfBranch(name string) (issue int) {
	if match := branchName().FindStringSubmatch(name); match != nil {
		issue, _ = strconv.Atoi(match[1])
	}
	return issue
}

// Tags mark the parts of a body that we rewrite. No model can write one, so what follows it is ours.
const (
	ChecksTag   = tagStart + "checks" + tagEnd   // what the action's own checks came to
	EvidenceTag = tagStart + "evidence" + tagEnd // what the tests show of the change
	ApprovalTag = tagStart + "approval" + tagEnd // what the merge gates will hold
	RequestTag  = tagStart + "request" + tagEnd  // what people wrote in an issue

	// The blocks of an issue's body: one for each section of the design, and one for the plan.
	DesignBlock = "design:"
	PlanBlock   = "tactical"

	sealStart = tagStart + "written " + version + " "
)

// BlockTags enclose a block.
func BlockTags(name string) (begin, end string) {
	return tagStart + name + ":begin" + tagEnd, tagStart + name + ":end" + tagEnd
}

// HasTag reports whether a model's text holds something in the form of our markers.
func HasTag(text string) bool { return strings.Contains(text, tagStart) }

// Seal heads an issue's text with its checksum. Where our login is also a person's, that tells our edits from theirs.
func Seal(text string) string {
	text = WithoutSeal(text)
	return fmt.Sprintf("%s%.8x%s\n%s", sealStart, sha256.Sum256([]byte(strings.TrimSpace(text))), tagEnd, text)
}

// Sealed reports whether the text is as Seal left it. Anyone can compute a seal, so it proves nothing of who did.
func Sealed(text string) bool {
	has, _, _ := strings.Cut(text, "\n")
	wants, _, _ := strings.Cut(Seal(text), "\n")
	return strings.TrimRight(has, " \t\r") == wants
}

// WithoutSeal is the text below its seal.
func WithoutSeal(text string) string {
	if line, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(line, sealStart) {
		return rest
	}
	return text
}
