package templates

import (
	"embed"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"text/template"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
)

// spareMinutes lets a job start its container, and report a run that has used all its time.
const spareMinutes = 15

//go:embed *.tmpl
var sources embed.FS

// Workflow is the one that runs commands. Its methods, but for Render, are there for the templates.
type Workflow struct {
	Action  string // the `uses:` reference
	Config  config.Config
	PerVerb bool // a job for each verb, and not for each set of permissions
	Matrix  bool // a job for each verb, and for each task of a plan
}

// Render quotes nothing: the config allows only letters, digits, - and _ in a word, and the caller checks Action.
func (w Workflow) Render() (string, error) {
	name := "workflow.tmpl"
	if w.PerVerb || w.Matrix {
		name = "per-verb.tmpl"
	}
	// The usual delimiters belong to GitHub's expressions.
	source, err := template.New(name).Delims("[[", "]]").Funcs(template.FuncMap{"inline": inline, "indented": indented}).ParseFS(sources, name)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = source.Execute(&text, w)
	return text.String(), err
}

// Job is one set of permissions.
type Job struct {
	Name       command.Job
	Purpose    string
	CallsModel bool
}

// Jobs lists the sets of permissions.
func (Workflow) Jobs() []Job {
	return []Job{
		{command.Advise, "calls a model, and cannot push", true},
		{command.Develop, "calls a model, and pushes its work to a branch", true},
		{command.CleanUp, "undoes or closes work, and has no model key", false},
	}
}

// Verbs lists the verbs.
func (Workflow) Verbs() []command.Verb { return command.All() }

// FirstWithModel is the verb whose job spells out what later jobs refer to.
func (w Workflow) FirstWithModel() command.Verb {
	return w.Verbs()[slices.IndexFunc(w.Verbs(), command.Verb.CallsModel)]
}

// FirstWords lists what can follow the slash of a command.
func (w Workflow) FirstWords() (words []string) {
	if w.Config.Grammar.Namespace != "" { // A bare verb is then some other tool's.
		return []string{w.Config.Grammar.Namespace}
	}
	for _, verb := range w.Verbs() {
		words = append(words, verb.Names()...)
	}
	return append(words, slices.Sorted(maps.Keys(w.Config.Grammar.Aliases))...)
}

// Minutes is the timeout of a job that calls a model.
func (w Workflow) Minutes() int { return int(math.Ceil(w.Config.Limits.MinutesPerRun)) + spareMinutes }

// Permissions are those of a job that runs the verbs. With none, they are the gate's.
func (w Workflow) Permissions(verbs ...command.Verb) []command.Permission {
	return command.Permissions(len(w.Config.Merge.CIWorkflows) > 0, verbs...)
}

// PermissionsOfJob cover every verb that runs in it.
func (w Workflow) PermissionsOfJob(job command.Job) []command.Permission {
	return w.Permissions(job.Verbs()...)
}

func inline(permissions []command.Permission) string {
	var pairs []string
	for _, p := range permissions {
		pairs = append(pairs, p.Scope+": "+p.Level)
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func indented(permissions []command.Permission) (lines string) {
	for _, p := range permissions {
		lines += fmt.Sprintf("\n      %s: %s # %s", p.Scope, p.Level, p.Reason)
	}
	return lines
}
