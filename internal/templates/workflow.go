package templates

import (
	"cmp"
	"embed"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/workflow"
)

// spareMinutes lets a job start its container, and report a run that has used all its time.
const spareMinutes = 15

const cachePin = "27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5"

//go:embed *.tmpl
var sources embed.FS

// Workflow is what the workflows are fitted to. Its methods, but for those that render, are there for the templates.
type Workflow struct {
	Action        string            // the `uses:` reference
	Comment       string            // what follows that reference, such as "# v1.2.0"
	CachePins     map[string]string // what follows the @ of actions/cache/restore or actions/cache/save, in place of cachePin
	Config        config.Config
	DefaultBranch string      // main when empty
	CI            []string    // the names of the repository's CI workflows
	PerVerb       bool        // a job for each verb, and not for each set of permissions
	Matrix        bool        // a job for each verb, and for each task of a plan
	App           bool        // the steps act as a GitHub App
	Cache         bool        // the jobs that call a model start from actions/cache
	Codex         bool        // the steps get a key for OpenAI
	Cloud         cloud.Cloud // where Claude runs; at Anthropic when zero
}

// Render gives the workflow that runs commands.
func (w Workflow) Render() (string, error) {
	if w.PerVerb || w.Matrix {
		return w.render("per-verb.tmpl")
	}
	return w.render("workflow.tmpl")
}

// RenderSweep gives the workflow that merges.
func (w Workflow) RenderSweep() (string, error) { return w.render("merge.tmpl") }

// RenderCache gives the workflow that fills the cache.
func (w Workflow) RenderCache() (string, error) { return w.render("cache.tmpl") }

// render need not quote a command's words, which have only letters, digits, - and _. The caller checks Action.
func (w Workflow) render(name string) (string, error) {
	functions := template.FuncMap{"inline": inline, "indented": indented, "patterns": patterns, "literal": literal, "variable": Variable}
	// The usual delimiters belong to GitHub's expressions.
	source, err := template.New(name).Delims("[[", "]]").Funcs(functions).ParseFS(sources, name, "parts.tmpl")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = source.Execute(&text, w)
	return text.String(), err
}

// Uses is what follows `uses:` in a step of that mode.
func (w Workflow) Uses(mode string) string {
	return strings.TrimSpace(workflow.SlimReference(w.Action, mode) + " " + w.Comment)
}

// UsesCache is what follows `uses:` in a step that restores or saves the cache.
func (w Workflow) UsesCache(name string) string {
	return name + "@" + cmp.Or(w.CachePins[name], cachePin)
}

// NeedsMode holds for an image and for a renamed copy, whose references do not tell what a step does.
func (w Workflow) NeedsMode() bool {
	return workflow.ModeOf(workflow.SlimReference(w.Action, "authorize"), "") == ""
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
		{command.CleanUp, "stops, undoes or closes work, and has no model key", false},
	}
}

// Verbs lists the verbs.
func (Workflow) Verbs() []command.Verb { return command.All() }

// Bases are the branches whose pushes can put the action's pull requests in conflict.
func (w Workflow) Bases() []string { return w.Config.Bases(cmp.Or(w.DefaultBranch, "main")).All() }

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

// Permissions are those of a job that runs the verbs.
func (w Workflow) Permissions(verbs ...command.Verb) []command.Permission {
	all := command.Permissions(len(w.Config.Merge.CIWorkflows) > 0, verbs...)
	if slices.ContainsFunc(verbs, command.Verb.ReadsCI) {
		all = with(all, command.CIPermissions()...)
	}
	all = with(all, command.ReadOwnRun())
	if w.Cloud.Name != "" && slices.ContainsFunc(verbs, command.Verb.CallsModel) {
		all = append(all, command.Permission{Scope: "id-token", Level: "write", Reason: "sign in to " + w.Cloud.Title})
	}
	return all
}

// CloudInputs are those that sign in to the cloud with the job's OIDC token.
func (w Workflow) CloudInputs() []string {
	return slices.Concat([]string{w.Cloud.Place}, w.Cloud.Login, w.Cloud.Optional)
}

// Variable is the repository's variable that holds one of a cloud's inputs.
func Variable(input string) string {
	return "AUTODUCKS_" + strings.ToUpper(strings.ReplaceAll(input, "-", "_"))
}

// GatePermissions let the gate see which follow-up is due.
func (Workflow) GatePermissions() []command.Permission {
	return with(command.BasePermissions(), command.CIPermissions()...)
}

func with(all []command.Permission, more ...command.Permission) []command.Permission {
	for _, need := range more {
		if !slices.ContainsFunc(all, func(p command.Permission) bool { return p.Scope == need.Scope }) {
			all = append(all, need)
		}
	}
	return all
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

// patterns is a YAML list of filters that match just these names. GitHub refuses a workflow with a bare C++ in one.
func patterns(names []string) string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "+", `\+`, "[", `\[`, "]", `\]`, "!", `\!`)
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, strconv.Quote(escape.Replace(name)))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// literal is a string in one of GitHub's expressions.
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
