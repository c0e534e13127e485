package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/templates"
)

const noCloud = "none"

// Choices are the values of init's flags, by name, as they are typed. A switch is "true" or "false".
type Choices map[string]string

// Defaults has every flag that a later init keeps.
func Defaults() Choices {
	return Choices{
		"action": templates.Action, "cloud": noCloud,
		"app": "false", "cache": "false", "codex": "false", "matrix": "false", "merge": "false", "per-verb": "false",
	}
}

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
func choose(given Choices, workflows map[string][]installed) (chosen, kept Choices, err error) {
	given, kept = maps.Clone(given), Choices{}
	if given["per-verb"] != "" && given["matrix"] == "" {
		given["matrix"] = "false" // Else a kept matrix would overrule the flag.
	}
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
	chosen = Defaults()
	for _, flag := range slices.Sorted(maps.Keys(chosen)) {
		if value, isGiven := given[flag]; isGiven {
			chosen[flag] = value
			continue
		}
		value, problem := agreedValue(flag, said)
		if err = errors.Join(err, problem); value != "" && (value != chosen[flag] || flag == "action") {
			chosen[flag], kept[flag] = value, value
		}
	}
	return chosen, kept, err
}

// agreedValue is empty if no workflow tells. It does not guess, since the keys go wherever the choice sends them.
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

// fit gives the form these choices, and the comments and pins that the workflows have. The first workflow's count most.
func (c Choices) fit(form templates.Workflow, workflows ...installed) templates.Workflow {
	form.Action, form.App, form.Cache, form.Codex = c["action"], c.on("app"), c.on("cache"), c.on("codex")
	form.PerVerb, form.Matrix = c.on("per-verb"), c.on("matrix")
	form.Cloud, _ = cloud.Named(strings.ToLower(c["cloud"]))
	form.Comment, form.CachePins = "", map[string]string{}
	for _, w := range slices.Backward(workflows) {
		form.Comment = cmp.Or(w.comments[form.Action], form.Comment)
		maps.Copy(form.CachePins, w.cachePins)
	}
	return form
}

// as gives the choices that a workflow was written with, as far as it tells.
func (c Choices) as(w installed, hadCache bool) Choices {
	earlier := maps.Clone(c)
	earlier["cache"] = fmt.Sprint(hadCache)
	for _, e := range slices.Backward(w.said) {
		earlier[e.flag] = e.value
	}
	return earlier
}
