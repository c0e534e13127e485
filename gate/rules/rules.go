// Package rules decides whether a pull request may be merged. Facts go in, and a verdict with its reasons comes out.
// It makes no request and cannot merge, so the dispatcher may import it.
//
// Start at Judge. JudgeChange asks the same gates about a change that has no pull request yet.
package rules

import (
	"context"
	"slices"
	"time"

	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// Judge answers "may it merge": the head commit may be merged if, and only if, the verdict's outcome is Passed.
func Judge(f Facts, p Policy, now time.Time) Verdict {
	j := inquiry{Facts: f, Policy: p, now: now, standing: f.Standing(p, now), checks: f.CI.Judge(p.CIOn(f.Branch))}
	v := Verdict{Standing: j.standing, CI: j.checks, Skip: j.whyNoCandidate()}
	if v.Skip != "" {
		return v
	}
	v.Approval, v.CIStalled = f.approval(), j.ciIsStalled()
	for _, g := range gates {
		if j.isAsked(g.name) {
			v.add(g.name, g.judge(j))
		}
	}
	return v
}

// isAsked is false for a gate that is off, or that is not for this kind of pull request.
func (j inquiry) isAsked(gate Gate) bool {
	return (gate != ContentGate || ContentApplies(j.Facts, j.Policy)) && (gate != EvidenceGate || j.evidenceApplies())
}

// JudgeChange says what the gates that need neither CI nor a pull request make of a change by the action.
// Without a source it goes by the paths alone, and leaves out the content gate.
func JudgeChange(ctx context.Context, cfg config.Config, files Files, source content.Source) (v Verdict) {
	j := inquiry{Facts: Facts{Files: files, FileCountUnknown: source == nil}, Policy: Policy{Config: cfg}}
	asked := []Gate{CrossRepoGate, SensitiveGate, TestsGate}
	if source != nil { // A real change is judged as GitHub would list it.
		j.Files, j.Pull.ChangedFiles = files[:min(len(files), MaxListedFiles)], len(files)
		if cfg.Merge.ContentRules != (config.ContentRules{}) {
			j.Content, asked = Inspect(ctx, cfg, j.Files, source), append(asked, ContentGate)
		}
	}
	for _, g := range gates {
		if slices.Contains(asked, g.name) {
			v.add(g.name, g.judge(j))
		}
	}
	return v
}

// A Gate is one question that a pull request must answer. Its value is the name that people see.
type Gate string

// The gates.
const (
	CrossRepoGate Gate = "Cross-repo"
	SensitiveGate Gate = "Sensitive paths"
	TestsGate     Gate = "Test coverage"
	CIGate        Gate = "CI"
	PullGate      Gate = "Pull request" // the pull request itself and not its change: label, fork, reviews, conflicts
	ContentGate   Gate = "Content"
	EvidenceGate  Gate = "Evidence"
)

// A new gate is a file with its rules, and a row at the end of this table. Released exit codes and positions never change.
var gates = []struct {
	name     Gate
	exitCode int // of a sweep of one pull request, when this is the first gate that holds it
	judge    func(inquiry) []Cause
}{
	{CrossRepoGate, 11, inquiry.judgeCrossRepo},
	{SensitiveGate, 12, inquiry.judgeSensitivePaths},
	{TestsGate, 13, inquiry.judgeTestCoverage},
	{CIGate, 14, inquiry.checksMustPass},
	{PullGate, 15, inquiry.judgePull},
	{ContentGate, 16, inquiry.judgeContent},
	{EvidenceGate, 17, inquiry.judgeEvidence},
}

// Gates lists the gates in the order in which they are reported.
func Gates() (names []Gate) {
	for _, g := range gates {
		names = append(names, g.name)
	}
	return names
}

// Facts are all that is known of one pull request at one head commit.
type Facts struct {
	state.Facts
	FileCountUnknown bool // as when Pull comes from a list of pull requests

	Files    Files
	FilesErr error
	Content  Inspection
	CI       ci.Facts
	Branch   github.BranchRules // of the base
	Halt     Halt               // of the base
	Queue    github.QueuePlace
	Replies  DiscordReplies

	Hold    state.Found[state.Hold]     // what the last sweep left in the overview
	Updates []state.Found[state.Update] // newest first
	Carried state.Found[state.Update]   // the sweep's update that made the head, if the label and approvals still count after it
}

// DiscordReplies is what the people who may approve on Discord have said of the head commit.
type DiscordReplies struct {
	Approval   Approval
	RejectedBy string // set until a sweep has acted on the rejection
	Unread     bool   // the pull request has a notice there, and Discord is out of reach
}

// Standing says which commit is ready, and who objects. A Verdict has it already.
func (f Facts) Standing(p Policy, now time.Time) state.Standing {
	f.Runs = f.CI.Runs
	return state.Of(f.Facts, p.StateRules(p.Self), now)
}

// Policy is the config, and who is asking.
type Policy struct {
	config.Config
	Bases config.Bases
	Self  state.Self
	Asker ci.Asker
}

// An inquiry is what every rule reads. The standing and the state of CI are worked out once for all rules.
type inquiry struct {
	Facts
	Policy
	now      time.Time
	standing state.Standing
	checks   ci.Judgement
}
