package deliver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	// maxFiledFindings holds for a pull request over all of its reviews. The rest stay in the review's comment.
	maxFiledFindings = 10
	findingTitle     = "Review finding: "
)

// Filing is what Findings asks of the repository.
type Filing interface {
	Issues(ctx context.Context, filter github.IssueFilter) ([]github.Issue, error)
	CreateIssue(ctx context.Context, title, body string, labels ...string) (github.Issue, error)
	SetBody(ctx context.Context, number int, body string) error
	CloseIssue(ctx context.Context, number int, reason github.CloseReason) error
}

// Findings keeps a pull request's unfixed findings as issues.
type Findings struct {
	GitHub Filing
	Self   state.Self
}

// update makes the pull request's finding issues agree with its latest review, and notes their numbers in that.
func (f Findings) update(ctx context.Context, pull int, latest *role.Review, lowest string) error {
	filed, err := f.filed(ctx, pull)
	if err == nil {
		err = errors.Join(f.fileNew(ctx, pull, latest, lowest, filed), f.closeFixed(ctx, latest, filed))
	}
	if github.Status(err) == http.StatusGone { // The repository has issues turned off; the review's comment has every finding.
		return nil
	}
	return err
}

func (f Findings) fileNew(ctx context.Context, pull int, latest *role.Review, lowest string, filed map[string]github.Issue) (err error) {
	for i, finding := range latest.Findings {
		key := finding.Key()
		due := !finding.Fixed && finding.Reaches(lowest) && !finding.IsGraveVulnerability()
		if due && filed[key].Number == 0 && len(filed) < maxFiledFindings {
			if filed[key], err = f.open(ctx, pull, finding); err != nil {
				return err
			}
		}
		latest.Findings[i].FiledAs = filed[key].Number
	}
	return nil
}

// closeFixed takes a finding that the review does not repeat for fixed: the reviewer was asked about each.
func (f Findings) closeFixed(ctx context.Context, latest *role.Review, filed map[string]github.Issue) (err error) {
	for key, on := range filed {
		stands := slices.ContainsFunc(latest.Open("low"), func(finding state.Finding) bool { return finding.Key() == key })
		if on.Open && !stands {
			err = errors.Join(err, f.GitHub.CloseIssue(ctx, on.Number, github.Completed))
		}
	}
	return err
}

func (f Findings) open(ctx context.Context, pull int, finding state.Finding) (github.Issue, error) {
	body := state.FindingMarker.Stamp(state.FiledFinding{Pull: pull, Key: finding.Key()}, describe(pull, finding))
	return f.GitHub.CreateIssue(ctx, markdown.Title(findingTitle+finding.Title), body, state.FindingLabel)
}

func describe(pull int, finding state.Finding) string {
	origin := fmt.Sprintf("%s in %s, from a model's review of #%d.", role.FindingBadge(finding), role.FindingPlace(finding), pull)
	return markdown.Paragraphs(origin, markdown.Inert(finding.Detail))
}

// Drop closes a pull request's open findings as not planned, and counts them.
func (f Findings) Drop(ctx context.Context, pull int) (dropped int, err error) {
	filed, err := f.filed(ctx, pull)
	for _, on := range filed {
		if on.Open {
			dropped++
			err = errors.Join(err, f.GitHub.CloseIssue(ctx, on.Number, github.NotPlanned))
		}
	}
	return dropped, err
}

// filed are a pull request's, by key.
func (f Findings) filed(ctx context.Context, pull int) (map[string]github.Issue, error) {
	issues, err := f.all(ctx)
	return f.filedAmong(issues, pull), err
}

func (f Findings) all(ctx context.Context) ([]github.Issue, error) {
	return f.GitHub.Issues(ctx, github.IssueFilter{Label: state.FindingLabel, Author: string(f.Self), ClosedToo: true})
}

func (f Findings) filedAmong(issues []github.Issue, pull int) map[string]github.Issue {
	filed := map[string]github.Issue{}
	for _, on := range issues {
		if record, _, ours := state.FindingMarker.Read(f.Self, on.Author, on.Body); ours && record.Pull == pull {
			filed[record.Key] = on
		}
	}
	return filed
}
