package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/redact"
)

// MaxFiles is the most files with new content in one change. GitHub lists no more, so the merge gates could not judge it.
const MaxFiles = 3000

// Pusher is a clone with the means to push. Only package deliver is handed one.
type Pusher struct{ *Clone }

// Change is one commit to put on a branch.
type Change struct {
	Branch, Parent, Tree string
	Base                 string // a second parent, which makes it a merge
	NewBranch            bool   // it must not exist; any other must be at Parent
	Author               string // the start of a noreply address: ID+LOGIN, or a login
	Message              string
	Signer               Signer // nil leaves the commit unsigned
	// StillWanted comes with a Signer. Signing takes a while, and no lease notices a merge that leaves the branch standing.
	StillWanted func() error
}

// Push commits the change and pushes it, unless a rule forbids that. It is the only way to the remote.
// The commit only ever goes onto its own parent, so what a person pushed stays, and what they took away stays gone.
// If the transfer fails, the commit comes with the error: it may have arrived.
func (s Pusher) Push(ctx context.Context, change Change) (commit string, err error) {
	given, err := s.givenTo(ctx, change)
	if err != nil {
		return "", err
	}
	files, err := s.Files(ctx, given, change.Tree)
	if err != nil {
		return "", err
	}
	if err := errors.Join(s.neverToAProtectedBranch(change.Branch), withinFileLimit(files), neverAWorkflow(files)); err != nil {
		return "", err
	}
	if err := s.neverASecret(ctx, change, given, files); err != nil {
		return "", err
	}
	scanned := change.Tree
	if change.Tree, err = lfs(s).store(ctx, scanned, files); err != nil {
		return "", err
	}
	if current, _ := s.TreeOf(ctx, change.Parent); change.Tree == current && scanned != current && change.Base == "" {
		return change.Parent, nil // Its pointers are there already.
	}
	if commit, err = s.Commit(ctx, change); err != nil {
		return "", err
	}
	if change.Signer != nil {
		return signing{s.Clone, commit}.push(ctx, change)
	}
	return commit, s.moveBranch(ctx, change, commit)
}

func (s *Clone) moveBranch(ctx context.Context, change Change, commit string) error {
	ref := "refs/heads/" + change.Branch
	lease := "--force-with-lease=" + ref + ":" + change.Parent
	if change.NewBranch {
		lease = "--force-with-lease=" + ref + ":"
	}
	if err := s.remote(ctx, "push", "--quiet", lease, "--end-of-options", s.options.URL, commit+":"+ref); err != nil {
		return fmt.Errorf("could not push %s%s: %w", change.Branch, adviceOn(err, change.Base != ""), err)
	}
	return nil
}

// givenTo is what the change starts from, and the rules judge all that differs from it. For a merge that is git's own result,
// so what comes from the base is nobody's change.
func (s *Clone) givenTo(ctx context.Context, change Change) (string, error) {
	if change.Base == "" {
		return change.Parent, nil
	}
	merge, err := s.TryMerge(ctx, change.Parent, change.Base)
	if err != nil {
		return "", err
	}
	return merge.Tree, neverAConflict(ctx, merge, change.Tree)
}

func neverAConflict(ctx context.Context, merge Merge, tree string) error {
	left, err := merge.Unresolved(ctx, tree)
	if left = append(left, merge.ForAPerson...); len(left) > 0 {
		return fmt.Errorf("%s still has a conflict, so nothing was pushed", left[0])
	}
	return err
}

// CouldPush finds a token that may not push before any work is paid for. It sends nothing.
func (s Pusher) CouldPush(ctx context.Context, branch, tip string) error {
	err := s.remote(ctx, "push", "--dry-run", "--quiet", "--end-of-options", s.options.URL, tip+":refs/heads/"+branch)
	if err != nil && strings.Contains(err.Error(), " 403") { // Any other fault may have passed by the time of the push.
		return fmt.Errorf("could not push %s%s: %w", branch, adviceOn(err, false), err)
	}
	return nil
}

func adviceOn(refusal error, merging bool) string {
	switch said := refusal.Error(); {
	case strings.Contains(said, "refusing to allow") && merging:
		return ", since the base has changed a workflow file, and GitHub lets only a token with the `workflows` permission push that; " +
			"update the branch yourself"
	case strings.Contains(said, "refusing to allow"):
		return ", since it is behind its base in a workflow file; update the branch"
	case strings.Contains(said, workflowsUnjudged):
		return ", since GitHub kept timing out as it looked for changed workflows; repeat the command, or give your App `workflows: write`"
	case strings.Contains(said, "verified signatures"):
		return ", since it takes only signed commits; set `commits.sign` to true in the config"
	case strings.Contains(said, "[rejected]"):
		return ", since someone else has pushed to it"
	case strings.Contains(said, "403"):
		return "; add `contents: write` to the job's `permissions:`"
	}
	return ""
}

func (s *Clone) neverToAProtectedBranch(branch string) error {
	if (config.Bases{Allowed: s.options.Protected}).Has(branch) {
		return fmt.Errorf("nothing is ever pushed to %s: only the merge gates land code there", branch)
	}
	return nil
}

func withinFileLimit(files []File) error {
	if fresh := len(withNewContent(files)); fresh > MaxFiles {
		return fmt.Errorf("the change writes %d files and the limit is %d", fresh, MaxFiles)
	}
	return nil
}

// withNewContent leaves out the files that are deleted or only moved.
func withNewContent(files []File) []File {
	old := map[string]bool{}
	for _, file := range files {
		old[file.before.id] = true
	}
	return slices.DeleteFunc(slices.Clone(files), func(file File) bool { return !file.hasContent() || old[file.now.id] })
}

// neverAWorkflow keeps a worker from running code with the repository's secrets: a pushed workflow starts by itself.
func neverAWorkflow(files []File) error {
	if at := slices.IndexFunc(files, File.isWorkflow); at >= 0 {
		return fmt.Errorf("the change touches %s, and only a person may change workflows and local actions", files[at].Path)
	}
	return nil
}

// isWorkflow also covers a file or link that takes the place of one of the folders.
func (f File) isWorkflow() bool {
	path := strings.ToLower(f.Path) + "/"
	return path == ".github/" || strings.HasPrefix(path, ".github/workflows/") || strings.HasPrefix(path, ".github/actions/")
}

// Forbidden is the files of a change for which Push would refuse it, and without which it would not.
type Forbidden struct{ Workflows, Tokens []File }

// Files is all of them.
func (f Forbidden) Files() []File { return slices.Concat(f.Workflows, f.Tokens) }

// Screen finds the workflows, and the files that hold a token's shape. One of this job's own secrets is no slip:
// Screen passes it over, and Push refuses the whole change.
func (s *Clone) Screen(ctx context.Context, parent, tree string) (found Forbidden, err error) {
	files, err := s.Files(ctx, parent, tree)
	if err != nil {
		return found, err
	}
	byPath := map[string]File{}
	for _, file := range files {
		if file.isWorkflow() {
			found.Workflows = append(found.Workflows, file)
		} else {
			byPath[file.Path] = file
		}
	}
	scan := secretScan{store: s, parent: parent, familiar: map[string]bool{}}
	err = s.eachBlob(ctx, withNewContent(files), func(path string, content io.Reader) error {
		err := scan.text(ctx, path, content)
		secret, isSecret := errors.AsType[secretError](err)
		if !isSecret {
			return err
		}
		if file, other := byPath[path]; other && !secret.known {
			found.Tokens = append(found.Tokens, file)
		}
		return nil
	})
	return found, err
}

// neverASecret scans everything that the push would publish: the branch, the message, the paths and the content.
func (s *Clone) neverASecret(ctx context.Context, change Change, given string, files []File) error {
	names := strings.NewReader(strings.Join(append(Paths(files), change.Branch, change.Message), "\n"))
	scan := secretScan{store: s, parent: given, familiar: map[string]bool{}}
	if err := scan.text(ctx, "a path, the branch's name or the commit message", names); err != nil {
		return err
	}
	return s.eachBlob(ctx, files, func(path string, content io.Reader) error { return scan.text(ctx, path, content) })
}

type secretError struct {
	place, kind string
	known       bool
}

func (e secretError) Error() string {
	return fmt.Sprintf("%s holds what looks like a secret (%s), so nothing was pushed", e.place, e.kind)
}

type secretScan struct {
	store    *Clone
	parent   string
	familiar map[string]bool // token-shaped strings that the parent commit has too
}

// text refuses a known secret always, and a token's shape unless the repository had that string already.
func (s secretScan) text(ctx context.Context, place string, content io.Reader) error {
	var found error
	err := s.store.options.Redactor.Scan(content, func(finding redact.Finding) {
		if finding.Known || found == nil && !s.wasInRepository(ctx, finding.Text) {
			found = secretError{place, finding.Kind, finding.Known}
		}
	})
	return errors.Join(found, err)
}

func (s secretScan) wasInRepository(ctx context.Context, text string) bool {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if !s.familiar[line] {
			search := call{args: []string{"grep", "--quiet", "--text", "--fixed-strings", "-f", "-", s.parent}, stdin: strings.NewReader(line)}
			if s.store.run(ctx, search) != nil {
				return false
			}
			s.familiar[line] = true
		}
	}
	return true
}
