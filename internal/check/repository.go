package check

import (
	"errors"
	"io"
	"io/fs"
	"path"

	"github.com/org/autoducks-action/internal/codeowners"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/workflow"
)

// repository is all that the rules judge.
type repository struct {
	files      fs.FS
	config     config.File
	configErr  error
	locate     func(path ...any) (line, column int) // in the config
	codeowners map[string][]byte                    // by path
	workflows  []*workflow.File
	unparsed   []*workflow.File
	jobs       []*workflow.Job
	steps      actionSteps
	unreadable map[Place]error
	settings   *settings        // nil offline
	references map[string]error // what GitHub said of each, by `uses:`
	exposures  map[assumption][]workflow.Exposure
}

func readRepository(files fs.FS) *repository {
	file, err := config.Read(files)
	r := &repository{
		files: files, config: file, configErr: err, locate: file.Locator(),
		codeowners: map[string][]byte{}, unreadable: map[Place]error{}, exposures: map[assumption][]workflow.Exposure{},
	}
	if _, invalid := errors.AsType[*config.InvalidError](err); !invalid {
		r.noteUnreadable(config.Path, err)
	}
	for _, name := range codeowners.Paths() {
		if content, err := r.read(name, codeowners.MaxBytes); err == nil {
			r.codeowners[name] = content
		}
	}
	entries, err := fs.ReadDir(files, workflow.Dir)
	r.noteUnreadable(workflow.Dir, err)
	for _, entry := range entries {
		if name := path.Join(workflow.Dir, entry.Name()); workflow.IsPath(name) {
			r.readWorkflow(name)
		}
	}
	return r
}

func (r *repository) readWorkflow(name string) {
	content, err := r.read(name, workflow.MaxBytes)
	if err != nil {
		return
	}
	w := workflow.Parse(name, content)
	if w.Err != nil {
		r.unparsed, r.unreadable[w.Place] = append(r.unparsed, w), w.Err
		return
	}
	r.workflows, r.jobs = append(r.workflows, w), append(r.jobs, w.Jobs...)
	for _, j := range w.Jobs {
		r.steps = append(r.steps, actionStepsOf(j, r.config.Grammar)...)
	}
}

// placeOf is the place of the config's value at a path of keys and indexes. It is zero if there is no config.
func (r *repository) placeOf(path ...any) Place {
	if line, column := r.locate(path...); line > 0 {
		return Place{File: config.Path, Line: line, Column: column}
	}
	return Place{}
}

// read stops one byte past the limit, which is enough to tell that a file is over it.
func (r *repository) read(name string, limit int64) (content []byte, err error) {
	defer func() { r.noteUnreadable(name, err) }()
	file, err := r.files.Open(name)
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

// everyFileIsReadable counts any workflow, since one that cannot be read may be the one with the key.
func everyFileIsReadable(r *repository, report reporter) {
	for place, err := range r.unreadable {
		report(Error, place, "%v", err)
	}
	for _, w := range r.workflows {
		if !w.Exists() {
			report(Warning, w.Place, "the file holds no workflow; restore or delete it")
		}
	}
}
