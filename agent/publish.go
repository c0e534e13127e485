package agent

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/markdown"
)

const (
	maxTitleRunes     = 72
	maxKeptPatchBytes = 900_000 // A step summary holds 1 MiB.
	// stallsPerPush is a push's deadline. After some malformed replies git waits for ever, with no transfer that could stall.
	stallsPerPush = 5
)

// commitText is a commit's message before it is made safe.
type commitText struct {
	title, body string
	trailers    []string // ours
}

// titleOf makes one short, harmless line of a model's or a person's words.
func titleOf(text string) string {
	return markdown.Plain(fmt.Sprintf("%.*s", maxTitleRunes, strings.Join(strings.Fields(text), " ")))
}

// push puts a tree on the work's branch as one commit.
func (r *run) push(ctx context.Context, w *work, tree string, text commitText) error {
	if err := r.withdrawReady(ctx, w); err != nil {
		return err
	}
	said := paragraphs(titleOf(text.title), markdown.Plain(text.body))
	said = strings.ReplaceAll(said, trailerPrefix, "Autoducks ") // Only we write our trailers.
	trailers := strings.Join(append([]string{issueTrailer(w.issue)}, text.trailers...), "\n")
	patience := stallsPerPush * r.GitStall
	pushing, stop := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer within %s", patience))
	defer stop()
	commit, err := r.clone.Push(pushing, store.Change{
		Branch: w.branch, Parent: w.tip, Tree: tree, Author: string(r.self), Message: paragraphs(said, trailers) + "\n",
	})
	if err != nil {
		return err
	}
	files, err := r.clone.Files(ctx, w.tip, commit)
	r.warn(err)
	w.tip = commit
	r.Log.Infof("Pushed %s to %s", count(len(files), "file"), w.branch)

	r.lock.Lock()
	defer r.lock.Unlock()
	r.report.branch = w.branch
	for _, file := range files {
		if !slices.Contains(r.report.files, file.Path) {
			r.report.files = append(r.report.files, file.Path)
		}
	}
	return nil
}

// keepPatch saves work that could not be pushed in the step summary, for a person to apply.
func (r *run) keepPatch(ctx context.Context, from, tree string, cause error) error {
	diff, err := r.clone.Diff(ctx, from, tree)
	if err != nil && !errors.Is(err, store.ErrDiffTooLarge) {
		return errors.Join(cause, err)
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	diff = r.Redactor.String(diff)
	kept := markdown.Block("diff", markdown.Reveal(diff))
	if !strings.Contains(kept, strings.TrimSuffix(diff, "\n")) {
		exact := markdown.Block("text", base64.StdEncoding.EncodeToString([]byte(diff)))
		kept = paragraphs(kept, folded("That is altered for display. This is the patch itself, in base64.", exact))
	}
	heading := fmt.Sprintf("A patch for `%.12s`, without secrets and without the content of binary files:", from)
	r.report.keptPatch = markdown.Cut(paragraphs(r.report.keptPatch, heading, kept), maxKeptPatchBytes)
	return &setback{error: cause, detail: fmt.Sprintf("The change is kept, redacted, in [the run's summary](%s).", r.runURL())}
}

// resumable tells people that the work survived the error.
func (r *run) resumable(w *work, err error) error {
	if _, explained := errors.AsType[*setback](err); err == nil || explained || !w.begun() {
		return err
	}
	return &setback{error: err, detail: "The work so far is on " + r.branchLink(w) + ".", next: "`" + r.spell(command.Fix) + "` resumes it."}
}

func (r *run) branchLink(w *work) string {
	comparison := url.URL{Path: "/compare/" + r.targetBranch() + "..." + w.branch}
	return fmt.Sprintf("[%s](%s%s)", markdown.Code(w.branch), r.RepositoryURL, comparison.EscapedPath())
}
