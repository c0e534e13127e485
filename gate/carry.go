package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/state"
)

type recordedUpdate = state.Found[state.Update]

func first[T any](all []T, fits func(T) bool) (found T) {
	if at := slices.IndexFunc(all, fits); at >= 0 {
		return all[at]
	}
	return found
}

// carriedFrom are the commits whose label and approvals count for the head too.
func (f facts) carriedFrom() []string {
	if f.carried.ID == 0 {
		return nil
	}
	return append(slices.Clone(f.carried.State.Earlier), f.carried.State.From)
}

// headIs reports whether a word for that commit, or for one with those first digits, is a word for the head.
func (f facts) headIs(commit string) bool {
	return slices.ContainsFunc(append(f.carriedFrom(), f.Pull.Head.SHA), func(same string) bool {
		return same == commit || len(commit) >= minCommitDigits && strings.HasPrefix(same, commit)
	})
}

// readCarried finds the update that made the head, if we asked for it and it left the change the same.
func (s *sweep) readCarried(ctx context.Context, f *facts) error {
	head, base := f.Pull.Head.SHA, f.Pull.Base.Branch
	f.carried = recordedUpdate{}
	updates := where(f.updates, func(u recordedUpdate) bool { return u.State.From != head })
	if len(updates) == 0 {
		return nil
	}
	if f.filesErr != nil { // Not knowing must not be noted as a push.
		return f.filesErr
	}
	made, err := s.github.Origin(ctx, head)
	// GitHub also signs the merges of /resolve, whose tree may be a worker's.
	if err != nil || !made.ByGitHub || !made.Author.Is(string(s.self)) || len(made.Parents) != 2 || state.HasTrailer(made.Message) {
		return err
	}
	change := changeDigest(f.files)
	asked := first(updates, func(u recordedUpdate) bool { return u.State.From == made.Parents[0] && u.State.Change == change })
	if asked.ID == 0 {
		return nil
	}
	brought, err := s.github.Distance(ctx, base, made.Parents[1])
	if err == nil && brought.Ahead == 0 {
		f.carried = asked
	}
	return err
}

// changeDigest leaves out line numbers, which an update shifts. It keeps the lines around each edit, which say where it is.
func changeDigest(files changes) string {
	var parts []any
	for _, file := range files {
		content := hunkHeader().ReplaceAllString(file.Patch, "@@")
		if content == "" {
			content = file.Blob
		}
		parts = append(parts, []any{file.Path, file.OldPath, file.Added, file.Removed, content})
	}
	return wholeDigest(parts...)
}

var hunkHeader = lazy.Regexp(`(?m)^@@ .*$`)
