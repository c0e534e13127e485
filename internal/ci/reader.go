package ci

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/workflow"
)

// Files reads the default branch, so that no pull request decides what counts as its CI.
type Files interface {
	File(ctx context.Context, path string) ([]byte, error)
}

// Reader reads workflow files, each at most once. It is safe for concurrent use.
type Reader struct {
	files Files
	mutex sync.Mutex
	read  map[string]*workflow.File // nil for a file that is not there
}

// NewReader makes no request.
func NewReader(files Files) *Reader { return &Reader{files: files, read: map[string]*workflow.File{}} }

// Learn adds all that the merge gate needs. It reads the workflows of the successes until one of them is known to test the change.
// Only if none does, and nothing else is in the way, does it ask which workflows there are, and read those too.
func (r *Reader) Learn(ctx context.Context, f Facts, p Policy, list func() ([]github.Workflow, error)) (Facts, error) {
	f, err := r.LearnFailures(ctx, f, p)
	for err == nil {
		judged := f.Judge(p)
		successes := judged.Checks[Succeeded]
		if judged.Tested || len(judged.Checks[Failed]) > 0 {
			break
		}
		if at := slices.IndexFunc(successes, func(check Check) bool { return !f.knowsWorkflowOf(check) }); at >= 0 {
			f, err = r.with(ctx, f, successes[at].path)
			continue
		}
		if !p.AllowNoChecks && len(judged.Checks[Unfinished])+len(judged.Checks[AwaitsApproval])+len(judged.Missing) == 0 {
			return r.withEnabled(ctx, f, list)
		}
		break
	}
	return f, err
}

// LearnFailures is enough for Failing, and for what is unfinished.
// It makes no request for a green commit, unless a run's name may not be its workflow's.
func (r *Reader) LearnFailures(ctx context.Context, f Facts, p Policy) (_ Facts, err error) {
	for _, check := range f.withoutReplacedRuns(p.Dispatched).current(p) {
		if progress := check.progress(); (progress != Succeeded && progress != Skipped || check.titled) && !f.knowsWorkflowOf(check) {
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
	return known || !workflow.IsPath(check.path)
}

func (r *Reader) withEnabled(ctx context.Context, f Facts, list func() ([]github.Workflow, error)) (Facts, error) {
	all, err := list()
	for _, listed := range all {
		if err == nil && listed.Enabled && workflow.IsPath(listed.Path) {
			f, err = r.with(ctx, f, listed.Path)
			f.Enabled = append(slices.Clip(f.Enabled), listed.Path)
		}
	}
	return f, err
}

// Read gives the workflows at those of the paths that have one, and the workflows that they call.
func (r *Reader) Read(ctx context.Context, paths []string) (files []*workflow.File, err error) {
	for _, path := range paths {
		if err == nil && workflow.IsPath(path) {
			var f Facts
			f, err = r.with(ctx, f, path)
			files = append(files, f.Workflows[path].files...)
		}
	}
	return files, err
}

// with adds a workflow, and those of the repository that it calls.
func (r *Reader) with(ctx context.Context, f Facts, path string) (Facts, error) {
	var read Workflow
	for pending := []string{path}; len(pending) > 0; pending = pending[1:] {
		file, err := r.file(ctx, pending[0])
		if err != nil {
			return f, err
		}
		if file == nil || slices.Contains(read.files, file) {
			continue
		}
		read.files = append(read.files, file)
		for _, job := range file.Jobs {
			if called := job.Calls(); workflow.IsPath(called) {
				pending = append(pending, called)
			}
		}
	}
	if len(read.files) > 0 {
		read.jobs = read.declaredJobs(read.files[:1:1])
	}
	known := map[string]Workflow{path: read}
	maps.Copy(known, f.Workflows)
	f.Workflows = known
	return f, nil
}

func (r *Reader) file(ctx context.Context, path string) (*workflow.File, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if file, known := r.read[path]; known {
		return file, nil
	}
	switch content, err := r.files.File(ctx, path); {
	case err == nil:
		r.read[path] = workflow.Parse(path, content)
	case github.IsNotFound(err):
		r.read[path] = nil
	default:
		return nil, err
	}
	return r.read[path], nil
}
