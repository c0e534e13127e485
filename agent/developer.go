package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/org/autoducks-action/agent/worker"
	"github.com/org/autoducks-action/internal/markdown"
)

const patchPatience = time.Minute

func developerRole() role { return role{name: "developer", customs: []string{"developer"}} }

// developerAnswer has the form of prompts/developer.json.
type developerAnswer struct {
	Outcome         string `json:"outcome"`
	Title           string `json:"title"`
	Summary         string `json:"summary"`
	OtherRepository string `json:"other_repository"`
	Fixed           []int  `json:"fixed"`
}

// wantsPerson takes anything but a plain "done" as a call for help.
func (a developerAnswer) wantsPerson() bool { return a.Outcome != "done" }

func (a developerAnswer) callForHelp() string {
	return "> " + strings.ReplaceAll(markdown.Inert(a.Summary), "\n", "\n> ")
}

// A developer is a worker with a clone that it may change. The clone lasts from one launch to the next.
type developer struct {
	bench worker.Bench
	start string // the commit that its clone began at
}

func (r *run) newDeveloper(w *work) (*developer, error) {
	bench, err := r.openBench(w, developerRole())
	return &developer{bench: bench, start: w.tip}, err
}

// attempt is what a developer did with one brief.
type attempt struct {
	developerAnswer
	patch []byte // everything since the developer's start
	// cutShort is why it did not finish. The patch is still worth keeping.
	cutShort error
}

// develop runs one brief. An error means that not even a patch could be had.
func (r *run) develop(ctx context.Context, d *developer, b brief) (attempt, error) {
	var made attempt
	made.developerAnswer, made.cutShort = ask[developerAnswer](ctx, r, d.bench, b)
	patch, err := r.takePatch(ctx, d)
	if made.patch = patch; err != nil {
		return made, cmp.Or(made.cutShort, err)
	}
	return made, nil
}

// takePatch has a deadline of its own, since it also runs after the time limit, with a git that the worker has set up.
func (r *run) takePatch(ctx context.Context, d *developer) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, cmp.Or(r.GitStall, patchPatience), errors.New("the worker's clone did not give up its change in time"))
	defer cancel()
	return d.bench.Patch(ctx)
}

// developAndPush publishes whatever the developer has made, finished or not.
func (r *run) developAndPush(ctx context.Context, w *work, d *developer, b brief) (made attempt, pushed bool, err error) {
	if made, err = r.develop(ctx, d, b); err != nil {
		return made, false, err
	}
	tree, err := r.clone.Apply(ctx, d.start, made.patch)
	if err != nil {
		return made, false, err
	}
	text := commitText{title: cmp.Or(strings.TrimSpace(made.Title), r.issue.Title), body: made.Summary}
	if made.cutShort != nil || made.wantsPerson() {
		text.title = "Unfinished: " + text.title
	}
	pushed, err = r.push(ctx, w, tree, text)
	return made, pushed, errors.Join(err, made.cutShort)
}
