package agent

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/marker"
)

// review posts a model's review of a pull request. It is always a comment, and no gate reads it.
func (r *run) review(ctx context.Context) (outcome, error) {
	w, err := r.existingWork(ctx)
	if err != nil {
		return outcome{}, err
	} else if w.pull == nil {
		return outcome{}, refuse("`"+r.spell(command.Fix)+"` finishes the work and opens one.", "this issue has no pull request yet")
	}
	r.report.pull = w.pull.Number
	state, found, err := r.earlierReviewOf(ctx, w)
	if err != nil {
		return outcome{}, err
	}
	headline := fmt.Sprintf("#%d was reviewed at this commit already. Add steering text for another review.", w.pull.Number)
	if !found {
		defer r.showing(ctx, labelReviewing)()
		if state, headline, err = r.postReview(ctx, w); err != nil {
			return outcome{}, err
		}
	}
	if state.Changes {
		r.unlabel(ctx, labelReviewing, labelReviewed)
		r.label(ctx, labelChanges)
		return outcome{kind: done, headline: headline, next: "`" + r.spell(command.Fix) + "` works through the findings."}, nil
	}
	r.unlabel(ctx, labelReviewing, labelChanges)
	r.label(ctx, labelReviewed)
	return outcome{kind: done, headline: headline}, nil
}

// earlierReviewOf keeps a plain repeat from paying for, and posting, the same review again.
func (r *run) earlierReviewOf(ctx context.Context, w *work) (state reviewState, found bool, err error) {
	if asked := r.decision.Command; asked.Steering != "" || asked.Model != "" || asked.Effort != "" {
		return state, false, nil
	}
	reviews, err := r.GitHub.Reviews(ctx, w.pull.Number)
	for _, review := range slices.Backward(reviews) {
		if state, _, ours := marker.Read[reviewState](r.self, marker.Review, review.Author, review.Body); ours && state.Head == w.tip {
			return state, true, nil
		}
	}
	return state, false, err
}

func (r *run) postReview(ctx context.Context, w *work) (state reviewState, headline string, err error) {
	about, err := r.passagesAbout(ctx, w)
	if err != nil {
		return state, "", err
	}
	forkPoint, err := r.clone.ForkPoint(ctx, w.base, w.tip)
	if err != nil {
		return state, "", err
	}
	review, err := r.askReviewer(ctx, w, forkPoint, about)
	if err != nil {
		return state, "", err
	}
	state = reviewState{Head: w.tip, Changes: slices.ContainsFunc(review.Findings, func(f finding) bool { return f.Severity != "low" })}
	body := marker.Stamp(marker.Review, state, consolidated(review, w.tip))
	var remarks []hub.Remark
	for _, f := range review.Findings {
		if showsLine(review.diff, f.File, f.Line) {
			text := paragraphs(f.badge()+": **"+markdown.Line(f.Title)+"**", markdown.Inert(f.Detail))
			remarks = append(remarks, hub.Remark{Path: f.File, Line: f.Line, Body: marker.Stamp(marker.Review, state, text)})
		}
	}
	err = r.GitHub.CommentOnDiff(ctx, w.pull.Number, w.tip, body, remarks)
	if hub.Status(err) == http.StatusUnprocessableEntity && len(remarks) > 0 { // GitHub's diff may differ from ours; the body has every finding too.
		err = r.GitHub.CommentOnDiff(ctx, w.pull.Number, w.tip, body, nil)
	}
	return state, fmt.Sprintf("#%d is reviewed: %s.", w.pull.Number, count(len(review.Findings), "finding")), err
}

// showsLine reports whether a line of a file's new version is in one of the diff's hunks.
func showsLine(diff, file string, line int) bool {
	inFile, inHeader := false, false
	for text := range strings.Lines(diff) {
		switch fields := strings.Fields(text[:min(len(text), 100)]); {
		case strings.HasPrefix(text, "diff --git "):
			inFile, inHeader = false, true
		case inHeader && strings.HasPrefix(text, "+++ "):
			inFile, inHeader = strings.TrimRight(text, "\t\n") == "+++ b/"+file, false
		case inFile && strings.HasPrefix(text, "@@ ") && len(fields) > 2:
			from, length, _ := strings.Cut(fields[2]+",1", ",") // "+12,5", or "+12" for one line
			length, _, _ = strings.Cut(length, ",")
			first, _ := strconv.Atoi(from)
			lines, _ := strconv.Atoi(length)
			if first <= line && line < first+lines {
				return true
			}
		}
	}
	return false
}
