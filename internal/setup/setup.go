// Package setup writes the files that a repository needs to run the action.
package setup

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/workflow"
)

// Options are init's flags, and what git says of the checkout.
type Options struct {
	Given         Choices // only those on the command line
	Built         string  // the reference to the action that this binary came from, if it is known
	DefaultBranch string
	Force         bool
}

// Outcome is what becomes of a file.
type Outcome string

// Only the config is updated. A file that was kept is the person's own, or differs from what would have been written.
const (
	Created   Outcome = "created"
	Updated   Outcome = "updated"
	Replaced  Outcome = "replaced"
	Removed   Outcome = "removed"
	Unchanged Outcome = "unchanged"
	Kept      Outcome = "kept"
)

// File is one file of the set-up.
type File struct {
	Path    string   `json:"path"`
	Outcome Outcome  `json:"outcome"`
	Added   []string `json:"added,omitempty"` // the settings that the config gained
	// Edits is a diff from what init writes for the workflow's own options to what it held.
	Edits string `json:"edits,omitempty"`
	// Policy marks a file that even Force keeps: resetting it could drop a deny list or a rule.
	Policy bool `json:"-"`
	// StandsFor is the path of init's workflow whose work this one does. Force keeps it too, as it may have other jobs.
	StandsFor string `json:"stands_for,omitempty"`
	// Unwanted marks a workflow whose option is turned off.
	Unwanted bool `json:"-"`
	behind   bool // It was kept, and lacks an option that was just given.
	content  string
	found    string // what the checkout had there
}

// Result lists the files that were dealt with, also when a later one failed.
type Result struct {
	Files  []File
	Form   Workflow
	Merges bool
	Kept   Choices // those that were read from the installed workflows
}

// Run sets up the checkout. It follows no link that leads out of it.
func Run(checkout *os.Root, options Options) (Result, error) {
	result, err := plan(checkout, options)
	if err != nil {
		return Result{}, fmt.Errorf("nothing was written: %w", err)
	}
	for i, file := range result.Files {
		if err := file.write(checkout); err != nil {
			result.Files = result.Files[:i]
			return result, fmt.Errorf("could not write %s: %w", file.Path, err)
		}
	}
	return result, nil
}

func plan(checkout *os.Root, options Options) (Result, error) {
	existing, err := config.Read(checkout.FS())
	if err != nil {
		return Result{}, fmt.Errorf("the workflow is made from the config; fix or delete %s:\n%w", config.Path, err)
	}
	workflows := map[workflow.Mode][]installed{}
	for _, r := range roles() {
		if workflows[r.mode], err = r.findInstalled(checkout.FS()); err != nil {
			return Result{}, err
		}
	}
	chosen, kept, err := choose(options.Given, workflows)
	if err != nil {
		return Result{}, err
	}
	if _, isGiven := options.Given["action"]; !isGiven {
		chosen["action"] = cmp.Or(chosen["action"], options.Built, Action)
	}
	before := Workflow{Config: existing.Config, DefaultBranch: options.DefaultBranch, CI: check.CIWorkflows(checkout.FS())}
	before.BaseCI = check.BaseCIWorkflows(checkout.FS(), before.bases())
	after := before
	settings, cfg, err := planConfig(checkout, existing, options.Given, chosen, len(before.CI) > 0)
	if err != nil {
		return Result{}, err
	}
	if err := chosen.complete(options.Given, cfg); err != nil {
		return Result{}, err
	}
	after.Config = cfg
	files := append([]File{settings}, planGuidelines(checkout, cfg)...)
	for _, r := range roles() {
		planned, err := rewrite{chosen, workflows, before, after, options.Force}.plan(r)
		if err != nil {
			return Result{}, err
		}
		files = append(files, planned...)
	}
	return Result{files, chosen.fit(after), chosen.on("merge"), kept}, nil
}

func planGuidelines(checkout *os.Root, cfg config.Config) []File {
	file := File{Path: config.Default().Review.SecurityGuidelines, Outcome: Created, Policy: true, content: StarterGuidelines}
	if cfg.Review.SecurityGuidelines != file.Path {
		return nil
	}
	if existing, _ := checkout.ReadFile(file.Path); plainLines(existing) == file.content {
		file.Outcome = Unchanged
	} else if _, err := checkout.Lstat(file.Path); err == nil {
		file.Outcome = Kept
	}
	return []File{file}
}

// rewrite is all that decides what becomes of the workflows.
type rewrite struct {
	chosen        Choices
	installed     map[workflow.Mode][]installed
	before, after Workflow // with the config as it was, and as it will be
	force         bool
}

func (w rewrite) plan(r role) (files []File, err error) {
	neighbours := slices.Clone(w.installed[r.mode])
	for _, other := range roles() {
		neighbours = append(neighbours, w.installed[other.mode]...)
	}
	formerly := func(old installed) Workflow {
		return w.chosen.shownBy(old, len(w.installed[workflow.FillCache]) > 0).fit(w.before, neighbours...)
	}
	if own := w.installed[r.mode]; len(own) > 0 {
		edited := own[0].editedCrons(r.mode, formerly(own[0]))
		w.before.editedCrons, w.after.editedCrons = edited, edited
	}
	var wanted string
	if r.flag == "" || w.chosen.on(r.flag) {
		if wanted, err = r.render(w.chosen.fit(w.after, neighbours...)); err != nil {
			return nil, err
		} else if len(w.installed[r.mode]) == 0 {
			return []File{{Path: r.path, Outcome: Created, content: wanted}}, nil
		}
	}
	for _, old := range w.installed[r.mode] {
		unedited, err := r.render(formerly(old))
		if err != nil {
			return nil, err
		}
		file := File{Path: old.path, Unwanted: wanted == "", content: wanted, found: old.content}
		switch {
		case old.path != r.path:
			file.Outcome, file.StandsFor, file.behind = Kept, r.path, unedited != wanted
		case old.content == wanted:
			file.Outcome = Unchanged
		case !w.force:
			file.Outcome, file.behind = Kept, unedited != wanted
		case file.Unwanted:
			file.Outcome = Removed
		default:
			file.Outcome = Replaced
		}
		if file.Outcome != Unchanged && file.StandsFor == "" {
			if file.Edits, err = udiff.ToUnified("init's", "yours", unedited, udiff.Lines(unedited, old.content), 1); err != nil {
				return nil, err
			}
		}
		files = append(files, file)
	}
	return files, nil
}

func (f File) write(checkout *os.Root) error {
	if f.Outcome == Kept || f.Outcome == Unchanged {
		return nil
	}
	if _, err := checkout.Lstat(f.Path); err == nil && f.Outcome != Updated {
		// Removing it first replaces a link, and not what the link points to.
		if err := checkout.Remove(f.Path); err != nil || f.Outcome == Removed {
			return err
		}
	}
	if err := checkout.MkdirAll(path.Dir(f.Path), 0o755); err != nil {
		return err
	}
	return checkout.WriteFile(f.Path, []byte(f.content), 0o644)
}
