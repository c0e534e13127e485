package setup

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	// This text/template calls no method. The standard one makes the linker keep every method of the program, which adds 4 MB.
	template "github.com/DataDog/datadog-agent/pkg/template/text"

	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/workflow"
)

// Action is the `uses:` reference in the manual, and the placeholder where init knows no other.
const Action = "org/autoducks-action@v1"

// The files that are the same for every repository.
var (
	//go:embed templates/autoducks.json
	StarterConfig string
	//go:embed templates/security-guidelines.md
	StarterGuidelines string
)

// spareMinutes lets a job start its container, and report a run that has used all its time.
const spareMinutes = 15

const cachePin = "27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5"

// Each .yml file beside these is what init writes for a repository that has no config and a workflow named CI, so people can also copy it.
// To change one, edit its .tmpl file and run the tests with UPDATE_DOCS=1.
//
//go:embed templates/*.tmpl
var templateFiles embed.FS

// Workflow is what the workflows are fitted to. The .tmpl files get its methods as functions.
type Workflow struct {
	Action        string            // the `uses:` reference
	Comment       string            // what follows that reference, such as "# v1.2.0"
	CachePins     map[string]string // what follows the @ of actions/cache/restore or actions/cache/save, in place of cachePin
	Config        config.Config
	DefaultBranch string      // main when empty
	CI            []string    // the names of the repository's CI workflows
	BaseCI        []string    // and of those that test only a base
	PerVerb       bool        // a job for each verb, and not for each set of permissions
	Matrix        bool        // a job for each verb, and for each task of a plan
	App           bool        // the steps act as a GitHub App
	Cache         bool        // the jobs that call a model start from actions/cache
	Codex         bool        // the steps get a key for OpenAI
	Cloud         cloud.Cloud // where Claude runs; at Anthropic when zero

	editedCrons *[]string // in place of the usual schedule
}

// RenderSweep gives the workflow that merges. It also wakes for the bases' CI, which may show that a merge broke one.
func (w Workflow) RenderSweep() (string, error) {
	w.CI = slices.Concat(w.CI, w.BaseCI)
	return w.render("merge.tmpl")
}

// RenderCache gives the workflow that fills the cache.
func (w Workflow) RenderCache() (string, error) { return w.render("cache.tmpl") }

// RenderEval gives the workflow that spreads eval's tasks over a job matrix.
func (w Workflow) RenderEval() (string, error) { return w.render("eval.tmpl") }

// render does not quote a command's words, which have only letters, digits, - and _, or Action, which the caller has checked.
func (w Workflow) render(name string) (string, error) {
	functions := template.FuncMap{
		"inline": inlinePermissions, "indented": indentedPermissions, "patterns": exactFilters, "variable": Variable,
		"literal": expressionString,
		"Bases":   w.Bases, "IsBase": w.IsBase, "branches": branchFilters,
		"CloudInputs": w.CloudInputs, "FirstWithModel": w.FirstWithModel, "LateWords": w.LateWords,
		"AuthorizePermissions": w.AuthorizePermissions, "Jobs": w.Jobs, "LastPermissions": w.LastPermissions, "Minutes": w.Minutes,
		"NeedsMode": w.NeedsMode, "Permissions": w.Permissions, "PermissionsOfJob": w.PermissionsOfJob, "Schedule": w.Schedule,
		"SweepsLabels": w.SweepsLabels, "TaskPermissions": w.TaskPermissions, "Uses": w.Uses, "UsesCache": w.UsesCache,
		"Verbs": w.Verbs, "CallsModel": command.Verb.CallsModel, "Job": command.Verb.Job,
	}
	// The usual delimiters belong to GitHub's expressions.
	source, err := template.New(name).Delims("[[", "]]").Funcs(functions).ParseFS(templateFiles, "templates/"+name, "templates/parts.tmpl")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = source.Execute(&text, w)
	return text.String(), err
}

// Uses is what follows `uses:` in a step of that mode.
func (w Workflow) Uses(mode workflow.Mode) string {
	return strings.TrimSpace(workflow.SlimReference(w.Action, mode) + " " + w.Comment)
}

// UsesCache is what follows `uses:` in a step that restores or saves the cache.
func (w Workflow) UsesCache(name string) string {
	return name + "@" + cmp.Or(w.CachePins[name], cachePin)
}

// NeedsMode holds for an image and for a renamed copy, whose references do not tell what a step does.
func (w Workflow) NeedsMode() bool {
	return workflow.ModeOf(workflow.SlimReference(w.Action, workflow.Authorize), "") == ""
}

// Bases are the branches whose pushes can put the action's pull requests in conflict.
func (w Workflow) Bases() []string { return w.bases().Entries() }

// IsBase is an expression that holds at least for each base. For a pattern it looks only at the longest part between its stars.
func (w Workflow) IsBase(branch string) string {
	tests := []string{"contains(" + expressionList(w.bases().All()) + ", " + branch + ")"}
	for _, entry := range w.Bases() {
		if parts := strings.Split(entry, "*"); len(parts) > 1 {
			longest := slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) })
			tests = append(tests, "contains("+branch+", "+expressionString(longest)+")")
		}
	}
	return strings.Join(tests, " || ")
}

func (w Workflow) bases() config.Bases { return w.Config.Bases(cmp.Or(w.DefaultBranch, "main")) }

// Minutes is the timeout of a job that calls a model.
func (w Workflow) Minutes() int { return int(math.Ceil(w.Config.Limits.MinutesPerRun)) + spareMinutes }

// Permissions are those of a job that runs the verbs.
func (w Workflow) Permissions(verbs ...command.Verb) []command.Permission {
	all := w.Config.Permissions(verbs...)
	if slices.ContainsFunc(verbs, command.Verb.ReadsCI) {
		all = withMissing(all, command.CIPermissions()...)
	}
	all = withMissing(all, command.ReadOwnRun())
	if slices.ContainsFunc(verbs, command.Verb.CallsModel) {
		all = w.withSignIn(all)
	}
	return all
}

func (w Workflow) withSignIn(all []command.Permission) []command.Permission {
	if w.Cloud.Name == "" {
		return all
	}
	return append(all, command.SignIn(w.Cloud.Title))
}

// CloudInputs are those that sign in to the cloud with the job's OIDC token.
func (w Workflow) CloudInputs() []string {
	return slices.Concat([]string{w.Cloud.Place}, w.Cloud.Login, w.Cloud.Optional)
}

// Variable is the repository's variable that holds one of a cloud's inputs.
func Variable(input string) string {
	return "AUTODUCKS_" + strings.ToUpper(strings.ReplaceAll(input, "-", "_"))
}

// AuthorizePermissions let the authorize job see which follow-up is due.
func (Workflow) AuthorizePermissions() []command.Permission {
	return withMissing(command.BasePermissions(), command.CIPermissions()...)
}

// LastPermissions let the last job answer like the authorize job, and start workflows.
func (Workflow) LastPermissions() []command.Permission {
	return withMissing(append(command.BasePermissions(), command.StartNext()), command.CIPermissions()...)
}

// SweepsLabels are those that the sweep puts and takes off itself, as a list in one of GitHub's expressions.
func (w Workflow) SweepsLabels() string {
	return expressionList([]string{w.Config.Merge.HoldLabel, state.QueuedLabel, state.InLineLabel})
}

// withMissing adds the permissions whose scope is not in the list yet.
func withMissing(all []command.Permission, more ...command.Permission) []command.Permission {
	for _, need := range more {
		if !slices.ContainsFunc(all, func(p command.Permission) bool { return p.Scope == need.Scope }) {
			all = append(all, need)
		}
	}
	return all
}

func inlinePermissions(permissions []command.Permission) string {
	var pairs []string
	for _, p := range permissions {
		pairs = append(pairs, p.Scope+": "+p.Level)
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func indentedPermissions(permissions []command.Permission) (lines string) {
	for _, p := range permissions {
		lines += fmt.Sprintf("\n      %s: %s # %s", p.Scope, p.Level, p.Reason)
	}
	return lines
}

// exactFilters is a YAML list of filters that match just these names. GitHub refuses a workflow with a bare C++ in one.
func exactFilters(names []string) string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "+", `\+`, "[", `\[`, "]", `\]`, "!", `\!`)
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, strconv.Quote(escape.Replace(name)))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// branchFilters keeps the stars of a pattern, which no branch's name can have.
func branchFilters(bases []string) string { return strings.ReplaceAll(exactFilters(bases), `\\*`, "*") }

// expressionList is a list of strings in one of GitHub's expressions.
func expressionList(texts []string) string {
	encoded, _ := json.Marshal(texts) // Strings always encode.
	return "fromJSON(" + expressionString(string(encoded)) + ")"
}

// expressionString is a string in one of GitHub's expressions.
func expressionString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
