package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/agent/worker"
	"github.com/org/autoducks-action/internal/markdown"
)

func developerRole() role { return role{name: "developer", customs: []string{"developer"}} }

// developerAnswer has the form of prompts/developer.json.
type developerAnswer struct {
	Outcome         string `json:"outcome"`
	Title           string `json:"title"`
	Summary         string `json:"summary"`
	OtherRepository string `json:"other_repository"`
	Fixed           []int  `json:"fixed"`
}

// A developer is a worker with a clone that it may change. The clone is made on first use and lasts from launch to launch.
type developer struct {
	start work
	bench worker.Bench
}

func (r *run) seat(d *developer) (err error) {
	if d.bench == nil {
		d.bench, err = r.openBench(&d.start, developerRole())
	}
	return err
}

func (d *developer) leave() {
	if d.bench != nil {
		_ = d.bench.Close()
	}
}

// attempt is what a developer made of one brief.
type attempt struct {
	developerAnswer
	patch    []byte // everything since the developer's start; worth keeping even if unfinished
	cutShort error
	failing  []failedCheck
}

// wantsPerson takes anything but a plain "done" as a call for help.
func (a attempt) wantsPerson() bool { return a.cutShort == nil && a.Outcome != "done" }

func (a attempt) finished() bool { return a.cutShort == nil && !a.wantsPerson() && len(a.failing) == 0 }

func (a attempt) commitText(fallbackTitle string) commitText {
	text := commitText{title: cmp.Or(strings.TrimSpace(a.Title), fallbackTitle), body: a.Summary}
	if !a.finished() {
		text.title = "Unfinished: " + text.title
	}
	if strings.TrimSpace(a.OtherRepository) != "" {
		text.trailers = []string{otherRepositoryTrailer}
	}
	return text
}

// develop runs a brief, then the checks, and hands their failures back until they pass or the rounds run out.
// An error means that not even a patch could be had.
func (r *run) develop(ctx context.Context, d *developer, first brief) (made attempt, err error) {
	if err := r.seat(d); err != nil {
		return made, err
	}
	for b, round := first, 1; ; round++ {
		answer, cutShort := ask[developerAnswer](ctx, r, d.bench, b)
		made = attempt{developerAnswer: made.followedBy(answer), cutShort: cutShort}
		if made.patch, err = r.takePatch(ctx, d); err != nil {
			return made, cmp.Or(cutShort, err)
		}
		if !made.finished() || len(made.patch) == 0 && !d.start.begun() {
			return made, nil
		}
		made.failing, made.cutShort = r.runChecks(d)
		if len(made.failing) == 0 || made.cutShort != nil || round >= r.config.Checks.MaxIterations {
			return made, nil
		}
		b = withFailures(first, made.failing)
	}
}

// followedBy keeps the description of the change itself when a later launch only mends its checks.
func (a developerAnswer) followedBy(later developerAnswer) developerAnswer {
	later.Title, later.Summary = cmp.Or(a.Title, later.Title), paragraphs(a.Summary, later.Summary)
	later.OtherRepository, later.Fixed = cmp.Or(a.OtherRepository, later.OtherRepository), append(a.Fixed, later.Fixed...)
	return later
}

// takePatch has a deadline of its own, since it also runs after the time limit, with a git that the worker has set up.
func (r *run) takePatch(ctx context.Context, d *developer) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.GitStall, errors.New("the worker's clone did not give up its change in time"))
	defer cancel()
	return d.bench.Patch(ctx)
}

// developAndPush publishes whatever the developer has made, finished or not.
func (r *run) developAndPush(ctx context.Context, w *work, d *developer, b brief) (attempt, error) {
	made, err := r.develop(ctx, d, b)
	if err != nil {
		return made, err
	}
	tree, err := r.clone.Apply(ctx, d.start.tip, made.patch)
	if err != nil {
		return made, err
	}
	text := made.commitText(r.issue.Title)
	if current, err := r.clone.TreeOf(ctx, w.tip); err != nil || current == tree && (len(text.trailers) == 0 || !w.begun()) {
		return made, cmp.Or(err, made.cutShort)
	}
	if err := r.push(ctx, w, tree, text); err != nil {
		return made, errors.Join(r.keepPatch(ctx, w.tip, tree, err), made.cutShort)
	}
	return made, made.cutShort
}

// whyUnfinished is nil for an attempt that the work can go on from. A change whose checks fail is left as a draft.
func (r *run) whyUnfinished(ctx context.Context, w *work, made attempt) error {
	switch {
	case made.cutShort != nil:
		return made.cutShort
	case made.wantsPerson():
		return r.askForPerson(w, quoted(made.Summary))
	case len(made.failing) > 0:
		if w.pull != nil && r.self.Wrote(w.pull.Author, w.pull.Body) {
			r.warn(r.setDraft(ctx, w, true))
		}
		return r.checksStillFail(w, made.failing)
	}
	return nil
}

func (r *run) askForPerson(w *work, question string) error {
	if w.begun() {
		question = paragraphs(question, "The work so far is on "+r.branchLink(w)+".")
	}
	return &setback{
		error: errors.New("the worker asks for a person"), kind: needsPerson, detail: question,
		next: fmt.Sprintf("Answer in a comment, and then comment `%s` again.", r.retry),
	}
}

func quoted(modelText string) string {
	return "> " + strings.ReplaceAll(markdown.Inert(modelText), "\n", "\n> ")
}
