package prompt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/ledger"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	maxReferences = 10
	maxCommits    = 5
	// maxReferencedBytes is for all the issues together, and again for all the commits.
	maxReferencedBytes = 100_000
	wholeIDDigits      = 40
)

// pointing are the passages whose references are followed, the most pressing first. What they lead to is not among them.
var pointing = []string{"STEERING", "ISSUE_TITLE", "ISSUE_BODY", "COMMENTS", "LINKED_ISSUE", "LINKED_ISSUE_COMMENTS"}

// Commits reads the history of the repository's branches.
type Commits interface {
	OnBranches(ctx context.Context, ids []string) (map[string]string, error)
	Patches(ctx context.Context, commits []string, maxBytes int) ([]string, error)
}

// referencedBy is the issues, pull requests and commits that the passages point to.
func (s Sources) referencedBy(ctx context.Context, given []Passage, workIssue int) ([]Passage, error) {
	_, waves, _ := issue.PlanOf(s.Issue.Issue) // The verb that needs a plan refuses a broken one.
	known := append(issue.TaskNumbers(waves), s.Issue.Number, workIssue, state.ParentOf(s.Self, s.Issue.Issue))
	// Our own description names only the work that the worker has before it.
	isOurPull := s.Issue.IsPull && s.Self.Wrote(s.Issue.Author, s.Issue.Body)
	var numbers []int
	var ids []string
	for _, name := range pointing {
		at := slices.IndexFunc(given, func(p Passage) bool { return p.name == name })
		if at < 0 || isOurPull && name == "ISSUE_BODY" {
			continue
		}
		numbers = append(numbers, markdown.IssuesIn(given[at].text, s.RepositoryURL)...)
		ids = append(ids, markdown.CommitsIn(given[at].text, s.RepositoryURL)...)
	}
	numbers = slices.DeleteFunc(distinct(numbers), func(number int) bool { return slices.Contains(known, number) })
	if len(numbers) > maxReferences {
		s.Record.Note(fmt.Sprintf("Only the first %d of the %d issues and pull requests that the text names were looked up for the worker.",
			maxReferences, len(numbers)))
		numbers = numbers[:maxReferences]
	}
	var texts []Passage
	for _, number := range numbers {
		passages, mergedAs, err := s.referenced(ctx, number)
		if err != nil {
			return nil, err
		}
		if texts = append(texts, passages...); mergedAs != "" {
			ids = append(ids, mergedAs)
		}
	}
	return slices.Concat(s.within(maxReferencedBytes, texts), s.within(maxReferencedBytes, s.commits(ctx, distinct(ids)))), nil
}

// referenced is one issue or pull request if its text may reach the prompt, and then also the commit that it was merged as.
func (s Sources) referenced(ctx context.Context, number int) (passages []Passage, mergedAs string, err error) {
	other, err := s.GitHub.Issue(ctx, number)
	if github.IsGone(err) {
		s.Record.Note(fmt.Sprintf("`#%d` was not given to the worker, since the repository has no such issue or pull request.", number))
		return nil, "", nil
	} else if err != nil || ledger.IsLedger(other) {
		return nil, "", err
	}
	passages, err = s.OnlyIfTrusted(ctx, fmt.Sprint("REFERENCE_", number), other)
	if err != nil || len(passages) == 0 || !other.IsPull || other.Open {
		return passages, "", err
	}
	pull, err := s.GitHub.Pull(ctx, number)
	if pull.MergeCommit != "" {
		passages[0].text = fmt.Sprintf("(Merged as %.12s. After a rebase merge, that is only the last of its commits.)\n\n%s",
			pull.MergeCommit, passages[0].text)
	}
	return passages, pull.MergeCommit, err
}

// commits does not fail, since many a word that looks like an id is none, and the command does not depend on it.
func (s Sources) commits(ctx context.Context, ids []string) (passages []Passage) {
	commits, err := s.onlyOnABranch(ctx, ids)
	if len(commits) > maxCommits {
		s.Record.Note(fmt.Sprintf("The worker got only the first %d of the %d commits that the text names.", maxCommits, len(commits)))
		commits = commits[:maxCommits]
	}
	var patches []string
	if err == nil && len(commits) > 0 {
		patches, err = s.Commits.Patches(ctx, commits, maxReferencedBytes+1) // The last byte shows that there is more.
	}
	if s.Log.WarnOf(err); err != nil {
		s.Record.Note("The worker got none of the commits that the text names, since they could not be fetched. The log says why.")
	}
	for i, patch := range patches {
		passages = append(passages, Code(fmt.Sprintf("COMMIT_%.12s", commits[i]), strings.ToValidUTF8(patch, "\uFFFD")))
	}
	return passages
}

// onlyOnABranch keeps out a fork's commits. It notes only whole ids, since a short one is as likely to be some other number.
func (s Sources) onlyOnABranch(ctx context.Context, ids []string) (commits []string, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	whole, err := s.Commits.OnBranches(ctx, ids)
	if err != nil {
		return nil, err
	}
	var missed []string
	for _, id := range ids {
		if commit, found := whole[id]; found {
			commits = append(commits, commit)
		} else if len(id) == wholeIDDigits {
			missed = append(missed, id)
		}
	}
	if len(missed) > 0 {
		s.Record.Note(fmt.Sprintf("The worker did not get %s that no branch has in its recent history, starting with `%.12s`.",
			markdown.Count(len(missed), "commit"), missed[0]))
	}
	return distinct(commits), nil
}

// within shortens the longest passages until all fit.
func (s Sources) within(maxBytes int, passages []Passage) []Passage {
	share := fairShare(passages, maxBytes, 0, func(p Passage, share int) int { return min(len(p.text), share) })
	var cut []string
	for i, p := range passages {
		if len(p.text) > share {
			passages[i].text, cut = markdown.Cut(p.text, share), append(cut, markdown.Code(p.name))
		}
	}
	if len(cut) > 0 {
		s.Record.Note("The worker got only the start of " + strings.Join(cut, ", ") + ".")
	}
	return passages
}

// distinct keeps the first of each, in order.
func distinct[T comparable](all []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(all, func(one T) bool {
		again := seen[one]
		seen[one] = true
		return again
	})
}
