package check

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"path"

	"github.com/org/autoducks-action/internal/codeowners"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/workflow"
)

// repository is every fact that the rules judge.
type repository struct {
	files          fs.FS
	config         config.Config
	configErr      error
	configWarnings []config.Problem
	configKeys     configKeys
	codeowners     map[string][]byte // by path
	workflows      []*workflow.File
	unparsed       []*workflow.File
	unreadable     map[Place]error
	settings       *settings // nil offline
}

func readRepository(files fs.FS) *repository {
	file, err := config.Read(files)
	r := &repository{
		files: files, config: file.Config, configErr: err, configWarnings: file.Warnings,
		codeowners: map[string][]byte{}, unreadable: map[Place]error{},
	}
	if _, invalid := errors.AsType[*config.InvalidError](err); !invalid {
		r.noteUnreadable(config.Path, err)
	}
	if err == nil && file.Content != nil {
		r.configKeys = indexConfig(file.Content)
	}
	for _, name := range codeowners.Paths() {
		if content, err := r.read(files, name, codeowners.MaxBytes); err == nil {
			r.codeowners[name] = content
		}
	}
	entries, err := fs.ReadDir(files, workflow.Dir)
	r.noteUnreadable(workflow.Dir, err)
	for _, entry := range entries {
		if name := path.Join(workflow.Dir, entry.Name()); workflow.IsPath(name) {
			r.readWorkflow(files, name)
		}
	}
	return r
}

func (r *repository) readWorkflow(files fs.FS, name string) {
	content, err := r.read(files, name, workflow.MaxBytes)
	if err != nil {
		return
	}
	if w := workflow.Parse(name, content); w.Err != nil {
		r.unparsed, r.unreadable[w.Place] = append(r.unparsed, w), w.Err
	} else {
		r.workflows = append(r.workflows, w)
	}
}

// read stops one byte past the limit, which is enough to tell that a file is over it.
func (r *repository) read(files fs.FS, name string, limit int64) (content []byte, err error) {
	defer func() { r.noteUnreadable(name, err) }()
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit+1))
}

func (r *repository) noteUnreadable(name string, err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.unreadable[Place{File: name}] = err
	}
}

func (r *repository) jobs() iter.Seq[*workflow.Job] {
	return func(yield func(*workflow.Job) bool) {
		for _, w := range r.workflows {
			for _, j := range w.Jobs {
				if !yield(j) {
					return
				}
			}
		}
	}
}

// steps lists the steps that run this action in one of the modes.
func (r *repository) steps(modes ...workflow.Mode) []workflow.Step {
	var found []workflow.Step
	for j := range r.jobs() {
		found = append(found, j.StepsIn(modes...)...)
	}
	return found
}
