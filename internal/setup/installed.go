package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/templates"
	"github.com/org/autoducks-action/internal/uses"
)

const workflowsDir = ".github/workflows"

// A role is one of the workflows that init writes.
type role struct {
	path   string
	mode   string // of the step that does its work
	flag   string // that asks for it; empty if it is always there
	render func(templates.Workflow) (string, error)
}

// Every form of a workflow has the same path, so that no command runs twice.
func roles() []role {
	return []role{
		{workflowsDir + "/autoducks.yml", "run-agent", "", templates.Workflow.Render},
		{workflowsDir + "/autoducks-cache.yml", "fill-cache", "cache", templates.Workflow.RenderCache},
		{workflowsDir + "/autoducks-merge.yml", "gated-merge", "merge", templates.Workflow.RenderSweep},
	}
}

// installed is a workflow that the checkout has, and what it tells of the flags that it was written with.
type installed struct {
	path, content string
	modes         []string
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
	names, _ := fs.Glob(checkout, workflowsDir+"/*") // The pattern is valid.
	for _, name := range names {
		isOurs := slices.ContainsFunc(roles(), func(other role) bool { return other.path == name })
		if isOurs || path.Ext(name) != ".yml" && path.Ext(name) != ".yaml" {
			continue
		}
		if other, err := readInstalled(checkout, name); err != nil && strings.Contains(other.content, r.mode) {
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

type step struct {
	Uses yaml.Node
	With map[string]string
}

// input ignores letter case, as the runner does.
func (s step) input(name string) string {
	for key, value := range s.With {
		if strings.EqualFold(key, name) {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func (s step) has(input string) bool { return s.input(input) != "" }

func readInstalled(checkout fs.FS, name string) (installed, error) {
	content, err := fs.ReadFile(checkout, name)
	if err != nil {
		return installed{}, err
	}
	var workflow struct {
		Jobs map[string]struct {
			If    string
			Steps []step
		}
	}
	w := installed{path: name, content: plainLines(content), comments: map[string]string{}, cachePins: map[string]string{}}
	if err := yaml.Unmarshal(content, &workflow); err != nil {
		return w, err
	}
	hasTasks := false
	for _, id := range slices.Sorted(maps.Keys(workflow.Jobs)) {
		for _, s := range workflow.Jobs[id].Steps {
			w.read(s, workflow.Jobs[id].If)
			hasTasks = hasTasks || s.has("mode") && s.has("task")
		}
	}
	if hasTasks { // A matrix has a job for each verb without that flag.
		w.said = slices.DeleteFunc(w.said, func(e evidence) bool { return e.flag == "per-verb" })
	}
	if slices.Contains(w.modes, "run-agent") {
		w.said = append(w.said, evidence{"matrix", strconv.FormatBool(hasTasks), name})
	}
	return w, nil
}

// read takes note of a step, given the condition of its job.
func (w *installed) read(s step, condition string) {
	node := cmp.Or(s.Uses.Alias, &s.Uses)
	reference, mode := strings.TrimSpace(node.Value), uses.Mode(node.Value, s.input("mode"))
	comment, _, _ := strings.Cut(node.LineComment, "\n")
	if name, pin, _ := strings.Cut(reference, "@"); strings.HasPrefix(name, "actions/cache/") && repositoryAction().MatchString(reference) {
		w.cachePins[name] = cmp.Or(w.cachePins[name], strings.TrimSpace(pin+" "+comment))
	}
	if !slices.Contains([]string{"authorize", "run-agent", "gated-merge", "fill-cache"}, mode) {
		return
	}
	if verb := s.input("agent"); mode != "run-agent" || verb == "" || strings.Contains(verb, "${{") {
		w.modes = append(w.modes, mode) // A step for one verb does not do the work of the workflow that takes commands.
	}
	say := func(flag string, value any) {
		w.said = append(w.said, evidence{flag, fmt.Sprint(value), fmt.Sprintf("%s:%d", w.path, node.Line)})
	}
	root := uses.Root(reference, mode)
	say("action", root)
	w.comments[root] = cmp.Or(w.comments[root], comment)
	if mode != "fill-cache" || s.has("app-id") { // Filling the cache needs an identity only to read a policy.
		say("app", s.has("app-id"))
	}
	if mode != "run-agent" {
		return
	}
	if byVerb := strings.Contains(condition, "outputs.agent"); byVerb || strings.Contains(condition, "outputs.job") {
		say("per-verb", byVerb)
	}
	clouds := slices.DeleteFunc(cloud.All(), func(c cloud.Cloud) bool { return !slices.ContainsFunc(c.Inputs(), s.has) })
	for _, c := range clouds {
		say("cloud", c.Name)
	}
	hasClaudeKey := s.has("anthropic-api-key") || s.has("claude-code-oauth-token")
	if hasClaudeKey && len(clouds) == 0 {
		say("cloud", noCloud)
	}
	if hasClaudeKey || len(clouds) > 0 || s.has("openai-api-key") { // A job that calls no model has no key.
		say("codex", s.has("openai-api-key"))
	}
}

// plainLines drops what git or an editor adds on Windows.
func plainLines(content []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n", "\n")
}
