package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/git"
)

// Folder is where the tasks and the results are kept, at the top of the checkout.
const Folder = "autoducks-eval"

const (
	version   = 1 // of what is stored
	tasksFile = Folder + "/tasks.json"
	rowFile   = "result.json"
	patchFile = "change.patch"
	storyFile = "story.md"
)

// stored is the form of each JSON file.
type stored[Data any] struct {
	Version int  `json:"version"`
	Data    Data `json:"data"`
}

// A folder is all that eval writes. Each result has files of its own, so the folders of several runners can be laid over each other.
type folder struct {
	checkout git.Checkout
	tasks    []Task
}

func folderOf(setup Setup, task Task) string {
	return fmt.Sprintf("%s/%s/%.12s", Folder, setup.id, task.Commit)
}

// openFolder writes nothing yet.
func openFolder(checkout git.Checkout) (f *folder, err error) {
	f = &folder{checkout: checkout}
	if f.tasks, err = load[[]Task](f, tasksFile); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return f, err
}

// lock holds until the result is closed. Two runs at once would each spend the budget.
func lock(checkout git.Checkout) (*os.File, error) {
	top, err := os.Open(filepath.Clean(string(checkout)))
	if err == nil && errors.Is(syscall.Flock(int(top.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return nil, errors.Join(errors.New("another eval is running in this checkout"), top.Close())
	}
	return top, err
}

func (f *folder) create() error { return f.write(Folder+"/.gitignore", "*\n") }

func (f *folder) addTask(task Task) error {
	f.tasks = append(slices.DeleteFunc(f.tasks, func(known Task) bool { return known.Commit == task.Commit }), task)
	return save(f, tasksFile, f.tasks)
}

func (f *folder) saveRow(row *Row) error { return save(f, path.Join(row.Folder, rowFile), row) }

func (f *folder) rowsOf(setups []Setup) (rows []*Row, _ error) {
	for _, setup := range setups {
		for _, task := range f.tasks {
			if row, err := load[Row](f, path.Join(folderOf(setup, task), rowFile)); err == nil {
				row.Setup, row.Folder = setup.Name, folderOf(setup, task)
				rows = append(rows, &row)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	return rows, nil
}

func load[Data any](f *folder, name string) (Data, error) {
	var file stored[Data]
	content, err := f.read(name)
	if err == nil && (json.Unmarshal(content, &file) != nil || file.Version != version) {
		err = fmt.Errorf("%s is damaged, or from a later release; to start anew, delete %s", name, Folder)
	}
	return file.Data, err
}

func save[Data any](f *folder, name string, data Data) error {
	content, err := json.MarshalIndent(stored[Data]{version, data}, "", "  ")
	if err != nil {
		return err
	}
	return f.write(name, string(content)+"\n")
}

func (f *folder) read(name string) ([]byte, error) { return f.checkout.Read(name) }

// write replaces a file whole. The file goes to the checkout's owner, who could not delete one of root's.
func (f *folder) write(name, content string) error {
	top, _, err := actions.MakeFolder(path.Dir(name), []string{string(f.checkout)})
	if err == nil {
		defer top.Close()
		part := name + ".part"
		err = errors.Join(top.WriteFile(part, []byte(content), 0o600), top.Lchown(part, top.UID, top.GID))
		if err == nil {
			err = top.Rename(part, name)
		}
	}
	if err != nil {
		return fmt.Errorf("eval keeps its results in %s, and could not write there: %w", Folder, err)
	}
	return nil
}
