package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/agent/plan"
	"github.com/org/autoducks-action/internal/hub"
)

// maxReruns bounds a task that keeps meeting other jobs' commits. Within one job a single rerun is enough.
const maxReruns = 3

// An assignment is a task and what its developer is told.
type assignment struct {
	task  hub.Issue
	brief brief
}

// runWave runs tasks side by side, each in its own sandbox. Those that conflict run again on the new tip, one at a time.
// A task that fails does not stop the others.
func (r *run) runWave(ctx context.Context, w *work, parent hub.Issue, wave []assignment) error {
	results := make([]error, len(wave))
	var workers errgroup.Group
	workers.SetLimit(r.parallelism())
	for i, a := range wave {
		workers.Go(func() error {
			results[i] = r.runTask(ctx, w, parent, a)
			return nil
		})
	}
	_ = workers.Wait()
	for i, a := range wave {
		if results[i] = r.rerunIfInConflict(ctx, w, parent, a, results[i]); results[i] != nil {
			results[i] = fmt.Errorf("task #%d: %w", a.task.Number, results[i])
		}
	}
	return gravestOf(results)
}

// conflict is a finished task that does not fit the branch any more.
type conflict struct{ start, tree string }

func (conflict) Error() string { return "its change conflicts with the branch" }

// rerunIfInConflict keeps the first, finished change if no rerun finishes.
func (r *run) rerunIfInConflict(ctx context.Context, w *work, parent hub.Issue, a assignment, err error) error {
	first, conflicted := errors.AsType[conflict](err)
	for reruns := 0; errors.As(err, new(conflict)) && reruns < maxReruns; reruns++ {
		r.Log.Infof("Task #%d conflicts with the branch, and runs again on its new tip", a.task.Number)
		err = r.runTask(ctx, w, parent, a)
	}
	if conflicted && err != nil {
		return gravestOf([]error{err, r.keepPatch(ctx, first.start, first.tree, first)})
	}
	return err
}

func (r *run) runTask(ctx context.Context, w *work, parent hub.Issue, a assignment) error {
	r.landing.Lock()
	d := &developer{start: *w}
	landed, err := r.hasLanded(ctx, w, a.task.Number)
	r.landing.Unlock()
	if landed || err != nil {
		return err
	}
	defer d.leave()
	made, err := r.develop(ctx, d, a.brief)
	if err != nil {
		return err
	}
	// A patch that does not fit its own start is the worker's fault, and no conflict.
	ownTree, err := r.clone.Apply(ctx, d.start.tip, made.patch)
	if err != nil {
		return err
	}

	r.landing.Lock()
	defer r.landing.Unlock()
	if made.finished() || len(made.patch) > 0 {
		err = r.land(ctx, w, parent, a.task, made)
	}
	if errors.Is(err, store.ErrConflict) && made.finished() {
		return conflict{d.start.tip, ownTree}
	} else if err != nil {
		return errors.Join(r.keepPatch(ctx, d.start.tip, ownTree, err), made.cutShort)
	}
	return r.whyUnfinished(ctx, w, made)
}

func (r *run) hasLanded(ctx context.Context, w *work, task int) (bool, error) {
	commits, err := r.history(ctx, w)
	return anyHasTrailer(commits, taskTrailer(task)), err
}

// land adds an attempt to the branch as one commit, which may be empty. Only a finished one is recorded as the task.
// Other jobs push to the same branch, so a refused push is tried again if the branch has moved.
func (r *run) land(ctx context.Context, w *work, parent, task hub.Issue, made attempt) error {
	text := made.commitText(task.Title)
	if made.finished() {
		text.trailers = append(text.trailers, taskTrailer(task.Number))
	}
	for range plan.MaxTasks {
		tree, err := r.clone.Apply(ctx, w.tip, made.patch)
		if err != nil {
			return err
		}
		refusal := r.push(ctx, w, tree, text)
		if refusal == nil {
			return nil
		}
		now, err := r.findWork(ctx, parent)
		if err != nil || !now.begun() || now.tip == w.tip {
			return cmp.Or(refusal, err)
		}
		*w = *now
		if landed, err := r.hasLanded(ctx, w, task.Number); landed || err != nil {
			return err
		}
	}
	return errors.New("the branch kept moving")
}
