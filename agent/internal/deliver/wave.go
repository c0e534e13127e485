package deliver

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// maxReruns bounds a task that keeps meeting other jobs' commits. Within one job a single rerun is enough.
const maxReruns = 3

const aboutOtherTasks = "The tasks that it depends on are in your clone already, and so is anything that an earlier try at it left. " +
	"Other tasks are being done at the same time by others, so change no file that yours does not need."

// An assignment is a task and what its developer is told.
type assignment struct {
	task  github.Issue
	brief prompt.Brief
}

// A wave is tasks that run side by side, each in its own sandbox, and land on one branch.
type wave struct {
	*delivery

	lock sync.Mutex // held while the work is read or a task is added to it
}

// runWave runs the tasks side by side, and then those that conflict again on the new tip, one at a time.
// A task that fails does not stop the others.
func (d *delivery) runWave(ctx context.Context, assignments []assignment, atOnce int) error {
	v := &wave{delivery: d}
	results := make([]error, len(assignments))
	var workers errgroup.Group
	workers.SetLimit(atOnce)
	for i, a := range assignments {
		workers.Go(func() error {
			results[i] = v.runTask(ctx, a)
			return nil
		})
	}
	_ = workers.Wait()
	for i, a := range assignments {
		if results[i] = v.rerunIfInConflict(ctx, a, results[i]); results[i] != nil {
			results[i] = fmt.Errorf("task #%d: %w", a.task.Number, results[i])
		}
	}
	return report.Gravest(append(results, d.askAfterPush(ctx))...)
}

// conflict is a finished task that does not fit the branch any more.
type conflict struct{ start, tree string }

func (conflict) Error() string { return "its change conflicts with the branch" }

// rerunIfInConflict keeps the first, finished change if no rerun finishes.
func (v *wave) rerunIfInConflict(ctx context.Context, a assignment, err error) error {
	first, conflicted := errors.AsType[conflict](err)
	for reruns := 0; errors.As(err, new(conflict)) && reruns < maxReruns; reruns++ {
		v.Log.Infof("Task #%d conflicts with the branch, and runs again on its new tip", a.task.Number)
		err = v.runTask(ctx, a)
	}
	if conflicted && err != nil {
		return report.Gravest(err, v.keepPatch(ctx, first.start, first.tree, first))
	}
	return err
}

func (v *wave) runTask(ctx context.Context, a assignment) error {
	v.lock.Lock()
	session := v.Developer.At(v.work)
	landed, err := v.hasLanded(ctx, a.task)
	v.lock.Unlock()
	if landed || err != nil {
		return err
	}
	defer session.Close()
	made, err := v.develop(ctx, session, a.brief)
	if err != nil {
		return err
	}
	// A patch that does not fit its own start is the worker's fault, and no conflict.
	ownTree, err := v.publishable(ctx, session, &made)
	if err != nil {
		return err
	}

	v.lock.Lock()
	defer v.lock.Unlock()
	if made.Finished() || len(made.Patch) > 0 {
		err = v.land(ctx, a.task, &made, session.Start.Tip, ownTree)
	}
	switch {
	case errors.Is(err, store.ErrConflict) && made.Finished():
		return conflict{session.Start.Tip, ownTree}
	case err != nil:
		return errors.Join(v.keepPatch(ctx, session.Start.Tip, ownTree, err), made.Interrupted)
	}
	return v.whyUnfinished(ctx, made)
}

func (v *wave) hasLanded(ctx context.Context, task github.Issue) (bool, error) {
	history, err := v.Branches.History(ctx, v.work)
	return history.Has(state.TaskTrailer(task.Number)), err
}

// land adds an attempt to the branch as one commit, which may be empty. Only a finished one is recorded as the task.
// People and other jobs push to the same branch, so a refused push is tried again if the branch has moved.
func (v *wave) land(ctx context.Context, task github.Issue, made *role.Attempt, start, ownTree string) error {
	for range issue.MaxTasks {
		tree, err := v.Clone.Rebase(ctx, start, ownTree, v.work.Tip)
		if err != nil {
			return err
		}
		_, refusal := v.pushAttempt(ctx, tree, made, &task)
		if refusal == nil {
			return nil
		}
		if err := v.follow(ctx, refusal); err != nil {
			return err
		}
		if landed, err := v.hasLanded(ctx, task); landed || err != nil {
			return err
		}
	}
	return errors.New("the branch kept moving")
}
