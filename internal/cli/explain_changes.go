package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/project"
	"github.com/org/autoducks-action/internal/step"
)

// maxHistoryItems keeps one sweeping commit from filling the screen. The JSON has them all.
const maxHistoryItems = 5

func (s *session) explainDiff(ctx context.Context, cfg config.Config, base string, asJSON bool) error {
	change, err := git.At(s.dir).Since(ctx, base)
	if err != nil {
		return err
	}
	judged := rules.JudgeChange(ctx, cfg, change.Files, change)
	results, code := judged.Results(), judged.ExitCode()
	verdict := "would be held"
	imported, err := importedInstructions(ctx, change)
	switch {
	case err != nil:
		return err
	case len(imported) > 0:
		verdict = "would get no ready label, since the instructions for workers import " + strings.Join(imported, ", ")
	case code == step.ExitOK:
		verdict = "would be merged, if CI passes"
	}
	verdict = fmt.Sprintf("The change to %s since %.12s %s.", markdown.Count(len(change.Files), "file"), change.Before, verdict)
	if len(change.Files) == 0 {
		verdict = fmt.Sprintf("HEAD changes nothing since it left %s.", base)
	}
	return cmp.Or(ctx.Err(), s.printGates(results, verdict+" Only what is committed is judged.", code, asJSON))
}

func importedInstructions(ctx context.Context, change git.Change) ([]string, error) {
	read := func(ctx context.Context, path string) (string, error) {
		text, err := change.Read(ctx, content.Before, path)
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return string(text), err
	}
	return project.ImportedInstructions(ctx, git.BaseTree{Change: change}, read, rules.Files(change.Files).Paths())
}

// replay is what the gates make of a history, with each commit as a pull request of the action's.
type replay struct {
	Judged  int            `json:"judged"`
	Held    []heldCommit   `json:"held"`
	ByRule  map[string]int `json:"by_rule"`  // how many commits each content rule, and each other gate, holds
	Skipped []string       `json:"skipped"`  // why a commit was not judged
	LeftOut int            `json:"left_out"` // commits that are unlike a worker's, and would skew the rate
}

type heldCommit struct {
	SHA     string         `json:"commit"`
	Subject string         `json:"subject"`
	Gates   []rules.Result `json:"gates"` // those that hold it
}

func (s *session) explainHistory(ctx context.Context, cfg config.Config, count int, asJSON bool) error {
	if count <= 0 {
		return errors.New("--history takes a number of commits, such as 200")
	}
	clone := git.At(s.dir)
	commits, err := clone.History(ctx)
	if err != nil {
		return err
	}
	played := replay{Held: []heldCommit{}, ByRule: map[string]int{}, Skipped: []string{}}
	for _, commit := range commits {
		if played.Judged+len(played.Skipped) == count {
			break
		}
		if err := played.add(ctx, cfg, clone, commit); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			played.Skipped = append(played.Skipped, fmt.Sprintf("%.12s: %v", commit.SHA, err))
		}
	}
	if asJSON {
		return s.out.json(played)
	}
	s.printReplay(played)
	return nil
}

func (r *replay) add(ctx context.Context, cfg config.Config, clone git.Checkout, commit git.Commit) error {
	if commit.Parent == "" && clone.IsShallow(ctx) {
		return errors.New("this shallow clone ends here; git fetch --unshallow gets the rest")
	} else if commit.Parent == "" {
		return errors.New("it is the first commit, which no pull request could be")
	}
	if strings.Contains(commit.Author, "[bot]") {
		r.LeftOut++
		return nil
	}
	change, err := clone.Between(ctx, commit.Parent, commit.SHA)
	if err != nil {
		return err
	}
	if len(change.Files) == 0 || slices.ContainsFunc(change.Files, git.InDotGitHub) {
		r.LeftOut++
		return nil
	}
	results := rules.JudgeChange(ctx, cfg, change.Files, change).Results()
	holds := slices.DeleteFunc(results, func(result rules.Result) bool { return len(result.Causes) == 0 })
	if r.Judged++; len(holds) > 0 {
		r.Held = append(r.Held, heldCommit{commit.SHA, commit.Subject, holds})
	}
	holders := map[string]bool{}
	for _, hold := range holds {
		for _, cause := range hold.Causes {
			holders[cmp.Or(cause.Rule, hold.Gate)] = true
		}
	}
	for name := range holders {
		r.ByRule[name]++
	}
	return nil
}

func (s *session) printReplay(played replay) {
	for _, commit := range played.Held {
		s.out.linef("%s %s", s.out.paint(red, commit.SHA[:12]), printable(commit.Subject))
		for _, hold := range commit.Gates {
			for _, cause := range hold.Causes {
				s.out.linef("  %s", printable(cause.Reason))
				for _, item := range cause.Items[:min(len(cause.Items), maxHistoryItems)] {
					s.out.linef("    %s", printable(item))
				}
				if more := len(cause.Items) - maxHistoryItems; more > 0 {
					s.out.linef("    and %d more", more)
				}
			}
		}
		s.out.linef("")
	}
	for _, why := range played.Skipped {
		s.out.linef("Not judged: %s\n", printable(why))
	}
	if played.LeftOut > 0 {
		s.out.linef("Left out: %s by a bot, empty, or with a change in .github.\n", markdown.Count(played.LeftOut, "commit"))
	}
	percent := func(count int) float64 { return 100 * float64(count) / float64(max(played.Judged, 1)) }
	s.out.linef("%d of %s would be held (%.1f%%).", len(played.Held), markdown.Count(played.Judged, "commit"), percent(len(played.Held)))
	for _, name := range slices.Sorted(maps.Keys(played.ByRule)) {
		s.out.linef("  %-16s%5d %6.1f%%", name, played.ByRule[name], percent(played.ByRule[name]))
	}
}
