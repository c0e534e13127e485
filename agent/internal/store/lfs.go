package store

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

var pointerID = lazy.Regexp(`(?m)^oid sha256:([0-9a-f]{64})$`)

// LFSError says that the content of some files could not be stored in Git LFS, so nothing was pushed.
type LFSError struct {
	Files []File
	Cause error
}

func (e *LFSError) Error() string { return "Git LFS could not store a file: " + e.Cause.Error() }

// lfs moves the content of large files with git-lfs.
type lfs struct{ *Clone }

// FetchLFS gets the content of a commit's large files, for a worker's clone to borrow. Most commits have none.
func (s *Clone) FetchLFS(ctx context.Context, commit string) error {
	if !(lfs{s}).isUsedIn(ctx, commit) {
		return nil
	}
	return lfs{s}.transfer(ctx, "fetch", s.options.URL, commit)
}

func (l lfs) isUsedIn(ctx context.Context, tree string) bool {
	search := []string{"grep", "--quiet", "--fixed-strings", "filter=lfs", tree, "--", ":(glob)**/.gitattributes"}
	err := l.run(ctx, call{args: search, env: []string{"GIT_LITERAL_PATHSPECS=0"}})
	return !exitedWithOne(err) // Only 1 says that nothing was found.
}

// transfer talks to the repository's own server, whatever .lfsconfig says. git-lfs retries by itself.
func (l lfs) transfer(ctx context.Context, args ...string) error {
	l.fetching.Lock()
	defer l.fetching.Unlock()
	server := l.options.URL + "/info/lfs"
	for key, value := range map[string]string{"lfs.url": server, "lfs.pushurl": server, "lfs.locksverify": "false"} {
		if _, err := l.git(ctx, "config", key, value); err != nil {
			return err
		}
	}
	_, err := l.signedIn(ctx, append([]string{"lfs"}, args...))
	return err
}

// store uploads the new content of the files that .gitattributes gives to Git LFS, and returns the tree with pointers in its place.
func (l lfs) store(ctx context.Context, tree string, changed []File) (string, error) {
	if !l.isUsedIn(ctx, tree) {
		return tree, nil
	}
	return l.editTree(ctx, tree, func(index []string) error {
		large, err := l.filtered(ctx, index, withNewContent(changed))
		if err != nil || len(large) == 0 {
			return err
		}
		pointers := slices.Clone(large)
		upload := []string{"push", "--object-id", l.options.URL}
		for i := range pointers {
			ids, err := l.toPointer(ctx, &pointers[i])
			if err != nil {
				return &LFSError{large, err}
			}
			upload = append(upload, ids...)
		}
		if err := l.transfer(ctx, upload...); err != nil {
			return &LFSError{large, err}
		}
		return l.put(ctx, index, pointers)
	})
}

func (l lfs) filtered(ctx context.Context, index []string, files []File) ([]File, error) {
	var paths strings.Builder
	for _, file := range files {
		paths.WriteString(file.Path + "\x00")
	}
	ask := []string{"check-attr", "--cached", "-z", "--stdin", "filter"}
	answers, err := l.output(ctx, call{args: ask, env: index, stdin: strings.NewReader(paths.String())})
	return slices.DeleteFunc(files, func(file File) bool {
		return file.now.mode == "120000" || !strings.Contains("\x00"+answers, "\x00"+file.Path+"\x00filter\x00lfs\x00")
	}), err
}

// toPointer keeps the file's content as an object, and returns that object's id. An empty file has none.
func (l lfs) toPointer(ctx context.Context, file *File) (ids []string, err error) {
	var pointer strings.Builder
	err = l.eachBlob(ctx, []File{*file}, func(_ string, content io.Reader) error {
		return l.run(ctx, call{args: []string{"lfs", "clean"}, stdin: content, stdout: &pointer})
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	if found := pointerID().FindStringSubmatch(pointer.String()); found != nil {
		ids = found[1:]
	}
	file.now.id, err = l.output(ctx, call{args: []string{"hash-object", "-w", "--stdin"}, stdin: strings.NewReader(pointer.String())})
	return ids, err
}
