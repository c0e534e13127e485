package branch

import (
	"testing"

	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
)

func TestABranchGetsAFreeName(t *testing.T) {
	for want, taken := range map[string][]string{
		"feature/7-say-quack":   {"main", "feature/8-say-quack"},
		"feature/7-say-quack-2": {"feature/7-say-quack/notes"},
		"feature/7-say-quack-3": {"feature/7-say-quack", "feature/7-say-quack-2"},
		"feature-7-say-quack":   {"feature"},
	} {
		testkit.Equal(t, "the name", freeName(github.Issue{Number: 7}, "Say quack!", taken), want)
	}
}

func TestNothingIsPushedToABaseOrAFork(t *testing.T) {
	bases := Bases{Bases: config.Bases{Default: "main", Start: "develop", Target: "next", Allowed: []string{"v1"}}}
	for name, allowed := range map[string]bool{"main": false, "develop": false, "next": false, "v1": false, "feature/7-quack": true} {
		testkit.Equal(t, name, bases.CanBePushedTo(&Work{Branch: name}) == nil, allowed)
	}
	testkit.Equal(t, "a fork", bases.CanBePushedTo(&Work{Branch: "pull/2", Pull: &github.Pull{Fork: true}}) == nil, false)
}

func TestWhichBranchIsOurUnfinishedWork(t *testing.T) {
	pull := func(author string, issue int, open bool, head string) []github.Pull {
		body := state.PullMarker.Stamp(state.Pull{Issue: issue}, "")
		return []github.Pull{{Author: github.User{Login: author}, Body: body, Open: open, Head: github.Ref{SHA: head}}}
	}
	ourCommit := "Quack\n\n" + state.IssueTrailer(7)
	for name, c := range map[string]struct {
		message string
		pulls   []github.Pull
		want    bool
	}{
		"our commit alone":        {ourCommit, nil, true},
		"a person's commit alone": {"Quack", nil, false},
		"our open pull request":   {"Quack", pull("duck", 7, true, "tip"), true},
		"ours, for another issue": {ourCommit, pull("duck", 8, true, "tip"), false},
		"a copy of our marker":    {ourCommit, pull("sam", 7, true, "tip"), false},
		"closed at this commit":   {ourCommit, pull("duck", 7, false, "tip"), false},
		"begun again since":       {ourCommit, pull("duck", 7, false, "old"), true},
	} {
		named := Named{store.Branch{Commit: store.Commit{SHA: "tip", Message: c.message}}, c.pulls}
		_, got := Reader{Self: "duck"}.isOurUnfinishedWork(7, named)
		testkit.Equal(t, name, got, c.want)
	}
}
