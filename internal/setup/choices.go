package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/workflow"
)

const noCloud = "none"

// A Flag is one of init's flags that a later init keeps. One whose default is "false" is a switch.
type Flag struct{ Name, Default, Usage string }

// Flags lists them in order of name.
func Flags() []Flag {
	return []Flag{
		{"action", "", "the workflows' uses: `reference`, as owner/repository@ref (default: where this binary came from)"},
		{"app", "false", "act as a GitHub App, so that CI starts by itself, and print the link that registers one"},
		{"cache", "false", "keep the agent CLI, toolchains and dependencies in actions/cache, filled each day"},
		{"cloud", noCloud, "run Claude on a cloud, with no stored key: its `name` is bedrock, vertex, foundry or none"},
		{"codex", "false", "give the workflow a key for OpenAI's Codex, and choose Codex unless the config has chosen"},
		{"eval", "false", "add a workflow that replays your last fixes when you start it, and reports how many the action solves"},
		{matrixFlag, "false", "give the tasks of a plan runners of their own"},
		{"merge", "false", "add the sweep, which merges without a person, and its safe settings"},
		{perVerbFlag, "false", "give each verb a job of its own, with only the permissions that it needs"},
	}
}

// Choices are the values of init's flags, by name, as they are typed. A switch is "true" or "false".
type Choices map[string]string

func (c Choices) on(flag string) bool { return c[flag] == "true" }

// Flags spells the choices as a command line would.
func (c Choices) Flags() []string {
	flags := []string{}
	for _, flag := range slices.Sorted(maps.Keys(c)) {
		flags = append(flags, spell(flag, c[flag]))
	}
	return flags
}

func spell(flag, value string) string { return strings.TrimSuffix("--"+flag+"="+value, "=true") }

// choose takes each flag from the command line, else from the installed workflows, else from its default.
// It also gives those that it kept and that are worth a mention.
func choose(given Choices, workflows map[workflow.Mode][]installed) (chosen, kept Choices, err error) {
	given, chosen, kept = maps.Clone(given), Choices{}, Choices{}
	given.settleForm()
	if given["cloud"] == "" {
		delete(given, "cloud")
	}
	var said []evidence
	for _, r := range roles() {
		for _, w := range workflows[r.mode] {
			said = append(said, w.said...)
			if r.flag != "" {
				said = append(said, evidence{r.flag, "true", w.path})
			}
		}
	}
	for _, flag := range Flags() {
		if value, isGiven := given[flag.Name]; isGiven {
			chosen[flag.Name] = value
			continue
		}
		value, problem := agreedValue(flag.Name, said)
		if err = errors.Join(err, problem); value != "" && value != flag.Default {
			kept[flag.Name] = value
		}
		chosen[flag.Name] = cmp.Or(value, flag.Default)
	}
	return chosen, kept, err
}

// agreedValue is the flag's value in the workflows, or empty if none shows it. If they disagree it does not guess,
// because a wrong guess could send the secrets to another action.
func agreedValue(flag string, said []evidence) (string, error) {
	said = slices.DeleteFunc(slices.Clone(said), func(e evidence) bool { return e.flag != flag })
	if len(said) == 0 {
		return "", nil
	}
	first := said[0]
	if at := slices.IndexFunc(said, func(e evidence) bool { return e.value != first.value }); at >= 0 {
		return "", fmt.Errorf("the workflows disagree: %s has %.200q, and %s has %.200q; give the option that you want, with --force",
			first.place, spell(flag, first.value), said[at].place, spell(flag, said[at].value))
	}
	if _, err := schemaURL(first.value); flag == "action" && err != nil {
		return "", fmt.Errorf("%s uses %.200q, which init cannot write; give --action owner/repository@ref", first.place, first.value)
	}
	return first.value, nil
}

// complete refuses choices that would give a workflow that cannot run, and gives Codex its key where the config needs it.
func (c Choices) complete(given Choices, cfg config.Config) error {
	if _, isKnown := cloud.Named(strings.ToLower(c["cloud"])); !isKnown && !strings.EqualFold(c["cloud"], noCloud) {
		return fmt.Errorf("--cloud is %.40q; use bedrock, vertex, foundry or none", c["cloud"])
	}
	if !usesCodex(cfg) {
		return nil
	}
	if given["codex"] == "false" {
		return fmt.Errorf("--codex=false would take away a key that %s needs; first remove Codex from its engine and model keys", config.Path)
	}
	c["codex"] = "true"
	return nil
}

func usesCodex(cfg config.Config) bool { return cfg.Uses(command.Codex, command.All()...) }

// fit gives the form these choices, and the comments and pins that the workflows have. Where those differ, the first workflow wins.
func (c Choices) fit(form Workflow, workflows ...installed) Workflow {
	form.Action, form.App, form.Cache, form.Codex = c["action"], c.on("app"), c.on("cache"), c.on("codex")
	form.PerVerb, form.Matrix = c.on(perVerbFlag), c.on(matrixFlag)
	form.Cloud, _ = cloud.Named(strings.ToLower(c["cloud"]))
	form.Comment, form.CachePins = "", map[string]string{}
	for _, w := range slices.Backward(workflows) {
		form.Comment = cmp.Or(w.comments[form.Action], form.Comment)
		maps.Copy(form.CachePins, w.cachePins)
	}
	return form
}

// shownBy gives the choices that a workflow was written with. Those that it does not show stay as they are.
func (c Choices) shownBy(w installed, hadCache bool) Choices {
	earlier := maps.Clone(c)
	earlier["cache"] = fmt.Sprint(hadCache)
	for _, e := range slices.Backward(w.said) {
		earlier[e.flag] = e.value
	}
	return earlier
}

// None of these characters means anything to YAML, JSON or an expression.
var imageAction = lazy.Regexp(`^docker://\w[\w./:@-]*\w$`)

// schemaURL checks a `uses:` reference, and gives the address of that version's JSON Schema.
func schemaURL(action string) (string, error) {
	repository, folder, ref := workflow.SplitReference(action)
	switch {
	case imageAction().MatchString(action): // An image names no repository.
		return schemaURL(Action)
	case strings.HasPrefix(action, "./"):
		return "", fmt.Errorf("--action is %.80q, but the workflows check nothing out, so they cannot run a local action; "+
			"give owner/repository@ref", action)
	case workflow.ModeOf(action, "") != "":
		return "", fmt.Errorf("--action is %.80q, which has one mode; give the root action, such as %s", action, Action)
	case repository == "":
		return "", fmt.Errorf("--action is %.80q; give owner/repository@ref, such as %s, or docker://image", action, Action)
	}
	return "https://raw.githubusercontent.com/" + path.Join(repository, ref, folder, "docs/autoducks.schema.json"), nil
}
