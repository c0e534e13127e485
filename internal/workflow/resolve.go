package workflow

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

// maxResolved bounds the jobs and steps of one workflow, since local actions and workflows can call each other without end.
const maxResolved = 2000

// Workspace stands in a resolved text for the root of the checkout.
const Workspace = "$GITHUB_WORKSPACE"

// ResolvedJob is a job as a pull request runs it. Its texts still hold the expressions that only a run on GitHub can fill in.
type ResolvedJob struct {
	Place Place
	Name  string // its id
	Title string
	// Unfit says why the job cannot serve as a check outside CI. It is empty if it can.
	Unfit     string
	Container string // the image that it runs in
	Env       map[string]string
	Services  []Container
	Steps     []ResolvedStep
}

// Container is one of a job's services.
type Container struct {
	Label, Image string
	Ports        []string
	Env          map[string]string
}

// ResolvedStep is a step that its condition lets run. A local action's steps take the place of the step that uses it.
type ResolvedStep struct {
	Place                       Place
	Name, Uses, Run, Dir, Shell string
	With, Env                   map[string]string // Env is the step's own, without the job's.
	MayFail                     bool
}

// Resolve lists the jobs that the workflow runs on a pull request into base, each for the newest Linux entry of its matrix.
// paths are the files that such a pull request could change, and open parses a file of the repository, or gives nil.
func (w *File) Resolve(base string, paths []string, open func(path string) *File) []ResolvedJob {
	c := Change{DefaultBranch: base, Base: base, Branch: "feature/1-change", Actor: "someone", Author: "someone"}
	for _, s := range []start{{event: "pull_request", activity: "synchronize"}, {event: "push"}} {
		if !c.triggers(w, s) || !passes(w.Get("on").Get(s.event), "paths", paths...) {
			continue
		}
		known := c.contexts(s)
		maps.Copy(known, Contexts{
			"runner.os": "Linux", "runner.arch": "X64", "runner.temp": "$TMPDIR", "github.workspace": Workspace, "github.sha": "HEAD",
			"github.event.pull_request.draft": false, "github.event.pull_request.labels.*.name": []any{},
			"failure()": false, "cancelled()": false, "inputs": "", "vars": "",
		})
		r := resolver{open: open}
		r.addJobs(w, known)
		return r.jobs
	}
	return nil
}

type resolver struct {
	open func(path string) *File
	jobs []ResolvedJob
	seen int
}

var otherSystem = lazy.Regexp(`(?i)windows|macos|osx|darwin`)

func (r *resolver) addJobs(w *File, known Contexts) {
	for _, j := range w.Jobs {
		if r.seen++; r.seen > maxResolved || j.RunsAction() || !j.Condition.hasStatusFunction() && j.StopperOf(known) != nil ||
			known.RuleOut(j.Condition) {
			continue
		}
		matrix := j.Get("strategy").Get("matrix")
		unfit := "it does not run on Linux"
		entries := slices.DeleteFunc(entriesOf(matrix, known), func(e entry) bool {
			known := known.withEntry(matrix, e)
			if known.Fill(j.Get("continue-on-error").Text()) == "true" {
				unfit = "CI lets it fail"
				return true
			}
			system := ""
			j.Get("runs-on").Walk("", func(_ string, label Node) { system += " " + known.Fill(label.Text()) })
			j.Get("with").Walk("", func(_ string, input Node) { system += " " + known.Fill(input.Text()) })
			return otherSystem().MatchString(system)
		})
		if len(entries) == 0 {
			r.jobs = append(r.jobs, ResolvedJob{Place: j.Place, Name: j.ID, Unfit: unfit})
		}
		for _, e := range newest(entries, j) {
			r.addJob(j, known.withEntry(matrix, e))
		}
	}
}

// RunnerLabels are the labels that the job asks for, over all of its matrix. Those that only a run can work out are left out.
func (j *Job) RunnerLabels() (labels []string) {
	matrix := j.Get("strategy").Get("matrix")
	for _, e := range entriesOf(matrix, Contexts{}) {
		j.Get("runs-on").Walk("", func(key string, label Node) {
			if text := (Contexts{}).withEntry(matrix, e).Fill(label.Text()); key != "group" && !IsExpression(text) {
				labels = append(labels, text)
			}
		})
	}
	return labels
}

// withEntry leaves the matrix unknown if an expression makes it. Otherwise a key that the entry lacks is empty.
func (f Contexts) withEntry(matrix Node, e entry) Contexts {
	known := maps.Clone(f)
	maps.DeleteFunc(known, func(name string, _ any) bool { return strings.HasPrefix(name, "matrix") })
	if len(e) > 0 || !matrix.Exists() {
		known["matrix"] = ""
	}
	for key, value := range e {
		known.setText(value, "matrix", key)
	}
	return known
}

func (f Contexts) setText(text string, path ...string) {
	if text == "true" || text == "false" {
		f.Set(text == "true", path...)
	} else {
		f.Set(text, path...)
	}
}

// withInputs is for the inside of a called workflow or a local action. Only a workflow's inputs have types.
func (f Contexts) withInputs(declared, given Node) Contexts {
	known := maps.Clone(f)
	maps.DeleteFunc(known, func(name string, _ any) bool { return strings.HasPrefix(name, "inputs.") })
	for name, input := range declared.Pairs() {
		value := f.Fill(cmp.Or(given.Get(name).Text(), input.Get("default").Text()))
		if known.Set(value, "inputs", name); input.Get("type").Text() == "boolean" {
			known.setText(value, "inputs", name)
		}
	}
	return known
}

// texts fills in the values of a mapping.
func (f Contexts) texts(mapping Node) map[string]string {
	filled := map[string]string{}
	for name, value := range mapping.Pairs() {
		filled[name] = f.Fill(value.Text())
	}
	return filled
}

// addEnv adds the variables of an `env:` to env, and makes them known.
func (f Contexts) addEnv(env map[string]string, mapping Node) {
	for name, value := range f.texts(mapping) {
		env[name] = value
		f.Set(value, "env", name)
	}
}

func (r *resolver) addJob(j *Job, known Contexts) {
	job := ResolvedJob{Place: j.Place, Name: j.ID, Title: j.Name(), Env: map[string]string{}}
	if called := r.open(j.Calls()); called != nil && called.Err == nil {
		r.addJobs(called, known.withInputs(called.Get("on").Get("workflow_call").Get("inputs"), j.Get("with")))
		return
	} else if j.Get("uses").Exists() {
		job.Unfit = "it calls a workflow that cannot be read here"
	} else if j.Get("environment").Exists() {
		job.Unfit = "it has an environment, as a job that deploys has"
	}
	if job.Unfit != "" {
		r.jobs = append(r.jobs, job)
		return
	}
	known.addEnv(job.Env, j.File.Get("env"))
	job.Container = known.Fill(cmp.Or(j.Get("container").Text(), j.Get("container").Get("image").Text()))
	for label, service := range j.Get("services").Pairs() {
		container := Container{Label: label, Image: known.Fill(cmp.Or(service.Text(), service.Get("image").Text()))}
		for _, port := range service.Get("ports").Names() {
			port = strings.TrimSuffix(known.Fill(port), "/tcp")
			container.Ports = append(container.Ports, port)
			outer, inner, mapped := strings.Cut(port, ":")
			if !mapped { // GitHub picks a port then, and the job asks which.
				inner = outer
			}
			for _, key := range []string{"ports[" + inner + "]", "ports['" + inner + "']"} {
				known.Set(outer, "job.services", label, key)
			}
		}
		job.Services = append(job.Services, container)
	}
	known.addEnv(job.Env, j.Get("container").Get("env"))
	known.addEnv(job.Env, j.Get("env"))
	for i, container := range job.Services {
		job.Services[i].Env = known.texts(j.Get("services").Get(container.Label).Get("env"))
	}
	byDefault := func(key string) string {
		return known.Fill(cmp.Or(j.Get("defaults").Get("run").Get(key).Text(), j.File.Get("defaults").Get("run").Get(key).Text()))
	}
	job.Steps = r.steps(j.Get("steps"), known, ResolvedStep{Dir: byDefault("working-directory"), Shell: byDefault("shell")})
	for i, step := range job.Steps {
		dir := within("/", strings.ReplaceAll(step.Dir, Workspace, "/")) + "/"
		job.Steps[i].Dir = path.Clean("./" + strings.TrimPrefix(dir, j.checkoutFolder()))
	}
	r.jobs = append(r.jobs, job)
}

// steps resolves a list of steps, each of which starts from what outer has.
func (r *resolver) steps(list Node, around Contexts, outer ResolvedStep) (steps []ResolvedStep) {
	for _, node := range list.Items() {
		if r.seen++; r.seen > maxResolved {
			break
		}
		known, env := maps.Clone(around), map[string]string{}
		maps.Copy(env, outer.Env)
		if known.addEnv(env, node.Get("env")); known.RuleOut(conditionOf(node.Get("if"))) {
			continue
		}
		text := func(key string) string { return known.Fill(node.Get(key).Text()) }
		step := ResolvedStep{
			Place: node.Place, Name: text("name"), Uses: text("uses"), Run: text("run"), With: known.texts(node.Get("with")), Env: env,
			Dir: cmp.Or(text("working-directory"), outer.Dir), Shell: cmp.Or(text("shell"), outer.Shell),
			MayFail: outer.MayFail || text("continue-on-error") == "true",
		}
		action := r.localAction(step.Uses)
		if action == nil {
			steps = append(steps, step)
			continue
		}
		known = known.withInputs(action.Get("inputs"), node.Get("with"))
		known["github.action_path"] = path.Join(Workspace, localPath(step.Uses))
		steps = append(steps, r.steps(action.Get("runs").Get("steps"), known, ResolvedStep{Env: env, MayFail: step.MayFail})...)
	}
	return steps
}

// localAction is the file of an action of this repository that is made of steps.
func (r *resolver) localAction(uses string) *File {
	folder := localPath(uses)
	if folder == "" {
		return nil
	}
	action := cmp.Or(r.open(path.Join(folder, "action.yml")), r.open(path.Join(folder, "action.yaml")))
	if action == nil || !action.Get("runs").Get("steps").Exists() {
		return nil
	}
	return action
}
