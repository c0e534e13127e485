package state

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
)

// maxStatuses bounds the commands that an overview remembers. The pull request's own record stands for the older ones.
const maxStatuses = 30

// An OverviewComment is the one comment that says where a pull request stands. Its ID is 0 until there is one.
type OverviewComment struct {
	github.Comment
	Overview

	// The parts of its text, in the order shown.
	Running  string // the command that is running
	Standing string // who or what is waited for
	Report   string // how the last command ended
	Reviewed string // the last review

	// Extra are the comments that it has taken in: those of two jobs that raced, and the review and the hold of an earlier release.
	Extra []int64
}

type part struct {
	tag  string
	text *string
}

func (o *OverviewComment) parts() []part {
	tag := func(name string) string { return tagStart + "part:" + name + tagEnd + "\n" }
	return []part{{tag("running"), &o.Running}, {tag("standing"), &o.Standing}, {tag("report"), &o.Report}, {tag("review"), &o.Reviewed}}
}

// OverviewIn takes the oldest such comment for the real one, as every job does, and adds what only the others have.
func OverviewIn(self Self, comments []github.Comment) (all OverviewComment) {
	for _, comment := range comments {
		one, isOne := readOverview(self, comment)
		if !isOne {
			continue
		} else if all.ID == 0 {
			all = one
			continue
		}
		all.Extra, all.Statuses = append(all.Extra, one.ID), append(all.Statuses, one.Statuses...)
		all.Hold, all.Review = cmp.Or(all.Hold, one.Hold), cmp.Or(all.Review, one.Review)
		for i, p := range all.parts() {
			*p.text = cmp.Or(*p.text, *one.parts()[i].text)
		}
	}
	return all
}

func readOverview(self Self, comment github.Comment) (o OverviewComment, isOne bool) {
	o.Comment = comment
	if hold, text, ok := HoldMarker.Read(self, comment.Author, comment.Body); ok {
		o.Hold, o.Standing = &hold, text
		return o, true
	}
	if review, text, ok := ReviewMarker.Read(self, comment.Author, comment.Body); ok {
		o.Review, o.Reviewed, review.At = &review, text, comment.UpdatedAt.Unix()
		return o, true
	}
	var text string
	o.Overview, text, isOne = OverviewMarker.Read(self, comment.Author, comment.Body)
	for _, p := range slices.Backward(o.parts()) {
		text, *p.text, _ = strings.Cut(text, p.tag)
		*p.text = strings.TrimSpace(*p.text)
	}
	return o, isOne
}

func (o OverviewComment) body() string {
	var shown []string
	for _, p := range o.parts() {
		if *p.text != "" {
			shown = append(shown, p.tag+*p.text)
		}
	}
	return OverviewMarker.Stamp(o.Overview, markdown.Paragraphs(shown...))
}

// WaitingFor begins what Tell is given. who is Markdown.
func WaitingFor(who string) string { return "**Waiting for " + who + ".**" }

// Tell says where the pull request stands after a command has acted. The next sweep then judges it anew, and says what it finds.
func (o *OverviewComment) Tell(standing string) {
	if o.Standing = standing; o.Hold != nil {
		o.Hold.Digest, o.Hold.Cache = "", HoldCache{}
	}
}

// Put makes the status the last. It replaces the same command's, and any that says "running", since one command runs at a time.
func (o *OverviewComment) Put(status Status) {
	o.Statuses = slices.DeleteFunc(o.Statuses, func(earlier Status) bool {
		return earlier.Outcome == "" || earlier.TriggerID == status.TriggerID && status.Key != 0
	})
	for i := range o.Statuses {
		o.Statuses[i].Checkpoint = nil // It has passed to the new one.
	}
	o.Statuses = append(o.Statuses[max(len(o.Statuses)+1-maxStatuses, 0):], status)
}

// EditOverview changes a pull request's overview, or posts the first, and returns the comment's id.
// A sweep and a command both write it, and GitHub cannot refuse a stale edit. So it is read just before it is written.
func EditOverview(ctx context.Context, api Comments, self Self, pull int, change func(*OverviewComment)) (int64, error) {
	comments, err := api.Comments(ctx, pull)
	if err != nil {
		return 0, err
	}
	o := OverviewIn(self, comments)
	change(&o)
	return o.Write(ctx, api, self, pull)
}

// Write stores the overview as it is, and deletes the comments that it has taken in.
func (o OverviewComment) Write(ctx context.Context, api Comments, self Self, pull int) (id int64, err error) {
	switch body := o.body(); {
	case o.ID == 0:
		posted, err := api.CreateComment(ctx, pull, body)
		return posted.ID, cmp.Or(err, self.Posted(posted))
	case body != o.Body:
		if err := api.EditComment(ctx, o.ID, body); err != nil {
			return o.ID, err
		}
	}
	for _, extra := range o.Extra {
		err = errors.Join(err, api.DeleteComment(ctx, extra))
	}
	return o.ID, err
}
