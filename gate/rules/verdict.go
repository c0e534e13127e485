package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// A Verdict is the judgement of one head commit.
type Verdict struct {
	Skip     string // why the pull request is no candidate, in which case no gate was asked
	Asked    []Gate
	Causes   []Cause // what stands in the way of a merge
	Released []Cause // what the approval has lifted
	Approval Approval

	// The gates judged from these.
	Standing  state.Standing
	CI        ci.Judgement
	CIStalled bool // no check is running, and none will until a person acts
}

// An Outcome is a verdict in one word.
type Outcome string

// The outcomes of a verdict.
const (
	Skipped Outcome = "skipped"
	Held    Outcome = "held"
	Waiting Outcome = "waiting"
	Passed  Outcome = "would merge"
)

// A Cause is one reason not to merge.
type Cause struct {
	Gate    Gate
	Kind    Kind
	Waits   bool // it only delays the merge; any other cause holds the pull request
	Release Release
	Reason  string   // our own words, in Markdown
	Items   []string // the files, checks or people concerned; anyone's text
	Remedy  string   // what a person can do, in Markdown

	rule  content.Rule // for a cause of the content gate
	since time.Time    // no older approval releases it
}

// A Kind lets a caller tell a cause from the others of its gate without reading the wording.
type Kind int

// The kinds of cause.
const (
	Other Kind = iota
	FilesNotListed
	CommandPending
	IssueDropped
	BlockingLabel
	ChangesRequested
	OpenThread
	NotMergeable
	QueueRequired
	LeftQueue
)

// A Release is what could lift a cause while the commit stays as it is.
type Release int

// The ways in which a cause is lifted.
const (
	ByRemedy           Release = iota // no approval lifts it, so someone must remove the cause
	ByTime                            // it goes by itself
	ByApproval                        // a person approves this commit
	ByUntestedApproval                // a person approves this commit, knowing that tests are missing
)

// add records what a gate has found. An approval lifts the causes that are a matter of judgement, and no others.
func (v *Verdict) add(gate Gate, causes []Cause) {
	v.Asked = append(v.Asked, gate)
	for _, c := range causes {
		if c.Gate = gate; v.Approval.releases(c) {
			v.Released = append(v.Released, c)
		} else {
			v.Causes = append(v.Causes, c)
		}
	}
}

// Outcome is Passed only for a candidate against which no cause stands.
func (v Verdict) Outcome() Outcome {
	switch {
	case v.Skip != "":
		return Skipped
	case slices.ContainsFunc(v.Causes, Cause.Holds):
		return Held
	case len(v.Causes) > 0:
		return Waiting
	}
	return Passed
}

// At is the part of the verdict that one gate gave.
func (v Verdict) At(gate Gate) Verdict {
	here := func(c Cause) bool { return c.Gate == gate }
	return Verdict{Causes: where(v.Causes, here), Released: where(v.Released, here), Approval: v.Approval}
}

// ExitCode is that of the first gate that holds, or 0.
func (v Verdict) ExitCode() int {
	for _, g := range gates {
		if v.At(g.name).Outcome() == Held {
			return g.exitCode
		}
	}
	return 0
}

// Needs is the least approval that lifts all that an approval can lift. It is ByRemedy if there is no such cause.
func (v Verdict) Needs() Release {
	needed := ByRemedy
	for _, c := range where(v.Causes, Cause.NeedsApproval) {
		needed = max(needed, c.Release)
	}
	return needed
}

// ApprovalSuffices reports whether an approval would lift every cause.
func (v Verdict) ApprovalSuffices() bool {
	return len(where(v.Causes, Cause.NeedsApproval)) == len(v.Causes)
}

// ApprovingComment is the comment that lifts every cause at that commit, or "" if no comment does.
func (v Verdict) ApprovingComment(head string) string {
	if !v.ApprovalSuffices() {
		return ""
	}
	return v.Needs().Comment(head)
}

// Comment is what an approver types to give this release, or "" if it is no approval.
// It has the whole commit id, since whoever makes two commits can make their first digits agree.
func (r Release) Comment(head string) string {
	return map[Release]string{ByApproval: approveCommand + " " + head, ByUntestedApproval: approveCommand + " " + head + " untested"}[r]
}

// Reasons has one short line of Markdown for each cause.
func (v Verdict) Reasons() (lines []string) {
	for _, c := range v.Causes {
		lines = append(lines, c.Sentence(FewItems, markdown.Code))
	}
	return lines
}

// Word is what one gate's part of a verdict is called in a report: pass, approved, wait or hold.
func (v Verdict) Word() string {
	if v.Outcome() == Passed && len(v.Released) > 0 {
		return "approved"
	}
	return map[Outcome]string{Passed: "pass", Waiting: "wait", Held: "hold"}[v.Outcome()]
}

// A Result is one gate's answer in the form that explain prints.
type Result struct {
	Gate    string        `json:"gate"`
	Outcome string        `json:"outcome"` // pass, approved, wait or hold
	Causes  []ResultCause `json:"causes,omitempty"`
}

// A ResultCause is a Cause in the form that explain prints.
type ResultCause struct {
	Reason   string   `json:"reason"`
	Items    []string `json:"items,omitempty"` // not escaped
	Remedy   string   `json:"remedy,omitempty"`
	Approval string   `json:"approval,omitempty"` // what releases it: "approve", "approve untested", or "" when no approval does
	Released bool     `json:"released"`
	Rule     string   `json:"rule,omitempty"` // of the content gate
}

// Results has the answer of each gate that was asked.
func (v Verdict) Results() (results []Result) {
	for _, gate := range v.Asked {
		part := v.At(gate)
		result := Result{Gate: string(gate), Outcome: part.Word()}
		for _, c := range append(part.Causes, part.Released...) {
			keyword := map[Release]string{ByApproval: "approve", ByUntestedApproval: "approve untested"}[c.Release]
			result.Causes = append(result.Causes, ResultCause{c.Reason, c.Items, c.Remedy, keyword, v.Approval.releases(c), string(c.rule)})
		}
		results = append(results, result)
	}
	return results
}

// Holds is false for a cause that only delays the merge.
func (c Cause) Holds() bool { return !c.Waits }

// NeedsPerson is false for a cause that goes by itself.
func (c Cause) NeedsPerson() bool { return c.Release != ByTime }

// NeedsApproval reports whether an approval can lift the cause.
func (c Cause) NeedsApproval() bool {
	return c.Release == ByApproval || c.Release == ByUntestedApproval
}

// about returns the cause with these items, or no cause if there are none.
func (c Cause) about(items []string) []Cause {
	c.Items = slices.Compact(slices.Sorted(slices.Values(items)))
	return c.when(len(items) > 0)
}

func (c Cause) when(applies bool) []Cause {
	if !applies {
		return nil
	}
	return []Cause{c}
}

const (
	// FewItems is how many items a short sentence lists. It keeps a notice within Discord's 2,000 characters for all but the oddest names.
	FewItems     = 3
	maxItemRunes = 200
)

// Sentence is the reason, followed by up to limit items.
func (c Cause) Sentence(limit int, quote func(string) string) string {
	if len(c.Items) == 0 {
		return c.Reason + "."
	}
	var shown []string
	for _, item := range c.Items[:min(len(c.Items), limit)] {
		shown = append(shown, quote(Shorten(item)))
	}
	if more := len(c.Items) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return c.Reason + ": " + strings.Join(shown, ", ") + "."
}

// Shorten cuts an overlong item at a slash or a space. It never cuts inside a word, since the redactor would not know half of a secret.
func Shorten(item string) string {
	if letters := []rune(item); len(letters) > maxItemRunes {
		start := string(letters[:maxItemRunes])
		return start[:strings.LastIndexAny(start, "/ ")+1] + "…"
	}
	return item
}

func where[S ~[]T, T any](all S, keep func(T) bool) S {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !keep(one) })
}
