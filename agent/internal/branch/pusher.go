package branch

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/org/autoducks-action/agent/internal/budget"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
)

// stallsPerPush is a push's deadline. After some malformed replies git waits for ever, with no transfer that could stall.
const stallsPerPush = 5

// graceToKeep saves the patch of a cancelled job, whose push has used up its time.
const graceToKeep = time.Second

// Message is a commit's message before it is made safe.
type Message struct {
	Title, Body string
	Trailers    []string // ours
}

func (m Message) text(w *Work) string {
	body := strings.TrimSpace(m.Body)
	if first, rest, _ := strings.Cut(body, "\n"); strings.EqualFold(strings.Trim(first, "#*. "), strings.Trim(m.Title, ". ")) {
		body = rest
	}
	said := state.WithoutTrailers(markdown.Paragraphs(markdown.Title(m.Title), markdown.Plain(body)))
	trailers := append(w.trailers(), m.Trailers...)
	return markdown.Paragraphs(said, strings.Join(trailers, "\n")) + "\n"
}

// Tips says where a branch is on GitHub now.
type Tips interface {
	BranchTip(ctx context.Context, branch string) (string, error)
}

// Pusher turns a worker's patch into a commit on the work's branch.
type Pusher struct {
	Store   *store.Store
	Tips    Tips
	Signing *Signing
	// StillWanted fails if a person has ended the work.
	StillWanted func(context.Context, *Work) error
	// Author is the start of our noreply address.
	Author   func(context.Context) string
	Stall    time.Duration
	RunURL   string
	Redactor *redact.Redactor
	Record   *outcome.Record
	Log      *actions.Log
}

// Push puts a tree on the work's branch as one commit, and moves the work's tip to it.
func (p Pusher) Push(ctx context.Context, w *Work, tree string, message Message) error {
	_, err := p.push(ctx, w, store.Change{Tree: tree, Message: message.text(w)})
	return err
}

// PushMerge is Push, with the work's base as the commit's second parent.
// With an error it returns the commit that was sent, if any, which may have arrived all the same.
func (p Pusher) PushMerge(ctx context.Context, w *Work, tree string, message Message) (sent string, err error) {
	return p.push(ctx, w, store.Change{Base: w.Base, Tree: tree, Message: message.text(w)})
}

func (p Pusher) push(ctx context.Context, w *Work, change store.Change) (sent string, err error) {
	if change.Signer, err = p.Signing.signerFor(ctx, w); err != nil {
		return "", err
	}
	change.Branch, change.NewBranch, change.Parent, change.Author = w.Branch, w.IsNew(), w.Tip, p.Author(ctx)
	patience := stallsPerPush * p.Stall
	pushing, stop := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer within %s", patience))
	defer stop()
	change.StillWanted = func() error { return p.StillWanted(pushing, w) }
	commit, err := p.Store.Push(pushing, change)
	if unsigned, stays := errors.AsType[store.UnsignedError](err); stays {
		err = outcome.WithDetail(err, fmt.Sprintf(
			"The unsigned commit is on GitHub. `git fetch origin %s` gets it, and `git push origin :%[1]s` removes it.", unsigned.Ref))
	}
	if err != nil && !p.arrived(ctx, w, commit) {
		return commit, err
	}
	files, err := p.Store.Files(ctx, w.Tip, commit)
	p.Log.WarnOf(err)
	w.Tip = commit
	p.Log.Infof("Pushed %s to %s", markdown.Count(len(files), "file"), w.Branch)
	p.Record.OnBranch(w.Branch, pathsOf(files)...)
	return commit, nil
}

// arrived keeps a push whose reply was lost from being taken for someone else's.
func (p Pusher) arrived(ctx context.Context, w *Work, commit string) bool {
	if commit == "" {
		return false
	}
	tip, err := p.Tips.BranchTip(ctx, w.Branch)
	return err == nil && tip == commit
}

// CouldPush fails if the token may not push, or cannot sign where it must.
func (p Pusher) CouldPush(ctx context.Context, w *Work) error {
	if err := p.Signing.Check(ctx, w); err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(ctx, p.Stall/4)
	defer stop()
	return p.Store.CouldPush(ctx, w.Branch, w.Tip)
}

// Keep saves work that could not be pushed in the step summary, for a person to apply. It returns the cause, saying so.
func (p Pusher) Keep(ctx context.Context, from, tree string, cause error) error {
	ctx, stop := budget.WithGrace(ctx, graceToKeep)
	defer stop()
	patch, err := p.Show(ctx, from, tree)
	if err != nil {
		return errors.Join(cause, err)
	}
	heading := fmt.Sprintf("A patch for `%.12s`, without secrets and without the content of binary files:", from)
	p.Record.Keep(markdown.Paragraphs(heading, patch))
	return outcome.WithDetail(cause, fmt.Sprintf("The change is kept, redacted, in [the run's summary](%s).", p.RunURL))
}

// Show is a change as Markdown, redacted, for a person to apply.
func (p Pusher) Show(ctx context.Context, from, tree string) (string, error) {
	diff, err := p.Store.Diff(ctx, from, tree)
	if err != nil && !errors.Is(err, store.ErrDiffTooLarge) {
		return "", err
	}
	return showPatch(p.Redactor.String(diff)), nil
}

func showPatch(diff string) string {
	shown := markdown.Block("diff", markdown.Reveal(diff))
	if strings.Contains(shown, strings.TrimSuffix(diff, "\n")) {
		return shown
	}
	exact := markdown.Block("text", base64.StdEncoding.EncodeToString([]byte(diff)))
	return markdown.Paragraphs(shown, markdown.Folded("That is altered for display. This is the patch itself, in base64.", exact))
}
