package ci

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/org/autoducks-action/internal/hub"
)

// Files reads the default branch, so that no pull request decides what counts as its CI.
type Files interface {
	File(ctx context.Context, path string) ([]byte, error)
}

// Reader reads workflow files, each at most once. It is safe for concurrent use.
type Reader struct {
	files Files
	mutex sync.Mutex
	read  map[string][]byte
}

// NewReader makes no request.
func NewReader(files Files) *Reader { return &Reader{files: files, read: map[string][]byte{}} }

// Learn adds the workflows that can change a judgement: that of each check which has not passed,
// and those of the successes until one of them is known to be CI.
func (r *Reader) Learn(ctx context.Context, f Facts, p Policy) (Facts, error) {
	f, err := r.LearnFailures(ctx, f, p)
	for err == nil {
		judged := f.Judge(p)
		successes := judged.Checks[Succeeded]
		if len(successes) == 0 || len(judged.Checks[Failed]) > 0 || slices.ContainsFunc(successes, f.knowsWorkflowOf) {
			break
		}
		f, err = r.with(ctx, f, successes[0].path)
	}
	return f, err
}

// LearnFailures is enough for Failing, and for what is unfinished. It makes no request for a green commit.
func (r *Reader) LearnFailures(ctx context.Context, f Facts, p Policy) (_ Facts, err error) {
	for _, check := range f.withoutWaitingTwins(p.Dispatched).current(p) {
		if progress := check.progress(); progress != Succeeded && progress != Skipped && p.counts(check) && !f.knowsWorkflowOf(check) {
			if f, err = r.with(ctx, f, check.path); err != nil {
				break
			}
		}
	}
	return f, err
}

// knowsWorkflowOf also holds for a check that has no file, such as another app's.
func (f Facts) knowsWorkflowOf(check Check) bool {
	_, known := f.Workflows[check.path]
	return known || !strings.HasPrefix(check.path, workflowsDir)
}

func (r *Reader) with(ctx context.Context, f Facts, path string) (Facts, error) {
	workflow, err := ParseWorkflow(path, func(path string) ([]byte, error) { return r.file(ctx, path) })
	known := map[string]Workflow{path: workflow}
	maps.Copy(known, f.Workflows)
	f.Workflows = known
	return f, err
}

func (r *Reader) file(ctx context.Context, path string) ([]byte, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if content, known := r.read[path]; known {
		return content, nil
	}
	content, err := r.files.File(ctx, path)
	if err != nil && !hub.IsNotFound(err) {
		return nil, err
	}
	r.read[path] = content
	return content, nil
}
