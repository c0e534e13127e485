package agent

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/marker"
)

// maxFiledFindings holds for a pull request over all of its reviews. The rest stay in the review's comment.
const maxFiledFindings = 10

// findingState is stored in the issue that a finding was filed as.
type findingState struct {
	Pull int    `json:"pull"`
	Key  string `json:"key"`
}

func (f finding) key() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(f.File+"\n"+strings.ToLower(f.Title))))
}

// fileFindings opens an issue for each unfixed finding that has none yet.
func (r *run) fileFindings(ctx context.Context, w *work, findings []finding) error {
	if !slices.ContainsFunc(findings, func(f finding) bool { return !f.fixed }) {
		return nil
	}
	filed, err := r.filedFindings(ctx, w.pull.Number)
	if err != nil {
		return err
	}
	for i, f := range findings {
		if !f.fixed && filed[f.key()].Number == 0 && len(filed) < maxFiledFindings {
			text := paragraphs(fmt.Sprintf("%s in %s, from a model's review of #%d.", f.badge(), f.place(), w.pull.Number), markdown.Inert(f.Detail))
			body := marker.Stamp(marker.Finding, findingState{w.pull.Number, f.key()}, text)
			issue, err := r.GitHub.CreateIssue(ctx, titleOf("Review finding: "+f.Title), body, labelFinding)
			if hub.Status(err) == http.StatusGone { // The repository has issues turned off; the review's comment has every finding.
				return nil
			} else if err != nil {
				return err
			}
			filed[f.key()] = issue
		}
		findings[i].filedAs = filed[f.key()].Number
	}
	return nil
}

// filedFindings are a pull request's, by key.
func (r *run) filedFindings(ctx context.Context, pull int) (map[string]hub.Issue, error) {
	issues, err := r.GitHub.Issues(ctx, hub.IssueFilter{Label: labelFinding, Author: string(r.self), ClosedToo: true})
	filed := map[string]hub.Issue{}
	for _, issue := range issues {
		if state, _, ours := marker.Read[findingState](r.self, marker.Finding, issue.Author, issue.Body); ours && state.Pull == pull {
			filed[state.Key] = issue
		}
	}
	return filed, err
}
