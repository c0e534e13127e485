package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// sniffBytes is how far git looks for the zero byte that makes a file binary.
const sniffBytes = 8000

// Merge is what git makes of a branch and its base by itself.
type Merge struct {
	Tip, Base string
	Tree      string   // with markers where the two conflict; empty if the branch has the base already
	Conflicts []string // as git words them
	Paths     []string // those that conflict
	// ForAPerson are the files that no worker may or can resolve: workflows, binary files, links and submodules.
	ForAPerson []string

	store *Clone
}

// TryMerge merges base into tip, and makes no commit.
func (s *Clone) TryMerge(ctx context.Context, tip, base string) (Merge, error) {
	merge := Merge{Tip: tip, Base: base, store: s}
	forkPoint, err := s.exactForkPoint(ctx, base, tip)
	if err != nil || forkPoint == base {
		return merge, err
	}
	sides, err := merge.run(ctx, os.DevNull)
	if err != nil {
		return merge, err
	}
	if merge.ForAPerson, err = merge.workflowsByRename(ctx, forkPoint); err != nil {
		return merge, err
	}
	for _, side := range sides {
		if side.isWorkflow() || !strings.HasPrefix(side.now.mode, "100") {
			merge.ForAPerson = append(merge.ForAPerson, side.Path)
		}
	}
	err = s.eachBlob(ctx, sides, func(path string, content io.Reader) error {
		start, err := io.ReadAll(io.LimitReader(content, sniffBytes))
		if bytes.IndexByte(start, 0) >= 0 || pointerFields().Match(start) {
			merge.ForAPerson = append(merge.ForAPerson, path)
		}
		_, unread := io.Copy(io.Discard, content)
		return errors.Join(err, unread)
	})
	merge.ForAPerson = slices.Compact(slices.Sorted(slices.Values(merge.ForAPerson)))
	if err == nil && len(merge.Paths) > 0 && len(merge.ForAPerson) == 0 { // No attribute settles what only a person may.
		err = merge.uniteAsTheBaseSays(ctx)
	}
	return merge, err
}

// run merges under the attributes in that file, and under no others, since the clone is bare.
func (m *Merge) run(ctx context.Context, attributes string) (sides []File, err error) {
	out, err := m.store.git(ctx, "-c", "core.attributesFile="+attributes, "merge-tree", "--write-tree", "-z", m.Tip, m.Base)
	if err != nil && (!exitedWithOne(err) || out == "") {
		return nil, err
	}
	m.Paths, m.Conflicts = nil, nil
	return m.read(out), nil
}

// literally makes of a path the inside of a quoted pattern that matches nothing else.
var literally = strings.NewReplacer(`\`, `\\\\`, `*`, `\\*`, `?`, `\\?`, `[`, `\\[`, `"`, `\"`, "\n", `\n`)

// uniteAsTheBaseSays merges again if the base has merge=union for files that conflict. Git is given a list of those files,
// and not the base's .gitattributes, so that no other attribute comes into force.
func (m *Merge) uniteAsTheBaseSays(ctx context.Context) error {
	var said, rules string
	_, err := m.store.editTree(ctx, m.Base, func(index []string) (err error) {
		paths := strings.NewReader(strings.Join(m.Paths, "\x00"))
		said, err = m.store.output(ctx, call{args: []string{"check-attr", "--cached", "-z", "--stdin", "merge"}, env: index, stdin: paths})
		return err
	})
	for fields := strings.Split(said, "\x00"); len(fields) >= 3; fields = fields[3:] { // path, attribute, value
		if fields[2] == "union" {
			rules += `"/` + literally.Replace(fields[0]) + "\" merge=union\n"
		}
	}
	if err != nil || rules == "" {
		return err
	}
	file := filepath.Join(m.store.dir, "attributes-"+rand.Text())
	defer os.Remove(file)
	if err = os.WriteFile(file, []byte(rules), 0o600); err == nil {
		_, err = m.run(ctx, file)
	}
	return err
}

// read takes in what merge-tree prints, and returns each side's version of the files that conflict.
func (m *Merge) read(out string) (sides []File) {
	listed, messages, _ := strings.Cut(out, "\x00\x00")
	entries := strings.Split(strings.TrimSuffix(listed, "\x00"), "\x00")
	m.Tree = entries[0]
	for _, line := range entries[1:] {
		about, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about) // mode, id, stage
		sides = append(sides, File{Path: path, now: entry{fields[0], fields[1]}})
		m.Paths = slices.Compact(append(m.Paths, path))
	}
	for field := range strings.SplitSeq(messages, "\x00") {
		if sentence, isMessage := strings.CutSuffix(field, "\n"); isMessage && strings.HasPrefix(sentence, "CONFLICT") {
			m.Conflicts = append(m.Conflicts, sentence)
		}
	}
	return sides
}

// IsClean reports whether git needed no help.
func (m *Merge) IsClean() bool { return len(m.Conflicts)+len(m.Paths) == 0 }

// exactForkPoint fetches until neither side's own history is cut off. Short of that, git may merge from an older commit.
func (s *Clone) exactForkPoint(ctx context.Context, base, head string) (string, error) {
	for depth := 8; ; depth *= 8 {
		apart, err := s.git(ctx, "rev-list", "--end-of-options", base+"..."+head)
		shallow, unread := s.Shallow()
		if err := errors.Join(err, unread); err != nil {
			return "", err
		}
		if !slices.ContainsFunc(strings.Fields(shallow), func(commit string) bool { return strings.Contains(apart, commit) }) {
			return s.ForkPoint(ctx, base, head)
		}
		if depth > maxDepth {
			return "", fmt.Errorf("the branch left its base more than %d commits ago; merge the base in by hand", maxDepth)
		}
		if err := s.fetch(ctx, fmt.Sprintf("--depth=%d", depth), base, head); err != nil {
			return "", err
		}
	}
}

// workflowsByRename finds where git would carry the branch's edit of some other file into a workflow, since the base has moved it there.
func (m *Merge) workflowsByRename(ctx context.Context, forkPoint string) (paths []string, err error) {
	unlikeBase, err := m.store.Files(ctx, m.Base, m.Tree)
	own, unread := m.store.Files(ctx, forkPoint, m.Tip)
	for _, file := range unlikeBase {
		if file.isWorkflow() && !slices.ContainsFunc(own, func(changed File) bool { return changed.Path == file.Path }) {
			paths = append(paths, file.Path)
		}
	}
	return paths, errors.Join(err, unread)
}

func exitedWithOne(err error) bool {
	exit, exited := errors.AsType[*exec.ExitError](err)
	return exited && exit.ExitCode() == 1
}
