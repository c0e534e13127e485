package gate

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

// inspection is what the content rules made of one change.
type inspection struct {
	findings []content.Finding
	err      error // why they could not finish
	// These two are set only where it took the commits to tell whether the rules apply.
	commits  []github.Commit
	byWorker bool
}

// contentRule is a cause for the findings of one rule.
type contentRule struct {
	name    content.Rule
	on      bool
	release release
	reason  string
}

func contentRules(on config.ContentRules) []contentRule {
	return []contentRule{
		{content.Tests, on.Tests, byUntestedApproval, "Weakens the tests"},
		{content.Dependencies, on.Dependencies, byApproval, "Changes the dependencies"},
		{content.Build, on.Build, byApproval, "Changes what CI or an install runs"},
		{content.Opaque, on.Opaque, byApproval, "Cannot be reviewed"},
		{content.Data, on.Data, byApproval, "Destroys data"},
	}
}

// contentApplies wherever a worker has had a part, and to what is wholly a person's only by choice.
func contentApplies(f facts, rules policy) bool {
	return rules.Merge.ContentRules != config.ContentRules{} && (rules.Merge.ContentScope == config.ScopeAll || f.content.byWorker ||
		actionOpened(f.Pull, rules.self) || actionLabelled(f.Events, rules) || actionPushed(f.Comments, rules.self))
}

// actionPushed goes by our status comments, which outlast a person's squash of the branch.
func actionPushed(comments []github.Comment, self state.Self) bool {
	return slices.ContainsFunc(comments, func(comment github.Comment) bool {
		status, _, _ := state.StatusMarker.Read(state.Self(comment.Author.Login), comment.Author, comment.Body)
		return status.MayHavePushed() && (comment.Author.Bot || comment.Author.Is(string(self)))
	})
}

// mayHaveWorkersCommit takes a list that GitHub has cut short to have one.
func mayHaveWorkersCommit(commits []github.Commit) bool {
	return len(commits) >= maxListedCommits || slices.ContainsFunc(commits, isOurCommit)
}

func isOurCommit(commit github.Commit) bool {
	return commit.Author.Name == state.CommitName || state.HasTrailer(commit.Message)
}

// actionOpened rests on no description alone, since that can be edited. A personal token's login is also a person's,
// so there the branch's name decides, which an open pull request cannot change.
func actionOpened(pull github.Pull, self state.Self) bool {
	return state.Marked(pull.Body) || isActionsBot(pull.Author, self) ||
		(pull.Author.Bot || pull.Author.Is(string(self))) && state.IssueOfBranch(pull.Head.Branch) != 0
}

// actionLabelled stays true when a person puts the label anew.
func actionLabelled(events []github.Event, rules policy) bool {
	return slices.ContainsFunc(events, func(event github.Event) bool {
		return event.Kind == github.Labeled && strings.EqualFold(event.Label, rules.Merge.ReadyLabel) && isActionsBot(event.Actor, rules.self)
	})
}

// isActionsBot allows for a sweep that has another token than the commands.
func isActionsBot(user github.User, self state.Self) bool {
	return user.Is(github.WorkflowLogin) || user.Bot && user.Is(string(self))
}

func (s *sweep) inspectContent(ctx context.Context, f facts) (seen inspection) {
	if f.filesErr != nil || s.Merge.ContentRules == (config.ContentRules{}) {
		return inspection{}
	}
	if !contentApplies(f, s.policy) {
		seen.commits, seen.err = s.github.PullCommits(ctx, f.Pull.Number)
		if seen.byWorker = seen.err != nil || mayHaveWorkersCommit(seen.commits); !seen.byWorker {
			return seen
		}
	}
	if seen.err == nil {
		seen.findings, seen.err = inspect(ctx, f.files, &pullSource{github: s.github, pull: f.Pull, files: f.files}, s.Config)
	}
	if !seen.isFinal() && seen.passingFault() == nil { // A passing one is the sweep's error.
		s.log.Warnf("#%d: %v", f.Pull.Number, seen.err)
	}
	return seen
}

func inspect(ctx context.Context, files changes, from content.Source, cfg config.Config) ([]content.Finding, error) {
	change := content.Change{Source: &boundedSource{from: from}}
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
	return content.Judge(ctx, change, options)
}

func judgeContent(f facts, rules policy) []cause {
	causes := unreadContentHolds(f.content, rules.Merge.ContentRules)
	for _, rule := range contentRules(rules.Merge.ContentRules) {
		var items []string
		for _, finding := range f.content.findings {
			if finding.Rule == rule.name {
				items = append(items, placeOf(finding)+": "+finding.Reason)
			}
		}
		found := cause{release: rule.release, rule: rule.name, reason: fmt.Sprintf("%s (rule `%s`)", rule.reason, rule.name)}
		causes = append(causes, found.about(items)...)
	}
	return causes
}

// unreadContentHolds asks for the approval that the worst finding would need, since the change may have any.
func unreadContentHolds(seen inspection, on config.ContentRules) []cause {
	switch {
	case seen.err == nil:
		return nil
	case seen.passingFault() != nil:
		return []cause{{release: byTime, reason: "The change could not be read; the next sweep tries again"}}
	}
	unread := cause{release: byApproval, reason: "The change could not be read whole"}
	if on.Tests {
		unread.release = byUntestedApproval
	}
	return unread.about([]string{seen.err.Error()})
}

func (i inspection) passingFault() error {
	if github.IsPassing(i.err) {
		return i.err
	}
	return nil
}

// isFinal holds when reading the same commit again would end the same way.
func (i inspection) isFinal() bool { return i.err == nil || errors.Is(i.err, errTooMuchToRead) }

func placeOf(finding content.Finding) string {
	if finding.Line == 0 {
		return finding.Path
	}
	return fmt.Sprintf("%s:%d", finding.Path, finding.Line)
}
