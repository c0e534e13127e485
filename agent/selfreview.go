package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/marker"
)

// reviewState is stored in a pull request's consolidated review comment, and in the review that /review posts.
type reviewState struct {
	Head    string `json:"head"`
	Changes bool   `json:"changes,omitempty"` // /review asked for some
}

// reviewAndRelease has a fresh worker attack the change and the developer answer once.
// What is left is filed, and the label goes on whatever was found: a model's review is advice, never a gate.
func (r *run) reviewAndRelease(ctx context.Context, w *work, d *developer, issue []passage) (outcome, error) {
	forkPoint, err := r.clone.ForkPoint(ctx, w.base, w.tip)
	if err != nil {
		return outcome{}, err
	}
	review, err := r.askReviewer(ctx, w, forkPoint, issue)
	if err != nil {
		return outcome{}, err
	}
	note, unsettled := "", r.fixFindings(ctx, w, d, review.Findings, issue)
	if unsettled == nil { // Once the label is on, no repeat would come back to file them.
		unsettled = r.fileFindings(ctx, w, review.Findings)
	}
	if unsettled == nil {
		note = r.startCI(ctx, w)
	}
	text, anyEarlier := paragraphs(consolidated(review, w.tip), note), func(reviewState) bool { return true }
	if _, err := keepOneComment(ctx, r, w.pull.Number, 0, marker.Review, reviewState{Head: w.tip}, text, anyEarlier); err != nil || unsettled != nil {
		return outcome{}, cmp.Or(unsettled, err)
	}
	if err := cmp.Or(r.flagOtherRepository(ctx, w), r.setDraft(ctx, w, false)); err != nil {
		return outcome{}, err
	}
	r.warn(r.requestOwners(ctx, w, forkPoint))
	if err := r.markReady(ctx, w); err != nil {
		return outcome{}, err
	}
	r.warn(r.GitHub.AddLabels(ctx, w.issue, labelWorked))
	return ready(w, tallyOf(review.Findings)), nil
}

func ready(w *work, detail string) outcome {
	return outcome{
		kind: done, headline: fmt.Sprintf("#%d is reviewed and ready.", w.pull.Number), detail: detail,
		next: "Merge it, or leave it to the merge gates if their workflow is installed.",
	}
}

// fixFindings marks as fixed what the developer says it fixed, provided that it changed something.
func (r *run) fixFindings(ctx context.Context, w *work, d *developer, findings []finding, issue []passage) error {
	if len(findings) == 0 {
		return nil
	}
	var list []string
	for i, f := range findings {
		list = append(list, fmt.Sprintf("%d. [%s, %s] %s (%s:%d)\n%s", i+1, f.Severity, f.Dimension, f.Title, f.File, f.Line, f.Detail))
	}
	reviewed := w.tip
	made, err := r.developAndPush(ctx, w, d, brief{
		role: developerRole(), passages: append(slices.Clone(issue), code("FINDINGS", paragraphs(list...))),
		task: "This branch implements the issue below, and a reviewer has made findings. Check each against the code. " +
			"Fix those that are real and belong to this change, leave the others, and list the numbers of those that you fixed in `fixed`.",
	})
	if err != nil {
		return err
	}
	for i := range findings {
		findings[i].fixed = w.tip != reviewed && slices.Contains(made.Fixed, i+1)
	}
	return r.whyUnfinished(ctx, w, made)
}

func consolidated(review reviewAnswer, head string) string {
	var rows [][]string
	var details []string
	for i, f := range review.Findings {
		state := "open"
		if f.fixed {
			state = "fixed"
		} else if f.filedAs != 0 {
			state = fmt.Sprintf("filed as #%d", f.filedAs)
		}
		rows = append(rows, []string{strconv.Itoa(i + 1), f.badge(), markdown.Line(f.Title), f.place(), state})
		details = append(details, fmt.Sprintf("**%d. %s**", i+1, markdown.Line(f.Title)), markdown.Inert(f.Detail))
	}
	text := paragraphs("### 🔎 Review: "+tallyOf(review.Findings), markdown.Inert(review.Summary))
	if len(rows) > 0 {
		text = paragraphs(text, markdown.Table([]string{"", "Severity", "Finding", "Where", "State"}, rows), folded("Details", details...))
	}
	return paragraphs(text, fmt.Sprintf("<sub>A model's review, as of %.12s. It is advice and decides no merge.</sub>", head))
}

func tallyOf(findings []finding) string {
	if len(findings) == 0 {
		return "No findings."
	}
	fixed := 0
	for _, f := range findings {
		if f.fixed {
			fixed++
		}
	}
	return fmt.Sprintf("%s, %d fixed.", count(len(findings), "finding"), fixed)
}
