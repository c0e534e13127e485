// Package git reads a local repository: a checkout's files and history, and a change in the form that GitHub gives a pull request's.
// It cannot push.
package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/workflow"
)

const (
	// maxPatchBytes is about where GitHub leaves a patch out, and maxFileBytes is the most that we read from it.
	maxPatchBytes = 500 << 10
	maxFileBytes  = 32 << 20

	linkMode, submoduleMode = "120000", "160000"
)

// Runner runs git with literal pathspecs, and hands its output to read as it comes.
type Runner func(ctx context.Context, read func(io.Reader) error, args ...string) error

// Output is all that git prints.
func (git Runner) Output(ctx context.Context, args ...string) (out []byte, err error) {
	err = git(ctx, func(printed io.Reader) (err error) {
		out, err = io.ReadAll(printed)
		return err
	}, args...)
	return out, err
}

// Change is what differs between two commits. It is a content.Source.
type Change struct {
	Files         []github.ChangedFile
	Before, After string
	git           Runner
}

// Between reads the change from one commit id to another.
func Between(ctx context.Context, git Runner, before, after string) (Change, error) {
	diff := func(form string) []string {
		return []string{"diff-tree", "-r", "-z", form, "--find-renames", "--ignore-submodules=none", before, after, "--"}
	}
	change := Change{Before: before, After: after, git: git}
	listed, err := git.Output(ctx, diff("--raw")...)
	if err != nil {
		return change, err
	}
	var sections []int // for each section of the patch, its file
	for fields := strings.Split(string(listed), "\x00"); len(fields) > 2; fields = fields[2:] {
		entry := strings.Fields(fields[0][1:]) // old mode, new mode, old id, new id, status
		status := entry[4][0]
		file := github.ChangedFile{
			Path: fields[1], Added: status == 'A', Removed: status == 'D', Submodule: entry[0] == submoduleMode || entry[1] == submoduleMode,
		}
		switch status {
		case 'R':
			file.OldPath, file.Path, fields = fields[1], fields[2], fields[1:]
		case 'T': // Git shows a change of type as a removal and then an addition.
			sections = append(sections, len(change.Files))
		}
		sections, change.Files = append(sections, len(change.Files)), append(change.Files, file)
	}
	return change, git(ctx, func(patch io.Reader) error { return addPatches(change.Files, sections, patch) }, diff("--patch")...)
}

// InDotGitHub reports a file that is, or was, in a .github folder.
func InDotGitHub(file github.ChangedFile) bool {
	return strings.Contains("/"+file.Path, "/.github/") || strings.Contains("/"+file.OldPath, "/.github/")
}

// addPatches goes by the order of the sections, so that no quoted file name needs parsing.
func addPatches(files []github.ChangedFile, sections []int, patch io.Reader) error {
	hunks := make([][]byte, len(files))
	section, inHunks, startsLine := -1, false, true
	for lines := bufio.NewReader(patch); ; {
		piece, err := lines.ReadSlice('\n') // A long line comes in pieces.
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if startsLine && bytes.HasPrefix(piece, []byte("diff --git ")) {
			section, inHunks = section+1, false
		}
		if section < 0 || section >= len(sections) {
			return errors.New("git's patch does not fit its list of files")
		}
		at := sections[section]
		if inHunks = inHunks || startsLine && piece[0] == '@'; inHunks && len(hunks[at]) <= maxPatchBytes {
			hunks[at] = append(hunks[at], piece...)
		}
		if inHunks && startsLine && piece[0] == '+' {
			files[at].Additions++
		} else if inHunks && startsLine && piece[0] == '-' {
			files[at].Deletions++
		}
		startsLine = err == nil
	}
	for at, text := range hunks {
		if len(text) <= maxPatchBytes {
			files[at].Patch = strings.TrimSuffix(string(text), "\n")
		}
	}
	return nil
}

// Read gives a file as it is before or after the change.
func (c Change) Read(ctx context.Context, side content.Side, path string) ([]byte, error) {
	entry, err := c.entry(ctx, side, path)
	if err != nil {
		return nil, err
	}
	if size, _ := strconv.Atoi(entry[3]); size > maxFileBytes {
		return nil, content.ErrTooLarge
	}
	return c.git.Output(ctx, "cat-file", "blob", entry[2])
}

// IsLink reports whether the path is a symbolic link after the change.
func (c Change) IsLink(ctx context.Context, path string) (bool, error) {
	entry, err := c.entry(ctx, content.After, path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && entry[0] == linkMode, err
}

// Workflows are those before the change. No run shows which of them a pull request starts, so their triggers decide.
func (c Change) Workflows(ctx context.Context, scope content.Scope) (files []*workflow.File, err error) {
	listed, err := c.git.Output(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", c.Before, "--", workflow.Dir)
	for path := range strings.SplitSeq(string(listed), "\x00") {
		if err == nil && workflow.IsPath(path) {
			var text []byte
			text, err = c.Read(ctx, content.Before, path)
			file := workflow.Parse(path, text)
			if scope == content.AllWorkflows || file.Err != nil || file.StartsOn("push", "pull_request", "pull_request_target", "workflow_call") {
				files = append(files, file)
			}
		}
	}
	return files, err
}

// entry is a file's mode, type, id and size.
func (c Change) entry(ctx context.Context, side content.Side, path string) ([]string, error) {
	commit := map[content.Side]string{content.Before: c.Before, content.After: c.After}[side]
	listed, err := c.git.Output(ctx, "ls-tree", "-z", "--long", "--full-tree", commit, "--", path)
	entry := strings.Fields(string(listed))
	if err == nil && (len(entry) < 4 || entry[1] != "blob") {
		err = fs.ErrNotExist
	}
	return entry, err
}

// BaseTree is the files as they were before the change.
type BaseTree struct{ Change Change }

// Paths lists every file.
func (t BaseTree) Paths(ctx context.Context) ([]string, error) {
	listed, err := t.Change.git.Output(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", t.Change.Before)
	return strings.Split(strings.TrimSuffix(string(listed), "\x00"), "\x00"), err
}

// Read gives the start of a file.
func (t BaseTree) Read(ctx context.Context, path string, maxBytes int) ([]byte, error) {
	file, err := t.Change.Read(ctx, content.Before, path)
	return file[:min(len(file), maxBytes)], err
}
