package setup

import (
	"fmt"
	"os"
	"strings"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/lazy"
)

// schemaAddress is one that schemaURL could have given.
var schemaAddress = lazy.Regexp(`https://raw\.githubusercontent\.com/[\w.+/-]+/docs/autoducks\.schema\.json`)

// settingsFor lists what the flags add to the config.
func settingsFor(codex, merges, hasCI bool) (settings []config.Setting) {
	if codex {
		settings = append(settings, config.Setting{Block: "defaults", Key: "engine", Value: `"codex"`})
	}
	if merges { // No person will read the review first.
		settings = append(settings, config.Setting{Block: "review", Key: "withhold_at", Value: `"high"`})
	}
	if merges && hasCI {
		settings = append(settings, config.Setting{Block: "merge", Key: "up_to_date", Value: "true"})
	}
	return settings
}

// planConfig gives the config's file, and the config as it will be. A flag that is only kept adds nothing to an existing config,
// so a setting that a person deleted stays deleted.
func planConfig(checkout *os.Root, existing config.File, given, chosen Choices, hasCI bool) (File, config.Config, error) {
	schema, err := schemaURL(chosen["action"])
	if err != nil {
		return File{}, config.Config{}, err
	}
	templateSchema, _ := schemaURL(Action) // A constant, and valid.
	fresh := File{Path: config.Path, Outcome: Created, Policy: true,
		content: strings.Replace(StarterConfig, templateSchema, schema, 1)}
	if _, err := fresh.add(settingsFor(given.on("codex"), chosen.on("merge"), hasCI)); err != nil {
		return File{}, config.Config{}, err
	}
	link, err := checkout.Lstat(config.Path)
	if err != nil {
		return fresh.withConfig(checkout)
	}
	file := File{Path: config.Path, Outcome: Updated, Policy: true, content: string(existing.Content)}
	// In a repository that is set up, --codex gives a key and leaves the engine as it is.
	file.Added, err = file.add(settingsFor(false, given.on("merge"), hasCI))
	if old := schemaAddress().FindString(file.content); given["action"] != "" && old != "" && old != schema && schema != templateSchema {
		file.content, file.Added = strings.Replace(file.content, old, schema, 1), append(file.Added, `the "$schema" of that action`)
	}
	switch {
	case err != nil:
		return File{}, config.Config{}, err
	case plainLines(existing.Content) == fresh.content && len(file.Added) == 0:
		file.Outcome = Unchanged
	case len(file.Added) == 0:
		file.Outcome = Kept
	case !link.Mode().IsRegular():
		const problem = "%s is a link, and init writes through none; add %s yourself, and run this command again"
		return File{}, config.Config{}, fmt.Errorf(problem, config.Path, strings.Join(file.Added, " and "))
	default:
		return file.withConfig(checkout)
	}
	return file, existing.Config, nil
}

// add leaves out the settings whose keys have a value, and lists the others.
func (f *File) add(settings []config.Setting) (added []string, err error) {
	for _, setting := range settings {
		if config.Sets([]byte(f.content), setting.Block, setting.Key) {
			continue
		}
		content, err := config.Add([]byte(f.content), setting)
		if err != nil {
			return nil, fmt.Errorf("could not add %v to %s (%w); add it yourself", setting, f.Path, err)
		}
		f.content, added = string(content), append(added, setting.String())
	}
	return added, nil
}

// withConfig reads the file as the action will, so that an invalid one is never written.
func (f *File) withConfig(checkout *os.Root) (File, config.Config, error) {
	read, err := config.FileIn(checkout.FS(), []byte(f.content))
	if err != nil {
		err = fmt.Errorf("%s would not be valid with %s:\n%w", f.Path, strings.Join(f.Added, " and "), err)
	}
	return *f, read.Config, err
}
