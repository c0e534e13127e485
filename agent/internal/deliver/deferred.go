package deliver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// Moved is what one Defer did.
type Moved struct {
	Issue int // the latest that has deferred findings, or 0
	Count int
	Kept  int // grave vulnerabilities, which stay on the pull request
}

// deferred is the issue that a pull request's findings go to, and all that went to it or to an earlier one.
type deferred struct {
	github.Issue
	state.Deferred
	text string
}

// Defer gathers a pull request's open findings in one issue. It adds what that lacks,
// and only then closes the issues that single findings were filed as.
// A finding whose own issue someone has closed is settled.
func (f Findings) Defer(ctx context.Context, pull int, open []state.Finding) (moved Moved, err error) {
	issues, err := f.all(ctx)
	if err != nil {
		return moved, err
	}
	filed, to := f.filedAmong(issues, pull), f.deferredAmong(issues, pull)
	var sections []string
	add := func(key, title, text string) {
		if !slices.Contains(to.Keys, key) {
			to.Keys, sections = append(to.Keys, key), append(sections, markdown.Paragraphs("### "+markdown.Line(title), text))
		}
	}
	singles := slices.SortedFunc(maps.Values(filed), func(a, b github.Issue) int { return a.Number - b.Number })
	singles = slices.DeleteFunc(singles, func(single github.Issue) bool { return !single.Open })
	for _, single := range singles {
		record, text, _ := state.FindingMarker.Read(f.Self, single.Author, single.Body)
		add(record.Key, strings.TrimPrefix(single.Title, findingTitle), markdown.Paragraphs(text, fmt.Sprintf("Moved from #%d.", single.Number)))
	}
	for _, finding := range open {
		if finding.IsGraveVulnerability() {
			moved.Kept++
		} else if filed[finding.Key()].Number == 0 {
			add(finding.Key(), finding.Title, describe(pull, finding))
		}
	}
	if len(sections) > 0 {
		if to.Number, err = f.write(ctx, to, sections); err != nil {
			return moved, err
		}
	}
	moved.Issue, moved.Count = to.Number, len(sections)
	for _, single := range singles {
		err = errors.Join(err, f.GitHub.CloseIssue(ctx, single.Number, github.NotPlanned))
	}
	return moved, err
}

func (f Findings) deferredAmong(issues []github.Issue, pull int) deferred {
	latest := deferred{Deferred: state.Deferred{Pull: pull}}
	for _, on := range issues {
		if record, text, ours := state.DeferredMarker.Read(f.Self, on.Author, on.Body); ours && record.Pull == pull {
			latest = deferred{on, record, text}
		}
	}
	return latest
}

// write opens a new issue only if there is none, or someone has closed it.
func (f Findings) write(ctx context.Context, to deferred, sections []string) (number int, err error) {
	if !to.Open {
		to.text = fmt.Sprintf("These findings of a model's review of #%d were left for later.", to.Pull)
	}
	body := state.DeferredMarker.Stamp(to.Deferred, markdown.Paragraphs(to.text, markdown.Paragraphs(sections...)))
	switch {
	case len(body) > github.MaxTextBytes:
		return 0, report.Refuse("Settle some first, or close the issue that has the earlier ones.", "the findings do not fit in one issue")
	case to.Open:
		return to.Number, f.GitHub.SetBody(ctx, to.Number, body)
	}
	made, err := f.GitHub.CreateIssue(ctx, fmt.Sprintf("Deferred review findings of #%d", to.Pull), body, state.FindingLabel)
	return made.Number, err
}
