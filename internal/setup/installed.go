package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/templates"
	"github.com/org/autoducks-action/internal/workflow"
)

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
		{workflow.Dir + "/autoducks.yml", "run-agent", "", templates.Workflow.Render},
		{workflow.Dir + "/autoducks-cache.yml", "fill-cache", "cache", templates.Workflow.RenderCache},
		{workflow.Dir + "/autoducks-merge.yml", "gated-merge", "merge", templates.Workflow.RenderSweep},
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
	names, _ := fs.Glob(checkout, workflow.Dir+"/*") // The pattern is valid.
	for _, name := range names {
		isOurs := slices.ContainsFunc(roles(), func(other role) bool { return other.path == name })
		if isOurs || !workflow.IsPath(name) {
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

func has(s workflow.Step, input string) bool { return s.Input(input).Text() != "" }

func readInstalled(checkout fs.FS, name string) (installed, error) {
	content, err := fs.ReadFile(checkout, name)
	if err != nil {
		return installed{}, err
	}
	file := workflow.Parse(name, content)
	w := installed{path: name, content: plainLines(content), comments: map[string]string{}, cachePins: map[string]string{}}
	if file.Err != nil {
		return w, file.Err
	}
	hasTasks := false
	for _, job := range file.Jobs {
		for _, s := range job.Steps {
			w.read(s)
			hasTasks = hasTasks || has(s, "mode") && has(s, "task")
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

func (w *installed) read(s workflow.Step) {
	node, condition := s.Get("uses"), s.Job.Get("if").Text()
	reference, mode, comment := node.Text(), string(s.Mode()), node.Comment()
	if name, pin, _ := strings.Cut(reference, "@"); strings.HasPrefix(name, "actions/cache/") && repositoryAction().MatchString(reference) {
		w.cachePins[name] = cmp.Or(w.cachePins[name], strings.TrimSpace(pin+" "+comment))
	}
	if !slices.Contains([]string{"authorize", "run-agent", "gated-merge", "fill-cache"}, mode) {
		return
	}
	if verb := s.Input("agent").Text(); mode != "run-agent" || verb == "" || workflow.IsExpression(verb) {
		w.modes = append(w.modes, mode) // A step for one verb does not do the work of the workflow that takes commands.
	}
	say := func(flag string, value any) {
		w.said = append(w.said, evidence{flag, fmt.Sprint(value), fmt.Sprintf("%s:%d", w.path, node.Place.Line)})
	}
	root := workflow.RootReference(reference, mode)
	say("action", root)
	w.comments[root] = cmp.Or(w.comments[root], comment)
	if mode != "fill-cache" || has(s, "app-id") { // Filling the cache needs an identity only to read a policy.
		say("app", has(s, "app-id"))
	}
	if mode != "run-agent" {
		return
	}
	if byVerb := strings.Contains(condition, "outputs.agent"); byVerb || strings.Contains(condition, "outputs.job") {
		say("per-verb", byVerb)
	}
	isGiven := func(input string) bool { return has(s, input) }
	clouds := slices.DeleteFunc(cloud.All(), func(c cloud.Cloud) bool { return !slices.ContainsFunc(c.Inputs(), isGiven) })
	for _, c := range clouds {
		say("cloud", c.Name)
	}
	hasClaudeKey := has(s, "anthropic-api-key") || has(s, "claude-code-oauth-token")
	if hasClaudeKey && len(clouds) == 0 {
		say("cloud", noCloud)
	}
	if hasClaudeKey || len(clouds) > 0 || has(s, "openai-api-key") { // A job that calls no model has no key.
		say("codex", has(s, "openai-api-key"))
	}
}

// plainLines drops what git or an editor adds on Windows.
func plainLines(content []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n", "\n")
}
