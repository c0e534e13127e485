package check

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"

	"github.com/org/autoducks-action/internal/codeowners"
	"github.com/org/autoducks-action/internal/config"
)

const (
	workflowsDir     = ".github/workflows"
	maxWorkflowBytes = 512 << 10
)

// repository is every fact that the rules judge.
type repository struct {
	files          fs.FS
	config         config.Config
	configErr      error
	configWarnings []config.Problem
	configKeys     configKeys
	codeowners     map[string][]byte // by path
	workflows      []*workflow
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
	entries, err := fs.ReadDir(files, workflowsDir)
	r.noteUnreadable(workflowsDir, err)
	for _, entry := range entries {
		if name := path.Join(workflowsDir, entry.Name()); path.Ext(name) == ".yml" || path.Ext(name) == ".yaml" {
			r.readWorkflow(files, name)
		}
	}
	return r
}

func (r *repository) readWorkflow(files fs.FS, name string) {
	content, err := r.read(files, name, maxWorkflowBytes)
	if err != nil {
		return
	}
	if len(content) > maxWorkflowBytes {
		r.noteUnreadable(name, fmt.Errorf("the file is over the limit of %d KiB; split it", maxWorkflowBytes>>10))
	} else if root, line, err := parseYAML(name, content); err != nil {
		r.unreadable[Place{File: name, Line: line}] = err
	} else {
		r.workflows = append(r.workflows, newWorkflow(root))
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

func (r *repository) jobs() iter.Seq[*job] {
	return func(yield func(*job) bool) {
		for _, w := range r.workflows {
			for _, j := range w.jobs {
				if !yield(j) {
					return
				}
			}
		}
	}
}

// steps lists the steps that run this action in one of the modes.
func (r *repository) steps(modes ...mode) []step {
	var found []step
	for j := range r.jobs() {
		found = append(found, j.stepsIn(modes...)...)
	}
	return found
}
