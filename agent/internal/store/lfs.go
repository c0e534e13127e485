package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/markdown"
)

const (
	// maxLFSBytes is downloaded for one command. Each sandbox takes its own copy, and GitHub bills the bandwidth.
	maxLFSBytes     = 1 << 30
	maxPointerBytes = 1024
)

// pointerFields finds a pointer's id and size. Like git-lfs, it allows for line ends of either kind and for blank lines.
var pointerFields = lazy.Regexp(`(?m)^oid sha256:([0-9a-f]{64})\s+size \+?(\d+)`)

// LFSError says that the content of some files could not be stored in Git LFS, so nothing was pushed.
type LFSError struct {
	Files []File
	Cause error
}

func (e *LFSError) Error() string { return "Git LFS could not store a file: " + e.Cause.Error() }

// lfs moves the content of large files with git-lfs.
type lfs struct{ *Clone }

// FetchLFS gets the content of a commit's large files, for a worker's clone to borrow. Most commits have none.
// If they pass the limit, it gets the smallest, and the error names the others.
func (s *Clone) FetchLFS(ctx context.Context, commit string) error {
	l := lfs{s}
	if !l.isUsedIn(ctx, commit) {
		return nil
	}
	pointers, err := l.pointersIn(ctx, commit)
	if err != nil {
		return err
	}
	excess := s.downloads.admit(pointers)
	if len(excess) == 0 {
		return l.transfer(ctx, "fetch", s.options.URL, commit)
	}
	// git-lfs fetches all that a commit points to, so it is given one without the excess.
	tree, err := s.Without(ctx, commit, excess)
	if err == nil {
		commit, err = s.Commit(ctx, Change{Parent: commit, Tree: tree, Message: "What is downloaded"})
	}
	if err == nil {
		err = l.transfer(ctx, "fetch", s.options.URL, commit)
	}
	const tooLarge = "a command downloads at most %d GiB, which leaves out %s. The largest is %s"
	return errors.Join(fmt.Errorf(tooLarge, maxLFSBytes>>30, markdown.Count(len(excess), "file"), excess[len(excess)-1].Path), err)
}

// A pointer stands in git for a file's content.
type pointer struct {
	path, id string
	size     int64
}

func (l lfs) pointersIn(ctx context.Context, commit string) (pointers []pointer, err error) {
	listed, err := l.git(ctx, "ls-tree", "-r", "-z", "--long", commit)
	if err != nil {
		return nil, err
	}
	var small []File
	for line := range strings.SplitSeq(listed, "\x00") {
		about, path, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 4 { // mode, type, id, size
			if size, _ := strconv.Atoi(fields[3]); size <= maxPointerBytes {
				small = append(small, File{Path: path, now: entry{fields[0], fields[2]}})
			}
		}
	}
	err = l.eachBlob(ctx, small, func(path string, content io.Reader) error {
		text, err := io.ReadAll(content)
		if found := pointerFields().FindSubmatch(text); found != nil {
			size, _ := strconv.ParseInt(string(found[2]), 10, 64) // A number that is too large gives the largest.
			pointers = append(pointers, pointer{path, string(found[1]), size})
		}
		return err
	})
	return pointers, err
}

// downloads are the objects that one command may fetch from Git LFS, whichever commits they are in.
type downloads struct {
	lock     sync.Mutex
	admitted map[string]bool
	bytes    int64
}

// admit takes the smallest first, and returns the files that do not fit, in that order.
func (d *downloads) admit(pointers []pointer) (excess []File) {
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.admitted == nil {
		d.admitted = map[string]bool{}
	}
	slices.SortStableFunc(pointers, func(a, b pointer) int { return cmp.Compare(a.size, b.size) })
	for _, p := range pointers {
		switch {
		case d.admitted[p.id]:
		case p.size > maxLFSBytes-d.bytes:
			excess = append(excess, File{Path: p.path, before: gone})
		default:
			d.admitted[p.id], d.bytes = true, d.bytes+p.size
		}
	}
	return excess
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
	var text strings.Builder
	err = l.eachBlob(ctx, []File{*file}, func(_ string, content io.Reader) error {
		return l.run(ctx, call{args: []string{"lfs", "clean"}, stdin: content, stdout: &text})
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	if found := pointerFields().FindStringSubmatch(text.String()); found != nil {
		ids = found[1:2]
	}
	file.now.id, err = l.output(ctx, call{args: []string{"hash-object", "-w", "--stdin"}, stdin: strings.NewReader(text.String())})
	return ids, err
}
