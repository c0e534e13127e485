package rules

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// maxListedCommits is where GitHub's list of a pull request's commits ends.
const maxListedCommits = 250

// An Inspection is what the content rules made of one change.
type Inspection struct {
	Findings []content.Finding
	Err      error // why the rules could not finish
	ByWorker bool  // the commits had to be read to tell whether the rules apply, and one may be a worker's
}

// contentRule is a cause for the findings of one rule.
type contentRule struct {
	name    content.Rule
	on      bool
	release Release
	reason  string
}

func contentRules(on config.ContentRules) []contentRule {
	return []contentRule{
		{content.Tests, on.Tests, ByUntestedApproval, "Weakens the tests"},
		{content.Dependencies, on.Dependencies, ByApproval, "Changes the dependencies"},
		{content.Build, on.Build, ByApproval, "Changes what CI or an install runs"},
		{content.Opaque, on.Opaque, ByApproval, "Cannot be reviewed"},
		{content.Data, on.Data, ByApproval, "Destroys data"},
	}
}

// ContentApplies reports whether the content gate judges the pull request. It does wherever a worker may have had a part,
// and for a change that is wholly a person's only if merge.content_scope says so.
func ContentApplies(f Facts, p Policy) bool {
	return p.Merge.ContentRules != config.ContentRules{} && (p.Merge.ContentScope == config.ScopeAll || f.Content.ByWorker ||
		actionMayHaveOpened(f.Pull, p.Self) || actionLabelled(f.Events, p) || actionPushed(f.Comments, p.Self))
}

// actionPushed goes by the action's status comments, which remain after a person has squashed the branch.
func actionPushed(comments []github.Comment, self state.Self) bool {
	return slices.ContainsFunc(comments, func(comment github.Comment) bool {
		statuses := state.Statuses(state.Self(comment.Author.Login), []github.Comment{comment})
		return (comment.Author.Bot || comment.Author.Is(string(self))) &&
			slices.ContainsFunc(statuses, func(status state.Found[state.Status]) bool { return status.State.MayHavePushed() })
	})
}

// MayHaveWorkersCommit is also true for a list that GitHub has cut short.
func MayHaveWorkersCommit(commits []github.Commit) bool {
	return len(commits) >= maxListedCommits || slices.ContainsFunc(commits, IsOurCommit)
}

// IsOurCommit reports whether a commit says that the action made it. Anyone can make a commit say so.
func IsOurCommit(commit github.Commit) bool {
	return commit.Author.Name == state.CommitName || state.HasTrailer(commit.Message)
}

// actionMayHaveOpened is wider than state.PullOf on purpose: removing the marker from the description must not turn the gate off.
// A personal token's login is also a person's, so there the branch's name decides, which an open pull request cannot change.
func actionMayHaveOpened(pull github.Pull, self state.Self) bool {
	return state.Marked(pull.Body) || isActionsBot(pull.Author, self) ||
		(pull.Author.Bot || pull.Author.Is(string(self))) && state.IssueOfBranch(pull.Head.Branch) != 0
}

// actionLabelled stays true when a person puts the label anew.
func actionLabelled(events []github.Event, p Policy) bool {
	return slices.ContainsFunc(events, func(event github.Event) bool {
		return event.Kind == github.Labeled && strings.EqualFold(event.Label, p.Merge.ReadyLabel) && isActionsBot(event.Actor, p.Self)
	})
}

// isActionsBot allows for a sweep that has another token than the commands.
func isActionsBot(user github.User, self state.Self) bool {
	return user.Is(github.WorkflowLogin) || user.Bot && user.Is(string(self))
}

// Inspect runs the content rules that are on. It reads from the source only what the patches do not show.
func Inspect(ctx context.Context, cfg config.Config, files Files, from content.Source) Inspection {
	change := content.Change{Source: &boundedSource{Source: from}}
	for _, file := range files {
		change.Files = append(change.Files, content.File{
			Path: file.Path, OldPath: file.OldPath, Added: file.Added, Removed: file.Removed,
			Patch: file.Patch, Lines: file.Additions + file.Deletions,
		})
	}
	options := content.Options{TestPaths: func(path string, byDefault bool) bool {
		return selected(cfg.Merge.TestPaths, config.ReadPattern, path, byDefault)
	}}
	for _, rule := range contentRules(cfg.Merge.ContentRules) {
		if !rule.on {
			options.Off = append(options.Off, rule.name)
		}
	}
	findings, err := content.Judge(ctx, change, options)
	return Inspection{Findings: findings, Err: err}
}

func (j inquiry) judgeContent() []Cause {
	causes := unreadContentHolds(j.Content, j.Merge.ContentRules)
	for _, rule := range contentRules(j.Merge.ContentRules) {
		var items []string
		for _, finding := range j.Content.Findings {
			if finding.Rule == rule.name {
				items = append(items, placeOf(finding)+": "+finding.Reason)
			}
		}
		found := Cause{Release: rule.release, rule: rule.name, Reason: fmt.Sprintf("%s (rule `%s`)", rule.reason, rule.name)}
		causes = append(causes, found.about(items)...)
	}
	return causes
}

// unreadContentHolds asks for the approval that the worst finding would need, since the change may have any.
func unreadContentHolds(seen Inspection, on config.ContentRules) []Cause {
	switch {
	case seen.Err == nil:
		return nil
	case seen.TemporaryErr() != nil:
		return []Cause{{Release: ByTime, Reason: "The change could not be read; the next sweep tries again"}}
	}
	unread := Cause{Release: ByApproval, Reason: "The change could not be read whole"}
	if on.Tests {
		unread.Release = ByUntestedApproval
	}
	return unread.about([]string{seen.Err.Error()})
}

// TemporaryErr is Err if the next sweep may not meet it again, and otherwise nil.
func (i Inspection) TemporaryErr() error {
	if github.IsTemporary(i.Err) {
		return i.Err
	}
	return nil
}

// IsFinal reports whether inspecting the same commit again would end the same way.
func (i Inspection) IsFinal() bool { return i.Err == nil || errors.Is(i.Err, errTooMuchToRead) }

func placeOf(finding content.Finding) string {
	if finding.Line == 0 {
		return finding.Path
	}
	return fmt.Sprintf("%s:%d", finding.Path, finding.Line)
}

// What the content rules may read of one change, beyond its patches.
const (
	maxReads     = 100
	maxReadBytes = 64 << 20
)

var errTooMuchToRead = fmt.Errorf("it takes over %d reads of files, or over %d MB, which is the limit", maxReads, maxReadBytes>>20)

// boundedSource keeps one change from using up the token's allowance, or the memory.
// Workflows do not count: a sweep reads them once, and a change cannot add to them.
type boundedSource struct {
	content.Source
	reads, bytes int
}

func (b *boundedSource) Read(ctx context.Context, side content.Side, path string) ([]byte, error) {
	if b.reads++; b.reads > maxReads {
		return nil, errTooMuchToRead
	}
	data, err := b.Source.Read(ctx, side, path)
	if b.bytes += len(data); b.bytes > maxReadBytes {
		return nil, errTooMuchToRead
	}
	return data, err
}

func (b *boundedSource) IsLink(ctx context.Context, path string) (bool, error) {
	if b.reads++; b.reads > maxReads {
		return false, errTooMuchToRead
	}
	return b.Source.IsLink(ctx, path)
}
