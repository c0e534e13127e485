package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/workflow"
)

// A role is one of the workflows that init writes.
type role struct {
	path   string
	mode   workflow.Mode // of the step that does its work
	flag   string        // that asks for it; empty if it is always there
	render func(Workflow) (string, error)
}

// Every form of a workflow has the same path, so that no command runs twice.
func roles() []role {
	return []role{
		{workflow.Dir + "/autoducks.yml", workflow.RunAgent, "", Workflow.Render},
		{workflow.Dir + "/autoducks-cache.yml", workflow.FillCache, "cache", Workflow.RenderCache},
		{workflow.Dir + "/autoducks-merge.yml", workflow.GatedMerge, "merge", Workflow.RenderSweep},
		{workflow.Dir + "/autoducks-eval.yml", workflow.Eval, "eval", Workflow.RenderEval},
	}
}

// installed is a workflow that the checkout has, and what it tells of the flags that it was written with.
type installed struct {
	path, content string
	file          *workflow.File
	modes         []workflow.Mode
	said          []evidence
	comments      map[string]string // by the action's reference
	cachePins     map[string]string
}

// evidence is the value of a flag that one step shows.
type evidence struct{ flag, value, place string }

// findInstalled gives the role's workflow. If that is missing, the others that do its work stand in for it, as after a rename.
func (r role) findInstalled(checkout fs.FS) (found []installed, err error) {
	own, err := readInstalled(checkout, r.path)
	if err == nil && len(own.said) == 0 {
		return nil, unreadable(r.path, errors.New("no step in it uses the action"))
	} else if !errors.Is(err, fs.ErrNotExist) {
		return []installed{own}, unreadable(r.path, err)
	}
	names, _ := fs.Glob(checkout, workflow.Dir+"/*") // The pattern is valid.
	for _, name := range names {
		isOurs := slices.ContainsFunc(roles(), func(other role) bool { return other.path == name })
		if isOurs || !workflow.IsPath(name) {
			continue
		}
		if other, err := readInstalled(checkout, name); err != nil && strings.Contains(other.content, string(r.mode)) {
			return nil, unreadable(name, err)
		} else if slices.Contains(other.modes, r.mode) {
			found = append(found, other)
		}
	}
	return found, nil
}

func unreadable(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the options of %s cannot be read back (%w); mend it, or delete it and give those options again", name, err)
}

func readInstalled(checkout fs.FS, name string) (installed, error) {
	content, err := fs.ReadFile(checkout, name)
	if err != nil {
		return installed{}, err
	}
	file := workflow.Parse(name, content)
	w := installed{path: name, content: plainLines(content), file: file, comments: map[string]string{}, cachePins: map[string]string{}}
	var ours []workflow.Step
	for _, job := range file.Jobs {
		ours = append(ours, job.StepsIn(workflow.Modes()...)...)
		for _, s := range job.Steps {
			w.readCachePin(s.Get("uses"))
		}
	}
	for _, s := range ours {
		w.readOptions(s)
	}
	w.readForm(ours)
	return w, file.Err
}

func (w *installed) readCachePin(uses workflow.Node) {
	if repository, folder, pin := workflow.SplitReference(uses.Text()); repository == "actions/cache" {
		name := repository + "/" + folder
		w.cachePins[name] = cmp.Or(w.cachePins[name], strings.TrimSpace(pin+" "+uses.Comment()))
	}
}

// readOptions notes the flags that one of the action's steps shows.
func (w *installed) readOptions(s workflow.Step) {
	mode := s.Mode()
	if verb := s.Input("agent").Text(); mode != workflow.RunAgent || verb == "" || workflow.IsExpression(verb) {
		w.modes = append(w.modes, mode) // A step for one verb does not do the work of the workflow that takes commands.
	}
	root := workflow.RootReference(s.Get("uses").Text(), mode)
	w.note(s, "action", root)
	w.comments[root] = cmp.Or(w.comments[root], s.Get("uses").Comment())
	// Filling the cache needs an identity only to read a policy, and eval needs none.
	if mode != workflow.FillCache && mode != workflow.Eval || s.HasInput("app-id") {
		w.note(s, "app", s.HasInput("app-id"))
	}
	if mode != workflow.RunAgent {
		return
	}
	clouds := slices.DeleteFunc(cloud.All(), func(c cloud.Cloud) bool { return !slices.ContainsFunc(c.Inputs(), s.HasInput) })
	for _, c := range clouds {
		w.note(s, "cloud", c.Name)
	}
	hasClaudeKey := s.HasInput("anthropic-api-key") || s.HasInput("claude-code-oauth-token")
	if hasClaudeKey && len(clouds) == 0 {
		w.note(s, "cloud", noCloud)
	}
	if hasClaudeKey || len(clouds) > 0 || s.HasInput("openai-api-key") { // A job that calls no model has no key.
		w.note(s, "codex", s.HasInput("openai-api-key"))
	}
}

func (w *installed) note(s workflow.Step, flag string, value any) {
	w.said = append(w.said, evidence{flag, fmt.Sprint(value), fmt.Sprintf("%s:%d", w.path, s.Get("uses").Place.Line)})
}

// plainLines drops what git or an editor adds on Windows.
func plainLines(content []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n", "\n")
}
