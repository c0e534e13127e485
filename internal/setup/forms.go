package setup

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/workflow"
)

// The workflow that takes commands has three forms: the usual one, one with a job for each verb, and that one with a matrix.
const (
	perVerbFlag = "per-verb"
	matrixFlag  = "matrix"
)

// settleForm makes --per-verb without --matrix turn the matrix off. Otherwise a matrix that is kept would overrule the flag.
func (c Choices) settleForm() {
	if c[perVerbFlag] != "" && c[matrixFlag] == "" {
		c[matrixFlag] = "false"
	}
}

// readForm notes which form the workflow has, given its steps that run the action.
func (w *installed) readForm(steps []workflow.Step) {
	isMatrix := slices.ContainsFunc(steps, func(s workflow.Step) bool { return s.HasInput("task") })
	if slices.Contains(w.modes, workflow.RunAgent) {
		w.said = append(w.said, evidence{matrixFlag, strconv.FormatBool(isMatrix), w.path})
	}
	if isMatrix { // A matrix has a job for each verb, with or without --per-verb.
		return
	}
	for _, s := range steps {
		condition := s.Job.Get("if").Text()
		byVerb := strings.Contains(condition, "outputs.agent")
		if s.Mode() == workflow.RunAgent && (byVerb || strings.Contains(condition, "outputs.job")) {
			w.note(s, perVerbFlag, byVerb)
		}
	}
}

// Render gives the workflow that runs commands. workflow.tmpl has a job for each set of permissions. per-verb.tmpl has one
// for each verb, and for a matrix also the jobs that share out a plan.
func (w Workflow) Render() (string, error) {
	if w.PerVerb || w.Matrix {
		return w.render("per-verb.tmpl")
	}
	return w.render("workflow.tmpl")
}

// Job is one job of the usual workflow.
type Job struct {
	Name       command.Job
	Purpose    string
	CallsModel bool
}

// Jobs lists the jobs of the usual workflow.
func (Workflow) Jobs() []Job {
	return []Job{
		{command.Advise, "calls a model, and cannot push", true},
		{command.Develop, "calls a model, and pushes its work to a branch", true},
		{command.CleanUp, "stops, undoes or closes work, and has no model key", false},
	}
}

// PermissionsOfJob cover every verb that runs in it.
func (w Workflow) PermissionsOfJob(job command.Job) []command.Permission {
	return w.Permissions(job.Verbs()...)
}

// Verbs lists the jobs of the per-verb workflow.
func (Workflow) Verbs() []command.Verb { return command.All() }

// FirstWithModel is the verb whose job has the YAML anchors that the later jobs refer to.
func (w Workflow) FirstWithModel() command.Verb {
	return w.Verbs()[slices.IndexFunc(w.Verbs(), command.Verb.CallsModel)]
}

// LateWords lists, two to a row, what follows the slash of each command. A filter for any slash would pass the paths in a pasted log,
// and so would one for the built-in synonyms /run and /work.
func (w Workflow) LateWords() [][]string {
	var words []string
	for _, verb := range w.Verbs() {
		words = append(words, strings.Fields(w.Config.Grammar.Spell(verb)[1:])[0])
	}
	if w.Config.Grammar.Namespace == "" {
		words = append(words, slices.Sorted(maps.Keys(w.Config.Grammar.Aliases))...)
	}
	return slices.Collect(slices.Chunk(slices.Compact(words), 2))
}

// TaskPermissions are those of a matrix job, which does one task of a plan.
func (w Workflow) TaskPermissions() []command.Permission {
	return w.withSignIn(append(command.TaskPermissions(), command.ReadOwnRun()))
}
