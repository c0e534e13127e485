package gate

import (
	"context"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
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
	Rule     string   `json:"rule,omitempty"` // of the content gate
}

// JudgePaths says what the first three gates make of a change that adds lines to these files,
// with the exit code that a sweep of it would have if all else passed. It makes no request.
func JudgePaths(cfg config.Config, paths []string) (results []Result, exitCode int) {
	var files changes
	for _, path := range paths {
		files = append(files, github.ChangedFile{Path: path, Additions: 1})
	}
	judged := verdict{causes: judgePaths(files, cfg)}
	return judged.results(pathGates()), judged.codeOfFirstHold()
}

// JudgeChange is JudgePaths for a change in git, and asks the content gate too, as for a pull request of the action's.
func JudgeChange(ctx context.Context, cfg config.Config, change git.Change) (results []Result, exitCode int) {
	judged := judgeChange(ctx, cfg, change)
	return judged.results(judged.asked), judged.codeOfFirstHold()
}

// Foresee is why the gates will hold such a change, each reason a line of Markdown, and the comment that releases it, if one does.
func Foresee(ctx context.Context, cfg config.Config, change git.Change) (reasons []string, approval string) {
	judged := judgeChange(ctx, cfg, change)
	for _, c := range judged.causes {
		reasons = append(reasons, c.sentence(maxNoticeItems, markdown.Code))
	}
	if len(where(judged.causes, cause.needsApproval)) < len(judged.causes) {
		return reasons, ""
	}
	return reasons, judged.approvingComment(change.After)
}

func judgeChange(ctx context.Context, cfg config.Config, change git.Change) verdict {
	f := facts{files: change.Files[:min(len(change.Files), maxListedFiles)]}
	f.Pull.ChangedFiles = len(change.Files)
	cfg.Merge.ContentScope = config.ScopeAll
	rules := policy{Config: cfg}
	if contentApplies(f, rules) {
		f.content.findings, f.content.err = inspect(ctx, f.files, change, cfg)
	}
	asked := where(gatesFor(f, rules), func(row gateRow) bool { return row.byPaths || row.name == contentGate })
	return verdict{asked: asked, causes: ask(asked, f, rules)}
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
			result.Causes = append(result.Causes, Cause{c.reason, c.items, c.remedy, keyword, v.approval.releases(c), string(c.rule)})
		}
		results = append(results, result)
	}
	return results
}
