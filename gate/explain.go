package gate

import (
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/hub"
)

// Result is one gate's answer, as plain data.
type Result struct {
	Gate    string  `json:"gate"`
	Outcome string  `json:"outcome"` // pass, approved, wait or hold
	Causes  []Cause `json:"causes,omitempty"`
}

// Cause is one reason not to merge.
type Cause struct {
	Reason   string   `json:"reason"`             // our words, in Markdown
	Items    []string `json:"items,omitempty"`    // the files, checks or people concerned: anyone's text, not escaped
	Remedy   string   `json:"remedy,omitempty"`   // in Markdown; may be empty
	Approval string   `json:"approval,omitempty"` // what releases it: "approve", "approve untested", or "" when no approval does
	Released bool     `json:"released"`
}

// JudgePaths says what the first three gates make of a change that adds lines to these files,
// with the exit code that a sweep of it would have if all else passed. It makes no request.
func JudgePaths(cfg config.Config, paths []string) (results []Result, exitCode int) {
	var files changes
	for _, path := range paths {
		files = append(files, hub.ChangedFile{Path: path, Additions: 1})
	}
	judged := verdict{causes: judgePaths(files, cfg)}
	return judged.results(pathGates()), judged.codeOfFirstHold()
}

// Gates is what the gates, and the checks of the pull request itself, said of one pull request.
// When it was not judged there are none, and whyNot says why, in Markdown.
func (r Report) Gates(number int) (results []Result, whyNot string) {
	for _, result := range r.results {
		switch {
		case result.number != number:
		case result.outcome == failed || result.outcome == skipped || result.note != "" || result.verdict.delayed:
			return nil, result.why()
		default:
			return result.verdict.results(result.verdict.rows()), ""
		}
	}
	return nil, "The sweep did not look at it."
}

func (v verdict) results(rows []gateRow) []Result {
	var results []Result
	for _, g := range rows {
		part := v.at(g.name)
		result := Result{Gate: string(g.name), Outcome: part.word()}
		for _, c := range append(part.causes, part.released...) {
			keyword := map[release]string{byApproval: "approve", byUntestedApproval: "approve untested"}[c.release]
			result.Causes = append(result.Causes, Cause{c.reason, c.items, c.remedy, keyword, v.approval.releases(c)})
		}
		results = append(results, result)
	}
	return results
}
