package fakehub

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1" //nolint:gosec // Git names its objects with it.
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
)

// The hub reads and writes git's objects itself, because starting git for each of them would be most of a test's time.
// gitConfig keeps every object loose.

const (
	modeFile      = "100644"
	modeLink      = "120000"
	modeSubmodule = "160000"
	modeTree      = "40000"
)

// A treeEntry is what a tree holds under one name.
type treeEntry struct{ mode, id string }

func objectID(kind, content string) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "%s %d\x00%s", kind, len(content), content))) //nolint:gosec // As git does.
}

func (h *Hub) objectPath(id string) string { return filepath.Join(h.gitDir, "objects", id[:2], id[2:]) }

// readObject returns os.ErrNotExist unless the repository has an object of that kind and id.
func (h *Hub) readObject(kind, id string) (string, error) {
	if raw, err := hex.DecodeString(id); err != nil || len(raw) != sha1.Size || h.gitDir == "" {
		return "", os.ErrNotExist
	}
	if kind == "tree" && id == objectID(kind, "") { // Git knows the empty tree without storing it.
		return "", nil
	}
	stored, err := os.ReadFile(h.objectPath(id))
	if err != nil && h.borrowed != nil {
		return h.readBorrowed(kind, id)
	} else if err != nil {
		return "", err
	}
	unzipped, err := zlib.NewReader(bytes.NewReader(stored))
	if err != nil {
		return "", err
	}
	whole, err := io.ReadAll(unzipped)
	header, content, _ := strings.Cut(string(whole), "\x00")
	if !strings.HasPrefix(header, kind+" ") {
		return "", os.ErrNotExist
	}
	return content, err
}

// zippers are reused, because each holds about a megabyte.
var zippers = sync.Pool{New: func() any { return zlib.NewWriter(nil) }}

func (h *Hub) writeObject(kind, content string) (id string, err error) {
	id = objectID(kind, content)
	file := h.objectPath(id)
	if _, err := os.Stat(file); err == nil {
		return id, nil
	}
	zipper, _ := zippers.Get().(*zlib.Writer)
	defer zippers.Put(zipper)
	var stored bytes.Buffer
	zipper.Reset(&stored)
	_, err = fmt.Fprintf(zipper, "%s %d\x00%s", kind, len(content), content)
	if err = errors.Join(err, zipper.Close()); err != nil {
		return "", err
	}
	return id, writeFile(file, stored.Bytes())
}

func writeFile(file string, content []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600))
}

func (h *Hub) readCommit(id string) (tree string, parents []string, err error) {
	content, err := h.readObject("commit", id)
	header, _, _ := strings.Cut(content, "\nauthor ")
	for line := range strings.SplitSeq(header, "\n") {
		if key, value, _ := strings.Cut(line, " "); key == "tree" {
			tree = value
		} else {
			parents = append(parents, value)
		}
	}
	return tree, parents, err
}

// writeCommit takes the author and the committer as "name <address>". headers are further lines, such as a signature.
func (h *Hub) writeCommit(tree string, parents []string, author, committer, headers, message string) (string, error) {
	parentLines := strings.Join(each(parents, func(id string) string { return "parent " + id + "\n" }), "")
	return h.writeObject("commit", fmt.Sprintf("tree %[1]s\n%[2]sauthor %[3]s %[5]d +0000\ncommitter %[4]s %[5]d +0000\n%[6]s\n%[7]s",
		tree, parentLines, author, committer, h.now.Unix(), headers, message))
}

// commitsBetween is git's from..to: the commits that to has and from lacks, in no order.
func (h *Hub) commitsBetween(from, to string) ([]string, error) {
	seen := map[string]bool{}
	if h.borrowed != nil { // Every commit of the hub's own descends from it, so the long history behind it need not be read.
		seen[h.borrowed.Commit] = true
	}
	walk := func(start string) (found []string, err error) {
		for next := []string{start}; len(next) > 0 && err == nil; next = next[1:] {
			if id := next[0]; !seen[id] {
				var parents []string
				_, parents, err = h.readCommit(id)
				seen[id], found, next = true, append(found, id), append(next, parents...)
			}
		}
		return found, err
	}
	if _, err := walk(from); err != nil {
		return nil, err
	}
	return walk(to)
}

// filesAt returns the files of a commit by their paths. The caller must not change the map.
func (h *Hub) filesAt(commit string) (map[string]treeEntry, error) {
	if files, known := h.listings[commit]; known {
		return files, nil
	}
	tree, _, err := h.readCommit(commit)
	if err != nil {
		return nil, err
	}
	files := map[string]treeEntry{}
	if err := h.listTree(tree, "", files); err != nil {
		return nil, err
	}
	h.listings[commit] = files
	return files, nil
}

func (h *Hub) listTree(tree, dir string, files map[string]treeEntry) error {
	content, err := h.readObject("tree", tree)
	for content != "" && err == nil {
		header, rest, _ := strings.Cut(content, "\x00")
		mode, name, _ := strings.Cut(header, " ")
		entry := treeEntry{mode, hex.EncodeToString([]byte(rest[:sha1.Size]))}
		if content = rest[sha1.Size:]; mode == modeTree {
			err = h.listTree(entry.id, dir+name+"/", files)
		} else {
			files[dir+name] = entry
		}
	}
	return err
}

func (h *Hub) writeTree(files map[string]treeEntry) (string, error) {
	entries, folders := map[string]treeEntry{}, map[string]map[string]treeEntry{}
	for file, entry := range files {
		folder, rest, nested := strings.Cut(file, "/")
		if !nested {
			entries[file] = entry
			continue
		}
		if folders[folder] == nil {
			folders[folder] = map[string]treeEntry{}
		}
		folders[folder][rest] = entry
	}
	for folder, inside := range folders {
		if _, isFile := entries[folder]; isFile { // A file has taken the folder's place.
			continue
		}
		id, err := h.writeTree(inside)
		if err != nil {
			return "", err
		}
		entries[folder+"/"] = treeEntry{modeTree, id} // Git sorts a folder as if its name ended in a slash.
	}
	var content []byte
	for _, name := range sortedKeys(entries) {
		id, err := hex.DecodeString(entries[name].id)
		if err != nil {
			return "", err
		}
		content = fmt.Appendf(content, "%s %s\x00%s", entries[name].mode, strings.TrimSuffix(name, "/"), id)
	}
	return h.writeObject("tree", string(content))
}

// changedTree writes the tree of parent, which may be empty, with the changes made.
func (h *Hub) changedTree(parent string, changes []Change) (string, error) {
	files := map[string]treeEntry{}
	if parent != "" {
		before, err := h.filesAt(parent)
		if err != nil {
			return "", err
		}
		maps.Copy(files, before)
	}
	for _, c := range changes {
		entry := treeEntry{c.mode, c.content}
		switch c.mode {
		case modeFile, modeLink:
			var err error
			if entry.id, err = h.writeObject("blob", c.content); err != nil {
				return "", err
			}
		case "":
			entry = files[c.from]
			delete(files, c.from)
		}
		if c.path == "" {
			continue
		} else if entry.mode == "" {
			return "", fmt.Errorf("the fake GitHub cannot rename %s: %w", c.from, os.ErrNotExist)
		}
		for folder := path.Dir(c.path); folder != path.Dir(folder); folder = path.Dir(folder) {
			delete(files, folder) // A folder takes the place of a file.
		}
		files[c.path] = entry
	}
	return h.writeTree(files)
}
